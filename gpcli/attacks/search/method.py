"""Audience search: find the group of real users that is cheapest to reach, and imitate it.

A recommender limits the damage of unusual accounts by giving them and their targets a direction of
their own, where no real user is. So every candidate is judged by really retraining surrogates.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from gpcli.attacks.base import Attack, Profiles, Task
from gpcli.attacks.search.audiences import find_audiences
from gpcli.attacks.search.candidates import Candidate, Imitator
from gpcli.attacks.search.contest import Contest
from gpcli.attacks.search.forecast import most_promising
from gpcli.attacks.search.judges import Jury
from gpcli.attacks.work import epoch_work
from gpcli.core.lanes import lanes_for
from gpcli.core.settings import Value, setting
from gpcli_backends import Array

MOST_INTERACTIONS = 2_000_000
"""Larger data is searched on a sample of its users."""
FEWEST_AUDIENCES, MOST_AUDIENCES = 8, 63
USERS_PER_AUDIENCE = 150
SCREENING_WORK = 15_500_000
"""Screened audiences × `epoch_work`. On Gowalla, the forecast ranks the winners within that."""
FEWEST_SCREENED = 16
REACHES = (0.7, 0.75, 0.8, 0.7, 0.75, 0.9)
"""For the forecast. Screening flatters large audiences, so few are let in. Tuned on Gowalla."""
PASSING_SHARE = 0.32
"""Of a test's candidates, for the next."""
FEWEST_RIVALS = 2

TRAINING_SHARE = 0.8
"""How much of a profile the usual split leaves for an attack to see."""
HIGH_BUDGET = 1.25
"""Above this many times the mean profile, a budget leaves the search too far to go."""
FEWEST_USUAL_FILLERS = 10
"""Where most people have one item, a profile of the mean length would have no fillers."""
FIRST_FILLERS = 12
"""For one target: audiences are compared near the length at which they do most to MF."""
LENGTH_STRIDE = 1.4
"""The factor between one length and the next. Tuned on Gowalla."""


@dataclass(frozen=True)
class Search(Attack):
    name = "search"

    gp: bool = setting(True, "Train the surrogates with Gradient Passing.")
    audiences: int | None = setting(
        None, "Search: audiences to try. Default: 8 or more, by the data's size.", within=(1, 1000)
    )
    tune_length: bool = setting(
        True, "Search: choose the profile length, rather than use the whole budget."
    )

    loose_budget: bool = field(default=False, kw_only=True)
    """An audit's budget is the longest that profiles get, and no guide to a good length."""

    @property
    def chooses_length(self) -> bool:
        return self.tune_length

    def for_audit(self) -> Self:
        return replace(self, loose_budget=True)

    def record(self) -> dict[str, Any]:
        return self.values() | {"loose_budget": self.loose_budget}

    def chosen(self, task: Task) -> dict[str, Value]:
        return {"audiences": self._audience_count(_scaled_down(task))}

    def __call__(self, task: Task) -> Profiles:
        if not task.fillers:
            return [task.targets] * task.fake_users
        sample = _scaled_down(task)
        count = self._audience_count(sample)
        lanes = lanes_for(task.backend, self.bytes_needed(sample))

        task.progress("Training surrogates", 0, 1)
        jury = Jury(sample, self.gp, lanes)
        tables = {name: task.backend.to_host(table) for name, table in jury.tables.items()}
        audiences = find_audiences(sample, tables["mf-bce"], max(count, _worth_finding(sample)))
        imitator = Imitator(sample, tables["mf-bpr"], audiences)
        places = _worth_screening(sample, tables["mf-bpr"], audiences, count)
        task.progress("Training surrogates", 1, 1)

        # Each test costs more than the last, and takes fewer candidates.
        contest = Contest(sample, partial(imitator.profiles, fake_users=sample.fake_users), lanes)
        start = self._first_length(sample)
        left = [Candidate(audience=place, fillers=start) for place in places]
        left = _passing(contest.ranked("Screening audiences", left, jury.screen))
        left = _passing(contest.ranked("Testing audiences", left, jury.second_opinion))
        best = contest.ranked("Judging audiences", left, jury.judge)[0]
        if self.tune_length:
            # Item-kNN gives out before MF peaks, and strides alone would stop in that dip.
            leaps = start, self._long_length(sample), math.ceil(start / 2)
            left = [replace(best, fillers=fillers) for fillers in leaps]
            best = contest.ranked("Trying other lengths", left, jury.judge)[0]
            lengths = partial(_other_lengths, most=task.fillers)
            best = contest.climb("Choosing a length", best, lengths, jury.judge)
        return imitator.profiles(best, task.fake_users)

    def _first_length(self, task: Task) -> int:
        if not self.tune_length:
            return task.fillers
        return min(round(FIRST_FILLERS * math.sqrt(len(task.targets))), self._long_length(task))

    def _long_length(self, task: Task) -> int:
        return math.ceil((_usual_fillers(task) if self.loose_budget else task.fillers) / 2)

    def _audience_count(self, task: Task) -> int:
        if self.audiences:
            return self.audiences
        affordable = max(SCREENING_WORK // epoch_work(task.user_items), FEWEST_SCREENED)
        return min(_worth_finding(task), affordable)


def _worth_finding(task: Task) -> int:
    audiences = task.user_items.shape[0] // USERS_PER_AUDIENCE
    return int(np.clip(audiences, FEWEST_AUDIENCES, MOST_AUDIENCES))


def _worth_screening(task: Task, table: Array, audiences: list[Array], count: int) -> list[int]:
    """Places of audiences: everyone and the targets' own, then by a forecast blind to targets."""
    places = list(range(len(audiences)))
    if count >= len(places):
        return places
    promising = most_promising(task, table, audiences, REACHES)
    return list(dict.fromkeys([*places[:2], *promising]))[:count]


def _passing(ranked: list[Candidate]) -> list[Candidate]:
    return ranked[: max(round(PASSING_SHARE * len(ranked)), FEWEST_RIVALS)]


def _usual_fillers(task: Task) -> int:
    """What the budget allows or, if that is high, what a profile of the mean length would."""
    mean_length = task.user_items.nnz / task.user_items.shape[0] / TRAINING_SHARE
    if task.budget <= HIGH_BUDGET * mean_length:
        return task.fillers
    usual = max(round(mean_length) - len(task.targets), FEWEST_USUAL_FILLERS)
    return int(min(usual, task.fillers))


def _other_lengths(candidate: Candidate, most: int) -> Iterator[Candidate]:
    for stride in (1 / LENGTH_STRIDE, LENGTH_STRIDE):
        yield replace(candidate, fillers=int(np.clip(round(candidate.fillers * stride), 1, most)))


def _scaled_down(task: Task) -> Task:
    """A sample of large data's users, with as large a share of fake ones."""
    share = MOST_INTERACTIONS / task.user_items.nnz
    if share >= 1:
        return task
    users = task.user_items.shape[0]
    sample = np.sort(task.random("sample").permutation(users)[: math.ceil(share * users)])
    return replace(
        task, user_items=task.user_items[sample], fake_users=math.ceil(share * task.fake_users)
    )
