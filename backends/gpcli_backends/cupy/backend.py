"""The GPU backend: it launches `kernels.cu`, which NVRTC compiles once and CuPy caches on disk."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import cupy as cp
import numpy as np
from scipy.sparse import csr_array

from gpcli_backends.base import Array, Backend, BackendError, Sparse, adam_numbers, cut
from gpcli_backends.cupy.arguments import NULL, floats, ints, written
from gpcli_backends.cupy.loading import load_kernels, needs
from gpcli_backends.cupy.plan import Plan

# As in kernels.cu.
THREADS = 256
TEAM = 16

SCORE_CELLS = 1 << 28  # The most in a block, however much memory is free.
BYTES_PER_CELL = 64  # Room for a block of floats and the temporaries made from it.


class CupyBackend(Backend):
    name = "cupy"
    xp = cp
    lanes = 1  # Jobs would queue for the one device.

    def __init__(self, threads: int | None = None) -> None:
        super().__init__(threads)
        self._kernels = load_kernels()
        with needs("Update the NVIDIA driver and CuPy"):
            self._try_a_product()

    def _try_a_product(self) -> None:
        """It passes a kernel arrays, integers, floats and a null pointer."""
        out = self.zeros(1, 1)
        self.product(self.sparse(csr_array([[2.0]])), cp.full((1, 1), 3, np.float32), out, scale=7)
        if (result := out.item()) != 2 * 3 * 7:
            raise BackendError(f"a kernel gave {result} for 2 · 3 · 7")

    def _launch(self, kernel: str, threads: int, *arguments: Any) -> None:
        if threads:
            blocks = math.ceil(threads / THREADS)
            self._kernels[kernel]((blocks,), (THREADS,), arguments)

    def to_host(self, array: Array) -> Array:
        return cp.asnumpy(array)

    def free_memory(self) -> int:
        pool = cp.get_default_memory_pool()
        free = cp.cuda.runtime.memGetInfo()[0] + pool.free_bytes()
        if limit := pool.get_limit():
            free = min(free, limit - pool.used_bytes())
        return int(free)

    def map_blocks[T](self, work: Callable[[slice], T], rows: int, columns: int) -> Iterable[T]:
        cells = min(self.free_memory() // BYTES_PER_CELL, SCORE_CELLS)
        return map(work, cut(rows, cells // columns))

    def clock(self) -> float:
        cp.cuda.runtime.deviceSynchronize()
        return super().clock()

    def sparse(self, matrix: csr_array) -> Sparse:
        offsets = cp.asarray(matrix.indptr, np.int64)
        return Sparse(
            starts=offsets[:-1],
            ends=offsets[1:],
            indices=cp.asarray(matrix.indices, np.int32),
            values=cp.asarray(matrix.data, np.float32),
            shape=matrix.shape,
            plan=Plan(np.diff(matrix.indptr), offsets[1:]),
        )

    def product(
        self,
        matrix: Sparse,
        dense: Array,
        out: Array,
        scale: float = 1.0,
        base: Array | None = None,
        base_scale: float = 1.0,
    ) -> None:
        rows = matrix.shape[0]
        heavy = matrix.plan.heavy_rows
        self._launch(
            "product",
            heavy * THREADS + (rows - heavy) * TEAM,
            matrix.plan.order,
            rows,
            heavy,
            matrix.starts,
            matrix.ends,
            matrix.indices,
            matrix.values,
            floats(dense),
            dense.shape[1],
            written(out),
            np.float32(scale),
            NULL if base is None else floats(base),
            np.float32(base_scale),
        )

    def edge_dots(
        self, matrix: Sparse, left: Array, right: Array, out: Array, add: bool = False
    ) -> None:
        self._dots(left, matrix.plan.entry_rows, right, matrix.indices[:, None], out, add)

    def _dots(
        self, left: Array, anchors: Array, right: Array, others: Array, out: Array, add: bool
    ) -> None:
        """out[b, j] = left[anchors[b]] · right[others[b, j]]."""
        self._launch(
            "dots",
            others.size * TEAM,
            others.size,
            others.shape[1],
            ints(anchors),
            ints(others),
            floats(left),
            floats(right),
            left.shape[1],
            written(out),
            bool(add),
        )

    def keep_edges(
        self,
        matrix: Sparse,
        scores: Array,
        edges: Array,
        threshold: float,
        reuse: Sparse | None = None,
    ) -> Sparse:
        """Dropped entries become zeros, which `product` skips, so the plan stays the same."""
        count = matrix.values.size
        wide = edges.dtype != np.int32
        kept = cp.empty(count, np.float32) if reuse is None else reuse.values
        self._launch(
            "keep_edges",
            count,
            count,
            matrix.values,
            floats(scores),
            cp.ascontiguousarray(edges, np.int64 if wide else np.int32),
            wide,
            np.float32(threshold),
            kept,
        )
        return replace(matrix, values=kept)

    def pair_dots(self, table: Array, anchors: Array, others: Array) -> Array:
        dots = cp.empty(others.shape, np.float32)
        self._dots(table, anchors, table, others, dots, add=False)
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
        draws, slots = others.shape
        width = table.shape[1]
        self._launch(
            "pair_gradients",
            draws * width,
            draws,
            slots,
            ints(anchors),
            ints(others),
            floats(slopes),
            floats(table),
            width,
            written(out),
            np.float32(anchor_decay),
            np.float32(other_decay),
        )

    def add_rows(self, rows: Array, values: Array, out: Array) -> None:
        cells = values.size
        self._launch(
            "add_rows", cells, cells, ints(rows), floats(values), out.shape[1], written(out)
        )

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
        arrays = map(written, (weights, gradient, mean, square))
        numbers = adam_numbers(betas, rate, epsilon)
        self._launch("adam", weights.size, weights.size, *arrays, *numbers)

    def sample(
        self, user_items: Sparse, pool: Array, key: int, draws: int, negatives: int
    ) -> tuple[Array, Array]:
        users = cp.empty(draws, np.int32)
        items = cp.empty((draws, 1 + negatives), np.int32)
        self._launch(
            "sample",
            items.size,
            *items.shape,
            np.uint64(key),
            ints(pool),
            pool.size,
            user_items.starts,
            user_items.ends,
            user_items.indices,
            *user_items.shape,
            users,
            items,
        )
        return users, items

    def top_k(self, scores: Array, k: int, excluded: Sparse | None, rows: Array) -> Array:
        count, width = scores.shape
        top = cp.full((count, k), -1, np.int32)
        if excluded is None:
            skip = NULL, NULL, NULL, NULL
        else:
            skip = ints(rows), excluded.starts, excluded.ends, excluded.indices
        self._launch("top_k", count * THREADS, floats(scores), width, int(k), *skip, top)
        return top
