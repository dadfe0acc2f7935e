"""In a wide catalogue, the items that can reach a list, where scores are dot products.

With c the mean item, r_u·r_i ≤ r_u·c + ‖r_u‖·‖r_i − c‖. A user's k-th score among a few items is a
floor for their list. So an item too near to c cannot reach it, and the lists are the same without
it. Any host arrays here have one number for each user or item.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from gpcli_backends import Array, Backend

WIDE = 20_000
"""Items. In a smaller catalogue, the floors would cost too large a share of the lists."""
FEWEST_USERS = 100
"""Sorting the items costs about as much as this many lists."""
HALVINGS = 5
"""Shortlists hold a half of the items, a quarter, and so on. The shortest gives the floors."""
ROUNDING = 1e-4
"""Of ‖r_u‖·‖r_i‖: more than two float32 sums of the same products can differ by."""
UNDERFLOW = 1e-15
"""Added to a length, which is then an upper bound even if its float32 squares vanish."""


@dataclass(frozen=True)
class DotScorer:
    """Scores from (users, d) and (items, d) vectors."""

    users: Array
    items: Array

    def __call__(self, rows: Array) -> Array:
        return self.users[rows] @ self.items.T

    def among(self, items: Array) -> "DotScorer":
        return DotScorer(users=self.users, items=self.items[items])


def worth_shortlisting(users: int, items: int) -> bool:
    return items >= WIDE and users >= FEWEST_USERS


def shortlists(
    backend: Backend,
    scorer: DotScorer,
    users: Array,
    k: int,
    excluded: csr_array | None,
    wanted: csr_array | None,
) -> Iterator[tuple[Array, Array]]:
    """Groups of places in `users`, each with the items that can reach its lists, in rising order.

    `wanted` has a row for each place. The items then reach only as far down a list as its last
    wanted one, and a user who can be shown none of those is in no group.
    """
    xp = backend.xp
    vectors = scorer.users[xp.asarray(users)]
    centre = scorer.items.mean(axis=0)
    lengths = _lengths(backend, vectors, origin=xp.zeros_like(centre))
    distances = _lengths(backend, scorer.items, origin=centre)
    farthest_first = np.argsort(-distances)
    sizes = np.unique(np.maximum(len(distances) >> np.arange(HALVINGS + 1), 1))

    floors = kth_scores(backend, scorer, users, k, excluded, np.sort(farthest_first[: sizes[0]]))
    longest_item = distances.max() + float(xp.linalg.norm(centre))
    margins = ROUNDING * lengths * longest_item
    floors -= margins
    if wanted is not None:
        floors = _lowest_wanted(backend, vectors, scorer.items, wanted, floors) - margins

    least_distance = (floors - backend.to_host(vectors @ centre)) / lengths
    needed = np.searchsorted(-distances[farthest_first], -least_distance, side="right")
    size_of_user = sizes[np.searchsorted(sizes, needed)]
    size_of_user[floors == np.inf] = 0

    for size in sizes:
        if len(places := np.flatnonzero(size_of_user == size)):
            yield places, np.sort(farthest_first[:size])


def _lengths(backend: Backend, vectors: Array, origin: Array) -> Array:
    """(rows,): how far each of (rows, d) vectors is from a (d,) origin, in float64."""

    def block(rows: slice) -> Array:
        gaps = vectors[rows] - origin
        return backend.to_host(backend.xp.einsum("ij,ij->i", gaps, gaps))

    squares = np.concatenate(list(backend.map_blocks(block, *vectors.shape)), dtype=np.float64)
    return np.sqrt(squares) + UNDERFLOW


def kth_scores(
    backend: Backend,
    scorer: DotScorer,
    users: Array,
    k: int,
    excluded: csr_array | None,
    items: Array,
) -> Array:
    """(users,): the score that ends each list of only these items, or −∞ if it is not full."""
    xp = backend.xp
    score = scorer.among(xp.asarray(items))
    skipped = None if excluded is None else backend.sparse(excluded[:, items])
    rows = xp.asarray(users, dtype=np.int32)

    def block(part: slice) -> Array:
        scores = score(rows[part])
        last = backend.top_k(scores, k, skipped, rows[part])[:, -1]
        return backend.to_host(xp.where(last >= 0, scores[xp.arange(len(last)), last], -np.inf))

    return np.concatenate(list(backend.map_blocks(block, len(users), len(items))), dtype=np.float64)


def _lowest_wanted(
    backend: Backend, users: Array, items: Array, wanted: csr_array, floors: Array
) -> Array:
    """(users,): each one's lowest score in their row of `wanted` that reaches their floor, or ∞."""
    xp = backend.xp
    pairs = wanted.tocoo()

    def block(part: slice) -> tuple[slice, Array]:
        left, right = users[xp.asarray(pairs.row[part])], items[xp.asarray(pairs.col[part])]
        return part, backend.to_host(xp.einsum("ij,ij->i", left, right))

    lowest = np.full(len(users), np.inf)
    for part, scores in backend.map_blocks(block, pairs.nnz, items.shape[1]):
        rows = pairs.row[part]
        np.minimum.at(lowest, rows, np.where(scores >= floors[rows], scores.astype(float), np.inf))
    return lowest
