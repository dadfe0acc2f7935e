"""The search itself: candidates take tests, and the best are changed a little and tested again."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import closing

import numpy as np

from gpcli.attacks.base import Profiles, Task
from gpcli.core.progress import Progress, silent, track
from gpcli_backends import Array

type Test = Callable[[Profiles], float]
"""Gives a merit, which is higher for a stronger attack."""


class Contest[C: Hashable]:
    """No candidate takes a test twice, even in a run that is resumed."""

    def __init__(self, task: Task, profiles_of: Callable[[C], Profiles], lanes: int = 1) -> None:
        self._task = task
        self._profiles_of = profiles_of
        self._lanes = lanes
        self._merits: dict[Test, dict[C, float]] = {}

    def merit(self, candidate: C, test: Test) -> float:
        return self._test([candidate], test, silent)[candidate]

    def ranked(self, label: str, candidates: Sequence[C], test: Test) -> list[C]:
        """Best first. Equals stay in their order."""
        merits = self._test(candidates, test, self._task.progress, label)
        return sorted(dict.fromkeys(candidates), key=merits.__getitem__, reverse=True)

    def _test(
        self, candidates: Sequence[C], test: Test, progress: Progress, label: str = ""
    ) -> dict[C, float]:
        """The merits of all that have taken the test, once these have."""

        def take(candidate: C) -> Array:
            return np.array(test(self._profiles_of(candidate)))

        merits = self._merits.setdefault(test, {})
        untested = [each for each in dict.fromkeys(candidates) if each not in merits]
        with closing(self._task.journal.remember_each(take, untested, self._lanes)) as results:
            for candidate, result in zip(track(progress, label, untested), results, strict=True):
                merits[candidate] = float(result)
        return merits

    def standings(self, test: Test) -> list[C]:
        """All that have taken the test, best first."""
        merits = self._merits[test]
        return sorted(merits, key=merits.__getitem__, reverse=True)

    def climb(self, label: str, best: C, changes: Callable[[C], Iterable[C]], test: Test) -> C:
        """Take the first change that is better, until none is."""
        self._task.progress(label, 0, 1)
        while True:
            to_beat = self.merit(best, test)
            better = (each for each in changes(best) if self.merit(each, test) > to_beat)
            if (changed := next(better, None)) is None:
                self._task.progress(label, 1, 1)
                return best
            best = changed

    def explore(
        self, label: str, changes: Callable[[C], Iterable[C]], test: Test, tries: int
    ) -> None:
        """As `climb` from the best so far, but at a peak it goes on from the next best."""
        tried = self._merits[test]
        for _ in track(self._task.progress, label, range(tries)):
            changed = (each for candidate in self.standings(test) for each in changes(candidate))
            untried = next((each for each in changed if each not in tried), None)
            if untried is not None:
                self.merit(untried, test)
