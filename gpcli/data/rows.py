"""Lines to cells and back."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace

from gpcli.data.text import BOM, MAX_LINE, Input
from gpcli.errors import GpcliError

Row = list[str]
LINE_BREAK = re.compile(r"\r\n|\r|\n")


@dataclass(frozen=True)
class Dialect:
    separator: str = ","
    """A space stands for any run of spaces and tabs."""
    quoted: bool = True

    def split(self, text: str, strict: bool = True) -> list[Row]:
        lines = io.StringIO(text, newline="")
        if self.separator == " " and not (self.quoted and '"' in text):
            return list(map(str.split, lines))
        if len(self.separator) > 1:
            return [line.rstrip("\r\n").split(self.separator) for line in lines]
        quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
        reader = csv.reader(
            lines, delimiter=self.separator, quoting=quoting, skipinitialspace=True, strict=strict
        )
        try:
            return list(reader)
        except csv.Error as error:
            raise QuoteError(str(error), reader.line_num) from error

    def join(self, rows: Iterable[Iterable[object]], ending: str = "\n") -> Iterator[str]:
        if len(self.separator) > 1 or not self.quoted:
            return (self.separator.join(map(str, row)) + ending for row in rows)
        # The writer returns what `write` does. Its own ending, \r\n, makes it quote both kinds of break.
        writer = csv.writer(SimpleNamespace(write=str), delimiter=self.separator)
        return (writer.writerow(row)[:-2] + ending for row in rows)


class QuoteError(Exception):
    def __init__(self, reason: str, line: int) -> None:
        self.reason, self.line = reason, line


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a file, which know their line numbers."""

    file: Input
    first_line: int
    rows: list[Row]

    def error(self, row: int, message: str) -> GpcliError:
        return self.file.error(self.first_line + count_lines(self.rows[:row]), message)


def count_lines(rows: list[Row]) -> int:
    return len(rows) + sum(len(LINE_BREAK.findall(" ".join(row))) for row in rows)


def blocks_from(file: Input, first_line: int) -> Iterator[str]:
    skip = first_line - 1
    for number, block in enumerate(file.blocks()):
        lines = (
            io.StringIO(block if number else block.removeprefix(BOM), newline="")
            if skip or not number
            else None
        )
        while lines and skip and lines.readline():
            skip -= 1
        yield lines.read() if lines else block


def batches(file: Input, dialect: Dialect, line: int = 1) -> Iterator[Batch]:
    """The rows from `line` on. No batch is much longer than the longest line allowed."""
    blocks = blocks_from(file, line)
    for text in blocks:
        rows = None
        while rows is None:
            if len(text) > MAX_LINE:
                last = line + len(LINE_BREAK.findall(text.rstrip("\r\n")))
                raise file.error(last, f"a row is longer than the limit of {MAX_LINE:,} characters.")
            try:
                rows = dialect.split(text)
            except QuoteError as error:
                if "end of data" in error.reason and (more := next(blocks, "")):
                    text += more  # The block ended inside a quoted field.
                else:
                    raise _explain(file, dialect, text, line, error) from error
        yield Batch(file, line, rows)
        line += len(rows) if '"' not in text else len(LINE_BREAK.findall(text))


def _explain(file: Input, dialect: Dialect, text: str, line: int, error: QuoteError) -> GpcliError:
    before = "".join(io.StringIO(text, newline="").readlines()[: error.line - 1])
    rows = dialect.split(before + "x", strict=False) if "limit" not in error.reason else None
    start = line + (count_lines(rows[:-1]) if rows else error.line - 1)
    fault = "a quote is not closed where its field ends"
    if "limit" in error.reason:
        fault = f"a field is longer than the limit of {csv.field_size_limit():,} characters"
    return file.error(start, f'{fault}. If " is plain text in this file, pass --quotes plain.')
