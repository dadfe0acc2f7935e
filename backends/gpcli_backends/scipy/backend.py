"""The reference kernels. Work is cut into blocks that do not depend on the number of threads."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from gpcli_backends.base import Array, Backend, Sparse, cut
from gpcli_backends.host import CACHE_LINE_BYTES, available_memory
from gpcli_backends.scipy import ranking, sampling
from gpcli_backends.scipy.plan import Plan
from gpcli_backends.scipy.pool import Pool

# Blocks are small enough to stay in cache, and large enough to be worth a call into NumPy.
SCORE_CELLS = 1 << 21
PAIR_CELLS = 1 << 18
ADAM_CELLS = 1 << 17
FEWEST_BLOCK_ROWS = 32  # However wide a block is, since a thin matrix product is slow.


class ScipyBackend(Backend):
    name = "scipy"
    xp = np

    def __init__(self, threads: int | None = None, dtype: Any = np.float32) -> None:
        super().__init__(threads)
        self.dtype = dtype
        self._pool = Pool(self.threads)

    def to_host(self, array: Array) -> Array:
        return array

    def free_memory(self) -> int:
        return available_memory()

    def zeros(self, *shape: int) -> Array:
        # Rows that start on a cache line are read with fewer loads.
        size = int(np.prod(shape)) * np.dtype(self.dtype).itemsize
        raw = np.zeros(size + CACHE_LINE_BYTES, np.uint8)
        start = -raw.ctypes.data % CACHE_LINE_BYTES
        return raw[start : start + size].view(self.dtype).reshape(shape)

    def map_blocks[T](self, work: Callable[[slice], T], rows: int, columns: int) -> Iterable[T]:
        return self._pool.map(work, cut(rows, max(SCORE_CELLS // columns, FEWEST_BLOCK_ROWS)))

    def sparse(self, matrix: csr_array) -> Sparse:
        return _with_plan(super().sparse(matrix))

    def with_values(self, matrix: Sparse, values: Array) -> Sparse:
        return _with_plan(super().with_values(matrix, values))

    def product(
        self,
        matrix: Sparse,
        dense: Array,
        out: Array,
        scale: float = 1.0,
        base: Array | None = None,
        base_scale: float = 1.0,
    ) -> None:
        def multiply(part: tuple[slice, csr_array]) -> None:
            rows, block = part
            result = block @ dense
            if scale != 1:
                result *= scale
            if base is None:
                out[rows] = result
            elif base_scale == 1:
                np.add(result, base[rows], out=out[rows])
            else:
                np.add(result, base_scale * base[rows], out=out[rows])

        self._pool.each(multiply, matrix.plan.blocks)

    def edge_dots(
        self, matrix: Sparse, left: Array, right: Array, out: Array, add: bool = False
    ) -> None:
        # A row of zeros adds nothing, and most rows of a batch's gradient are zeros.
        useful = left.any(axis=1) if add else None

        def multiply(stack: tuple[Array, ...]) -> None:
            if useful is not None:
                kept = np.flatnonzero(useful.take(stack[0]))
                stack = tuple(array.take(kept, axis=0) for array in stack)
            rows, entries, columns = stack
            dots = (right.take(columns, axis=0) @ left.take(rows, axis=0)[..., None])[..., 0]
            out[entries] = out[entries] + dots if add else dots

        self._pool.each(multiply, matrix.plan.stacks)

    def keep_edges(
        self,
        matrix: Sparse,
        scores: Array,
        edges: Array,
        threshold: float,
        reuse: Sparse | None = None,
    ) -> Sparse:
        passed = scores > threshold
        plan = Plan(matrix)
        plan.blocks = list(matrix.plan.blocks)

        def keep(place: int) -> None:
            rows, block = plan.blocks[place]
            first = matrix.starts[rows.start]
            kept = np.flatnonzero(passed.take(edges[first : first + block.nnz]))
            offsets = np.searchsorted(kept, block.indptr).astype(block.indptr.dtype)
            arrays = block.data.take(kept), block.indices.take(kept), offsets
            plan.blocks[place] = rows, csr_array(arrays, block.shape)

        self._pool.each(keep, range(len(plan.blocks)))
        return replace(matrix, plan=plan)

    def pair_dots(self, table: Array, anchors: Array, others: Array) -> Array:
        dots = np.empty(others.shape, self.dtype)

        def multiply(draws: slice) -> None:
            left = table.take(anchors[draws], axis=0)
            right = table.take(others[draws], axis=0)
            np.vecdot(left[:, None], right, out=dots[draws])

        cells_per_draw = others.shape[1] * table.shape[1]
        self._pool.each(multiply, cut(len(anchors), PAIR_CELLS // cells_per_draw))
        return dots

    def pair_gradients(
        self,
        table: Array,
        anchors: Array,
        others: Array,
        slopes: Array,
        out: Array,
        anchor_decay: float = 0.0,
        other_decay: float = 0.0,
    ) -> None:
        # A sparse matrix times the table: the slopes both ways round, and decay on the diagonal.
        size = len(table)
        left = anchors.repeat(others.shape[1])
        right = others.ravel()
        anchor_counts = np.bincount(anchors, minlength=size)
        other_counts = np.bincount(right, minlength=size)
        decay = anchor_decay * anchor_counts + other_decay * other_counts
        decaying = np.flatnonzero(decay)

        rows = np.concatenate([left, right, decaying])
        columns = np.concatenate([right, left, decaying])
        values = np.concatenate([slopes.ravel(), slopes.ravel(), decay[decaying]], dtype=self.dtype)
        # Unlike COO's, this conversion does not sort each row.
        by_row = _placed(rows, values, size).tocsr()
        matrix = csr_array((by_row.data, columns.take(by_row.indices), by_row.indptr), (size, size))
        self.product(self.sparse(matrix), table, out, base=out)

    def add_rows(self, rows: Array, values: Array, out: Array) -> None:
        out += _placed(rows, np.ones(len(rows), self.dtype), len(out)) @ values

    def adam(
        self,
        weights: Array,
        gradient: Array,
        mean: Array,
        square: Array,
        betas: tuple[float, float],
        rate: float,
        epsilon: float,
    ) -> None:
        arrays = [array.reshape(-1) for array in (weights, gradient, mean, square)]

        def update(cells: slice) -> None:
            w, g, m, v = (array[cells] for array in arrays)
            m *= betas[0]
            m += (1 - betas[0]) * g
            v *= betas[1]
            # From here on g is scratch space, which spares the temporaries.
            v += (1 - betas[1]) * np.square(g, out=g)
            np.add(np.sqrt(v, out=g), epsilon, out=g)
            w -= np.multiply(np.divide(m, g, out=g), rate, out=g)
            g.fill(0)

        self._pool.each(update, cut(weights.size, ADAM_CELLS))

    def sample(
        self, user_items: Sparse, pool: Array, key: int, draws: int, negatives: int
    ) -> tuple[Array, Array]:
        return sampling.sample(user_items, pool, key, draws, negatives)

    def top_k(self, scores: Array, k: int, excluded: Sparse | None, rows: Array) -> Array:
        if excluded is not None:
            ranking.exclude(scores, excluded, rows)
        return ranking.top_k(scores, k)


def _placed(rows: Array, values: Array, size: int) -> csc_array:
    """Column b holds values[b], in row rows[b]."""
    return csc_array((values, rows, np.arange(len(rows) + 1)), (size, len(rows)))


def _with_plan(matrix: Sparse) -> Sparse:
    return replace(matrix, plan=Plan(matrix))
