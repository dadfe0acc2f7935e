"""Gradient Passing (Wu et al., RecSys 2024)."""

import numpy as np

from gpcli.errors import GpcliError
from gpcli.graph import binary, normalised_adjacency
from gpcli_backends import Array, Backend, Sparse, get_backend


class GradientPassing:
    """G′ = G + α_odd · Σ O^(2k−1) G + α_even · Σ E^(2k) G, for k = 1…layers.

    O and E are the normalised graph, less the edges (u, i) where r_u·g_i + r_i·g_u is not above their
    threshold. `matrix` is users × items; tables are (users + items, d), users first.
    """

    def __init__(
        self,
        matrix: Array,
        odd_threshold: float = 0.0,
        even_threshold: float = -np.inf,
        odd_weight: float = 1.0,
        even_weight: float = 10.0,
        layers: int = 2,
        backend: str | Backend = "auto",
    ) -> None:
        self.backend = get_backend(backend)
        user_items = binary(matrix)
        adjacency, edges = normalised_adjacency(user_items, self.backend.dtype)
        self._graph = self.backend.sparse(adjacency)

        # For each threshold, the weight of each power of its graph. Equal thresholds share one chain.
        self._chains: dict[float, dict[int, float]] = {}
        for first, threshold, weight in ((1, odd_threshold, odd_weight), (2, even_threshold, even_weight)):
            if weight and layers and threshold < np.inf:
                powers = range(first, 2 * layers + 1, 2)
                self._chains.setdefault(threshold, {}).update(dict.fromkeys(powers, weight))

        self._gated: dict[float, Sparse | None] = {limit: None for limit in self._chains if limit > -np.inf}
        if self._gated:
            self._user_items, self._edges = self.backend.sparse(user_items), self.backend.xp.asarray(edges)
            self._pulls = self.backend.zeros(user_items.nnz)
        self._spare: list[Array] = []

    def __call__(self, embeddings: Array, gradients: Array) -> Array:
        """G′ as a new array on the backend's device."""
        nodes = self._graph.shape[0]
        if gradients.ndim != 2 or len(gradients) != nodes or embeddings.shape != gradients.shape:
            raise GpcliError(
                f"Embeddings and gradients must both have shape (users + items, d) = ({nodes}, d), "
                f"not {embeddings.shape} and {gradients.shape}."
            )
        passed = self.backend.floats(gradients)
        self.apply(self.backend.xp.ascontiguousarray(self.backend.xp.asarray(embeddings), passed.dtype), passed)
        return passed

    def apply(self, embeddings: Array, gradients: Array) -> None:
        """Turn G into G′ in place. Both are contiguous tables of the backend's own kind."""
        if not self._spare or self._spare[0].shape != gradients.shape:
            self._spare = [self.backend.zeros(*gradients.shape) for _ in range(len(self._chains) + 1)]
        self._gate(embeddings, gradients)

        # Horner's rule. Each chain's last product waits until no chain needs G any more.
        free, last_products = list(self._spare), []
        for threshold, weights in self._chains.items():
            graph = self._gated.get(threshold) or self._graph
            source, scale = gradients, weights[max(weights)]
            for power in range(max(weights) - 1, 0, -1):
                out, weight = free.pop(), weights.get(power, 0)
                self.backend.product(graph, source, out, scale, gradients if weight else None, weight)
                if source is not gradients:
                    free.append(source)
                source, scale = out, 1.0
            if source is gradients:
                source = free.pop()
                source[...] = gradients
            last_products.append((graph, source, scale))
        for graph, source, scale in last_products:
            self.backend.product(graph, source, gradients, scale, base=gradients)

    def _gate(self, embeddings: Array, gradients: Array) -> None:
        if not self._gated:
            return
        backend, users = self.backend, self._user_items.shape[0]
        backend.edge_dots(self._user_items, embeddings[:users], gradients[users:], self._pulls)
        backend.edge_dots(self._user_items, gradients[:users], embeddings[users:], self._pulls, add=True)
        for threshold, earlier in self._gated.items():
            self._gated[threshold] = backend.keep_edges(self._graph, self._pulls, self._edges, threshold, earlier)
