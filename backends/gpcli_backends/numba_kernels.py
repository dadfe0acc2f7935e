"""Numba kernels, as free functions over arrays. `Backend` says what each computes.

Every output cell belongs to one of `parts` threads and is summed in a fixed order, so the number of
threads never changes a result. Tables arrive through `as_rows`. Unsigned indices spare Numba its check
for negative ones.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import njit, prange

from gpcli_backends.base import GOLDEN, MIX_1, MIX_2, SOLVED, TINY, Array
from gpcli_backends.numba_rows import dot, is_zero, load, plus, store, times, transform, zero

F = TypeVar("F", bound=Callable[..., Any])
unsigned = np.uint64
WINDOW = 64


def serial(function: F) -> F:
    return njit(cache=True, nogil=True, error_model="numpy")(function)  # type: ignore[no-any-return]


def parallel(function: F) -> F:
    return njit(cache=True, parallel=True, error_model="numpy")(function)  # type: ignore[no-any-return]


@serial
def span(first: Any, stop: Any) -> range:
    return range(unsigned(first), unsigned(stop))


@serial
def share(length: int, part: int, parts: int) -> range:
    return span(length * np.int64(part) // parts, length * np.int64(part + 1) // parts)


@parallel
def product(
    parts: int,
    cuts: Array,
    starts: Array,
    ends: Array,
    indices: Array,
    values: Array,
    dense: Array,
    out: Array,
    scale: float,
    base: Array,
    base_scale: float,
) -> None:
    for part in prange(parts):
        for row in span(cuts[part], cuts[part + 1]):
            total = zero(dense)
            for edge in span(starts[row], ends[row]):
                total = plus(total, values[edge], load(dense, indices[edge]))
            total = times(scale, total)
            store(out, row, plus(total, base_scale, load(base, row)) if base_scale else total)


@parallel
def edge_dots(
    parts: int,
    cuts: Array,
    starts: Array,
    ends: Array,
    indices: Array,
    left: Array,
    right: Array,
    out: Array,
    add: bool,
) -> None:
    for part in prange(parts):
        for row in span(cuts[part], cuts[part + 1]):
            own = load(left, row)
            if add and is_zero(own):
                continue
            for edge in span(starts[row], ends[row]):
                value = dot(own, load(right, indices[edge]))
                out[edge] = out[edge] + value if add else value


@parallel
def keep_edges(
    parts: int,
    cuts: Array,
    whole: tuple[Array, ...],
    kept: tuple[Array, ...],
    scores: Array,
    edges: Array,
    threshold: float,
) -> None:
    starts, ends, indices, values = whole
    kept_starts, kept_ends, kept_indices, kept_values = kept
    for part in prange(parts):
        for row in span(cuts[part], cuts[part + 1]):
            cursor = unsigned(starts[row] if row == unsigned(cuts[part]) else kept_ends[row - unsigned(1)])
            kept_starts[row] = cursor
            for edge in span(starts[row], ends[row]):
                # Always write, then advance or not: a branch here would be mispredicted half the time.
                kept_indices[cursor], kept_values[cursor] = indices[edge], values[edge]
                cursor += unsigned(scores[unsigned(edges[edge])] > threshold)
            kept_ends[row] = cursor


@parallel
def pair_dots(parts: int, table: Array, anchors: Array, others: Array, out: Array) -> None:
    for part in prange(parts):
        for draw in share(len(anchors), part, parts):
            anchor = load(table, anchors[draw])
            for slot in range(others.shape[1]):
                out[draw, slot] = dot(anchor, load(table, others[draw, slot]))


@serial
def owned_entries(rows: Array, part: int, parts: int, found: Array) -> Array:
    """Where `rows` names a row that this part writes. Runs of 16 rows are dealt out evenly by a hash."""
    count = 0
    for entry in range(len(rows)):
        found[count] = entry
        count += (((unsigned(rows[entry] >> 4) * GOLDEN) >> unsigned(32)) * unsigned(parts)) >> unsigned(
            32
        ) == unsigned(part)
    return found[:count]


@parallel
def pair_gradients(
    parts: int,
    table: Array,
    anchors: Array,
    others: Array,
    slopes: Array,
    out: Array,
    anchor_decay: float,
    other_decay: float,
) -> None:
    width = np.uint32(others.shape[1])
    flat_others, flat_slopes = others.ravel(), slopes.ravel()
    for part in prange(parts):
        found = np.empty(others.size, np.uint32)
        for draw in owned_entries(anchors, part, parts, found):
            row = anchors[draw]
            total = plus(load(out, row), anchor_decay, load(table, row))
            for slot in range(width):
                total = plus(total, slopes[draw, slot], load(table, others[draw, slot]))
            store(out, row, total)
        for pair in owned_entries(flat_others, part, parts, found):
            row = flat_others[pair]
            total = plus(load(out, row), other_decay, load(table, row))
            store(out, row, plus(total, flat_slopes[pair], load(table, anchors[pair // width])))


@serial
def add_rows(rows: Array, values: Array, out: Array) -> None:
    for entry, row in enumerate(rows):
        store(out, row, plus(load(out, row), 1, load(values, entry)))


@parallel
def adam(
    parts: int,
    weights: Array,
    gradient: Array,
    mean: Array,
    square: Array,
    first: float,
    second: float,
    rate: float,
    epsilon: float,
) -> None:
    keep_mean, keep_square = np.float32(first), np.float32(second)
    take_mean, take_square = np.float32(1 - first), np.float32(1 - second)
    for part in prange(parts):
        for cell in share(len(weights), part, parts):
            g = gradient[cell]
            m = keep_mean * mean[cell] + take_mean * g
            v = keep_square * square[cell] + take_square * (g * g)
            weights[cell] -= np.float32(rate) * (m / (np.sqrt(v) + np.float32(epsilon)))
            gradient[cell], mean[cell], square[cell] = 0, m, v


@serial
def curvature(vector: Any, edges: range, indices: Array, values: Array, fixed: Array, gram: Array) -> Any:
    total = zero(fixed)
    for edge in edges:
        other = load(fixed, indices[edge])
        total = plus(total, values[edge] * dot(other, vector), other)
    return plus(total, 1, transform(vector, gram))


@parallel
def solve(
    parts: int,
    cuts: Array,
    starts: Array,
    ends: Array,
    indices: Array,
    values: Array,
    fixed: Array,
    gram: Array,
    wanted: Array,
    out: Array,
    steps: int,
) -> None:
    for part in prange(parts):
        for row in span(cuts[part], cuts[part + 1]):
            x, edges = load(out, row), span(starts[row], ends[row])
            residual = plus(load(wanted, row), -1, curvature(x, edges, indices, values, fixed, gram))
            direction, error = residual, dot(residual, residual)
            for _ in range(steps):
                if error <= SOLVED:
                    break
                image = curvature(direction, edges, indices, values, fixed, gram)
                length = error / (dot(direction, image) + TINY)
                x, residual = plus(x, length, direction), plus(residual, -length, image)
                before, error = error, dot(residual, residual)
                direction = plus(residual, error / before, direction)
            store(out, row, x)


@serial
def choose(key: Any, counter: Any, choices: int) -> Any:
    bits = key + unsigned(counter) * GOLDEN
    bits = (bits ^ (bits >> unsigned(30))) * MIX_1
    bits = (bits ^ (bits >> unsigned(27))) * MIX_2
    return np.int64((bits ^ (bits >> unsigned(31))) % unsigned(choices))


@serial
def owned_below(indices: Array, start: int, owned: int, rank: int) -> int:
    """How many of a row's own columns lie below its missing column of this rank."""
    below, roomy = 0, start + owned + WINDOW <= len(indices)
    while owned > (WINDOW if roomy else 1):
        half = owned >> 1
        below += half & ((indices[unsigned(start + below + half)] - (below + half) - rank - 1) >> 63)
        owned -= half
    if not roomy:
        return below + int(indices[start + below] - below <= rank)
    # A loop of fixed length becomes a few SIMD compares, with no branch to mispredict.
    count, limit, length = np.int32(0), np.int32(rank + below), np.int32(owned)
    for place in range(WINDOW):
        gaps = np.int32(indices[unsigned(start + below) + unsigned(place)] - place)
        count = np.int32(count + ((np.int32(place) < length) & (gaps <= limit)))
    return below + int(count)


@parallel
def sample(
    parts: int,
    starts: Array,
    ends: Array,
    indices: Array,
    columns: int,
    pool: Array,
    key: Any,
    users: Array,
    items: Array,
) -> None:
    width, first_item = items.shape[1], len(starts)
    for part in prange(parts):
        # Two passes, so that the processor can overlap many draws' cache misses.
        for draw in share(len(users), part, parts):
            users[draw] = pool[choose(key, np.int64(draw) * (1 + width), len(pool))]
        for draw in share(len(users), part, parts):
            user, counter = unsigned(users[draw]), np.int64(draw) * (1 + width) + 1
            start, owned = starts[user], ends[user] - starts[user]
            items[draw, 0] = first_item + indices[unsigned(start + choose(key, counter, owned))]
            for slot in range(1, width):
                rank = choose(key, counter + slot, columns - owned)
                items[draw, slot] = first_item + rank + owned_below(indices, start, owned, rank)


@serial
def exclude(scores: Array, starts: Array, ends: Array, indices: Array, rows: Array) -> None:
    for place, row in enumerate(rows):
        for edge in span(starts[row], ends[row]):
            scores[place, indices[edge]] = -np.inf


@serial
def count_above(values: Array, limit: float) -> int:
    count = np.int32(0)
    for index in range(len(values)):
        count = np.int32(count + (values[index] > limit))
    return int(count)


@serial
def floor_of(scores: Array, k: int, maxima: Array) -> float:
    """The k-th largest of some groups' maxima. At least k scores reach it, and few pass it."""
    maxima[:] = -np.inf
    for start in range(0, len(scores), len(maxima)):
        run = scores[start : start + len(maxima)]
        for group in range(len(run)):
            maxima[group] = run[group] if run[group] > maxima[group] else maxima[group]
    floor = np.float32(np.inf)
    for value in maxima:
        floor = min(floor, value if count_above(maxima, value) < k else floor)
    return float(floor)


@serial
def top_k(block: Array, top: Array) -> None:
    """Ranks by counting, which has no branches to mispredict but suits only a small k."""
    k, width = top.shape[1], block.shape[1]
    maxima = np.empty(-(-k // 32) * 64, np.float32)
    columns, values = np.empty(width + 1, np.int32), np.empty(width + 1, np.float32)
    for row in range(len(block)):
        scores, best = block[row], top[row]
        floor, count = np.float32(floor_of(scores, k, maxima)), 0
        for group in range(len(maxima)):
            for column in range(group, width if maxima[group] > floor else 0, len(maxima)):
                columns[count], values[count] = column, scores[unsigned(column)]
                count += scores[unsigned(column)] > floor
        for found in range(count):
            column, place = columns[found], count_above(values[:count], values[found])
            while place < k and column >= 0:  # Equal scores share a place: the higher column moves down.
                if best[place] < 0 or column < best[place]:
                    best[place], column = column, best[place]
                place += 1
        for column in range(width if floor > -np.inf else 0):
            if count >= k:
                break
            if scores[column] == floor:
                best[count] = column
                count += 1
