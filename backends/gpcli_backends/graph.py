"""The normalised user-item graph, users first, and sums of its powers."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array

if TYPE_CHECKING:
    from gpcli_backends.base import Backend

type Edges = Any
"""All of a graph's edges or some of them, in the backend's own layout."""
type Chain = tuple[Edges, Mapping[int, float]]
"""Edges, and the weight of each power of their matrix."""


def transposed(matrix: csr_array) -> tuple[csr_array, Any]:
    """The transpose, and for each of its entries the entry of `matrix` that it mirrors."""
    numbers = np.arange(matrix.nnz, dtype=matrix.indptr.dtype)
    turned = csr_array((numbers, matrix.indices, matrix.indptr), shape=matrix.shape).T.tocsr()
    mirrored = turned.data
    turned.data = matrix.data[mirrored]
    return turned, mirrored


def normalised_adjacency(user_items: csr_array, dtype: Any) -> tuple[csr_array, Any]:
    """Â = D^-½ [[0, X], [Xᵀ, 0]] D^-½, and the entry of X that each of its entries mirrors."""
    users, items = user_items.shape
    count = user_items.nnz
    index = np.int32 if 2 * count + users + items < 2**31 else np.int64
    by_item, mirrored = transposed(user_items)
    offsets: Any = np.concatenate(
        [user_items.indptr, by_item.indptr[1:].astype(index) + count], dtype=index
    )
    indices: Any = np.concatenate([user_items.indices + users, by_item.indices], dtype=index)
    degrees = np.diff(offsets)
    weights = (np.maximum(degrees, 1) ** -0.5).astype(dtype)
    values = np.repeat(weights, degrees)
    values *= weights[indices]
    entries = np.concatenate([np.arange(count, dtype=index), mirrored], dtype=index)
    return csr_array((values, indices, offsets), shape=(users + items,) * 2), entries


class Graph:
    """Only a `gated` graph can `keep` some of its edges."""

    def __init__(self, backend: "Backend", user_items: csr_array, gated: bool) -> None:
        self.backend = backend
        self.edges, self._entries = self._lay_out(user_items, gated)
        self._spare: dict[tuple[str, tuple[int, ...]], Any] = {}

    def _lay_out(self, user_items: csr_array, gated: bool) -> tuple[Edges, Any]:
        """All edges, and the entry of X that each mirrors."""
        adjacency, entries = normalised_adjacency(user_items, self.backend.dtype)
        edges = self.backend.sparse(adjacency)
        if not gated:
            return edges, None
        return edges, self.backend.xp.asarray(entries)

    def keep(self, scores: Any, threshold: float, reuse: Edges = None) -> Edges:
        """The edges whose entry of X scores above the threshold, with their weights unchanged."""
        return self.backend.keep_edges(self.edges, scores, self._entries, threshold, reuse)

    def add_powers(self, table: Any, chains: Sequence[Chain], rough: bool = False) -> None:
        """table += Σ weight · matrix^power · table, over every chain and each of its powers.

        If `rough`, a backend may round each hop's result to bfloat16.
        """
        self._horner(table, chains, own_weight=1)

    def _horner(self, table: Any, chains: Sequence[Chain], own_weight: float) -> None:
        """table = own_weight · table + the chains' sums, by Horner's rule: a product a power."""
        like = table.shape, table.dtype
        total, total_scale = table, own_weight
        for number, (edges, weights) in enumerate(chains, 1):
            hops = max(weights)
            source, scale = table, weights[hops]
            for hop in range(1, hops):
                out = self._spare_table("odd hop" if hop % 2 else "even hop", *like)
                self._hop(hop, edges, source, out, scale, table, weights.get(hops - hop, 0))
                source, scale = out, 1.0
            # The table may be overwritten only once no product needs it as it was.
            if number == len(chains) and source is not table:
                out = table
            else:
                out = self._spare_table("total", *like)
            self._hop(hops, edges, source, out, scale, total, total_scale)
            total, total_scale = out, 1.0
        if total is not table:
            table[...] = total

    def _hop(
        self,
        hop: int,
        edges: Edges,
        source: Any,
        out: Any,
        scale: float,
        base: Any,
        base_scale: float,
    ) -> None:
        """out = scale · matrix @ source + base_scale · base, as a chain's `hop`-th product."""
        self.backend.product(edges, source, out, scale, base if base_scale else None, base_scale)

    def _spare_table(self, purpose: str, shape: tuple[int, ...], cell: Any) -> Any:
        """`cell` is as wide as the backend's floats, so tables of both kinds share their memory."""
        if (purpose, shape) not in self._spare:
            self._spare[purpose, shape] = self.backend.zeros(*shape)
        spare = self._spare[purpose, shape]
        return spare if cell == spare.dtype else spare.view(cell)
