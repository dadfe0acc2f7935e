"""LightGCN (He et al. 2020): R = K·W, with K the mean of Â⁰…Â^layers. Loss and GP act on R."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.settings import Value, setting
from gpcli.gradients.passing import GradientPassing
from gpcli.models.hyperparameters import PAPER_VICTIM
from gpcli.models.mf import Factorisation
from gpcli.models.sampling import SampledSettings
from gpcli_backends import Array, Backend

# L2 on R limits how far apart scores can get. That keeps a small catalogue from being learnt by
# heart, but in a large one an item must outscore too many rivals. So as the catalogue grows, the
# penalty moves to W, where LightGCN's authors put it, and the step size grows to match.
# Tuned on the 15-core of Gowalla and on MovieLens (small), and on all of Gowalla (large).
SMALL_CATALOGUE = 15_000
LARGE_CATALOGUE = 25_000
WHEN_SMALL = {"l2": 0.001, "table_l2": 0.0, "learning_rate": 0.05}
WHEN_LARGE = {"l2": 0.0, "table_l2": 0.0001, "learning_rate": 0.1}
ENOUGH_USERS = 10
"""For an item to count. Thinner data is learnt by heart, however many items it has."""


def defaults_for(user_items: csr_array) -> dict[str, float]:
    """They move gradually with the catalogue, so that fake users cannot tip a victim over."""
    items = np.count_nonzero(np.bincount(user_items.indices) >= ENOUGH_USERS)
    ends = SMALL_CATALOGUE, LARGE_CATALOGUE
    return {
        name: float(np.interp(items, ends, (WHEN_SMALL[name], WHEN_LARGE[name])))
        for name in WHEN_SMALL
    }


@dataclass(frozen=True)
class LightGcnSettings(SampledSettings):
    epochs: int = 90
    half_life: float = 30.0
    learning_rate: float | None = None  # type: ignore[assignment]
    l2: float | None = None  # type: ignore[assignment]
    graph_layers: int = setting(3, "LightGCN: hops of smoothing.", within=(1, 16))
    table_l2: float | None = setting(
        None,
        "LightGCN: L2 weight on W's rows. Default: replaces --l2 on large catalogues.",
        within=(0, 1_000_000),
    )

    def suited_to(self, user_items: csr_array) -> Self:
        """With the data's own default for each of those three that is None."""
        defaults: dict[str, Any] = defaults_for(user_items)
        if self.l2 is not None:
            defaults["table_l2"] = 0.0  # The penalty that it would stand in for is there.
        unset = {name: value for name, value in defaults.items() if getattr(self, name) is None}
        return replace(self, **unset)


class LightGcn(Factorisation[LightGcnSettings]):
    name = "lightgcn"
    settings_class = LightGcnSettings
    usual_steps = 8
    tables = 8
    paper = PAPER_VICTIM | {"l2": 1e-5, "batch_size": 16384}

    def __init__(
        self, user_items: csr_array, settings: LightGcnSettings, backend: Backend, seed: int
    ) -> None:
        super().__init__(user_items, settings.suited_to(user_items), backend, seed)
        self._graph = backend.graph(user_items)
        self._smoothed = backend.zeros(*self.adam.weights.shape)

    def chosen(self) -> dict[str, Value]:
        return super().chosen() | {name: getattr(self.settings, name) for name in WHEN_SMALL}

    def _smooth(self, table: Array, out: Array, rough: bool) -> Array:
        """out = K · table."""
        layers = self.settings.graph_layers
        self.backend.xp.multiply(table, 1 / (layers + 1), out=out)
        power_weights = dict.fromkeys(range(1, layers + 1), 1.0)
        self._graph.add_powers(out, [(self._graph.edges, power_weights)], rough)
        return out

    def embeddings(self) -> Array:
        """In a table that the next call overwrites."""
        return self._smooth(self.adam.weights, self._smoothed, rough=False)

    def forward(self) -> Array:
        return self._smooth(self.adam.weights, self._smoothed, self.may_round)

    def backward(
        self, add_gradient: Callable[[Array, Array], None], passing: GradientPassing | None
    ) -> None:
        """∂L/∂W = K·G′, as K is symmetric."""
        super().backward(add_gradient, passing)
        self._smooth(self.adam.gradient, self.adam.gradient, self.may_round)

    def batch_gradient(self, passing: GradientPassing | None) -> None:
        """Adds the gradient of λ_W · mean of ‖w_u‖² + ‖w_i‖² + ‖w_j‖²."""
        super().batch_gradient(passing)
        if self.settings.table_l2:
            users, items = self.batch()
            no_slopes = self.backend.zeros(*items.shape)
            decay = 2 * self.settings.table_l2 / len(users)
            self.backend.pair_gradients(
                self.adam.weights, users, items, no_slopes, self.adam.gradient, decay, decay
            )
