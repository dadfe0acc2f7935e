"""The training loop, with validation and early stopping."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.progress import Progress, silent
from gpcli.models.base import Model, Report
from gpcli.models.metrics import recall_and_ndcg, top_k
from gpcli_backends import Array

USUAL_GAP = 4
"""Epochs between validations, each of which costs about as much as they do."""
GAP_SHARE = 1 / 2
"""Of the training so far: the gap while NDCG keeps rising. Late peaks are broad."""


@dataclass(frozen=True)
class Validation:
    epoch: float
    train_seconds: float
    recall: float
    ndcg: float


@dataclass
class History:
    epochs: float = 0
    train_seconds: float = 0.0
    validations: list[Validation] = field(default_factory=list)
    best: Validation | None = None


@dataclass(frozen=True)
class Validator:
    """A sample of the users who have held-out items, and their rows of those."""

    users: Array
    held_out: csr_array
    k: int

    def measure(self, model: Model[Any], history: History, progress: Progress) -> Validation:
        top = top_k(model, self.users, self.k, model.user_items, progress, wanted=self.held_out)
        recall, ndcg = recall_and_ndcg(top, self.held_out)
        return Validation(
            epoch=history.epochs, train_seconds=history.train_seconds, recall=recall, ndcg=ndcg
        )


def fit(
    model: Model[Any],
    held_out: csr_array,
    k: int,
    progress: Progress = silent,
    warm: bool = False,
    set_up: float = 0.0,
) -> History:
    """Train until NDCG on `held_out` stops improving, and keep the best weights.

    With no patience, or nothing held out, every epoch runs and the last weights stay. `set_up` is
    the seconds that building the model took, which count as training.
    """
    # The same users whatever the seed, so that trainings can be compared.
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(np.diff(held_out.indptr)))
    users = np.sort(shuffled[: model.settings.validation_users])
    validator = Validator(users=users, held_out=held_out[users], k=k)

    history = History(train_seconds=set_up)
    if not warm:
        for stage in model.stages():
            _fit_stage(stage, validator, history, progress)
    _fit_stage(model, validator, history, progress)
    return history


def _fit_stage(
    model: Model[Any], validator: Validator, history: History, progress: Progress
) -> None:
    settings = model.settings
    task = f"Training {model.name}"
    per_epoch = model.steps_per_epoch
    usual_gap = max(round((settings.validate_every or USUAL_GAP) * per_epoch), 1)
    total = settings.epochs * per_epoch
    earlier_epochs = history.epochs
    history.best = None
    best_weights = {}
    misses = 0

    while model.steps < total:
        # Train up to the next validation.
        gap = usual_gap
        if settings.validate_every is None and not misses:
            gap *= max(int(GAP_SHARE * model.steps / usual_gap), 1)
        until = min(model.steps + gap, total)
        _train(model, until, history, report=lambda done: progress(task, done, total))
        history.epochs = earlier_epochs + _epochs_done(model)

        # Validate.
        if not len(validator.users):
            continue
        latest = validator.measure(model, history, progress)
        history.validations.append(latest)

        # Keep the best, or give up. A long gap uses up no more patience than a usual one.
        if not settings.patience:
            history.best = latest
        elif history.best is None or latest.ndcg > history.best.ndcg:
            history.best = latest
            best_weights = {name: array.copy() for name, array in model.weights.items()}
            misses = 0
        else:
            misses += 1
            if misses * usual_gap >= settings.patience * per_epoch:
                break

    for name, array in best_weights.items():
        model.weights[name][...] = array
    progress(task, total, total)


def _train(model: Model[Any], until: int, history: History, report: Report) -> None:
    """Up to that step. Each epoch is checked for divergence."""
    start = model.backend.clock()
    while model.steps < until:
        left_in_epoch = model.steps_per_epoch - model.steps % model.steps_per_epoch
        model.advance(min(left_in_epoch, until - model.steps), report)
    history.train_seconds += model.backend.clock() - start


def _epochs_done(model: Model[Any]) -> float:
    """An int at an epoch's end, so that records show 4 rather than 4.0."""
    return int(model.epoch) if model.epoch.is_integer() else model.epoch
