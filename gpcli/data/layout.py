"""Works out from the first lines of a file how to read all of it."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from gpcli.data.columns import Columns, find_columns, roles_named
from gpcli.data.options import ReadOptions
from gpcli.data.rows import LINE_BREAK, Dialect, Row, blocks_from, count_lines
from gpcli.data.text import MAX_LINE, Input
from gpcli.data.values import is_number
from gpcli.errors import GpcliError

SEPARATORS = {"tab": "\t", "::": "::", "semicolon": ";", "comma": ",", "pipe": "|", "space": " "}
SAMPLE = 1 << 16
TITLE_ROWS = 30


class UnclearLayoutError(GpcliError):
    """Only a flag or a better header can say which column is which."""


@dataclass(frozen=True)
class Layout:
    file: Input
    dialect: Dialect
    ending: str
    first_line: int
    """Where the data starts, below any titles and the header."""
    titles: int = 0
    header: Row | None = None
    width: int = 0
    columns: Columns = field(default_factory=dict)
    """Empty for an adjacency list."""
    tab_after_user: bool = False

    def __str__(self) -> str:
        if not self.columns:
            return "adjacency list"
        separator = next((name for name, text in SEPARATORS.items() if text == self.dialect.separator), None)
        names = {
            role: repr(self.header[place].strip()[:40]) if self.header else f"column {place + 1}"
            for role, place in self.columns.items()
            if role != "quantity"
        }
        kind = f"{separator or repr(self.dialect.separator)}-separated{'' if self.header else ', no header'}"
        return ", ".join([kind, *(f"{role} = {name}" for role, name in names.items())])


def find_layout(file: Input, options: ReadOptions, in_doubt: str | None = None) -> Layout:
    """`in_doubt` is "table" or "adjacency", for callers who know which is likelier."""
    text = _sample(file)
    asked = options.separator and SEPARATORS.get(options.separator, options.separator.replace("\\t", "\t"))
    parsed: dict[Dialect, list[Row]] = {}
    for separator in [asked] if asked else SEPARATORS.values():
        dialect = Dialect(separator, options.quotes == "csv")
        with suppress(csv.Error):  # The rows before a fault are enough here. Reading will name its line.
            parsed.setdefault(dialect, []).extend(dialect.split(text, strict=False))
    ending = found[0] if (found := LINE_BREAK.search(text)) else "\n"
    dialect, top, has_header = _named_header(parsed, options) or _first_row(file, parsed, options)
    rows = parsed[dialect]
    header = rows[top] if has_header else None
    body = [row for row in rows[top + has_header :] if _width(row)]
    line, titles = 1 + count_lines(rows[: top + has_header]), sum(map(bool, map(_width, rows[:top])))
    if header and dialect.separator == " " and header[0] in ("#", "%"):
        header = header[1:]
    try:
        if options.layout != "table" and _lists_items(body):
            if dialect.separator != "\t":
                raise GpcliError(
                    "the second column holds lists. Give each item its own row, or pass --layout table."
                )
            return Layout(file, Dialect(" "), ending, line, titles, header, tab_after_user=True)
        if (options.layout or _kind(header, body, dialect, options, in_doubt)) == "adjacency":
            return Layout(file, dialect, ending, line, titles, header)
        width = len(header) if header else max(map(len, body), default=2)
        columns = find_columns(header, body, width, options)
    except GpcliError as error:
        raise UnclearLayoutError(*file.error(1 + count_lines(rows[:top]), str(error)).args) from None
    return Layout(file, dialect, ending, line, titles, header, width, columns)


def _sample(file: Input) -> str:
    text = ""
    for number, block in enumerate(blocks_from(file, 1), 1):
        if len(block) > MAX_LINE:
            raise GpcliError(f"{file.name} has a line longer than the limit of {MAX_LINE:,} characters.")
        text += block
        if (number >= 4 and len(text) > SAMPLE) or len(text) > MAX_LINE:  # A block may be one long line.
            break
    if "\0" in text:
        raise GpcliError(
            f"{file.name} has NUL bytes, so it is not plain text. Save it as CSV, or try --encoding utf-16."
        )
    if not text.strip():
        raise GpcliError(f"{file.name} is empty. It needs a user and an item on each line.")
    if re.match(r'(?i)\s*(?:[\[\s]*\{\s*"|\[\s*\[|<\?xml|<!doctype|<html|%%MatrixMarket)', text[:200]):
        raise GpcliError(f"{file.name} is not a delimited table. Save it as CSV.")
    return text


def _width(row: Row) -> int:
    """The number of cells, without empty ones at the end."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1].strip()), 0)


def _named_header(parsed: dict[Dialect, list[Row]], options: ReadOptions) -> tuple[Dialect, int, bool] | None:
    """A row near the top that names both a user and an item, and has the shape of the rows below it."""
    for dialect, rows in parsed.items() if options.header != "no" else ():
        filled = [place for place, row in enumerate(rows[:1000]) if _width(row)]
        for number, top in enumerate(filled[:TITLE_ROWS]):
            if len(rows[top]) < 2 or any(cell.strip().isdecimal() for cell in rows[top][:2]):
                continue
            below = [len(rows[place]) for place in filled[number + 1 : number + 4]]
            fits = not below or max(below) >= min(_width(rows[top]), 2)
            if fits and {"user", "item"} <= roles_named(rows[top], options):
                return dialect, top, True
    return None


def _first_row(
    file: Input, parsed: dict[Dialect, list[Row]], options: ReadOptions
) -> tuple[Dialect, int, bool]:
    """The separator that cuts lines most evenly, the first row below any titles, and if it is a header."""
    scores = {}
    for dialect, rows in parsed.items():
        widths = [len(row) for row in rows[:500] if _width(row) and not row[0].startswith(("#", "%"))]
        cut = Counter(width for width in widths if width > 1)
        if cut and (2 * cut.total() >= len(widths) or dialect.separator == " " or options.separator):
            # Titles and dates hold spaces, so spaces come last however even they are.
            scores[dialect] = (dialect.separator != " ", max(cut.values()) / len(widths))
    if not scores:
        raise GpcliError(f"{file.name} does not have two columns, a user and an item. Try --separator.")
    dialect = max(scores, key=scores.__getitem__)
    rows = parsed[dialect]
    top = next((place for place, row in enumerate(rows) if not _is_title(row)), 0)
    below = [row for row in rows[top + 1 : top + 200] if _width(row) > 1]
    return dialect, top, options.header == "yes" if options.header else _is_header(rows[top], below, options)


def _is_title(row: Row) -> bool:
    lone_text = _width(row) < 2 and not "".join(row).strip().isdecimal()
    return lone_text or row[0] in ("#", "%") or row[0].startswith(("# ", "% ", "sep="))


def _is_header(row: Row, below: list[Row], options: ReadOptions) -> bool:
    if any(is_number(cell) for cell in row[:1000]):
        return False
    once = [
        cell
        for place, cell in enumerate(row[:1000])
        if all(other[place : place + 1] != [cell] for other in below)
    ]
    if roles_named([cell for cell in once if len(cell) > 1], options):
        return True
    for place, name in enumerate(row[:1000]):
        cells = [other[place] for other in below if other[place:] and other[place].strip()]
        has_digits = [any(map(str.isdecimal, cell)) for cell in (name, *cells)]
        if (
            name.strip()
            and cells
            and all(has_digits[1:])
            and (not has_digits[0] or all(map(is_number, cells)))
        ):
            return True
    return False


def _lists_items(rows: list[Row]) -> bool:
    """Two columns: a user who never comes back, and several item numbers in one cell."""
    lists = [row[1] for row in rows if _width(row) > 1]
    if max(map(_width, rows), default=0) != 2 or len({row[0] for row in rows}) < len(rows):
        return False
    numbers = all(re.fullmatch(r"[\d ,;|\[\]]+", cell) for cell in lists)
    return numbers and any(re.search(r"\d[ ,;|]+\d", cell) for cell in lists)


def _kind(
    header: Row | None, rows: list[Row], dialect: Dialect, options: ReadOptions, in_doubt: str | None
) -> str:
    """In a table users come back and rows are alike. In an adjacency list neither is so."""
    widths = {_width(row) for row in rows}
    if header or options.user_column or options.item_column or max(widths, default=0) <= 2:
        return "table"
    users_repeat = len({row[0] for row in rows}) < len(rows)
    extras = [cell for row in rows for cell in row[2:4] if cell.strip()]
    fractions = any(not cell.isdecimal() and is_number(cell) for cell in extras[:200])
    few_values = len(rows) >= 20 and len({row[2] for row in rows if row[2:]}) <= 10
    if users_repeat and (len(widths - {1}) == 1 or max(widths) <= 4):
        return "table"
    if max(widths) <= 4 and (fractions or few_values):
        return "table"
    if len(widths) > 1 and not users_repeat and (dialect.separator == " " or max(widths) > 4):
        return "adjacency"
    if len(widths) == 1 and dialect.separator != " ":
        return "table"
    if in_doubt:
        return in_doubt
    raise GpcliError(
        "is a line one interaction, or a user and all their items? Pass --layout table or --layout adjacency."
    )
