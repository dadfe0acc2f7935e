"""Interactions as matrices, with the ids that name their rows and columns."""

from collections.abc import Sequence
from dataclasses import dataclass

from scipy.sparse import csr_array


@dataclass(frozen=True)
class Dataset:
    """Two disjoint 0/1 matrices of shape (users, items): float32, with sorted int32 indices."""

    train: csr_array
    held_out: csr_array
    users: Sequence[str]
    items: Sequence[str]
    description: str = ""
    """One line on how the data was read and what was skipped or merged."""
    rows_skipped: int = 0

    @property
    def interactions(self) -> int:
        return int(self.train.nnz + self.held_out.nnz)
