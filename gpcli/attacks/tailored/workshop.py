"""Writes each entrant's fake profiles."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gpcli.attacks.base import Profiles, Task
from gpcli.attacks.copies import CopyGuard
from gpcli.attacks.heuristic import Bandwagon
from gpcli.attacks.search.audiences import centres_of, find_audiences
from gpcli.attacks.search.candidates import Candidate, Imitator
from gpcli.attacks.search.forecast import most_promising
from gpcli.attacks.tailored.cover import CoverPlanner
from gpcli.attacks.tailored.entrants import BestSellers, Earlier, Entrant, Scattered, Style
from gpcli.attacks.tailored.rough import rough_copy
from gpcli.models.itemknn import ItemKnn
from gpcli.models.mf import MfBpr
from gpcli.models.recipe import Recipe
from gpcli_backends import Array

AUDIENCES = 48
"""They cost no training each, as the forecast picks those that are tried."""
REACHES = (0.9, 0.82, 1.0, 0.74)
"""For the forecast. The likeliest on Gowalla is first."""


class Workshop:
    """What a kind of entrant needs is trained when the first of that kind is asked for."""

    def __init__(self, task: Task, recipe: Recipe | None, gp: bool) -> None:
        self._task = task
        self.recipe = recipe
        """The victim's, if it is built in."""
        self._gp = gp
        self._guard = CopyGuard(task.user_items, task.targets)
        self._planners: dict[str, CoverPlanner] = {}

    def profiles(self, entrant: Entrant) -> Profiles:
        task = self._task
        idle = [task.targets[:0]] * (task.fake_users - entrant.active)
        return [*self._profiles(entrant.style, entrant.active), *idle]

    def promising_audiences(self) -> list[int]:
        return most_promising(self._task, self._table, self._audiences, REACHES)

    def audience_of(self, fillers: Array) -> int:
        """The one whose taste is nearest to these items."""
        items = self._table[self._task.user_items.shape[0] :]
        centres = centres_of(self._audiences, self._table)
        return int((centres @ items[fillers].mean(axis=0)).argmax())

    def _profiles(self, style: Style, fake_users: int) -> Profiles:
        task = self._task
        if isinstance(style, Earlier):
            return task.earlier[style.place][:fake_users]
        if isinstance(style, Candidate):
            return self._imitator.profiles(style, fake_users)
        if isinstance(style, Scattered):
            budget = len(task.targets) + style.fillers
            return Bandwagon()(replace(task, budget=budget, fake_users=fake_users))
        if isinstance(style, BestSellers):
            ranking = np.concatenate(task.by_popularity())
            return task.with_targets([self._guard.first(ranking, style.fillers)] * fake_users)
        rankings = self._planner(style.model).rankings(style, fake_users)
        return task.with_targets([self._guard.first(row, len(row)) for row in rankings])

    def _planner(self, name: str) -> CoverPlanner:
        if name not in self._planners:
            model = self._task.trained(self.recipe or Recipe.of(name, {}), self._task.user_items)
            assert isinstance(model, ItemKnn)
            self._planners[name] = CoverPlanner(self._task, model)
        return self._planners[name]

    @cached_property
    def _imitator(self) -> Imitator:
        return Imitator(self._task, self._table, self._audiences)

    @cached_property
    def _audiences(self) -> list[Array]:
        return find_audiences(self._task, self._table, AUDIENCES)

    @cached_property
    def _table(self) -> Array:
        """The attacker's own model of the real users, whatever the victim is."""
        recipe = rough_copy(Recipe.of(MfBpr.name, {}), self._gp)
        return self._task.backend.to_host(self._task.clean_table(recipe))
