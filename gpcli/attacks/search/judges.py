"""Surrogates of three kinds that say how far a set of fake users would push the targets."""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli.attacks.base import Profiles, Task
from gpcli.core.lanes import side_by_side
from gpcli.core.seeds import fingerprint
from gpcli.core.settings import Value
from gpcli.models.base import Model
from gpcli.models.exposure import model_hit_ratio
from gpcli.models.itemknn import ItemKnn, KnnSettings
from gpcli.models.metrics import hit_ratio
from gpcli.models.recipe import Recipe
from gpcli.models.sampling import batch_size_for
from gpcli_backends import Array

JUDGED_USERS = 4000
"""Hit ratios come from a sample, since ranking for everyone would cost more than training."""
MF_JUDGES: dict[str, dict[str, Value]] = {
    "mf-bce": {"epochs": 14, "learning_rate": 0.04, "half_life": 4.5},
    "mf-bpr": {"epochs": 32, "learning_rate": 0.05, "half_life": 10.0},
}
"""Shorter trainings than a victim's, tuned on Gowalla."""
SCREENING: dict[str, Value] = {"epochs": 4, "learning_rate": 0.1, "half_life": 1.5}
"""Large steps let a trained model set the fake users apart, as training afresh would."""
SCREENING_STEPS = 10
SMALLEST_RATIO = 0.002
"""Added before the logarithm, so that a few hits more or less near zero decide nothing."""
NEIGHBOUR_WEIGHT = 0.3
"""Item-kNN's say beside that of one MF judge. Tuned on Gowalla."""


def judged_users(task: Task, count: int = JUDGED_USERS) -> Array:
    return np.sort(task.random("judged").permutation(task.user_items.shape[0])[:count])


class NeighbourJudge:
    """Item-kNN, in which only the targets' similarities change."""

    def __init__(self, task: Task, users: Array) -> None:
        recipe = Recipe(ItemKnn, KnnSettings())

        def thresholds() -> tuple[Array, Array]:
            model = task.trained(recipe, task.user_items)
            assert isinstance(model, ItemKnn)
            weakest = task.backend.to_host(model.weights["similarities"][:, -1:].copy())
            return weakest, model.kth_scores(users, task.k)[:, None]

        self._weakest_neighbour, self._score_to_beat = task.once(thresholds, recipe, users.tolist())
        self._targets = task.targets
        self._shrinkage = KnnSettings.shrinkage
        self._owned = task.user_items[users]

    def __call__(self, poisoned: csr_array) -> float:
        targets = self._targets
        roots = np.sqrt(np.bincount(poisoned.indices, minlength=poisoned.shape[1]))
        shared = poisoned.T @ poisoned[:, targets].toarray()  # (items, targets)
        similar = shared / (roots[:, None] * roots[targets] + self._shrinkage)
        votes = self._owned @ (similar * (similar >= self._weakest_neighbour))  # (users, targets)
        listed = np.where(votes > self._score_to_beat, targets, -1)
        return hit_ratio(listed, self._owned, targets)


class Jury:
    """Each of its tests gives a merit, which is higher for a stronger attack."""

    def __init__(self, task: Task, gp: bool, lanes: int = 1) -> None:
        self._task = task
        self._lanes = lanes
        self._recipes = {name: Recipe.of(name, MF_JUDGES[name], gp=gp) for name in MF_JUDGES}
        self._users = judged_users(task)
        self._ratios: dict[str, float] = {}
        self._neighbours = NeighbourJudge(task, self._users)
        tables = side_by_side(task.clean_table, list(self._recipes.values()), lanes)
        self.tables = dict(zip(MF_JUDGES, tables, strict=True))
        """Each MF judge's (users + items, factors), trained on the real data."""

    def screen(self, profiles: Profiles) -> float:
        """Quick and rough, from going on with the trained MF-BCE."""
        task = self._task
        batch_size = batch_size_for(task.user_items, steps=SCREENING_STEPS)
        recipe = Recipe.of("mf-bce", SCREENING | {"batch_size": batch_size})
        poisoned = task.poisoned(profiles)
        model = recipe.build(poisoned, task.backend, task.seed)
        task.copy_real_rows(self.tables["mf-bce"], model.weights["table"])
        model.train_all_epochs()
        return merit([self._hit_ratio(model)], self._neighbours(poisoned))

    def second_opinion(self, profiles: Profiles) -> float:
        """From the MF judge that screening does not stand for, trained afresh."""
        poisoned = self._task.poisoned(profiles)
        return merit([self._afresh("mf-bpr", poisoned)], self._neighbours(poisoned))

    def judge(self, profiles: Profiles) -> float:
        """From the hit ratios in item-kNN and in each MF judge, trained afresh."""
        poisoned = self._task.poisoned(profiles)
        ratios = side_by_side(partial(self._afresh, poisoned=poisoned), [*MF_JUDGES], self._lanes)
        return merit(list(ratios), self._neighbours(poisoned))

    def _afresh(self, name: str, poisoned: csr_array) -> float:
        training = fingerprint(name, poisoned)
        if training not in self._ratios:
            model = self._task.trained(self._recipes[name], poisoned)
            self._ratios[training] = self._hit_ratio(model)
        return self._ratios[training]

    def _hit_ratio(self, model: Model[Any]) -> float:
        task = self._task
        return model_hit_ratio(model, self._users, task.k, task.user_items, task.targets)


def merit(mf_ratios: list[float], neighbour_ratio: float) -> float:
    """The log of a geometric mean, so that a winner moves every judge and its effect transfers.

    Item-kNN is the easiest to move, so it counts only where it lags.
    """
    *mf, neighbours = np.log(np.array([*mf_ratios, neighbour_ratio]) + SMALLEST_RATIO)
    return float(sum(mf) + NEIGHBOUR_WEIGHT * min(neighbours, np.mean(mf)))
