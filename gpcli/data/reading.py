"""Reads the rows of files into columns of numbers, a batch at a time."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, repeat

import numpy as np
from numpy.typing import NDArray

from gpcli.data.ids import Coder
from gpcli.data.layout import Layout
from gpcli.data.options import ReadOptions
from gpcli.data.ratings import Ratings
from gpcli.data.rows import Batch, Row, batches
from gpcli.data.values import Blame, Times
from gpcli.errors import GpcliError

MAX_ROWS = 1_000_000_000
TOTAL = re.compile(r"(?i)\W*(?:(?:grand|sub)\W?)?(?:totals?|sum|summe|gesamt|average|mean|count)\W*(?:\(.*)?")

Cells = dict[str, Sequence[str]]


@dataclass
class Log:
    """One entry for each row. `users` and `items` hold places in `user_ids` and `item_ids`."""

    user_ids: list[str]
    users: NDArray[np.int32]
    item_ids: list[str]
    items: NDArray[np.int32]
    keep: NDArray[np.bool_]
    times: NDArray[np.float64] | None = None
    rows_in: Sequence[int] = ()
    """How many of the rows each file gave."""
    skipped: Counter[str] = field(default_factory=Counter)

    def skip(self, reason: str, rows: NDArray[np.bool_]) -> None:
        self.skipped[reason] += int(np.count_nonzero(rows & self.keep))
        self.keep &= ~rows

    def skip_blank_ids(self) -> None:
        for role, ids, codes in (("user", self.user_ids, self.users), ("item", self.item_ids, self.items)):
            if "" in ids:
                self.skip(f"with no {role}", codes == ids.index(""))


def read_log(layouts: Sequence[Layout], options: ReadOptions) -> tuple[Log, Ratings]:
    users, items, times = Coder(), Coder(), Times(options.time_format)
    ratings, quantities = Ratings(options, options.min_rating), Ratings(options)
    readers: dict[str, Coder | Ratings | Times] = {"user": users, "item": items}
    optional: dict[str, Ratings | Times] = {"rating": ratings, "quantity": quantities, "time": times}
    readers |= {role: reader for role, reader in optional.items() if role in layouts[0].columns}
    if options.split in ("random", "none"):
        readers.pop("time", None)
    skipped: Counter[str] = Counter()
    rows_in: list[int] = []
    for layout in layouts:
        for cells, blame in read_cells(layout, options, skipped):
            for role, reader in readers.items():
                reader.add(cells[role], blame)
            if len(users.codes) > MAX_ROWS:
                raise GpcliError(f"The data is beyond the limit of {MAX_ROWS:,} rows. Use a sample of it.")
        rows_in.append(len(users.codes) - sum(rows_in))
    keep = np.ones(sum(rows_in), bool)
    log = Log(*users.finish(), *items.finish(), keep, None, rows_in, skipped)
    log.skip_blank_ids()
    if "quantity" in readers:
        log.skip("with a negative quantity", quantities.negative())
    if "time" in readers:
        log.times = times.finish()
    return log, ratings


def read_cells(layout: Layout, options: ReadOptions, skipped: Counter[str]) -> Iterator[tuple[Cells, Blame]]:
    """The cells for each role, in batches. Rows that are not data are counted in `skipped`."""
    last: tuple[Batch, int] | None = None
    for batch in batches(layout.file, layout.dialect, layout.first_line):
        cells, places = _table(batch, layout, options, skipped) if layout.columns else _adjacency(batch)
        if places:
            last = batch, places[-1]
            yield cells, lambda cell, message: batch.error(places[cell], message)  # noqa: B023
    if last and not options.totals_row and _is_total(last[0].rows[last[1]], layout):
        raise last[0].error(last[1], "this looks like a row of totals. Pass --totals-row skip or keep.")


def _adjacency(batch: Batch) -> tuple[Cells, Sequence[int]]:
    """A user with no items gives one pair with an empty item, so that their id is known to be taken."""
    lists = {place: list(filter(None, row[1:])) or [""] for place, row in enumerate(batch.rows) if any(row)}
    places = list(chain.from_iterable(repeat(place, len(items)) for place, items in lists.items()))
    users = list(
        chain.from_iterable(repeat(batch.rows[place][0], len(items)) for place, items in lists.items())
    )
    return {"user": users, "item": list(chain.from_iterable(lists.values()))}, places


def _table(
    batch: Batch, layout: Layout, options: ReadOptions, skipped: Counter[str]
) -> tuple[Cells, Sequence[int]]:
    rows, user = batch.rows, layout.columns["user"]
    if set(map(len, rows)) == {layout.width} and options.totals_row != "skip":
        columns = list(zip(*rows, strict=True))
        odd = {"", *(layout.header[user : user + 1] if layout.header else ())}
        if batch.first_line > layout.first_line and not any(cell in columns[user] for cell in odd):
            return {role: columns[place] for role, place in layout.columns.items()}, range(len(rows))
    places = []
    for place, row in enumerate(rows):
        if not "".join(row).strip():
            continue
        if reason := _not_data(row, layout, options):
            skipped[reason] += 1
        elif "".join(row[layout.width :]).strip():
            cure = "Quote any field that holds the separator, or check --separator and --layout."
            raise batch.error(place, f"there are {len(row)} columns, not {layout.width}. {cure}")
        else:
            places.append(place)
    return {
        role: [_cell(rows[at], column) for at in places] for role, column in layout.columns.items()
    }, places


def _not_data(row: Row, layout: Layout, options: ReadOptions) -> str | None:
    user, item = layout.columns["user"], layout.columns["item"]
    if layout.header and all(_cell(row, at).strip("\ufeff") == layout.header[at] for at in (user, item)):
        return "repeating the header"
    if options.totals_row == "skip" and _is_total(row, layout):
        return "of totals"
    if "---" in row[0] + _cell(row, user) and not "".join(row).strip("-+: "):
        return "of dashes"
    return None


def _is_total(row: Row, layout: Layout) -> bool:
    """A row of totals with an empty id needs no question: it is skipped like any other such row."""
    user, item = (_cell(row, layout.columns.get(role, place)) for place, role in enumerate(("user", "item")))
    return any(TOTAL.fullmatch(cell[:100]) for cell in (row[0], user)) and bool(user.strip() and item.strip())


def _cell(row: Row, place: int) -> str:
    return row[place] if place < len(row) else ""
