"""The Numba kernels on tables, which arrive through `as_rows`. `Backend` says what each computes."""

from typing import Any

import numpy as np
from numba import prange

from gpcli_backends.base import GOLDEN, SOLVED, TINY, Array
from gpcli_backends.numba_jit import parallel, serial, share, span, unsigned
from gpcli_backends.numba_rows import dot, is_zero, load, plus, store, times, transform, zero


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
