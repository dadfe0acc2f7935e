"""The fast CPU backend. Its kernels are compiled once for each row width, and cached on disk."""

import threading
from dataclasses import replace
from typing import Any

import numba
import numpy as np
from numba.core import event
from scipy.sparse import csr_array

from gpcli_backends.base import Array, Backend, Sparse, adam_numbers, running_cost
from gpcli_backends.numba import adam, pairs, products, ranking, sampling, solving
from gpcli_backends.numba.graph import BundledGraph
from gpcli_backends.numba.jit import Parallel, launch
from gpcli_backends.numba.rows import as_rows
from gpcli_backends.scipy.backend import ScipyBackend


class _Compiling(event.TimingListener, threading.local):  # type: ignore[misc]
    """The time that the calling thread has spent on compiling, or waiting for it."""


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


def _pattern(matrix: Sparse) -> tuple[Array, Array, Array]:
    return matrix.starts, matrix.ends, matrix.indices


def _arrays(matrix: Sparse) -> tuple[Array, Array, Array, Array]:
    return *_pattern(matrix), matrix.values


class NumbaBackend(ScipyBackend):
    name = "numba"

    def __init__(self, threads: int | None = None) -> None:
        super().__init__(threads)
        self.threads = min(self.threads, numba.config.NUMBA_NUM_THREADS)

    def _launch(self, kernel: Parallel, *arguments: Any) -> None:
        launch(kernel, self.threads, *arguments)

    def clock(self) -> float:
        compile_seconds: float = _compiling.duration if _compiling.done else 0
        return super().clock() - compile_seconds

    def sparse(self, matrix: csr_array) -> Sparse:
        return replace(Backend.sparse(self, matrix), plan=running_cost(matrix.indptr))

    def graph(self, user_items: csr_array, gated: bool = False) -> BundledGraph:
        return BundledGraph(self, user_items, gated)

    with_values = Backend.with_values

    def product(
        self,
        matrix: Sparse,
        dense: Array,
        out: Array,
        scale: float = 1.0,
        base: Array | None = None,
        base_scale: float = 1.0,
    ) -> None:
        if base is None:
            base, base_scale = out, 0.0
        self._launch(
            products.product,
            matrix.plan,
            *_arrays(matrix),
            as_rows(dense),
            as_rows(out),
            float(scale),
            as_rows(base),
            float(base_scale),
        )

    def edge_dots(
        self, matrix: Sparse, left: Array, right: Array, out: Array, add: bool = False
    ) -> None:
        self._launch(
            products.edge_dots,
            matrix.plan,
            *_pattern(matrix),
            as_rows(left),
            as_rows(right),
            out,
            add,
        )

    def keep_edges(
        self,
        matrix: Sparse,
        scores: Array,
        edges: Array,
        threshold: float,
        reuse: Sparse | None = None,
    ) -> Sparse:
        kept = reuse or Sparse(
            starts=np.empty_like(matrix.starts),
            ends=np.empty_like(matrix.ends),
            indices=np.empty_like(matrix.indices),
            values=np.empty_like(matrix.values),
            shape=matrix.shape,
            plan=matrix.plan,
        )
        self._launch(
            products.keep_edges,
            matrix.plan,
            _arrays(matrix),
            _arrays(kept),
            scores,
            edges,
            np.float32(threshold),
        )
        return kept

    def pair_dots(self, table: Array, anchors: Array, others: Array) -> Array:
        dots = np.empty(others.shape, np.float32)
        self._launch(pairs.pair_dots, as_rows(table), anchors, others, dots)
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
        self._launch(
            pairs.pair_gradients,
            as_rows(table),
            anchors,
            others,
            slopes,
            as_rows(out),
            float(anchor_decay),
            float(other_decay),
        )

    def add_rows(self, rows: Array, values: Array, out: Array) -> None:
        pairs.add_rows(rows, as_rows(values), as_rows(out))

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
        arrays = (array.reshape(-1) for array in (weights, gradient, mean, square))
        self._launch(adam.adam, *arrays, adam_numbers(betas, rate, epsilon))

    def sample(
        self, user_items: Sparse, pool: Array, key: int, draws: int, negatives: int
    ) -> tuple[Array, Array]:
        users = np.empty(draws, np.int32)
        items = np.empty((draws, 1 + negatives), np.int32)
        self._launch(
            sampling.sample,
            *_pattern(user_items),
            np.uint64(user_items.shape[1]),
            pool,
            np.uint64(key),
            users,
            items,
        )
        return users, items

    def top_k(self, scores: Array, k: int, excluded: Sparse | None, rows: Array) -> Array:
        if k > ranking.LARGEST_K:
            return super().top_k(scores, k, excluded, rows)
        if excluded is not None:
            ranking.exclude(scores, *_pattern(excluded), rows)
        top = np.full((len(scores), k), -1, np.int32)
        ranking.top_k(scores, top)
        return top

    def solve(
        self, matrix: Sparse, fixed: Array, gram: Array, wanted: Array, out: Array, steps: int
    ) -> None:
        tables = map(as_rows, (fixed, self.floats(gram), wanted, out))
        self._launch(solving.solve, matrix.plan, *_arrays(matrix), *tables, steps)
