"""`audit`: methods × victims × repeats, with a report."""

import platform
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, Unpack

from gpcli import __version__
from gpcli.attacks import METHODS
from gpcli.attacks.base import Method
from gpcli.auditing.folder import cells_in, prepare_folder, write_results
from gpcli.auditing.goal import parse_goal, reach_goal
from gpcli.auditing.grid import Grid
from gpcli.auditing.results import Audit
from gpcli.auditing.workers import check_executor, on_executor
from gpcli.core.errors import GpcliError
from gpcli.core.keywords import ExperimentKeywords
from gpcli.core.lanes import Relayed
from gpcli.core.own_code import labelled
from gpcli.core.progress import Progress, silent
from gpcli.core.public import public
from gpcli.core.run import Run
from gpcli.core.seeds import fingerprint
from gpcli.core.settings import listed, look_up, refuse
from gpcli.data import Dataset, Ids, Source
from gpcli.experiments.attacking import describe
from gpcli.experiments.budget import DEFAULT_FAKE_USERS, count_fake_users
from gpcli.experiments.effect import check_limit, passes_limit
from gpcli.experiments.experiment import read_data
from gpcli.experiments.jobs import Runner
from gpcli.experiments.planning import Defences, Victims, plan_experiment
from gpcli.experiments.targets import check_measurable, draw_targets, given_targets, ids_of
from gpcli_backends import Array, Backend

type MethodChoice = str | Method
type Methods = MethodChoice | Iterable[MethodChoice] | Mapping[str, MethodChoice]

DEFAULT_METHODS = ("tailored", "search")
DEFAULT_VICTIMS = ("mf-bpr", "mf-bce", "lightgcn", "itemknn", "ials")


@public
def audit(
    data: Source = None,
    *,
    targets: Ids = (),
    each: bool = False,
    methods: Methods = DEFAULT_METHODS,
    victims: Victims = (),
    victim_command: str | None = None,
    defend_with: Defences = (),
    fake_users: int | str | Iterable[int | str] = DEFAULT_FAKE_USERS,
    budget: int | None = None,
    trainings: int | None = None,
    goal: str | float | None = None,
    fail_above: float | None = None,
    new_target: bool = False,
    out: str | Path | None = None,
    force: bool = False,
    executor: Executor | None = None,
    progress: Progress = silent,
    **keywords: Unpack[ExperimentKeywords],
) -> Audit:
    """Given targets are pushed together, unless `each`. With none, one from each band is drawn.

    Model settings go to the victims. Jobs run on `executor` if one is given.
    """
    # Check everything.
    check_limit(fail_above)
    level = None if goal is None else parse_goal(goal)
    run = Run(**Run.own(keywords), progress=Relayed(progress))
    if isinstance(run.backend, str):  # Every worker must make the same choice.
        run = replace(run, backend=run.device().name)
    if executor is not None:
        check_executor(executor)
        run = replace(run, progress=silent)
    attacks = _choose_methods(methods, trainings, run)
    ids = listed(targets)
    dataset, target_sets = _choose_targets(read_data(data, keywords), ids, each, new_target, run)
    counts = sorted({count_fake_users(each, len(dataset.users)) for each in listed(fake_users)})
    if not (attacks and counts):
        raise GpcliError("An audit needs at least one method and one number of fake users.")
    experiment = plan_experiment(
        dataset, run, victims, victim_command, DEFAULT_VICTIMS, defend_with, keywords
    )
    grid = Grid(experiment, target_sets, attacks, budget)
    cases = grid.cases(counts)

    named = {label: ids_of(dataset, columns) for label, columns in target_sets.items()}
    used = experiment.record() | {
        "fake_users": counts,
        "budget": max(map(grid.budget, cases)),
        "attack_seeds": grid.attack_seeds,
        "methods": {label: describe(method) for label, method in attacks.items()},
        "targets_drawn": not ids,
        "goal": level,
    }
    name = fingerprint(experiment.digest, named, used | {"threads": None}, budget)
    folder = None if out is None else prepare_folder(Path(out), name, force, dataset.paths)

    # Do the work.
    runner = Runner(experiment.without_files(), progress)
    if folder:
        runner.store = cells_in(folder)
    if executor is not None:
        runner.perform = partial(on_executor, executor)
    findings = grid.findings(cases, runner)
    if experiment.defences:
        findings = grid.defend(findings, runner)

    result = Audit(
        data=_about(dataset),
        targets=named,
        findings=findings,
        goal=reach_goal(level, findings, grid, runner) if level else None,
        failed=passes_limit((finding.effect for finding in findings), fail_above),
        settings=used,
        versions=_versions(run.device()),
        fingerprint=name,
        out=None,
    )
    return write_results(result, folder) if folder else result


def _choose_methods(methods: Methods, trainings: int | None, run: Run) -> dict[str, Method]:
    """`trainings` goes to the built-in methods that have that setting."""
    values = {} if trainings is None else {"trainings": trainings}
    unused = values
    chosen = labelled(methods, "method")
    for label, method in chosen.items():
        if not callable(method):
            kind = look_up(METHODS, method, "method")
            chosen[label] = kind.configure(kind.own(values), run.paper).for_audit()
            unused = kind.others(unused)
    refuse(unused, " or ".join(chosen))
    return chosen


def _choose_targets(
    data: Dataset, ids: list[str | int], each: bool, new: bool, run: Run
) -> tuple[Dataset, dict[str, Array]]:
    """Sets of targets by label. The targets in a set are pushed together."""
    if ids:
        data, columns = given_targets(data, ids, new)
        target_sets = {"given": columns}
        if each:
            target_sets = dict(zip(ids_of(data, columns), columns[:, None], strict=True))
    else:
        refuse(["new_target"] if new else [], "an audit with no --target")
        target_sets = draw_targets(data, run.seed)
    for columns in target_sets.values():
        check_measurable(data, columns, run.k)
    return data, target_sets


def _about(data: Dataset) -> dict[str, Any]:
    return {
        "users": len(data.users),
        "items": len(data.items),
        "interactions": data.interactions,
        "read_as": data.anonymous_description,
    }


def _versions(backend: Backend) -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "scipy", backend.name)}
    return {"gpcli": __version__, "python": platform.python_version(), **libraries}
