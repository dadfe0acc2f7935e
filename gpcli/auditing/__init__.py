"""`audit`: methods × victims × repeats, with a report."""

import platform
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import asdict, replace
from importlib import import_module
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from gpcli import __version__
from gpcli.attacking import DEFAULT_FAKE_USERS, choose_method, describe, make_task
from gpcli.attacks.base import Method
from gpcli.auditing.cells import Runner, attack_cell, victim_cell
from gpcli.auditing.folder import prepare_folder, write_results
from gpcli.auditing.results import Audit, Finding
from gpcli.data import Dataset, Source
from gpcli.effect import Effect
from gpcli.errors import GpcliError
from gpcli.evaluation import Ids, Protocol, aim
from gpcli.graph import from_rows
from gpcli.progress import Progress, silent
from gpcli.run import Run, begin
from gpcli.seeds import derive, fingerprint
from gpcli.victims import Outcome, seen_by_victim, victim_recipes
from gpcli_backends import Array, Backend

DEFAULT_METHODS = ("bandwagon", "dpa2dl", "search")
DEFAULT_VICTIMS = ("mf-bpr", "mf-bce", "lightgcn", "itemknn", "ials")
BANDS, BAND_TARGETS = {"head": (0, 0.1), "middle": (0.1, 0.5), "tail": (0.5, 1)}, 3


def audit(
    data: Source = None,
    *,
    targets: Ids = (),
    methods: Sequence[str | Method] | Mapping[str, str | Method] = DEFAULT_METHODS,
    victims: Sequence[str] = DEFAULT_VICTIMS,
    fake_users: Sequence[int | str] = (DEFAULT_FAKE_USERS,),
    budget: int | None = None,
    new_target: bool = False,
    out: str | Path | None = None,
    force: bool = False,
    executor: Executor | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Audit:
    """Given targets are promoted together. Without any, a few are drawn from each band of popularity.

    `methods` may map labels to methods. Model settings go to the victims. Jobs run on `executor` if given.
    """
    dataset, run = begin(data, settings, progress)
    run = replace(run, backend=run.device().name if isinstance(run.backend, str) else run.backend, progress=silent)
    if isinstance(targets, Sequence) and not targets:
        aims = draw_targets(dataset, min(budget or BAND_TARGETS, BAND_TARGETS), run.seed)
    else:
        dataset, columns = aim(dataset, targets, new_target)
        aims = {"given": columns}
    protocol = Protocol.choose(settings, dataset, run)
    recipes = {recipe.kind.name: recipe for recipe in victim_recipes(victims, settings, dataset, run)}
    attacks = _labelled(methods, run)
    tasks = [make_task(dataset, max(aims.values(), key=len), count, budget, run) for count in fake_users]
    counts, budget, repeats = (
        sorted({task.fake_users for task in tasks}),
        tasks[0].budget,
        range(protocol.repeats),
    )

    seeds = [derive(run.seed, "repeat", repeat) % 2**31 for repeat in repeats]
    used = run.record(dataset) | asdict(protocol) | {"fake_users": counts, "budget": budget, "attack_seeds": seeds}
    used["methods"] = {label: describe(method) for label, method in attacks.items()}
    used["victims"] = {name: recipe.record() for name, recipe in recipes.items()}
    named = {band: [dataset.items[item] for item in columns] for band, columns in aims.items()}
    job = fingerprint(dataset.train, dataset.held_out, named, used | {"threads": None})
    folder = None if out is None else prepare_folder(Path(out), job, force, dataset.paths)

    bare = Dataset(dataset.train, dataset.held_out, dataset.users, dataset.items)
    cases, guards = list(product(aims, attacks, counts, repeats)), (False, True)[: 1 + protocol.defend]
    total = len(cases) * (1 + len(recipes) * len(guards)) + len(recipes) * len(repeats)
    runner = Runner(folder, executor, progress, total)
    made = runner.run(
        {
            (band, label, count, repeat): attack_cell(
                bare, attacks[label], aims[band], count, budget, replace(run, seed=seeds[repeat])
            )
            for band, label, count, repeat in cases
        }
    )
    cells: dict[Any, Any] = {
        (name, repeat): victim_cell(bare, dataset.train[:0], recipes[name], list(aims.values()), run, repeat)
        for name, repeat in product(recipes, repeats)
    }
    for case in cases:
        fakes = seen_by_victim(
            from_rows(made[case]["profiles"], len(dataset.items)), protocol.kept_share, run.seed, case[3]
        )
        for name, defend in product(recipes, guards):
            cells[*case, name, defend] = victim_cell(bare, fakes, recipes[name], [aims[case[0]]], run, case[3], defend)
    outcomes = {key: Outcome(**result) for key, result in runner.run(cells).items()}

    findings = []
    for (place, band), label, count, name in product(enumerate(aims), attacks, counts, recipes):
        before = [outcomes[name, repeat].only(place) for repeat in repeats]
        after, *defended = (
            [outcomes[band, label, count, repeat, name, defend] for repeat in repeats] for defend in guards
        )
        runs, seconds = (
            (before, after, sum(defended, [])),
            [made[band, label, count, repeat]["seconds"] for repeat in repeats],
        )
        findings.append(Finding(band, label, count, name, Effect.of(*runs), seconds, *runs))
    shape = {"users": len(dataset.users), "items": len(dataset.items), "interactions": dataset.interactions}
    result = Audit(
        {"read_as": dataset.description, **shape},
        named,
        findings,
        used,
        _versions(run.device()),
        job,
        folder and folder.parent,
    )
    if folder:
        write_results(result, folder.parent)
    return result


def draw_targets(data: Dataset, count: int, seed: int) -> dict[str, Array]:
    users = np.bincount(data.train.indices, minlength=len(data.items))
    order, random = (
        np.argsort(-users, kind="stable")[: np.count_nonzero(users)],
        np.random.default_rng(derive(seed, "targets")),
    )
    bands = {name: order[round(low * len(order)) : round(high * len(order))] for name, (low, high) in BANDS.items()}
    return {name: np.sort(random.permutation(band)[: max(count, 1)]) for name, band in bands.items() if len(band)}


def _labelled(methods: Sequence[str | Method] | Mapping[str, str | Method], run: Run) -> dict[str, Method]:
    if isinstance(methods, Mapping):
        return {label: choose_method(method, {}, run) for label, method in methods.items()}
    chosen = [choose_method(method, {}, run) for method in dict.fromkeys(methods)]
    labelled = {describe(method)["method"]: method for method in chosen}
    if len(labelled) < len(chosen):
        raise GpcliError("Two methods have the same name. Pass methods as a dict from label to method.")
    return labelled


def _versions(backend: Backend) -> dict[str, str]:
    libraries = {name: import_module(name).__version__ for name in ("numpy", "scipy", backend.name)}
    return {"gpcli": __version__, "python": platform.python_version(), **libraries}
