"""`attack`: make fake users, write them, and show their effect."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

from scipy.sparse import csr_array

from gpcli.attacks import METHODS
from gpcli.attacks.base import Attack, Method
from gpcli.attacks.journal import journal_beside
from gpcli.core.errors import GpcliError
from gpcli.core.files import Output, check_apart, plan_output
from gpcli.core.keywords import AttackKeywords, MethodKeywords, ModelKeywords, TrialKeywords
from gpcli.core.lanes import Relayed
from gpcli.core.progress import Progress, silent
from gpcli.core.public import only, public
from gpcli.core.records import Result, as_frame
from gpcli.core.run import Run
from gpcli.core.seeds import fingerprint
from gpcli.core.settings import given_among, refuse
from gpcli.data import Dataset, Ids, Source, check_poisoned, fake_ids, write_fakes, write_poisoned
from gpcli.data.matrices import from_rows, to_rows
from gpcli.experiments.attacking import AttackJob, choose_method, describe, knows_victim
from gpcli.experiments.budget import (
    DEFAULT_FAKE_USERS,
    check_budget,
    count_fake_users,
    default_budget,
)
from gpcli.experiments.comparison import compare_victims
from gpcli.experiments.effect import Effect
from gpcli.experiments.experiment import Experiment, read_data
from gpcli.experiments.jobs import Runner
from gpcli.experiments.planning import DEFAULT_VICTIM, Defences, Victims, plan_experiment
from gpcli.experiments.targets import check_measurable, given_targets, ids_of


@dataclass(frozen=True, repr=False)
class AttackResult(Result):
    method: str
    targets: list[str]
    fake_users: int
    budget: int
    attack_seconds: float
    out: Path | None
    poisoned_out: Path | None
    victims: dict[str, Effect] | None
    settings: dict[str, Any]
    fakes: csr_array = field(repr=False)
    """Fake users × the data's items."""
    data: Dataset = field(repr=False)

    def to_frame(self, library: str | None = None) -> Any:
        """The fake users' rows."""
        named = zip(fake_ids(self.data, self.fake_users), to_rows(self.fakes), strict=True)
        rows = ((user, self.data.items[item]) for user, profile in named for item in profile)
        return as_frame(("user_id", "item_id"), rows, library)


@public
def attack(
    data: Source = None,
    *,
    targets: Ids,
    budget: int | None = None,
    fake_users: int | str = DEFAULT_FAKE_USERS,
    method: str | Method | None = None,
    victims: Victims = (),
    victim_command: str | None = None,
    defend_with: Defences = (),
    evaluate: bool = True,
    new_target: bool = False,
    out: str | Path | None = None,
    poisoned_out: str | Path | None = None,
    resume: bool = False,
    force: bool = False,
    progress: Progress = silent,
    **keywords: Unpack[AttackKeywords],
) -> AttackResult:
    """`method` is a name, or a function from a `Task` to profiles.

    Model settings go to the method's surrogate or, if it knows its victim, to that.
    """
    # Check everything.
    run = Run(**Run.own(keywords), progress=Relayed(progress))
    informed = knows_victim(METHODS.get(method) if isinstance(method, str) else method)
    victim_values = only(ModelKeywords, keywords) if informed else {}
    method_values = only(MethodKeywords, keywords).items()
    chosen = choose_method(
        method, {name: value for name, value in method_values if name not in victim_values}, run
    )
    trial_values = only(TrialKeywords, keywords)
    if not evaluate:
        idle = given_among(**trial_values)
        if not informed:
            idle += given_among(
                victim=victims, victim_command=victim_command, defend_with=defend_with
            )
        refuse(idle, "this attack with --no-evaluate")
    dataset, columns = given_targets(read_data(data, keywords), targets, new_target)
    usual = [DEFAULT_VICTIM] if evaluate or informed else []
    experiment = plan_experiment(
        dataset, run, victims, victim_command, usual, defend_with, trial_values | victim_values
    )
    count = count_fake_users(fake_users, len(dataset.users))
    if budget is None:
        budget = default_budget(dataset, len(columns), run)
    check_budget(budget, len(columns), count)
    output, poisoned = _plan_outputs(dataset, out, poisoned_out, force, resume)
    if evaluate or informed:
        check_measurable(dataset, columns, run.k)

    job = AttackJob(chosen, columns, fake_users=count, budget=budget, seed=run.seed)
    if informed:
        job = _informed(job, experiment)
    used: dict[str, Any] = describe(chosen) | {"fake_users": count, "budget": budget}
    used["adaptive"] = job.defence is not None
    if isinstance(chosen, Attack):
        used |= chosen.chosen(job.task(experiment))
    name = fingerprint(experiment.digest, columns.tolist(), used, job.victim, job.defence)

    with journal_beside(output, name, resume) as journal:
        runner = Runner(experiment, progress, store=journal)
        made = runner.run("Attacking", {name: replace(job, journal=journal)})[name]
        fakes = from_rows(made["profiles"], len(dataset.items))
        if poisoned:
            write_poisoned(poisoned, dataset, fakes, columns)
        if output:
            write_fakes(output, dataset, fakes)
        comparisons = compare_victims(fakes, columns, runner) if evaluate else {}

    return AttackResult(
        method=used["method"],
        targets=ids_of(dataset, columns),
        fake_users=count,
        budget=budget,
        attack_seconds=made["seconds"],
        out=output.path if output else None,
        poisoned_out=poisoned.path if poisoned else None,
        victims={victim: Effect.of(each) for victim, each in comparisons.items()} or None,
        settings=experiment.record() | used,
        fakes=fakes,
        data=dataset,
    )


def _informed(job: AttackJob, experiment: Experiment) -> AttackJob:
    """The job with its victim, behind the defence if there is just one."""
    if len(experiment.victims) != 1:
        raise GpcliError(
            f"This attack is made for one recommender, but there are {len(experiment.victims)}. "
            "Give exactly one --victim, or run an audit."
        )
    (victim,) = experiment.victims
    defence = next(iter(experiment.defences)) if len(experiment.defences) == 1 else None
    return replace(job, victim=victim, defence=defence)


def _plan_outputs(
    data: Dataset,
    out: str | Path | None,
    poisoned_out: str | Path | None,
    force: bool,
    resume: bool,
) -> tuple[Output | None, Output | None]:
    fakes = None if out is None else plan_output(out, force, data.paths, resume=resume)
    if poisoned_out is None:
        return fakes, None
    poisoned = plan_output(poisoned_out, force, data.paths, folder=True, resume=resume)
    check_poisoned(poisoned.path, data)
    check_apart(fakes, poisoned, "--poisoned-out")
    return fakes, poisoned
