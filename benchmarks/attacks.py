"""Attacks against victims on random sets of targets. By default, the paper's table.

    python benchmarks/attacks.py DATA --out DIR

It takes over an hour of one core. Finished cells are kept in DIR, so run it again to resume or to add rows.
"""

import machine  # isort: skip

from pathlib import Path
from statistics import fmean, stdev

import click
import numpy as np

import gpcli
from gpcli.attacks import METHODS

# Label: method, its settings, and whether it uses the paper's preset.
ROWS = {
    "random": ("random", {}, True),
    "bandwagon": ("bandwagon", {}, True),
    "pga": ("pga", {}, False),
    "revadv": ("revadv", {}, False),
    "rapu-r": ("rapu-r", {"gp": False}, True),
    "rapu-r+gp": ("rapu-r", {}, True),
    "dpa2dl": ("dpa2dl", {"gp": False}, True),
    "dpa2dl-twice": ("dpa2dl", {"gp": False, "epochs": 2, "rounds": 2}, True),
    "dpa2dl+gp": ("dpa2dl", {}, True),
    "dpa2dl-default": ("dpa2dl", {}, False),
    "search": ("search", {}, False),
}
ABLATIONS = {
    "search-no-gp": ("search", {"gp": False}, False),
    "search-one-audience": ("search", {"audiences": 1}, False),
    "search-whole-budget": ("search", {"tune_length": False}, False),
}
VICTIMS = ("mf-bpr", "mf-apr", "mf-bce", "lightgcn", "multivae", "neumf")


def configured(label):
    name, settings, paper = (ROWS | ABLATIONS)[label]
    return METHODS[name].configure(settings, paper)


def print_table(audits, labels, victims):
    """Hit ratios in %: a mean over the target sets for each victim, then over the victims too."""
    before, after = {}, {}
    for place, audit in enumerate(audits):
        for each in audit.findings:
            before["none", each.victim, place] = each.effect.hit_ratio_before
            after[each.method, each.victim, place] = each.effect.hit_ratio_after
    ratios, sets = before | after, range(len(audits))
    machine.header("attack", *victims, "mean", "sd of sets", "rise", "seconds")
    for label in ("none", *labels):
        by_victim = [100 * fmean(ratios[label, victim, place] for place in sets) for victim in victims]
        by_set = [100 * fmean(ratios[label, victim, place] for victim in victims) for place in sets]
        seconds = [each.attack_seconds[0] for audit in audits for each in audit.findings if each.method == label]
        spread, rise = stdev(by_set) if len(by_set) > 1 else 0, fmean(by_set) - 100 * fmean(before.values())
        machine.row(
            label, *(f"{x:.2f}" for x in (*by_victim, fmean(by_set), spread, rise)), f"{fmean(seconds or [0]):.0f}"
        )


@click.command(help=__doc__)
@click.argument("data")
@click.option("--out", required=True, type=Path)
@click.option("--row", "labels", multiple=True, default=list(ROWS), type=click.Choice(ROWS | ABLATIONS))
@click.option("--victim", "victims", multiple=True, default=VICTIMS)
@click.option("--set", "sets", multiple=True, default=(1, 2), help="The seed of a set of targets.")
@click.option("--targets", default=5, help="Targets in a set.")
@click.option("--kept-share", default=0.8)
@click.option("--sampling")
@click.option("--threads", type=int)
def main(data, out, labels, victims, sets, targets, **settings):
    dataset, methods = gpcli.load(data), {label: configured(label) for label in labels}
    settings = {name: value for name, value in settings.items() if value is not None}
    audits = []
    for seed in sets:
        ids = np.random.default_rng(seed).choice(dataset.items, targets, replace=False).tolist()
        where = {"out": out / f"set-{seed}", "force": True}
        audits.append(
            gpcli.audit(
                dataset, targets=ids, methods=methods, victims=victims, repeats=1, seed=seed, **where, **settings
            )
        )
    print_table(audits, labels, victims)


if __name__ == "__main__":
    main()
