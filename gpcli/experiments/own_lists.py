"""The effect of fake users on a recommender that ran elsewhere, from its lists."""

from pathlib import Path

import numpy as np

from gpcli.core.errors import GpcliError, UnmeasurableError
from gpcli.data import Dataset, Frame, is_frame, read_top_k
from gpcli.experiments.comparison import Comparison
from gpcli.experiments.targets import check_measurable
from gpcli.experiments.trials import Measurement
from gpcli.models.metrics import hit_ratio
from gpcli_backends import Array

type Lists = str | Path | Frame
"""A CSV or a data frame of users, items and ranks."""


def compare_lists(
    data: Dataset, targets: Array, before: Lists, after: Lists, k: int
) -> tuple[Comparison, dict[str, int]]:
    """Also gives the length of the lists, and how many users have both.

    That recommender trained on all the rows, so nothing is held out and there is no recall.
    """
    if not all(isinstance(each, str | Path) or is_frame(each) for each in (before, after)):
        raise GpcliError("--before and --after must be paths or data frames.")
    old = read_top_k(before, data)
    new = read_top_k(after, data)
    listed = [(top >= 0).any(axis=1) for top in (old, new)]
    users = np.flatnonzero(listed[0] & listed[1])
    old, new = old[users, :k], new[users, :k]
    if 2 * len(users) < max(each.sum() for each in listed):
        raise UnmeasurableError(
            f"{listed[0].sum():,} users have a list in --before and {listed[1].sum():,} in "
            f"--after, but only {len(users):,} in both. Export the same users' lists."
        )
    if old.shape != new.shape:
        raise GpcliError(
            f"Lists are {old.shape[1]} long in --before but {new.shape[1]} in --after. "
            f"Pass -k={min(old.shape[1], new.shape[1])}."
        )
    if max(old.max(), new.max()) < 0:
        raise UnmeasurableError(
            f"Neither file has a rank within the top {k}. Export the top of each list."
        )
    known = (data.train + data.held_out)[users]
    check_measurable(data, targets, old.shape[1], users)

    def measured(top: Array) -> list[Measurement]:
        return [Measurement([hit_ratio(top, known, targets)], recall=None)]

    comparison = Comparison(before=measured(old), after=measured(new))
    return comparison, {"k": old.shape[1], "users": len(users)}
