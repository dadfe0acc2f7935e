"""Audience search: find the group of real users that is cheapest to reach, and imitate it.

A recommender limits the damage of unusual accounts by giving them and their targets a direction of their
own, where no real user is. So every candidate is judged by really retraining surrogates on it.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from gpcli.attacks.audiences import Audiences, Plan
from gpcli.attacks.base import Attack, Profiles, Task
from gpcli.attacks.jury import Jury, verdict
from gpcli.settings import setting
from gpcli_backends import Array


@dataclass(frozen=True)
class Search(Attack):
    name = "search"

    gp: bool = setting(True, "Train the surrogates with Gradient Passing.")
    trials: int | None = setting(
        None, "Search: candidates to retrain on. Default: 16 to 80, by the data's size.", within=(1, 10_000)
    )

    def __call__(self, task: Task) -> Profiles:
        if not task.fillers:
            return [task.targets] * task.fake_users
        users, interactions = task.user_items.shape[0], task.user_items.nnz
        total = self.trials or int(np.clip(min(users // 100, 4e8 // interactions), 16, 80))
        trials = Trials(task, Jury(task, self.gp), total)
        audiences, fillers = trials.audiences, -(-task.fillers // 2)

        everyone = audiences.around(np.arange(users), Plan((), 1.0, fillers))
        own = audiences.around(task.user_items[:, task.targets].nonzero()[0], Plan((), 0.1, fillers))
        # k-means often joins two communities, so it runs at several sizes.
        counts = (max(round(total * part), 2) for part in (0.15, 0.2, 0.25, 0.12, 0.3))
        trials.judge(
            [own, everyone, *(plan for count in counts for plan in audiences.split(everyone, count))],
            round(0.65 * total),
        )
        trials.explore(audiences.nearby, round(0.8 * total))
        trials.explore(audiences.restyled, total)
        task.progress("Searching", total, total)
        best = max(trials.scores, key=trials.scores.__getitem__)
        self.log.append((best, trials))
        return audiences.profiles(best)

    log = []


class Trials:
    def __init__(self, task: Task, jury: Jury, total: int) -> None:
        self.task, self.jury, self.total = task, jury, total
        self.audiences = Audiences(task, *jury.tables)
        self.scores: dict[Plan, float] = {}
        self.detail = {}

    def judge(self, plans: Iterable[Plan], limit: int) -> None:
        """Score the plans that are new, until `limit` trials have been used in all."""
        for plan in plans:
            if len(self.scores) < limit and not any(map(plan.resembles, self.scores)):
                self.task.progress("Searching", len(self.scores), self.total)
                ratios = self.task.journal.remember(partial(self._hit_ratios, plan))
                self.scores[plan] = verdict(ratios)
                self.detail[plan] = ratios

    def explore(self, neighbours: Callable[[Plan], list[Plan]], limit: int) -> None:
        """Best first: keep trying the neighbours of the best plan whose neighbours are untried."""
        tried: set[Plan] = set()
        while len(self.scores) < limit and (waiting := [plan for plan in self.scores if plan not in tried]):
            tried.add(plan := max(waiting, key=self.scores.__getitem__))
            self.judge(neighbours(plan), limit)

    def _hit_ratios(self, plan: Plan) -> Array:
        return self.jury.hit_ratios(self.task.poisoned(self.audiences.profiles(plan)))
