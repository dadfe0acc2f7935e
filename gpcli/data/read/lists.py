"""The small tables around the data: fake users, labels, and what top-k lists share with them."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from gpcli.core.errors import GpcliError
from gpcli.data.dataset import Dataset
from gpcli.data.ids import places_of, unknown
from gpcli.data.options import ReadOptions
from gpcli.data.read.checks import check_no_lists
from gpcli.data.read.frames import Frame
from gpcli.data.read.layout import Layout, UnclearLayoutError, find_layout
from gpcli.data.read.log import Log, read_log
from gpcli.data.read.numbers import number
from gpcli.data.splitting import Pairs, merge

type ListSource = str | Path | Frame
LIST_OPTIONS = ReadOptions(split="none", totals_row="keep")
LABELS = {"spam": 1, "spammer": 1, "fake": 1, "genuine": 0, "real": 0, "normal": 0}


def read_fakes(path: ListSource, dataset: Dataset) -> tuple[list[str], csr_array]:
    """The fake users in the order of the file, and their profiles over the data's items."""
    layout = list_layout(path, "user_id,item_id")
    log = read_log([layout])
    check_no_lists(log, layout)
    if not log.keep.any():
        raise layout.table.error("there are no fake users. Give it rows of user_id,item_id.")
    used, users = np.unique(log.users[log.keep], return_inverse=True)
    ids = [log.user_ids[place] for place in used]
    if real := sorted(set(ids).intersection(chain(dataset.users, dataset.dropped_users))):
        raise GpcliError(
            f"{layout.table.name} has the user {real[0]!r}, who is a real user in the data. "
            "Give the data without the fake users, and a file of fake users only."
        )
    items = item_numbers(log, layout, dataset)
    pairs = merge(Pairs(users.astype(np.int32), items[log.keep]))
    return ids, pairs.matrix(np.ones(len(pairs), bool), (len(ids), len(dataset.items)))


def read_labels(path: ListSource, dataset: Dataset) -> NDArray[np.bool_]:
    """Which users are fake, from rows of a user and 1 or 0. Anyone not listed is genuine."""
    options = replace(LIST_OPTIONS, user_column="1", item_column="2")
    layout = list_layout(path, "user_id,label", options)
    log = read_log([layout])
    name = layout.table.name
    labels = np.array([LABELS.get(text.lower(), number(text or "0")) for text in log.item_ids])
    for text, label in zip(log.item_ids, labels, strict=True):
        if label not in (0, 1):
            raise GpcliError(
                f"{name} has the label {text[:40]!r}. Each row needs a user, then 1 (fake) or 0."
            )
    users = places_of(dataset.users, log.user_ids)[log.users]
    if not (users >= 0).any():
        raise GpcliError(
            f"{name} names no user in the data, whose ids look like {dataset.users[0]!r}."
        )
    fake = np.zeros(len(dataset.users), bool)
    fake[users[(users >= 0) & (labels[log.items] == 1)]] = True
    return fake


def list_layout(source: ListSource, header: str, options: ReadOptions = LIST_OPTIONS) -> Layout:
    try:
        return find_layout(source, options, in_doubt="adjacency")
    except UnclearLayoutError as error:  # Its cure would be a flag that is for DATA only.
        name = source if isinstance(source, str | Path) else "the data frame"
        raise GpcliError(
            f"Cannot tell the columns of {name} apart. Give it the header {header}."
        ) from error


def item_numbers(
    log: Log, layout: Layout, dataset: Dataset, may_be_missing: Collection[str] = ()
) -> NDArray[np.int32]:
    """The number of each row's item in the data, or -1 for one that may be missing from it."""
    numbers = places_of(dataset.items, log.item_ids).astype(np.int32)[log.items]
    for place in np.unique(log.items[log.keep & (numbers < 0)]):
        if (text := log.item_ids[place]) not in may_be_missing:
            raise GpcliError(
                f"{layout.table.name}: {unknown(dataset.items, text, 'item')}\n"
                "Use the same data and filters as when it was made, "
                "and --new-target for a new target."
            )
    return numbers
