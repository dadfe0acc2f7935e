"""How many fake users does it take to push item 42? To audit your own data, pass its path to `audit`."""

import gpcli

audit = gpcli.audit(
    targets=42,
    methods=["bandwagon", "dpa2dl"],
    victims=["mf-bpr", "ials"],
    fake_users=["1%", "3%"],
    out="example-audit",
)
print(*audit.verdict(), f"See {audit.out}/report.html", sep="\n")
