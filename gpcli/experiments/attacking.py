"""Running an attack, built in or a user's own, and holding it to the rules."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, TypeGuard

import numpy as np

from gpcli.attacks import METHODS
from gpcli.attacks.base import Attack, Method, Profiles, Task
from gpcli.attacks.journal import Journal
from gpcli.core.device import one_blas_thread
from gpcli.core.errors import GpcliError
from gpcli.core.own_code import label_of
from gpcli.core.run import Run
from gpcli.core.seeds import derive
from gpcli.core.settings import look_up, refuse
from gpcli.experiments.experiment import Experiment
from gpcli.experiments.jobs import JobResult
from gpcli.models.victim import Victim
from gpcli_backends import Array

DEFAULT_METHOD = "search"
PAPER_METHOD = "dpa2dl"


def choose_method(method: str | Method | None, values: Mapping[str, Any], run: Run) -> Method:
    if callable(method):
        refuse(values, "a method that is a function, or is already configured")
        return method
    if method is None:
        method = PAPER_METHOD if run.paper else DEFAULT_METHOD
    return look_up(METHODS, method, "method").configure(values, run.paper)


def describe(method: Method) -> dict[str, Any]:
    about = {"method": label_of(method), "knows_victim": knows_victim(method)}
    if isinstance(method, Attack):
        return about | method.record()
    return about


def knows_victim(method: object) -> bool:
    """A user's own function may ask for `Task.victim` with the same attribute."""
    return bool(getattr(method, "knows_victim", False))


def is_built_in(method: Method) -> TypeGuard[Attack]:
    return type(method) in METHODS.values()


@dataclass(frozen=True)
class AttackJob:
    """Its result holds the `profiles` and the `seconds` that they took."""

    method: Method
    targets: Array
    fake_users: int
    budget: int
    seed: int
    victim: str | None = None
    defence: str | None = None
    """What a method that knows its victim faces."""
    earlier: Sequence[Profiles] = ()
    journal: Journal | None = field(default=None, compare=False)

    def name(self, experiment: Experiment) -> str:
        method = describe(self.method)
        if not is_built_in(self.method):  # It may have been edited since the last run.
            method["run"] = experiment.occasion, id(self.method)
        own = method, self.targets.tolist(), self.fake_users, self.budget, self.seed, self.earlier
        return experiment.job_name("attack", self.victim, self.defence, *own)

    def bytes_needed(self, experiment: Experiment) -> float:
        if not is_built_in(self.method):
            return math.inf
        need = self.method.bytes_needed(self.task(experiment))
        if self.victim is None:
            return need
        return need + experiment.bytes_to_train(self.victim, self.defence, self.fake_users)

    def task(self, experiment: Experiment) -> Task:
        run = experiment.run
        return Task(
            user_items=experiment.data.train,
            targets=self.targets,
            fake_users=self.fake_users,
            budget=self.budget,
            backend=run.device(),
            seed=derive(self.seed, "attack"),
            k=run.k,
            progress=run.progress,
            journal=self.journal or Journal(),
            victim=self._faced(experiment),
            earlier=[[np.array(row, np.intp) for row in profiles] for profiles in self.earlier],
            learnt=experiment.learnt,
        )

    def _faced(self, experiment: Experiment) -> Victim | None:
        if self.victim is None:
            return None
        if self.defence and (defended := experiment.defended(self.victim, self.defence)):
            return defended
        return experiment.victims[self.victim]

    @one_blas_thread()
    def __call__(self, experiment: Experiment) -> JobResult:
        task = self.task(experiment)
        if not is_built_in(self.method):  # It may change what it is given.
            user_items, targets = task.user_items.copy(), task.targets.copy()
            task = replace(task, user_items=user_items, targets=targets, learnt={})
        began = task.backend.clock()
        profiles = self._checked(self.method(task), len(experiment.data.items))
        return {"profiles": profiles, "seconds": task.backend.clock() - began}

    def _checked(self, made: Any, items: int) -> list[list[int]]:
        try:
            profiles = [np.array(list(profile)) for profile in made]
        except (TypeError, ValueError) as error:
            raise GpcliError(f"An attack must return lists of item numbers ({error}).") from error
        if len(profiles) != self.fake_users:
            raise GpcliError(
                f"The attack made {len(profiles)} profiles for {self.fake_users} fake users."
            )
        for profile in profiles:
            if profile.size and not _is_sound(profile, self.budget, items):
                raise GpcliError(
                    f"A profile must be at most {self.budget} different item numbers below {items},"
                    f" not {profile.size} values: {np.array2string(profile, threshold=8)}."
                )
        return [sorted(profile.tolist()) for profile in profiles]


def _is_sound(profile: Array, budget: int, items: int) -> bool:
    if profile.ndim != 1 or profile.dtype.kind not in "iu" or len(profile) > budget:
        return False
    in_range = profile.min() >= 0 and profile.max() < items
    return bool(in_range) and len(np.unique(profile)) == len(profile)
