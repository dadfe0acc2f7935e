"""`evaluate`: the targets' hit ratio with and without fake users."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli.data import Dataset, Source, find_targets, read_fakes, read_top_k
from gpcli.effect import Effect
from gpcli.errors import GpcliError
from gpcli.graph import binary
from gpcli.metrics import hit_ratio
from gpcli.models.recipe import Recipe
from gpcli.progress import Progress, silent, track
from gpcli.run import Run, begin
from gpcli.seeds import derive
from gpcli.settings import Settings, setting
from gpcli.victims import poison, trial, victim_recipes
from gpcli_backends import Array

DEFAULT_VICTIM = "mf-bpr"
Ids = str | int | Sequence[str | int]


@dataclass(frozen=True)
class Protocol(Settings):
    repeats: int | None = setting(
        None, "Trainings of each victim. Default: 3, or 1 where that is slow.", within=(1, 1000)
    )
    kept_share: float | None = setting(
        None,
        "Share of each fake profile that victims see. Default: 1, or 0.8 with the preset.",
        within=(0, 1),
    )

    def resolved(self, data: Dataset, run: Run) -> tuple[int, float]:
        repeats = self.repeats or (1 if run.preset or data.train.nnz > 1_000_000 else 3)
        return repeats, (0.8 if run.preset else 1.0) if self.kept_share is None else self.kept_share


@dataclass(frozen=True)
class Evaluation:
    targets: list[str]
    victims: dict[str, Effect]
    settings: dict[str, Any]


def aim(data: Dataset, targets: Ids, new: bool) -> tuple[Dataset, Array]:
    data, columns = find_targets(
        data, [targets] if isinstance(targets, str | int | np.integer) else targets, new
    )
    if not len(columns):
        raise GpcliError("Name the item to promote with --target.")
    return data, columns


def evaluate(
    data: Source = None,
    *,
    targets: Ids,
    fakes: str | Path | Array | None = None,
    victims: Sequence[str] = (),
    before: str | Path | None = None,
    after: str | Path | None = None,
    new_target: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Evaluation:
    """Train `victims` with and without `fakes` (a CSV, or a matrix over the data's items).

    Or score `before` and `after`: files of top-k lists that any other recommender made.
    """
    dataset, run = begin(data, settings, progress)
    dataset, columns = aim(dataset, targets, new_target)
    if (fakes is None) == (before is None) or (before is None) != (after is None):
        raise GpcliError("Give either --fakes, or both --before and --after.")
    if before is not None and after is not None:
        Settings.of("lists from another recommender", settings | ({"victim": None} if victims else {}))
        return _score_lists(dataset, columns, before, after, run)
    protocol = Protocol(**Protocol.take(settings))
    recipes = victim_recipes(victims or [DEFAULT_VICTIM], settings, dataset, run)
    profiles = read_fakes(fakes, dataset)[1] if isinstance(fakes, str | Path) else binary(fakes)
    if profiles.shape[1] != len(dataset.items):
        raise GpcliError(
            f"fakes has {profiles.shape[1]} columns, but the data has {len(dataset.items)} items."
        )
    return measure(dataset, columns, profiles, recipes, protocol, run)


def measure(
    data: Dataset, targets: Array, fakes: csr_array, recipes: Sequence[Recipe], protocol: Protocol, run: Run
) -> Evaluation:
    repeats, kept_share = protocol.resolved(data, run)
    effects = {}
    for recipe in recipes:
        before, after = [], []
        for repeat in track(run.progress, f"Testing {recipe.kind.name}", range(repeats)):
            poisoned = poison(data.train, fakes, kept_share, derive(run.seed, repeat))
            before.append(trial(data, data.train, recipe, [targets], run, repeat))
            after.append(trial(data, poisoned, recipe, [targets], run, repeat))
        effects[recipe.kind.name] = Effect.of(before, after)
    used = {"repeats": repeats, "kept_share": kept_share, "victims": [recipe.record() for recipe in recipes]}
    return Evaluation([data.items[target] for target in targets], effects, run.record(data) | used)


def _score_lists(
    data: Dataset, targets: Array, before: str | Path, after: str | Path, run: Run
) -> Evaluation:
    """That recommender trained on all the rows, so nothing is held out and there is no recall."""
    lists = [read_top_k(path, data)[:, : run.k] for path in (before, after)]
    listed = [(top >= 0).any(axis=1) for top in lists]
    users = np.flatnonzero(listed[0] & listed[1])
    if not len(users):
        raise GpcliError(f"No user has a list in both {before} and {after}.")
    lengths = [top.shape[1] for top in lists]
    if lengths[0] != lengths[1]:
        raise GpcliError(
            f"Lists are {lengths[0]} long in {before} but {lengths[1]} in {after}. Pass -k {min(lengths)}."
        )
    known = (data.train + data.held_out)[users]
    effect = Effect(hit_ratio(lists[0][users], known, targets), hit_ratio(lists[1][users], known, targets))
    used = {"k": lengths[0], "users": len(users)}
    return Evaluation([data.items[target] for target in targets], {"lists": effect}, run.record(data) | used)
