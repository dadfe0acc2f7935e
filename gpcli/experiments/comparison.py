"""Before, after and defended: the trainings behind every reported effect."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scipy.sparse import csr_array

from gpcli.experiments.experiment import Experiment
from gpcli.experiments.jobs import Runner
from gpcli.experiments.trials import Measurement, Trial, seen_by_victim
from gpcli_backends import Array


@dataclass(frozen=True)
class Attempt:
    """Fake users against one victim."""

    victim: str
    targets: str
    """The label of a set of targets."""
    fakes: Sequence[csr_array]
    """One set for each repeat."""
    against: Mapping[str, Sequence[csr_array]]
    """The fake users for each defence that is tried, which differ if the attacker adapts."""


@dataclass(frozen=True)
class Comparison:
    """Each list has a measurement for each repeat, or none where a defence was not used."""

    before: list[Measurement]
    after: list[Measurement]
    defended: dict[str, list[Measurement]] = field(default_factory=dict)
    old_accounts: dict[str, list[Measurement]] = field(default_factory=dict)
    """For the defences that go by age, if the fake users passed for old accounts."""


def compare[K](
    attempts: Mapping[K, Attempt], target_sets: Mapping[str, Array], runner: Runner
) -> dict[K, Comparison]:
    """A clean victim is trained once for each repeat, and measured on all of `target_sets`."""
    experiment = runner.experiment
    repeats = range(experiment.settings.repeats)
    trials = {
        (key, stage, repeat): trial
        for key, attempt in attempts.items()
        for repeat in repeats
        for stage, trial in _trials(attempt, repeat, target_sets, experiment)
    }
    results = runner.run("Testing victims", trials)

    def measured(key: K, stage: Any) -> list[Measurement]:
        found = [results.get((key, stage, repeat), {}).get("measurement") for repeat in repeats]
        return [Measurement(**each) for each in found if each] if all(found) else []

    comparisons = {}
    for key, attempt in attempts.items():
        place = list(target_sets).index(attempt.targets)
        comparisons[key] = Comparison(
            before=[each.only(place) for each in measured(key, "before")],
            after=measured(key, "after"),
            defended={name: measured(key, ("defended", name)) for name in experiment.defences},
            old_accounts={name: measured(key, ("old", name)) for name in experiment.defences},
        )
    return comparisons


def compare_victims(fakes: csr_array, targets: Array, runner: Runner) -> dict[str, Comparison]:
    """One set of fake users against each of the experiment's victims and defences."""
    experiment = runner.experiment
    repeated = [fakes] * experiment.settings.repeats
    against = dict.fromkeys(experiment.defences, repeated)
    attempts = {name: Attempt(name, "given", repeated, against) for name in experiment.victims}
    return compare(attempts, {"given": targets}, runner)


def _trials(
    attempt: Attempt, repeat: int, target_sets: Mapping[str, Array], experiment: Experiment
) -> Iterator[tuple[Any, Trial]]:
    def attacked(fakes: Sequence[csr_array], defence: str | None, old: bool = False) -> Trial:
        share, seed = experiment.settings.kept_share, experiment.run.seed
        seen = seen_by_victim(fakes[repeat], share, seed, repeat)
        return Trial(attempt.victim, seen, [target_sets[attempt.targets]], repeat, defence, old)

    no_fakes = experiment.data.train[:0]
    yield "before", Trial(attempt.victim, no_fakes, list(target_sets.values()), repeat)
    yield "after", attacked(attempt.fakes, None)
    for name, fakes in attempt.against.items():
        yield ("defended", name), attacked(fakes, name)
        if experiment.defences[name].uses_age:
            yield ("old", name), attacked(attempt.fakes, name, old=True)
