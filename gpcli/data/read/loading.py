"""`read_dataset`: any kind of DATA as a Dataset, with one line on how it was read."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse, sparray, spmatrix

from gpcli.data.dataset import Dataset
from gpcli.data.demo import demo_pairs
from gpcli.data.options import ReadOptions
from gpcli.data.read.arrays import log_of_matrix, log_of_pairs
from gpcli.data.read.building import EXAMPLES, build_dataset, note
from gpcli.data.read.checks import check_reading
from gpcli.data.read.folders import some_names
from gpcli.data.read.frames import Frame, is_frame
from gpcli.data.read.layout import Layout, find_layout
from gpcli.data.read.log import Log, read_interactions, read_log
from gpcli.data.read.origin import Origin, find_origin

type Source = (
    str
    | Path
    | Iterable[str | Path]
    | Iterable[Sequence[Any]]
    | NDArray[Any]
    | Frame
    | sparray
    | spmatrix
    | Dataset
    | None
)
DEFAULTS = ReadOptions()


def read_dataset(source: Source = None, options: ReadOptions = DEFAULTS) -> Dataset:
    """Reads files, a folder, "-" (standard input), a data frame, a sparse matrix or id pairs.

    With no source it gives the demo set.
    """
    given: Any = source
    if isinstance(given, Dataset):
        return given
    if given is None:
        log = log_of_pairs(np.column_stack(demo_pairs()))
        return replace(_from_memory(log, "demo data, generated", options), is_demo=True)
    if is_frame(given):
        # The origin does not keep the frame, which may be large and may change.
        return _from_layouts([find_layout(given, options)], Origin(options), notes=[])
    if issparse(given):
        log = log_of_matrix(given, options)
        return _from_memory(log, "sparse matrix", options, keep_shape=options.min_interactions < 2)
    if isinstance(given, str | os.PathLike):
        given = [given]
    is_array = hasattr(given, "__array__")
    if isinstance(given, Iterable) and not (is_array or isinstance(given, Mapping)):
        given = list(given)
        if given and all(isinstance(each, str | os.PathLike) for each in given):
            origin = find_origin(given, options)
            return _from_layouts(origin.layouts, origin, _file_notes(origin))
    return _from_memory(log_of_pairs(given), "array of id pairs", options)


def _from_memory(log: Log, name: str, options: ReadOptions, keep_shape: bool = False) -> Dataset:
    log.skip_non_interactions(options.min_rating)
    return build_dataset(log, [name], Origin(options), keep_shape)


def _from_layouts(layouts: Sequence[Layout], origin: Origin, notes: list[str]) -> Dataset:
    first = layouts[0]
    log = read_interactions(layouts)
    check_reading(log, first)
    if origin.unused:  # So that no fake user gets the id of someone in it.
        log.user_ids += read_log([origin.unused]).user_ids
    name = first.table.name
    if len(layouts) == 2:
        name += f" and {layouts[1].table.name}"
    elif len(layouts) > 2:
        name += f" and {len(layouts) - 1:,} more files"
    dataset = build_dataset(log, [f"{name}: {first}", *first.notes, *notes], origin)
    dataset = _with_examples(dataset, first)
    # The first rows are personal data, which must not travel wherever the dataset does.
    for layout in filter(None, [*layouts, origin.unused]):
        layout.sample.forget()
    return dataset


def _file_notes(origin: Origin) -> list[str]:
    """Accounts for every file and line that gave no data."""
    titles = sum(layout.table.titles for layout in origin.layouts)
    notes = note("passed over {} above the data", titles, "line")
    unused = [Path(origin.unused.table.name).name] if origin.unused else []
    empty = len(origin.files) - len(origin.layouts) - len(unused)
    notes += note("passed over {}", empty, "empty file")
    unused += origin.other_names
    if unused:
        notes.append(f"not used: {some_names(unused)}")
    return notes


def _with_examples(dataset: Dataset, layout: Layout) -> Dataset:
    examples = {role: layout.sample.distinct(at)[:EXAMPLES] for role, at in layout.columns.items()}
    header = layout.table.names
    unused = [
        header[place].strip() if header and header[place].strip() else layout.table.label(place)
        for place in layout.unused
        if layout.sample.filled(place) or (header and header[place].strip())
    ]
    return replace(dataset, examples=dataset.examples | examples, unused_columns=unused)
