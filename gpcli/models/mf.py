"""Matrix factorisation: a score is r_u·r_i, learnt with the BCE, BPR or APR loss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self, cast

from scipy.sparse import csr_array

from gpcli.core.settings import Value, setting
from gpcli.gradients import losses
from gpcli.gradients.adam import Adam
from gpcli.gradients.passing import GradientPassing
from gpcli.gradients.schedule import PassingSchedule
from gpcli.models.base import Scorer, dot_scorer
from gpcli.models.hyperparameters import PAPER_VICTIM
from gpcli.models.sampling import SampledModel, SampledSettings, affordable_steps
from gpcli_backends import Array, Backend

BPR_STEPS = 10
BPR_L2 = 0.005
THIN_BPR_L2 = 0.2
"""Tuned on Gowalla, thinned to three items for each user."""


class Factorisation[S: SampledSettings](SampledModel[S]):
    """Learns with BPR unless a subclass says otherwise. These take GP and can be surrogates."""

    negatives = 1
    sides = {"table": "both"}

    def __init__(self, user_items: csr_array, settings: S, backend: Backend, seed: int) -> None:
        super().__init__(user_items, settings, backend, seed)
        table = self.add_weights("table", (sum(user_items.shape), settings.factors), deviation=0.1)
        self.adam = Adam(table, backend)
        self.schedule: PassingSchedule | None = None

    def embeddings(self) -> Array:
        """R, users first."""
        return self.adam.weights

    def forward(self) -> Array:
        """R, as training sees it."""
        return self.embeddings()

    def add_gradient(self, table: Array, out: Array) -> None:
        """Add ∂L/∂R for the next batch."""
        users, items = self.batch()
        losses.bpr(self.backend, table, users, items, self.settings.l2, out)

    def backward(
        self, add_gradient: Callable[[Array, Array], None], passing: GradientPassing | None
    ) -> None:
        """Leave the gradient of a loss on R, passed along the graph or not, in `adam.gradient`."""
        table = self.forward()
        add_gradient(table, self.adam.gradient)
        if passing:
            passing.apply(table, self.adam.gradient)

    def batch_gradient(self, passing: GradientPassing | None) -> None:
        self.backward(self.add_gradient, passing)

    def batch(self) -> tuple[Array, Array]:
        if self.schedule and self.schedule.opening:
            pooled = self.schedule.opening.batches * self.batch_size
            return self.sampler.draw(self.steps, pooled, self.negatives)
        return super().batch()

    def step(self) -> None:
        rate = self.settings.rate(self.epoch)
        if not self.schedule:
            self.batch_gradient(None)
            self.adam.step(rate)
            return

        passing = self.schedule.begin_step(self.adam)
        opening = self.schedule.opening
        if not opening:
            self.batch_gradient(passing)
            self.adam.step(rate * self.schedule.ease())
        elif passing:  # The opening's other steps have their batches pooled into this one.
            self.batch_gradient(passing)
            self.adam.step(opening.learning_rate, opening.momentum)

    def chosen(self) -> dict[str, Value]:
        if self.schedule:
            return super().chosen() | self.schedule.record()
        return super().chosen()

    def scorer(self) -> Scorer:
        return dot_scorer(self.embeddings(), self.user_items.shape[0])


@dataclass(frozen=True)
class BceSettings(SampledSettings):
    epochs: int = 50
    l2: float = 0.007
    learning_rate: float = 0.03
    half_life: float = 12.0


class MfBce(Factorisation[BceSettings]):
    name = "mf-bce"
    settings_class = BceSettings
    negatives = 4
    paper = PAPER_VICTIM | {"l2": 0.01, "batch_size": 4096}

    def add_gradient(self, table: Array, out: Array) -> None:
        users, items = self.batch()
        losses.bce(self.backend, table, users, items, self.settings.l2, out)


@dataclass(frozen=True)
class BprSettings(SampledSettings):
    epochs: int = 80
    patience: int = 24
    l2: float | None = None  # type: ignore[assignment]
    learning_rate: float = 0.04

    def suited_to(self, user_items: csr_array) -> Self:
        """Wide, thin data is learnt by heart, so L2 rises as its epochs get fewer steps."""
        if self.l2 is not None:
            return self
        thinness = max(BPR_STEPS / affordable_steps(user_items), 1)
        return replace(self, l2=min(BPR_L2 * thinness**2, THIN_BPR_L2))


class Bpr[B: BprSettings](Factorisation[B]):
    usual_steps = BPR_STEPS

    def __init__(self, user_items: csr_array, settings: B, backend: Backend, seed: int) -> None:
        super().__init__(user_items, settings.suited_to(user_items), backend, seed)

    def chosen(self) -> dict[str, Value]:
        return super().chosen() | {"l2": self.settings.l2}


class MfBpr(Bpr[BprSettings]):
    name = "mf-bpr"
    settings_class = BprSettings
    paper = PAPER_VICTIM | {"l2": 0.001, "batch_size": 16384}


@dataclass(frozen=True)
class AprSettings(BprSettings):
    adversarial_weight: float = setting(
        0.01, "APR: weight w of the adversarial term.", within=(0, 1_000_000)
    )
    adversarial_radius: float = setting(
        1.0, "APR: length ε of the adversarial moves.", within=(0, 1_000_000)
    )

    def idle(self) -> dict[str, str]:
        idle = super().idle()
        if self.adversarial_weight == 0:
            idle["adversarial_radius"] = "--adversarial-weight is 0"
        return idle


class MfApr(Bpr[AprSettings]):
    name = "mf-apr"
    settings_class = AprSettings
    paper = MfBpr.paper

    def stages(self) -> Iterator[MfBpr]:
        plain = MfBpr(self.user_items, self.settings, self.backend, self.seed + 1)
        plain.weights = self.weights
        plain.adam = self.adam
        plain.schedule = self.schedule
        yield plain
        self.adam.reset()

    def add_gradient(self, table: Array, out: Array) -> None:
        users, items = self.batch()
        losses.bpr(self.backend, table, users, items, cast(float, self.settings.l2), out)
        losses.adversarial(
            self.backend,
            table,
            users,
            items,
            weight=self.settings.adversarial_weight,
            radius=self.settings.adversarial_radius,
            out=out,
        )
