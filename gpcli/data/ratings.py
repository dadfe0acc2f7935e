"""What a rating or quantity column says about which rows are interactions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpcli.data.ids import Coder
from gpcli.data.options import ReadOptions
from gpcli.data.values import Blame, number


class Ratings:
    """A column of numbers. It may hold anything until --min-rating depends on it."""

    def __init__(self, options: ReadOptions, least: float | None = None) -> None:
        self.coder, self.decimal, self.least = Coder(), options.decimal, least
        self.numbers: list[float] = []

    def add(self, cells: Sequence[str], blame: Blame) -> None:
        for cell in self.coder.add(cells, blame):
            self.numbers.append(value := number(cell, self.decimal))
            if self.least is None or not cell.strip():
                continue
            if np.isnan(value):
                message = f"the rating {cell[:40]!r} is not a number. Correct it, or leave out --min-rating."
                raise blame(cells.index(cell), message)
            grouped = number(cell, "point")  # 1,250 is 1.25 or 1250.
            if not self.decimal and (value < self.least <= grouped or grouped < self.least <= value):
                message = (
                    f"{cell!r} may be {value:g} or {grouped:g}. Pass --decimal comma or --decimal point."
                )
                raise blame(cells.index(cell), message)

    def each_row(self, answers: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Spreads an answer for each distinct value over the rows."""
        return answers[np.frombuffer(self.coder.codes, np.intc)]

    def negative(self) -> NDArray[np.bool_]:
        return self.each_row(np.array(self.numbers) < 0)

    def rejected(self) -> tuple[str, NDArray[np.bool_]]:
        """The rows that are no interactions, and why."""
        values = np.array(self.numbers)
        if self.least is not None:
            return f"not rated {self.least:g} or more", self.each_row(~(values >= self.least))
        yes_or_no = np.isin(values[~np.isnan(values)], (-1, 0, 1)).all()
        return "labelled no in a yes/no column (--min-rating -1 keeps them)", self.each_row(
            yes_or_no & (values <= 0)
        )
