"""What every recommender offers to training, ranking and saving."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.errors import DivergedError
from gpcli.core.lanes import stop_if_abandoned
from gpcli.core.seeds import derive
from gpcli.core.settings import Value
from gpcli.models.hyperparameters import ModelSettings
from gpcli.models.ranking import rank_users
from gpcli.models.shortlists import DotScorer, shortlists, worth_shortlisting
from gpcli.models.ties import Lots
from gpcli_backends import Array, Backend

type Scorer = Callable[[Array], Array]
"""From user numbers to a new, contiguous (users, all items) block. Threads call it at once."""
type Report = Callable[[float], None]
"""Called with the number of steps that a model has made, and any part of the next."""

DIVERGED = 1e30
"""A sum of squared weights that is near enough to float32's limit for scores to overflow."""


def unreported(steps: float) -> None:
    """The `Report` that nobody reads."""


class Model[S: ModelSettings](ABC):
    name: ClassVar[str]
    settings_class: ClassVar[type[ModelSettings]]
    paper: ClassVar[Mapping[str, Value]] = {}
    """What `--preset paper` changes when this model is a victim."""
    tables: ClassVar[int] = 6
    """About how many arrays of a row for each user and item training holds at once."""
    sides: ClassVar[Mapping[str, str]] = {}
    """For a warm start, the weights with a row for each id: "items", or "both", users first."""

    def __init__(self, user_items: csr_array, settings: S, backend: Backend, seed: int) -> None:
        self.user_items = user_items
        self.settings = settings
        self.backend = backend
        self.seed = seed
        self.weights: dict[str, Array] = {}
        """All that was learnt. Restoring a model assigns to these arrays in place."""
        self.may_round = False
        """Whether training may keep intermediate values in 16 bits. Scores never do."""
        self.steps_per_epoch = 1
        self.steps = 0

    @property
    def epoch(self) -> float:
        return self.steps / self.steps_per_epoch

    @abstractmethod
    def step(self) -> None:
        """Make one update; `advance` counts them in `steps`."""

    @abstractmethod
    def scorer(self) -> Scorer:
        """Scores from the weights as they are now."""

    @cached_property
    def lots(self) -> Lots:
        """What settles equal scores."""
        return Lots.by_place(self.user_items, self.seed)

    def settled_scores(self, users: Array) -> Array:
        """(users, all items) scores on the host, with ties settled as they are in the lists."""
        scores = self.backend.to_host(self.scorer()(self.backend.xp.asarray(users)))
        items = np.arange(scores.shape[1])
        settled = np.empty(scores.shape)
        for place, user in enumerate(users):
            settled[place] = self.lots.settle(scores[place], user, items)
        return settled

    def lists(
        self, users: Array, k: int, excluded: csr_array | None, wanted: csr_array | None
    ) -> Iterator[tuple[slice | Array, Array]]:
        """Groups of places in `users`, each with its lists, as `top_k` describes them."""
        backend, score, lots = self.backend, self.scorer(), self.lots
        if not isinstance(score, DotScorer) or not worth_shortlisting(len(users), len(score.items)):
            yield from rank_users(backend, score, users, k, excluded, lots)
            return

        for places, items in shortlists(backend, score, users, k, excluded, wanted):
            blocks = rank_users(
                backend,
                score.among(backend.xp.asarray(items)),
                users[places],
                k,
                excluded=None if excluded is None else excluded[:, items],
                lots=replace(lots, columns=lots.columns[items]),
            )
            for block, top in blocks:
                yield places[block], np.where(top >= 0, items[top], -1)

    def stages(self) -> "Iterable[Model[Any]]":
        """What a fresh start trains first, each until it stops improving, on these same weights."""
        return []

    def chosen(self) -> dict[str, Value]:
        """The settings that were left as None, as they were chosen from the data."""
        return {}

    def reported_step(self, report: Report) -> None:
        """A model whose one step is long can report its parts."""
        report(self.steps)
        self.step()

    def advance(self, steps: int, report: Report = unreported) -> None:
        with np.errstate(all="ignore"):
            for _ in range(steps):
                stop_if_abandoned()
                self.reported_step(report)
                self.steps += 1
            floats = [array for array in self.weights.values() if array.dtype.kind == "f"]
            squares = float(sum(self.backend.xp.vdot(array, array) for array in floats))
        if math.isnan(squares) or squares >= DIVERGED:
            raise DivergedError(
                f"Training {self.name} diverged: its loss turned NaN or infinite. "
                "Lower --learning-rate."
            )

    def train_all_epochs(self) -> None:
        """With no validation, as a surrogate trains."""
        self.advance(self.settings.epochs * self.steps_per_epoch)

    def add_weights(self, name: str, shape: tuple[int, ...], deviation: float) -> Array:
        """New weights from N(0, deviation²), the same on every backend."""
        cells = _normal(derive(self.seed, name), deviation, math.prod(shape))
        self.weights[name] = self.backend.floats(cells.reshape(shape))
        return self.weights[name]


def _normal(seed: int, deviation: float, count: int) -> Array:
    """Box and Muller's transform, which is three times as fast as NumPy's own generator."""
    drawn = np.random.default_rng(seed).random((2, math.ceil(count / 2)), np.float32)
    radii = np.sqrt(-2 * deviation**2 * np.log(1 - drawn[0]))
    angles = drawn[1] * (2 * np.pi)
    drawn[0] = radii * np.cos(angles)
    drawn[1] = radii * np.sin(angles)
    return drawn.ravel()[:count]


def dot_scorer(table: Array, users: int) -> Scorer:
    return DotScorer(users=table[:users], items=table[users:])
