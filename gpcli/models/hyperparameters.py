"""The settings that models share. Every model's defaults are tuned on Gowalla and MovieLens."""

from dataclasses import dataclass

import numpy as np

from gpcli.core.settings import Settings, Value, setting

PAPER_VICTIM: dict[str, Value] = {
    "learning_rate": 0.001,
    "half_life": 0.0,
    "epochs": 1000,
    "patience": 100,
    "validate_every": 1.0,
}
"""How the Gradient Passing paper trains all of its victims."""


@dataclass(frozen=True)
class ModelSettings(Settings):
    epochs: int = setting(40, "The most epochs to train.", within=(1, 100_000))
    patience: int = setting(
        16,
        "Stop after this many epochs with no better NDCG; 0 never stops early.",
        within=(0, 100_000),
    )
    validate_every: float | None = setting(
        None,
        "Epochs between validations. Default: 4, and more while NDCG keeps rising.",
        within=(0.001, 100_000),
    )
    validation_users: int = setting(
        3000, "Users sampled for validation; final figures use all.", within=(1, 1 << 31)
    )

    def idle(self) -> dict[str, str]:
        """The settings that the others leave with no effect, each with the cause."""
        return {}


@dataclass(frozen=True)
class FactorSettings(ModelSettings):
    factors: int = setting(64, "Numbers in each user's and item's vector.", within=(1, 1024))
    l2: float = setting(0.01, "Weight of the L2 penalty.", within=(0, 1_000_000))


@dataclass(frozen=True)
class AdamSettings(FactorSettings):
    learning_rate: float = setting(0.01, "Adam's step size.", within=(0, np.inf))
    half_life: float = setting(
        20.0, "Epochs in which the step size halves; 0 keeps it constant.", within=(0, np.inf)
    )
    batch_size: int | None = setting(
        None, "Draws in a step (users, for multivae).", within=(1, 1 << 24)
    )

    def idle(self) -> dict[str, str]:
        return {"half_life": "--learning-rate is 0"} if self.learning_rate == 0 else {}

    def rate(self, epoch: float) -> float:
        if not self.half_life:
            return self.learning_rate
        return float(self.learning_rate * 0.5 ** (epoch / self.half_life))
