"""From scores to lists. A list is a row of item numbers, best first, padded with −1."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from gpcli.models.ties import Lots
from gpcli_backends import Array, Backend, Sparse
from gpcli_backends.load import gauge

BLOCK_ENTRIES = 1 << 19
"""About the most entries in a block of a sparse product: a few megabytes for each thread."""


def rank_users(
    backend: Backend,
    score: Callable[[Array], Array],
    users: Array,
    k: int,
    excluded: csr_array | None,
    lots: Lots,
) -> Iterable[tuple[slice, Array]]:
    """Blocks of `users`, each with its lists, from scores for all of the columns in `lots`."""
    skipped = None if excluded is None else backend.sparse(excluded)

    def rank(block: slice) -> tuple[slice, Array]:
        scores = score(backend.xp.asarray(users[block]))
        return block, rank_dense(backend, scores, users[block], k, skipped, lots)

    return backend.map_blocks(rank, len(users), len(lots.columns))


def rank_dense(
    backend: Backend, scores: Array, rows: Array, k: int, excluded: Sparse | None, lots: Lots
) -> Array:
    """(B, k) lists on the host, from (B, items) scores on the device for these B `rows`.

    The kernel gives ties to the lower column, so the few lists that have any are made again.
    """
    xp = backend.xp
    # One more than is wanted shows a tie for the last place.
    found = backend.top_k(scores, k + 1, excluded, xp.asarray(rows, dtype=np.int32))
    values = backend.to_host(scores[xp.arange(len(rows))[:, None], found])
    top = backend.to_host(found)
    tied = (values[:, 1:] == values[:, :-1]) & (top[:, 1:] >= 0)

    for place in np.flatnonzero(tied.any(axis=1)).tolist():
        row = backend.to_host(scores[place])  # The kernel has set the excluded scores to −∞.
        lowest = values[place, top[place] >= 0][-1]
        rivals = np.flatnonzero(row >= lowest)
        settled = lots.settle(row[rivals], rows[place], rivals)
        best = rivals[np.argsort(-settled)[:k]]
        top[place, : len(best)] = best
    return top[:, :k]


def rank_sparse(scores: csr_array, rows: Array, k: int, lots: Lots) -> tuple[Array, Array]:
    """(B, k) lists and their scores, from (B, items) scores for these B `rows`.

    Only positive scores are listed.
    """
    values = scores.data.astype(np.float32, copy=False)
    floors = np.repeat(_kth_positive(values, scores.indptr, k), np.diff(scores.indptr))
    rivals = np.flatnonzero(values >= floors)
    counts = np.diff(np.searchsorted(rivals, scores.indptr))
    owners = np.repeat(np.arange(len(rows)), counts)

    settled = lots.settle(values[rivals], rows[owners], scores.indices[rivals])
    rivals = rivals[_best_first_in_groups(settled, owners)]
    places = np.arange(len(rivals)) - (np.cumsum(counts) - counts)[owners]
    listed = places < k

    cells, entries = owners[listed] * k + places[listed], rivals[listed]
    top = np.full((len(rows), k), -1, np.int32)
    top.ravel()[cells] = scores.indices[entries]
    top_scores = np.zeros((len(rows), k), np.float32)
    top_scores.ravel()[cells] = values[entries]
    return top, top_scores


def _kth_positive(values: Array, offsets: Array, k: int) -> Array:
    """For each compressed row, the least that a value needs to be positive and among the best k."""
    floors = np.zeros(len(offsets) - 1, np.float32)
    for row in np.flatnonzero(np.diff(offsets) > k).tolist():
        floors[row] = np.partition(values[offsets[row] : offsets[row + 1]], -k)[-k]
    return np.maximum(floors, np.finfo(np.float32).tiny)


def _best_first_in_groups(values: Array, groups: Array) -> Array:
    """The order by rising group, then falling value. Narrow integers get NumPy's radix sort."""
    order = np.argsort(-values)
    narrow = groups.astype(np.min_scalar_type(groups.max(initial=0)))
    return order[np.argsort(narrow[order], kind="stable")]


def map_product[T](
    work: Callable[[slice, csr_array], T], left: csr_array, right: csr_array, k: int, threads: int
) -> Iterator[tuple[slice, T]]:
    """Give `work` each block of rows of left @ right, for a 0/1 `left`, and yield in order.

    Blocks are cut by the entries that they may hold, with k more in each row for its list.
    """
    sizes = np.minimum(left @ np.diff(right.indptr), right.shape[1]) + k
    block_of_row = np.cumsum(sizes, dtype=np.int64) // BLOCK_ENTRIES
    starts = np.unique(block_of_row, return_index=True)[1].tolist()
    blocks = [slice(*ends) for ends in pairwise([*starts, len(sizes)])]

    def multiply(rows: slice) -> tuple[slice, T]:
        return rows, work(rows, left[rows] @ right)

    with ThreadPoolExecutor(gauge.threads(threads)) as pool:
        yield from pool.map(multiply, blocks)
