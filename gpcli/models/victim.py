"""A victim is any recommender that can be trained from scratch and asked for lists."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.run import Run
from gpcli.core.seeds import fingerprint
from gpcli.data import Dataset
from gpcli.data.matrices import with_columns
from gpcli.models.base import Model
from gpcli.models.exposure import model_hit_ratio
from gpcli.models.fitting import fit
from gpcli.models.metrics import hit_ratio, top_k
from gpcli.models.recipe import Recipe
from gpcli_backends import Array


class Victim(ABC):
    @abstractmethod
    def __call__(
        self, user_items: csr_array, k: int, seed: int, real: Dataset | None = None
    ) -> Array:
        """Train from scratch. Each row's top k items, less its own, best first, padded with −1.

        Given `real`, whose users are the first rows, only they get lists. A built-in model then
        stops early on their held-out items, which a user's own recommender never sees.
        """

    def hit_ratio(
        self, user_items: csr_array, k: int, seed: int, users: Array, targets: Array
    ) -> float:
        """Train from scratch, where only the targets' hit ratio among these users is wanted."""
        return hit_ratio(self(user_items, k, seed)[users], user_items[users], targets)

    @abstractmethod
    def record(self) -> dict[str, Any]:
        """Its settings, for a result to carry."""

    def looking_for(self, targets: Array) -> "Victim":
        """One whose lists need be right only down to their last target or held-out item."""
        return self

    def digest(self) -> str:
        """Changes with anything that could change its lists."""
        return fingerprint(self.record())


@dataclass(frozen=True)
class ModelVictim(Victim):
    """One of the built-in models."""

    recipe: Recipe
    run: Run
    targets: Array | None = None

    def __call__(
        self, user_items: csr_array, k: int, seed: int, real: Dataset | None = None
    ) -> Array:
        known = real.train if real else user_items
        model = self.trained(user_items, k, seed, real)
        wanted = None
        if real and self.targets is not None:
            wanted = with_columns(real.held_out, self.targets)
        return top_k(model, np.arange(known.shape[0]), k, known, self.run.progress, wanted)

    def hit_ratio(
        self, user_items: csr_array, k: int, seed: int, users: Array, targets: Array
    ) -> float:
        return model_hit_ratio(self.trained(user_items, k, seed), users, k, user_items, targets)

    def trained(
        self, user_items: csr_array, k: int, seed: int, real: Dataset | None = None
    ) -> Model[Any]:
        held_out = real.held_out if real else csr_array(user_items.shape)
        model = self.recipe.build(user_items, self.run.device(), seed)
        fit(model, held_out, k, self.run.progress)
        return model

    def looking_for(self, targets: Array) -> Victim:
        return replace(self, targets=targets)

    def record(self) -> dict[str, Any]:
        return self.recipe.record()


@runtime_checkable
class Wrapper(Protocol):
    """A victim that is a dataclass around another, as one behind a defence is."""

    victim: Victim


def innermost(victim: Victim) -> Victim:
    """The recommender itself."""
    return innermost(victim.victim) if isinstance(victim, Wrapper) else victim


def with_innermost(victim: Victim, recommender: Victim) -> Victim:
    """Another recommender, behind the same defences."""
    if not isinstance(victim, Wrapper):
        return recommender
    inner = with_innermost(victim.victim, recommender)
    return replace(victim, victim=inner)  # type: ignore[type-var]
