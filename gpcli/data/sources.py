"""Each kind of DATA as a log of rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from gpcli.data.dataset import Origin
from gpcli.data.ids import Coder
from gpcli.data.layout import Layout, find_layout
from gpcli.data.options import ReadOptions
from gpcli.data.reading import Log, read_log
from gpcli.data.text import Input
from gpcli.errors import GpcliError
from gpcli.files import FOLDER_FILES


def find_origin(paths: Sequence[str | Path], options: ReadOptions) -> Origin:
    folder = Path(paths[0])
    if len(paths) == 1 and str(paths[0]) not in ("-", "") and folder.is_dir():
        layouts = _folder_layouts(folder, options)
        origin = Origin(layouts, folder, options)
    else:
        origin = Origin(
            [find_layout(Input(path, options.encoding), options) for path in paths], None, options
        )
    first = origin.layouts[0]
    for other in origin.layouts[1:]:
        if set(other.columns) - {"user", "item"} != set(first.columns) - {"user", "item"}:
            raise GpcliError(
                f"The files must have the same columns. {first.file.name}: {first}. {other.file.name}: {other}."
            )
    return origin


def _folder_layouts(folder: Path, options: ReadOptions) -> list[Layout]:
    train, *others = (folder / name for name in FOLDER_FILES)
    if not train.exists():
        example = next(iter(sorted(folder.glob("*.[ct]sv"))), folder / "ratings.csv")
        raise GpcliError(f"{folder} is a folder with no train.txt. Name its data files, such as {example}.")
    layouts = [find_layout(Input(train, options.encoding), options, in_doubt="adjacency")]
    same = replace(options, layout="table" if layouts[0].columns else "adjacency")
    held_out = [path for path in others if path.exists() and path.stat().st_size][:1]
    return layouts + [find_layout(Input(path, options.encoding), same) for path in held_out]


def from_files(origin: Origin) -> Log:
    first, options = origin.layouts[0], origin.options
    if options.min_rating is not None and "rating" not in first.columns:
        raise GpcliError(f"--min-rating needs ratings. Pass --rating-column ({first.file.name}: {first}).")
    log, ratings = read_log(origin.layouts, options)
    if "rating" in first.columns:
        log.skip(*ratings.rejected())
    return log


def from_matrix(matrix: Any, options: ReadOptions) -> Log:
    """Row and column numbers are the ids, and stored values are the ratings."""
    entries = coo_array(matrix, copy=True)
    if entries.ndim != 2:
        raise GpcliError("The matrix must have a row for each user and a column for each item.")
    entries.sum_duplicates()
    entries.eliminate_zeros()
    user_ids, item_ids = (list(map(str, range(size))) for size in entries.shape)
    users, items = entries.row.astype(np.int32), entries.col.astype(np.int32)
    log = Log(user_ids, users, item_ids, items, np.ones(entries.nnz, bool))
    if options.min_rating is None:
        log.skip("with no positive value", ~(entries.data > 0))
    else:
        log.skip(f"not rated {options.min_rating:g} or more", ~(entries.data >= options.min_rating))
    return log


def from_pairs(pairs: Any, options: ReadOptions) -> Log:
    try:
        pairs = np.asarray(pairs)
    except ValueError:
        pairs = np.empty(0)
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise GpcliError(
            "Data must be paths, a SciPy sparse matrix, or an (n, 2) array of user and item ids."
        )
    if options.min_rating is not None:
        raise GpcliError("--min-rating needs ratings, and this data has only users and items.")
    user_ids, users = _coded(pairs[:, 0])
    item_ids, items = _coded(pairs[:, 1])
    log = Log(user_ids, users, item_ids, items, np.ones(len(pairs), bool))
    log.skip_blank_ids()
    return log


def _coded(column: Any) -> tuple[list[str], Any]:
    if column.dtype.kind in "iu":
        ids, codes = np.unique(column, return_inverse=True)
        return list(map(str, ids.tolist())), codes.astype(np.int32)
    coder = Coder()
    cells = ["" if cell is None or cell != cell else str(cell) for cell in column.tolist()]  # NaN is blank.
    coder.add(cells, lambda row, message: GpcliError(f"Pair {row + 1:,}: {message}"))
    return coder.finish()
