"""When Gradient Passing runs, and how strongly.

A passed step costs several plain ones, and most of its gain comes first. So by default GP is a short
opening of large, heavily smoothed steps that find the graph's communities, and plain training follows.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from gpcli.models.adam import MOMENTUM, Adam
from gpcli.passing import GradientPassing
from gpcli.settings import Settings, Value, setting
from gpcli_backends import Backend

OPENING_STEPS, OPENING_RATE, OPENING_MOMENTUM = 20, 0.12, 0.6
EASING_STEPS = 40
ANY, WEIGHT = (-np.inf, np.inf), (0, 1_000_000)


@dataclass(frozen=True)
class PassingSettings(Settings):
    odd_threshold: float = setting(0.0, "GP: ξ_odd; -inf keeps every edge.", within=ANY)
    even_threshold: float = setting(-np.inf, "GP: ξ_even.", within=ANY)
    odd_weight: float = setting(0.0, "GP: α_odd.", within=WEIGHT)
    even_weight: float | None = setting(None, "GP: α_even. Default: lower on denser data.", within=WEIGHT)
    layers: int = setting(1, "GP: l, for 2l hops.", within=(1, 16))
    gp_share: float = setting(1.0, "GP: run on this share of the steps, evenly spaced.", within=(0, 1))
    gp_steps: int | None = setting(
        None,
        f"GP: run on the first N steps only; 0 is all. Default: {OPENING_STEPS}, or all with --gp-share.",
        within=(0, 1 << 40),
    )
    gp_learning_rate: float | None = setting(None, "GP: Adam's step size on passed steps.", within=(0, np.inf))
    gp_momentum: float | None = setting(None, "GP: Adam's β₁ on passed steps.", within=(0, 0.999))

    paper: ClassVar[Mapping[str, Value]] = {
        "odd_weight": 1.0,
        "even_weight": 10.0,
        "layers": 2,
        "gp_steps": 0,
    }


class PassingSchedule:
    def __init__(
        self, user_items: csr_array, settings: PassingSettings, rate: float, backend: Backend, warm: bool
    ) -> None:
        brief = settings.gp_share == 1 if settings.gp_steps is None else 0 < settings.gp_steps <= 2 * OPENING_STEPS
        # Large steps would wipe out trained weights, and would never settle if they went on.
        opening = brief and not warm
        density = user_items.nnz / (user_items.shape[0] * user_items.shape[1])
        weight = float(f"{np.clip(0.01 / density**1.5, 1, 80) / (1 if opening else 8):.2g}")

        self.steps = OPENING_STEPS * brief if settings.gp_steps is None else settings.gp_steps
        self.rate = _or(settings.gp_learning_rate, OPENING_RATE if opening else rate)
        self.momentum = _or(settings.gp_momentum, OPENING_MOMENTUM if opening else MOMENTUM)
        weight = _or(settings.even_weight, weight)
        self.settings = replace(
            settings,
            even_weight=weight,
            gp_steps=self.steps,
            gp_learning_rate=self.rate,
            gp_momentum=self.momentum,
        )
        self.passing = GradientPassing(
            user_items,
            settings.odd_threshold,
            settings.even_threshold,
            settings.odd_weight,
            weight,
            settings.layers,
            backend,
        )
        self._done = 0

    def passes_next(self, adam: Adam) -> bool:
        step, share, self._done = self._done, self.settings.gp_share, self._done + 1
        if step == self.steps > 0:
            adam.reset()  # Moments of the far larger passed gradients would stall plain steps.
        return (not self.steps or step < self.steps) and np.ceil((step + 1) * share) > np.ceil(step * share)

    def ease(self) -> float:
        """Scales the plain steps after an opening, since a fresh Adam's first ones are large and noisy."""
        return min((self._done - self.steps) / EASING_STEPS, 1) if self.steps and self._done > self.steps else 1


def _or(given: float | None, chosen: float) -> float:
    return chosen if given is None else given
