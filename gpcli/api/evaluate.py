"""`evaluate`: the targets' hit ratio with and without fake users."""

from dataclasses import dataclass
from typing import Any, Unpack

from gpcli.core.errors import GpcliError
from gpcli.core.keywords import ExperimentKeywords, ModelKeywords, TrialKeywords
from gpcli.core.lanes import Relayed
from gpcli.core.progress import Note, Progress, silent
from gpcli.core.public import only, public
from gpcli.core.records import Result, as_frame
from gpcli.core.run import Run
from gpcli.core.settings import given_among, refuse
from gpcli.data import Ids, Source
from gpcli.experiments.comparison import compare_victims
from gpcli.experiments.effect import Effect, check_limit, passes_limit
from gpcli.experiments.experiment import read_data, record_of
from gpcli.experiments.fakes import Fakes, given_fakes
from gpcli.experiments.jobs import Runner
from gpcli.experiments.own_lists import Lists, compare_lists
from gpcli.experiments.planning import DEFAULT_VICTIM, Defences, Victims, plan_experiment
from gpcli.experiments.targets import check_measurable, given_targets, ids_of


@dataclass(frozen=True, repr=False)
class Evaluation(Result):
    targets: list[str]
    victims: dict[str, Effect]
    failed: bool | None
    """Whether a repeat rose by more than `fail_above`, if that was given."""
    settings: dict[str, Any]

    def to_frame(self, library: str | None = None) -> Any:
        """A row for each victim."""
        rows = [
            {"victim": victim, **effect.columns(effect.defences)}
            for victim, effect in self.victims.items()
        ]
        return as_frame(list(rows[0]), (list(row.values()) for row in rows), library)


@public
def evaluate(
    data: Source = None,
    *,
    targets: Ids,
    fakes: Fakes | None = None,
    victims: Victims = (),
    victim_command: str | None = None,
    defend_with: Defences = (),
    before: Lists | None = None,
    after: Lists | None = None,
    new_target: bool = False,
    fail_above: float | None = None,
    progress: Progress = silent,
    **keywords: Unpack[ExperimentKeywords],
) -> Evaluation:
    """Train `victims` with and without `fakes`.

    Or score `before` and `after`: top-k lists that any other recommender made.
    """
    if (fakes is None) == (before is None) or (before is None) != (after is None):
        raise GpcliError("Give either --fakes, or both --before and --after.")
    check_limit(fail_above)
    run = Run(**Run.own(keywords), progress=Relayed(progress))
    dataset, columns = given_targets(read_data(data, keywords), targets, new_target)

    if before is not None and after is not None:
        training = only(ModelKeywords, keywords) | only(TrialKeywords, keywords)
        named = given_among(victim=victims, victim_command=victim_command, defend_with=defend_with)
        refuse([*training, *named], "lists from another recommender")
        comparison, extent = compare_lists(dataset, columns, before, after, run.k)
        comparisons = {"lists": comparison}
        used = record_of(run, dataset) | extent
    else:
        experiment = plan_experiment(
            dataset, run, victims, victim_command, [DEFAULT_VICTIM], defend_with, keywords
        )
        check_measurable(dataset, columns, run.k)
        _, profiles = given_fakes(fakes, dataset)
        if not profiles[:, columns].nnz:
            progress(Note("None of these fake users has a target. Are they for another?"), 1, 1)
        comparisons = compare_victims(profiles, columns, Runner(experiment, progress))
        used = experiment.record()

    effects = {victim: Effect.of(each) for victim, each in comparisons.items()}
    return Evaluation(
        targets=ids_of(dataset, columns),
        victims=effects,
        failed=passes_limit(effects.values(), fail_above),
        settings=used,
    )
