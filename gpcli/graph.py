"""The user-item graph, users first."""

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


def transposed(matrix: csr_array) -> tuple[csr_array, Array]:
    """The transpose, and for each of its entries the entry of `matrix` that it mirrors."""
    numbers = np.arange(matrix.nnz, dtype=matrix.indptr.dtype)
    turned = csr_array((numbers, matrix.indices, matrix.indptr), shape=matrix.shape).T.tocsr()
    return csr_array((matrix.data[turned.data], turned.indices, turned.indptr), shape=turned.shape), turned.data


def normalised_adjacency(user_items: csr_array, dtype: Array) -> tuple[csr_array, Array]:
    """Â = D^-½ [[0, X], [Xᵀ, 0]] D^-½, and for each of its entries the entry of X that it mirrors."""
    (users, items), count = user_items.shape, user_items.nnz
    index = np.int32 if 2 * count + users + items < 2**31 else np.int64
    by_item, mirrored = transposed(user_items)
    offsets: Array = np.concatenate([user_items.indptr, by_item.indptr[1:].astype(index) + count], dtype=index)
    indices: Array = np.concatenate([user_items.indices + users, by_item.indices], dtype=index)
    degrees = np.diff(offsets)
    weights = (np.maximum(degrees, 1) ** -0.5).astype(dtype)
    values = np.repeat(weights, degrees)
    values *= weights[indices]
    return csr_array((values, indices, offsets), shape=(users + items,) * 2), np.concatenate(
        [np.arange(count, dtype=index), mirrored], dtype=index
    )


def from_rows(rows: Sequence[Array], items: int) -> csr_array:
    """The 0/1 matrix whose rows have these item numbers."""
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    indices = np.concatenate([offsets[:0], *rows], dtype=np.int32, casting="unsafe")
    return binary(csr_array((np.ones(len(indices)), indices, offsets), shape=(len(rows), items)))
