"""An attack on one known recommender, which it retrains to see what works."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any, Self

from gpcli.attacks.base import Attack, Profiles, Task
from gpcli.attacks.search.contest import Contest
from gpcli.attacks.tailored.entrants import Entrant, changes_to
from gpcli.attacks.tailored.judge import VictimJudge
from gpcli.attacks.tailored.openers import openers
from gpcli.attacks.tailored.schedule import Schedule, schedule_model, schedule_outside
from gpcli.attacks.tailored.workshop import Workshop
from gpcli.core.errors import GpcliError
from gpcli.core.lanes import lanes_for
from gpcli.core.progress import Note
from gpcli.core.settings import setting
from gpcli.defences.defended import DefendedVictim
from gpcli.defences.own import OwnDefence
from gpcli.models.victim import ModelVictim, Victim, Wrapper, innermost

AUDIT_EFFORT = 1 / 3
ADAPTING_EFFORT = 1 / 3
"""Against a defence, where the undefended winner is known."""
OPENING_SHARE = 0.4
"""Of the tries. The rest improve the best openers. Tuned on Gowalla."""
FEWEST_OPENERS = 3
ROUGH_SAY = 0.5
"""A finalist's first hit ratio still counts, as a victim varies much from seed to seed."""


@dataclass(frozen=True)
class Tailored(Attack):
    name = "tailored"
    knows_victim = True

    gp: bool = setting(True, "Train the surrogates with Gradient Passing.")
    trainings: int | None = setting(
        None,
        "Tailored: how often it may train the victim or a rough copy. Default: by their cost.",
        within=(1, 100_000),
    )
    effort: float = field(default=1.0, kw_only=True)
    """Scales the default number of trainings."""

    @property
    def chooses_length(self) -> bool:
        return True

    def for_audit(self) -> Self:
        return replace(self, effort=AUDIT_EFFORT)

    def record(self) -> dict[str, Any]:
        return self.values() | {"effort": self.effort}

    def __call__(self, task: Task) -> Profiles:
        if task.victim is None:
            raise GpcliError("--method=tailored needs a recommender to face, in Task.victim.")
        if not task.fillers:
            return [task.targets] * task.fake_users
        schedule = self._schedule(task, task.victim)
        judge = VictimJudge(task, task.victim, schedule)
        workshop = Workshop(task, schedule.whole, self.gp)
        opening = max(math.ceil(OPENING_SHARE * schedule.tries), FEWEST_OPENERS)
        entrants = list(islice(openers(task, workshop, judge), min(opening, schedule.tries)))
        if schedule.tries == 1:  # It takes two to compare.
            return workshop.profiles(entrants[0])

        # Try every kind. The first training shows the cost, unless an earlier search has.
        contest = Contest(task, workshop.profiles, _lanes(task, task.victim, schedule))
        contest.merit(entrants[0], judge.rough)
        if judge.seconds is not None and not task.earlier:
            task.progress(_estimate(schedule, judge.seconds), 1, 1)
        contest.ranked("Trying kinds of fake user", entrants, judge.rough)

        # Improve the best.
        changes = partial(changes_to, task=task, defended=judge.defended)
        contest.explore("Improving them", changes, judge.rough, schedule.tries - len(entrants))
        best = contest.standings(judge.rough)
        if not schedule.finalists:
            return workshop.profiles(best[0])

        # Let the victim itself decide.
        def overall(entrant: Entrant) -> float:
            rough = contest.merit(entrant, judge.rough)
            return contest.merit(entrant, judge.whole) + ROUGH_SAY * rough

        earlier = entrants[: len(task.earlier)]
        finalists = list(dict.fromkeys([best[0], *earlier, *best]))[: schedule.finalists]
        judged = contest.ranked("Judging the finalists", finalists, judge.whole)
        return workshop.profiles(max(judged, key=overall))

    def _schedule(self, task: Task, victim: Victim) -> Schedule:
        effort = self.effort * ADAPTING_EFFORT if task.earlier else self.effort
        recommender = innermost(victim)
        if isinstance(recommender, ModelVictim):
            return schedule_model(recommender.recipe, task, self.trainings, effort, self.gp)
        if self.trainings and _is_reranked(victim):
            # Such a defence calls a user's recommender again, if it refuses a larger k.
            return schedule_outside(max(self.trainings // 2, 1), effort)
        return schedule_outside(self.trainings, effort)


def _lanes(task: Task, victim: Victim, schedule: Schedule) -> int:
    """A user's own recommender or defence is never called twice at once."""
    own_defence = isinstance(victim, DefendedVictim) and isinstance(victim.defence, OwnDefence)
    if own_defence or schedule.whole is None:
        return 1
    return lanes_for(task.backend, schedule.whole.bytes_needed(task.user_items, task.fake_users))


def _is_reranked(victim: Victim) -> bool:
    return isinstance(victim, DefendedVictim) and isinstance(victim.victim, Wrapper)


def _estimate(schedule: Schedule, seconds_a_try: float) -> Note:
    trainings = schedule.tries + schedule.finalists
    seconds = seconds_a_try * (schedule.tries + schedule.finalists * schedule.dearer)
    time = f"{math.ceil(seconds)} s" if seconds < 120 else f"{round(seconds / 60):,} minutes"
    return Note(f"The tailored attack runs up to {trainings:,} trainings, in about {time}.")
