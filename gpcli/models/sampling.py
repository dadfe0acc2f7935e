"""Batches of (user, positive, negatives), the same on every backend."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.errors import GpcliError
from gpcli.core.seeds import derive
from gpcli.core.settings import Value, setting
from gpcli.models.base import Model
from gpcli.models.hyperparameters import AdamSettings
from gpcli_backends import Array, Backend

LARGEST_BATCH = 1 << 19
"""Of those chosen from the data, which bounds a step's memory."""
CHEAP_TABLE = 50_000
"""Users and items. Adam moves all of them in a step, which only matters beyond this many."""


class Sampler:
    """Draws users uniformly ("user") or by their number of items ("interaction").

    Each user is drawn at `emphasis` / `scale` times the usual rate, with a whole number for each
    in `emphasis`.
    """

    def __init__(
        self,
        user_items: csr_array,
        by: str,
        backend: Backend,
        seed: int,
        emphasis: Array = 1,
        scale: int = 1,
    ) -> None:
        lengths = np.diff(user_items.indptr)
        usual = lengths if by == "interaction" else np.minimum(lengths, 1)
        # A user who has every item has no negative, and nothing left to rank.
        chances = np.where(lengths < user_items.shape[1], usual * emphasis, 0)
        if not chances.any():
            raise GpcliError(
                "There is nothing to learn: every user has all of the items or none of them."
            )
        self.epoch_draws = max(int((lengths * emphasis).sum()) // scale, 1)
        self._pool = backend.xp.asarray(np.repeat(np.arange(len(lengths), dtype=np.int32), chances))
        self._user_items = backend.sparse(user_items)
        self._backend = backend
        self._seed = seed

    def draw(self, step: int, draws: int, negatives: int) -> tuple[Array, Array]:
        key = derive(self._seed, "batch", step)
        return self._backend.sample(self._user_items, self._pool, key, draws, negatives)


@dataclass(frozen=True)
class SampledSettings(AdamSettings):
    sampling: str = setting("user", "What is drawn uniformly.", choices=("user", "interaction"))


def affordable_steps(user_items: csr_array) -> float:
    """The most in an epoch at which Adam costs no more than the draws do."""
    return max(int(user_items.nnz) / max(int(sum(user_items.shape)) - CHEAP_TABLE, 1), 1)


def batch_size_for(user_items: csr_array, steps: int) -> int:
    """What gives an epoch this many steps: fewer on wide, thin data, and more on huge data."""
    steps = min(steps, math.ceil(affordable_steps(user_items)))
    return min(math.ceil(int(user_items.nnz) / steps), LARGEST_BATCH)


class SampledModel[S: SampledSettings](Model[S]):
    """A model that learns from sampled batches."""

    negatives: ClassVar[int]
    usual_steps: ClassVar[int] = 25
    """In an epoch, where no batch size is given. A fixed count lets one rate suit any data."""

    def __init__(self, user_items: csr_array, settings: S, backend: Backend, seed: int) -> None:
        super().__init__(user_items, settings, backend, seed)
        self.batch_size = settings.batch_size or batch_size_for(user_items, self.usual_steps)
        self.emphasise()

    def emphasise(self, emphasis: Array = 1, scale: int = 1) -> None:
        """Start a new `Sampler`, with these rates."""
        self.sampler = Sampler(
            self.user_items,
            by=self.settings.sampling,
            backend=self.backend,
            seed=self.seed,
            emphasis=emphasis,
            scale=scale,
        )
        self.steps_per_epoch = math.ceil(self.sampler.epoch_draws / self.batch_size)

    def chosen(self) -> dict[str, Value]:
        return {"batch_size": self.batch_size}

    def batch(self) -> tuple[Array, Array]:
        """This step's users and items. An epoch's last batch takes what is left of its draws."""
        drawn = self.steps % self.steps_per_epoch * self.batch_size
        draws = min(self.batch_size, self.sampler.epoch_draws - drawn)
        return self.sampler.draw(self.steps, draws, self.negatives)
