"""Top-k lists and what is measured on them.

A list is a row of item numbers, best first, padded with −1.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.progress import Progress, silent
from gpcli.models.base import Model
from gpcli_backends import Array


def top_k(
    model: Model[Any],
    users: Array,
    k: int,
    excluded: csr_array | None,
    progress: Progress = silent,
    wanted: csr_array | None = None,
) -> Array:
    """Each user's best k items that are not in their row of `excluded`, as the model ranks them.

    `wanted` has a row for each of `users`, with the items that the caller will look for. A list
    is then right only down to the last of them, which saves most of the work in a wide catalogue.
    """
    rows = np.asarray(users, dtype=np.int32)
    k = min(k, model.user_items.shape[1])
    top = np.full((len(rows), k), -1, np.int32)
    done = 0
    for places, lists in model.lists(rows, k, excluded, wanted):
        progress("Ranking", done, len(rows))
        top[places] = lists
        done += len(lists)
    progress("Ranking", len(rows), len(rows))
    return top


def as_matrix(top: Array, items: int) -> csr_array:
    """Lists as a matrix that holds each listed item's rank, from 1."""
    listed = top >= 0
    ranks = np.nonzero(listed)[1] + 1
    offsets = np.append(0, np.cumsum(listed.sum(axis=1)))
    return csr_array((ranks, top[listed], offsets), shape=(len(top), items))


def recall_and_ndcg(top: Array, held_out: csr_array) -> tuple[float, float]:
    """Means over the users who have held-out items. Both arguments have a row for each user."""
    lengths = np.diff(held_out.indptr)
    hits = as_matrix(top, held_out.shape[1]).multiply(held_out).tocoo()

    # For each hit: how many items its user wanted, its gain, and the most that user could gain.
    wanted = lengths[hits.row]
    gain_at = 1 / np.log2(np.arange(top.shape[1]) + 2)
    gains = gain_at[hits.data.astype(int) - 1]
    ideal = np.cumsum(gain_at)[np.minimum(wanted, len(gain_at)) - 1]

    users = np.count_nonzero(lengths)
    return float((1 / wanted).sum() / users), float((gains / ideal).sum() / users)


def hit_ratio(top: Array, train: csr_array, targets: Array) -> float:
    """The mean over users of the share of the targets new to them that are in their list.

    A user who has every target does not count. If that is everyone, it gives 0.
    """
    had = train[:, targets]
    new = len(targets) - np.diff(had.indptr)
    reachable = new > 0
    if not reachable.any():
        return 0.0
    listed = as_matrix(top, train.shape[1])[:, targets] > 0
    hits = listed.sum(axis=1) - listed.multiply(had).sum(axis=1)
    return float(np.mean(hits[reachable] / new[reachable]))


def jaccard(top: Array, other: Array) -> float:
    """The mean Jaccard similarity of two models' lists, over the users who have any."""
    both = np.sort(np.hstack([top, other]), axis=1)
    shared = ((both[:, 1:] == both[:, :-1]) & (both[:, 1:] >= 0)).sum(axis=1)
    union = (both >= 0).sum(axis=1) - shared
    if not union.any():
        return 1.0
    return float(np.mean(shared[union > 0] / union[union > 0]))
