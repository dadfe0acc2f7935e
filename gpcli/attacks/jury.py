"""Surrogates of three kinds that say how far a set of fake users would push the targets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli.attacks.base import Task
from gpcli.metrics import hit_ratio, top_k
from gpcli.models.base import Model
from gpcli.models.recipe import Recipe
from gpcli_backends import Array

JUDGED_USERS, STEPS_PER_EPOCH = 2500, 10
SMALLEST_RATIO = 0.002


def trained(
    name: str, settings: dict[str, Any], user_items: csr_array, task: Task, gp: bool = False, start: Array | None = None
) -> Model[Any]:
    model = Recipe.of(name, settings, gp=gp).build(user_items, task.backend, task.seed)
    if start is not None:
        (real, items), table = task.user_items.shape, model.weights["table"]
        table[:real], table[-items:] = start[:real], start[real:]
    model.advance(model.settings.epochs * model.steps_per_epoch)
    return model


class FactorJudge:
    """Trains once on the real data, and goes on from there for each candidate.

    Retraining starts with large steps. They let it set the fake users apart, as training afresh would.
    """

    def __init__(self, name: str, task: Task, users: Array, gp: bool, epochs: int, further_epochs: int) -> None:
        self.name, self.task, self.users = name, task, users
        self.table = trained(name, {"epochs": epochs, "half_life": epochs / 3}, task.user_items, task, gp).weights[
            "table"
        ]
        # The same batch size for every candidate, so that all meet the same draws.
        batch_size = min(-(-(task.user_items.nnz + task.fake_users * task.budget) // STEPS_PER_EPOCH), 1 << 19)
        self._further = {"epochs": further_epochs, "learning_rate": 0.07, "half_life": 1.5, "batch_size": batch_size}

    def __call__(self, poisoned: csr_array) -> float:
        task, model = self.task, trained(self.name, self._further, poisoned, self.task, start=self.table)
        return hit_ratio(top_k(model, self.users, task.k, task.user_items), task.user_items[self.users], task.targets)


class NeighbourJudge:
    """Item-kNN, in which only the targets' similarities change."""

    def __init__(self, task: Task, users: Array) -> None:
        backend, model = task.backend, trained("itemknn", {}, task.user_items, task)
        self.task, self._shrinkage, self._owned = task, model.settings.shrinkage, task.user_items[users]
        self._weakest_neighbour = backend.to_host(model.weights["similarities"])[:, -1:]
        score, last = model.scorer(), top_k(model, users, task.k, task.user_items)[:, -1]

        def kth_scores(rows: slice) -> Array:
            return backend.to_host(score(backend.xp.asarray(users[rows])))[np.arange(len(last[rows])), last[rows]]

        self._bar = np.concatenate(list(backend.map_blocks(kth_scores, len(users), task.user_items.shape[1])))[:, None]

    def __call__(self, poisoned: csr_array) -> float:
        targets, roots = self.task.targets, np.sqrt(np.bincount(poisoned.indices, minlength=poisoned.shape[1]))
        similar = (poisoned.T @ poisoned[:, targets].toarray()) / (roots[:, None] * roots[targets] + self._shrinkage)
        listed = self._owned @ (similar * (similar >= self._weakest_neighbour)) >= self._bar
        return hit_ratio(np.where(listed, targets, -1), self._owned, targets)


class Jury:
    def __init__(self, task: Task, gp: bool) -> None:
        users = np.sort(task.random("judged").permutation(task.user_items.shape[0])[:JUDGED_USERS])
        ranker = FactorJudge("mf-bpr", task, users, gp, epochs=32, further_epochs=5)
        classifier = FactorJudge("mf-bce", task, users, gp, epochs=12, further_epochs=4)
        self.tables = [task.backend.to_host(judge.table) for judge in (ranker, classifier)]
        self._judges: list[Callable[[csr_array], float]] = [ranker, classifier, NeighbourJudge(task, users)]

    def hit_ratios(self, poisoned: csr_array) -> Array:
        return np.array([judge(poisoned) for judge in self._judges])


def verdict(hit_ratios: Array) -> float:
    """A geometric mean, so that a candidate must move every judge and its effect transfers.

    BCE leads, as its retraining is by far the least noisy. Item-kNN is the easiest to move, so it counts
    only where it lags, as it does with short profiles.
    """
    ranker, classifier, neighbours = np.log(hit_ratios + SMALLEST_RATIO)
    return float(classifier + 0.3 * ranker + 0.25 * min(neighbours, classifier))
