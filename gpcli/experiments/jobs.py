"""Jobs are independent and small, and their results are kept, so that work can resume."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from gpcli.core.lanes import lanes_for, side_by_side
from gpcli.core.progress import Progress
from gpcli.experiments.experiment import Experiment

type JobResult = dict[str, Any]
"""Plain JSON values."""


class Job(Protocol):
    def name(self, experiment: Experiment) -> str:
        """Changes with all that the result depends on."""

    def bytes_needed(self, experiment: Experiment) -> float:
        """Infinite where it runs a user's own code, which must have the process to itself."""

    def __call__(self, experiment: Experiment) -> JobResult: ...


class Store(Protocol):
    def get(self, name: str, /) -> JobResult | None: ...

    def __setitem__(self, name: str, result: JobResult, /) -> None: ...


type Perform = Callable[[Experiment, Mapping[str, Job]], Iterator[tuple[str, JobResult]]]
"""Does named jobs, and gives each result as soon as it is there."""


def in_lanes(experiment: Experiment, jobs: Mapping[str, Job]) -> Iterator[tuple[str, JobResult]]:
    """Those jobs that leave room for others run side by side, and the rest in turn."""
    backend = experiment.run.device()
    room = {name: lanes_for(backend, job.bytes_needed(experiment)) for name, job in jobs.items()}

    def perform(name: str) -> tuple[str, JobResult]:
        return name, jobs[name](experiment)

    for lanes in sorted(set(room.values())):
        yield from side_by_side(perform, [name for name in jobs if room[name] == lanes], lanes)


@dataclass
class Runner:
    experiment: Experiment
    progress: Progress
    store: Store = field(default_factory=dict[str, JobResult])
    perform: Perform = in_lanes

    def run[K](self, task: str, jobs: Mapping[K, Job]) -> dict[K, JobResult]:
        """The result of each job. One that is in the store, or is here twice, is not done again."""
        names = {key: job.name(self.experiment) for key, job in jobs.items()}
        results = {name: kept for name in set(names.values()) if (kept := self.store.get(name))}
        waiting = {name: jobs[key] for key, name in names.items() if name not in results}
        self.progress(task, 0, len(waiting))
        for done, (name, result) in enumerate(self.perform(self.experiment, waiting), 1):
            self.store[name] = results[name] = result
            self.progress(task, done, len(waiting))
        return {key: results[name] for key, name in names.items()}
