"""Interactions as matrices, with the ids that name their rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gpcli.data.ids import MAX_ID, as_ids, new_ids, places_of, unknown
from gpcli.data.layout import Layout
from gpcli.data.options import ReadOptions
from gpcli.errors import GpcliError


@dataclass(frozen=True)
class Origin:
    """Where data came from: what it takes to write it out again."""

    layouts: Sequence[Layout] = ()
    folder: Path | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    unused: Sequence[Layout] = ()
    """A folder's test.txt, when its val.txt is what is held out."""

    @property
    def has_own_split(self) -> bool:
        return bool(self.folder) and len(self.layouts) == 2 and not self.options.split


@dataclass(frozen=True)
class Dataset:
    """Two disjoint 0/1 matrices of shape (users, items): float32, with sorted int32 indices."""

    train: csr_array
    held_out: csr_array
    users: Sequence[str] = field(repr=False)
    items: Sequence[str] = field(repr=False)
    description: str = ""
    """One line on how the data was read and what was skipped or merged."""
    rows_skipped: int = 0
    is_demo: bool = False
    dropped_users: frozenset[str] = field(default=frozenset(), repr=False)
    """Ids that the source has, but only in rows that were skipped or filtered out."""
    dropped_items: frozenset[str] = field(default=frozenset(), repr=False)
    origin: Origin = field(default_factory=Origin, repr=False)

    @property
    def interactions(self) -> int:
        return int(self.train.nnz + self.held_out.nnz)

    @property
    def paths(self) -> list[Path]:
        """The inputs, which no output may replace."""
        paths = (self.origin.folder, *(layout.file.path or Path("-") for layout in self.origin.layouts))
        return [path for path in paths if path]


def find_targets(dataset: Dataset, ids: Sequence[str | int], new: bool = False) -> tuple[Dataset, NDArray[np.intp]]:
    """The targets' columns, without repeats. With `new`, an unknown id gets an empty column at the end."""
    wanted = as_ids(ids)
    missing = [text for text, place in zip(wanted, places_of(dataset.items, wanted), strict=True) if place < 0]
    if not all(0 < len(text) <= MAX_ID for text in wanted):
        raise GpcliError(f"--target must be an item id of 1 to {MAX_ID:,} characters.")
    if missing and not new:
        if missing[0] in dataset.dropped_items:
            raise GpcliError(
                f"Item {missing[0]!r} is in the data, but all its rows were skipped or filtered out. Lower "
                "--min-interactions or --min-rating, or pass --new-target to treat it as a new item."
            )
        cure = "If nobody has interacted with it yet, pass --new-target."
        raise GpcliError(f"{unknown(dataset.items, missing[0], 'item')}\n{cure}")
    if missing:
        shape = len(dataset.users), len(dataset.items) + len(missing)
        train, held_out = (csr_array((m.data, m.indices, m.indptr), shape) for m in (dataset.train, dataset.held_out))
        dataset = replace(dataset, train=train, held_out=held_out, items=[*dataset.items, *missing])
    return dataset, places_of(dataset.items, wanted)


def fake_ids(dataset: Dataset, count: int) -> list[str]:
    """User ids that are nowhere in the source, and are integers where the real ones all are."""
    return new_ids(dataset.users, dataset.dropped_users, count)
