"""What `search` loses on large data by looking at a sample of the users.

    python benchmarks/sampled_search.py [DATA]

Without DATA it generates over 5 million training interactions.
"""

import machine  # isort: skip

from unittest.mock import patch

import click
import numpy as np

import gpcli
from generate import generate
from gpcli.attacks.search import method


def search_within(interactions):
    def attack(task):
        with patch.object(method, "MOST_INTERACTIONS", interactions):
            return method.Search()(task)

    return attack


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("source", required=False)
@click.option("--sample", default=method.MOST_INTERACTIONS, help="Interactions in the sample.")
@click.option("--targets", default=2, help="Each is attacked on its own.")
@click.option("--threads", type=int)
def main(source, sample, targets, threads):
    data = gpcli.load(source or generate(150_000, 30_000, 6_400_000))
    audit = gpcli.audit(
        data,
        targets=np.random.default_rng(0).choice(data.items, targets, replace=False).tolist(),
        each=True,
        methods={"sample": search_within(sample), "whole": search_within(data.train.nnz)},
        victims="mf-bpr",
        repeats=1,
        threads=threads,
    )
    machine.header(f"{data.train.nnz:,} interactions", "search", "before, %", "after, %", "seconds")
    for finding in audit.findings:
        ratios = finding.effect.hit_ratio_before, finding.effect.hit_ratio_after
        percents = [f"{100 * ratio:.2f}" for ratio in ratios]
        machine.row(finding.targets, finding.method, *percents, f"{finding.attack_seconds[0]:.0f}")


if __name__ == "__main__":
    main()
