"""Audit the demo set, and print the verdict. Give a path to audit your own data."""

import sys

import gpcli

audit = gpcli.audit(
    sys.argv[1:] or None,
    methods=["bandwagon", "dpa2dl"],
    victims=["mf-bpr", "ials"],
    fake_users=["1%", "3%"],
    out="example-audit",
)
print(*audit.verdict(), f"See {audit.out}/report.html", sep="\n")
