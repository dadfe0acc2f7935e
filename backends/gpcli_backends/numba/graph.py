"""The graph, laid out so that its products run from each core's own cache.

- A table goes through all its hops a strip of columns at a time, so that one side stays in cache.
- Threads change sides on each hop, so that each reads what it has just written.
- Âᵖ = D^½ (D⁻¹A)ᵖ D^-½, and a hop with D⁻¹A is a mean, which needs no weight for each edge.
- Each side is sorted by degree, which gives each node its place in the strip.
- Rows lie in bundles of four. A bundle's edges are lines of four places, one for each row.
  Padding and gated edges point at a blank row.
- A hop is bound by the cache lines that it reads, so a rough strip packs two columns in each cell.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from gpcli_backends.base import Array, cut, running_cost
from gpcli_backends.graph import Chain, Graph
from gpcli_backends.host import CACHE_LINE_BYTES
from gpcli_backends.numba import strips
from gpcli_backends.numba.jit import launch
from gpcli_backends.numba.rows import as_rows
from gpcli_backends.numba.strips import BUNDLE

CACHE_BYTES = 1 << 20  # The size assumed for a core's own cache.
LINE_COLUMNS = CACHE_LINE_BYTES // np.dtype(np.float32).itemsize


def strip_width(nodes: int) -> int:
    """In cells. Two cache lines are cheaper to read, unless one lets a side just fit."""
    narrow_side_bytes = CACHE_LINE_BYTES * nodes / 2
    if CACHE_BYTES / 2 < narrow_side_bytes < CACHE_BYTES:
        return LINE_COLUMNS
    return 2 * LINE_COLUMNS


def nodes_by_degree(user_items: csr_array) -> tuple[Array, Array]:
    """The users and then the items, each from most edges to fewest, and their degrees."""
    users, items = user_items.shape
    item_degrees = np.bincount(user_items.indices, minlength=items)
    degrees = np.append(np.diff(user_items.indptr), item_degrees)
    is_item = np.arange(users + items) >= users
    nodes = np.lexsort((-degrees, is_item))
    return nodes, degrees[nodes]


class BundledGraph(Graph):
    def _lay_out(self, user_items: csr_array, gated: bool) -> tuple[Array, Array]:
        nodes, degrees = nodes_by_degree(user_items)
        self._blank = math.ceil(len(nodes) / BUNDLE) * BUNDLE
        place_type = np.uint16 if self._blank < 1 << 16 else np.uint32
        self._places = np.empty(len(nodes), place_type)
        self._places[nodes] = np.arange(len(nodes))

        # Each of a node's edges has an equal share of its mean.
        degrees = np.pad(degrees, (0, self._blank - len(nodes)))
        self._shares = (1 / np.maximum(degrees, 1)).astype(np.float32)
        lines_per_bundle = degrees.reshape(-1, BUNDLE).max(axis=1)
        self._offsets = np.append(0, lines_per_bundle.cumsum())
        self._cost = running_cost(self._offsets)

        edges = np.full(self._offsets[-1] * BUNDLE, self._blank, place_type)
        entry_type = np.uint32 if user_items.nnz < 1 << 32 else np.uint64
        entries = np.zeros(len(edges) if gated else 0, entry_type)
        strips.fill(
            user_items.indptr, user_items.indices, self._places, self._offsets, edges, entries
        )
        return edges, entries

    def keep(self, scores: Array, threshold: float, reuse: Array = None) -> Array:
        kept = np.empty_like(self.edges) if reuse is None else reuse
        passed = (scores > threshold).view(np.uint8)  # LLVM would branch on a bool.
        threads = self.backend.threads
        launch(strips.keep, threads, self.edges, self._entries, passed, self._blank, kept)
        return kept

    def add_powers(self, table: Array, chains: Sequence[Chain], rough: bool = False) -> None:
        cell, per_cell = (np.uint32, 2) if rough and table.shape[1] % 2 == 0 else (np.float32, 1)
        for columns in cut(table.shape[1], per_cell * strip_width(len(table))):
            cells = (columns.stop - columns.start) // per_cell
            strip = self._spare_table("strip", (self._blank + 1, cells), cell)
            self._exchange(table[:, columns], strip, back=False)
            self._horner(strip, chains, own_weight=0)
            self._exchange(table[:, columns], strip, back=True)

    def _exchange(self, table: Array, strip: Array, back: bool) -> None:
        launch(
            strips.exchange,
            self.backend.threads,
            self._places,
            self._shares,
            as_rows(table),
            as_rows(strip),
            back,
        )

    def _hop(
        self,
        hop: int,
        edges: Array,
        source: Array,
        out: Array,
        scale: float,
        base: Array,
        base_scale: float,
    ) -> None:
        swap_sides = hop % 2 == 1
        launch(
            strips.means,
            self.backend.threads,
            self._cost,
            swap_sides,
            self._offsets,
            edges,
            self._shares,
            as_rows(source),
            as_rows(out),
            np.float32(scale),
            as_rows(base),
            np.float32(base_scale),
        )
