"""The kernel interface: an array namespace, and a few kernels that know nothing of losses.

Arrays are C-contiguous and stay on the backend's device. No kernel makes the host wait.
"""

import os
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli_backends.graph import Graph
from gpcli_backends.host import usable_cores

type Array = Any
"""A NumPy or CuPy array."""

# SplitMix64, the hash behind `Backend.sample`.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
MIX_2 = np.uint64(0x94D049BB133111EB)
# How many of its top bits make a chance. A user's leaves room in a float64 for the draw's number.
ITEM_BITS = 32
USER_BITS = 24

SOLVED = 1e-24  # `Backend.solve` leaves a row alone once its squared residual is this small.
TINY = 1e-30  # Keeps it from dividing by zero.

ROW_COST = 4  # A row costs about as much as this many entries.


def mix(bits: Array) -> Array:
    """SplitMix64's finaliser, on one uint64 or an array of them."""
    bits = (bits ^ (bits >> np.uint64(30))) * MIX_1
    bits = (bits ^ (bits >> np.uint64(27))) * MIX_2
    return bits ^ (bits >> np.uint64(31))


def cut(length: int, size: int) -> list[slice]:
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def running_cost(offsets: Array) -> Array:
    """For compressed rows, the work before each row and then in all, counted in entries."""
    return offsets + ROW_COST * np.arange(len(offsets))


def adam_numbers(betas: tuple[float, float], rate: float, epsilon: float) -> tuple[Any, ...]:
    """What the compiled kernels take: 1 − beta is worked out before it is rounded to float32."""
    numbers = (betas[0], 1 - betas[0], betas[1], 1 - betas[1], rate, epsilon)
    return tuple(map(np.float32, numbers))


class BackendError(RuntimeError):
    """The backend cannot do this here. The message names the cure."""


@dataclass(frozen=True)
class Sparse:
    """Compressed rows: row r owns `indices[starts[r]:ends[r]]`, rising, and the same `values`.

    Rows may leave gaps between them, so that a gate can drop edges without a prefix sum.
    """

    starts: Array
    ends: Array
    indices: Array
    values: Array
    shape: tuple[int, int]
    plan: Any = None
    """How the backend divides the rows into work."""


class Backend(ABC):
    name: str
    xp: Any
    dtype: Any = np.float32

    def __init__(self, threads: int | None = None) -> None:
        self.threads = min(threads or usable_cores(), os.cpu_count() or 1)
        """For work on the host."""

    @property
    def lanes(self) -> int:
        """How many jobs are worth running side by side."""
        return self.threads

    @abstractmethod
    def to_host(self, array: Array) -> Array: ...

    @abstractmethod
    def free_memory(self) -> int:
        """Bytes that a new job may use."""

    @abstractmethod
    def map_blocks[T](self, work: Callable[[slice], T], rows: int, columns: int) -> Iterable[T]:
        """The results, in order, of a rows × columns job cut into row blocks that fit in memory."""

    def clock(self) -> float:
        """Seconds, read once all work so far has ended. It stands still while kernels compile."""
        return time.perf_counter()

    def zeros(self, *shape: int) -> Array:
        return self.xp.zeros(shape, self.dtype)

    def floats(self, array: Array) -> Array:
        """A copy of a host or device array, on the device and in the backend's float type."""
        copy = self.zeros(*array.shape)
        copy[...] = self.xp.asarray(array)
        return copy

    def sparse(self, matrix: csr_array) -> Sparse:
        """Put a matrix with sorted int32 or int64 indices on the device."""
        offsets = self.xp.asarray(matrix.indptr)
        return Sparse(
            starts=offsets[:-1],
            ends=offsets[1:],
            indices=self.xp.asarray(matrix.indices),
            values=self.xp.asarray(matrix.data, dtype=self.dtype),
            shape=matrix.shape,
        )

    def graph(self, user_items: csr_array, gated: bool = False) -> Graph:
        return Graph(self, user_items, gated)

    def with_values(self, matrix: Sparse, values: Array) -> Sparse:
        return replace(matrix, values=values)

    @abstractmethod
    def product(
        self,
        matrix: Sparse,
        dense: Array,
        out: Array,
        scale: float = 1.0,
        base: Array | None = None,
        base_scale: float = 1.0,
    ) -> None:
        """out = scale · matrix @ dense + base_scale · base. `out` may be `base`, not `dense`."""

    @abstractmethod
    def edge_dots(
        self, matrix: Sparse, left: Array, right: Array, out: Array, add: bool = False
    ) -> None:
        """out[e] = left[row of e] · right[column of e] for each entry e; or +=, if `add`."""

    @abstractmethod
    def keep_edges(
        self,
        matrix: Sparse,
        scores: Array,
        edges: Array,
        threshold: float,
        reuse: Sparse | None = None,
    ) -> Sparse:
        """The entries e with scores[edges[e]] > threshold, in a form that is only for `product`.

        `reuse` is an earlier result that may be overwritten.
        """

    @abstractmethod
    def pair_dots(self, table: Array, anchors: Array, others: Array) -> Array:
        """result[b, j] = table[anchors[b]] · table[others[b, j]]."""

    @abstractmethod
    def pair_gradients(
        self,
        table: Array,
        anchors: Array,
        others: Array,
        slopes: Array,
        out: Array,
        anchor_decay: float = 0.0,
        other_decay: float = 0.0,
    ) -> None:
        """With a = anchors[b], o = others[b, j] and s = slopes[b, j], for each b:

        out[a] += anchor_decay · table[a] + Σ_j s · table[o]
        out[o] += other_decay · table[o] + s · table[a]
        """

    @abstractmethod
    def add_rows(self, rows: Array, values: Array, out: Array) -> None:
        """out[rows[b]] += values[b], where rows may repeat."""

    @abstractmethod
    def adam(
        self,
        weights: Array,
        gradient: Array,
        mean: Array,
        square: Array,
        betas: tuple[float, float],
        rate: float,
        epsilon: float,
    ) -> None:
        """Update both moments, take a step, and zero the gradient.

        The step is weights −= rate · mean / (√square + epsilon).
        """

    @abstractmethod
    def sample(
        self, user_items: Sparse, pool: Array, key: int, draws: int, negatives: int
    ) -> tuple[Array, Array]:
        """Draw users from `pool`, each with an item of their own and `negatives` that they lack.

        Gives int32 users (draws,) and items (draws, 1 + negatives), as rows of a users-first table.
        Slot s of draw b has the chance u in [0, 1), from mix(key + (b · (2 + negatives) + s) ·
        GOLDEN). The user is pool[⌊(b + u) · len(pool) / draws⌋]: each draw has its own stretch of
        the pool, so a batch reads the users' rows in order. An item is choice ⌊u · choices⌋. A
        negative is the r-th missing item, so that no draw is ever rejected.
        """

    @abstractmethod
    def top_k(self, scores: Array, k: int, excluded: Sparse | None, rows: Array) -> Array:
        """The k best columns of each row b of scores, less those in `excluded[rows[b]]`.

        Gives int32, best first, padded with −1. Ties go to the lower column.
        It may overwrite `scores`.
        """

    def solve(
        self, matrix: Sparse, fixed: Array, gram: Array, wanted: Array, out: Array, steps: int
    ) -> None:
        """Improve each row x of `out` by `steps` of conjugate gradients on

            (gram + Σ_e w_e · y_e y_eᵀ) x = wanted[row].

        e runs over the row's entries, with weight w_e and y_e = fixed[column of e].
        `gram` is symmetric.
        """
        dots = self.zeros(len(matrix.values))

        def apply(vectors: Array) -> Array:
            self.edge_dots(matrix, vectors, fixed, dots)
            result = vectors @ gram
            self.product(self.with_values(matrix, dots * matrix.values), fixed, result, base=result)
            return result

        def inner(left: Array, right: Array) -> Array:
            return (left * right).sum(axis=1, keepdims=True) + TINY

        residual = wanted - apply(out)
        direction = residual.copy()
        error = inner(residual, residual)
        for _ in range(steps):
            image = apply(direction)
            unsolved = error > SOLVED
            length = error / inner(direction, image) * unsolved
            out += length * direction
            residual -= length * image
            previous_error = error
            error = inner(residual, residual)
            direction = residual + error / previous_error * direction
