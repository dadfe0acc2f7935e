"""`load`: any kind of DATA as a Dataset, with one line on how it was read."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse, sparray, spmatrix

from gpcli.data import sources
from gpcli.data.dataset import Dataset, Origin
from gpcli.data.ids import canonical_order
from gpcli.data.options import ReadOptions
from gpcli.data.reading import Log
from gpcli.data.splitting import Pairs, hold_out, k_core, merge
from gpcli.data.values import MISSING
from gpcli.errors import GpcliError

Source: TypeAlias = str | Path | Sequence[str | Path] | NDArray[Any] | sparray | spmatrix | Dataset | None


def load(source: Source = None, options: ReadOptions = ReadOptions()) -> Dataset:  # noqa: B008
    """Reads files, a folder, "-" (standard input), a sparse matrix, id pairs, or None (the demo set)."""
    if isinstance(source, Dataset):
        return source
    if source is None:
        from gpcli.data.demo import demo_pairs

        log = sources.from_pairs(np.column_stack(demo_pairs()))
        return replace(_build(log, "demo data, generated", Origin(options=options)), is_demo=True)
    if issparse(source):
        log = sources.from_matrix(source, options)
        return _build(log, "sparse matrix", Origin(options=options), keep_shape=options.min_interactions < 2)
    paths: Any = [source] if isinstance(source, str | os.PathLike) else source
    if not (isinstance(paths, Sequence) and paths and all(isinstance(p, str | os.PathLike) for p in paths)):
        return _build(sources.from_pairs(source), "array of id pairs", Origin(options=options))
    origin = sources.find_origin(paths, options)
    first, *others = origin.layouts
    more = (
        f" and {others[0].file.name if len(others) == 1 else f'{len(others)} more files'}" if others else ""
    )
    return _build(sources.from_files(origin), f"{first.file.name}{more}: {first}", origin)


def _build(log: Log, name: str, origin: Origin, keep_shape: bool = False) -> Dataset:
    options = origin.options
    log.skip_non_interactions(options.min_rating)
    reasons = ", ".join(f"{_some(rows, 'row')} {reason}" for reason, rows in log.skipped.items() if rows)
    notes = [
        name,
        *_note("passed over {} above the data", sum(each.titles for each in origin.layouts), "line"),
    ]
    notes += [f"skipped {reasons}"] if reasons else []
    if not (rows := int(np.count_nonzero(log.keep))):
        raise GpcliError(f"There are no interactions to read ({'; '.join(notes)}).")
    split = _choose_split(log, origin)
    user_ids, item_ids, pairs = _distinct_pairs(log, keep_shape)
    merged = "merged {} (a pair in both files is for training)" if split == "given" else "merged {}"
    notes += _note(merged, rows - len(pairs.users), "repeated pair")
    for kind, ids in (("user", user_ids), ("item", item_ids)):
        notes += [f"{text!r} is kept as one {kind}'s id" for text in ids if text.lower() in MISSING][:1]
    if options.min_interactions > 1:
        before, core = len(pairs.users), k_core(pairs, options.min_interactions)
        if not len(core.users):
            raise GpcliError(f"--min-interactions {options.min_interactions} leaves no data. Lower it.")
        (user_ids, users), (item_ids, items) = (
            _renumber(user_ids, core.users),
            _renumber(item_ids, core.items),
        )
        pairs = merge(users, items, core.times)
        notes += _note(f"the {options.min_interactions}-core dropped {{}}", before - len(users), "pair")
    if split == "given":
        held = np.asarray(pairs.times == 1)
        notes += _given_split_notes(pairs, held)
    elif split == "none":
        held = np.zeros(len(pairs.users), bool)
        notes.append("nothing held out")
    else:
        held = hold_out(pairs, user_ids, item_ids)
        notes.append(f"split 80/20 per user {'by time' if split == 'time' else 'at random'}")
        if pairs.times is not None:
            notes += _note("took {} with no time as the oldest", int(np.isnan(pairs.times).sum()), "pair")
    shape = len(user_ids), len(item_ids)
    return Dataset(
        train=pairs.matrix(~held, shape),
        held_out=pairs.matrix(held, shape),
        users=user_ids,
        items=item_ids,
        description="; ".join(notes),
        rows_skipped=log.skipped.total(),
        dropped_users=frozenset(log.user_ids).difference(user_ids, [""]),
        dropped_items=frozenset(log.item_ids).difference(item_ids, [""]),
        origin=origin,
    )


def _choose_split(log: Log, origin: Origin) -> str:
    if origin.has_own_split:
        return "given"
    if origin.options.split == "time" and "time" not in log.numbers:
        raise GpcliError(
            "--split time needs times, and none were found. Pass --time-column or --split random."
        )
    return origin.options.split or ("time" if "time" in log.numbers else "random")


def _distinct_pairs(log: Log, keep_shape: bool) -> tuple[list[str], list[str], Pairs]:
    """Takes the rows out of the log, so that each array is freed as soon as it has been used."""
    rows = Pairs(log.users, log.items, log.numbers.pop("time", None))
    log.users = log.items = np.empty(0, np.int32)
    rows = rows if log.keep.all() else rows.where(log.keep)
    if keep_shape:
        return log.user_ids, log.item_ids, merge(rows.users, rows.items, None)
    (user_ids, users), (item_ids, items) = (
        _renumber(log.user_ids, rows.users),
        _renumber(log.item_ids, rows.items),
    )
    rows = Pairs(users, items, rows.times)
    return user_ids, item_ids, merge(rows.users, rows.items, rows.times)


def _renumber(ids: list[str], codes: NDArray[np.int32]) -> tuple[list[str], NDArray[np.int32]]:
    """Only the ids in use, in canonical order."""
    used = np.zeros(len(ids), bool)
    used[codes] = True
    order = canonical_order(ids, np.flatnonzero(used).tolist())
    numbers = np.zeros(len(ids), np.int32)
    numbers[order] = np.arange(len(order))
    return [ids[place] for place in order], numbers[codes]


def _given_split_notes(pairs: Pairs, held: NDArray[np.bool_]) -> list[str]:
    notes = ["the folder's own split"]
    for kind, codes in (("user", pairs.users), ("item", pairs.items)):
        untrained = int(codes.max()) + 1 - int(np.count_nonzero(np.bincount(codes[~held])))
        notes += _note("{} only in the held-out file", untrained, kind)
    return notes


def _some(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _note(template: str, count: int, noun: str) -> list[str]:
    return [template.format(_some(count, noun))] if count else []
