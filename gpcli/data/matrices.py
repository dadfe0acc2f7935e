"""The 0/1 matrix of users and items."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from gpcli_backends import Array


def binary(matrix: Array) -> csr_array:
    """Any matrix as the kernels want it: float32 ones at its non-zero places, in sorted rows."""
    ones = csr_array(matrix, copy=True)
    ones.sum_duplicates()
    ones.eliminate_zeros()
    return csr_array((np.ones(ones.nnz, np.float32), ones.indices, ones.indptr), shape=ones.shape)


def from_rows(rows: Sequence[Array], items: int) -> csr_array:
    """The 0/1 matrix whose rows have these item numbers."""
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    indices = np.concatenate([offsets[:0], *rows], dtype=np.int32, casting="unsafe")
    return binary(csr_array((np.ones(len(indices)), indices, offsets), shape=(len(rows), items)))


def to_rows(matrix: csr_array) -> list[list[int]]:
    """The columns that each row has, in order."""
    ones = binary(matrix)
    return [row.tolist() for row in np.split(ones.indices, ones.indptr[1:])[:-1]]


def with_columns(matrix: csr_array, columns: Array) -> csr_array:
    """The same, with an entry for each of these columns in every row."""
    rows, width = matrix.shape
    return matrix + csr_array(np.ones((rows, 1), np.float32)) @ from_rows([columns], width)


def with_rows_emptied(matrix: csr_array, emptied: Array) -> csr_array:
    """The same shape, less the entries of the rows that `emptied` marks."""
    return binary(matrix * ~emptied[:, None])
