"""The Numba kernels on a batch's rows. `Backend` defines each."""

import numpy as np
from numba import prange

from gpcli_backends.base import GOLDEN, Array
from gpcli_backends.numba.jit import (
    DRAWS_AHEAD,
    ROWS_AHEAD,
    ahead,
    parallel,
    serial,
    share,
    span,
    unsigned,
)
from gpcli_backends.numba.rows import (
    dot,
    load,
    plus,
    prefetch,
    store,
)

OWNED_RUN_BITS = 4  # A thread owns runs of 2⁴ rows, so that few cache lines have two writers.
LAST_ROW = np.iinfo(np.int32).max


@parallel
def pair_dots(parts: int, table: Array, anchors: Array, others: Array, out: Array) -> None:
    for part in prange(parts):
        for draw in share(len(anchors), part, parts):
            anchor = load(table, anchors[draw])
            soon = ahead(draw, DRAWS_AHEAD, anchors)
            prefetch(table, anchors[soon])
            for slot in range(others.shape[1]):
                prefetch(table, others[soon, slot])
                out[draw, slot] = dot(anchor, load(table, others[draw, slot]))


@serial
def owned_entries(rows: Array, part: int, parts: int, found: Array) -> Array:
    """Where `rows` names a row that this part writes. A hash deals the rows out evenly."""
    count = 0
    for entry in range(len(rows)):
        hashed = (unsigned(rows[entry] >> OWNED_RUN_BITS) * GOLDEN) >> unsigned(32)
        owner = (hashed * unsigned(parts)) >> unsigned(32)
        # Always write, then advance or not, which needs no branch.
        found[count] = entry
        count += owner == unsigned(part)
    return found[:count]


@serial
def in_one_pass(
    table: Array,
    anchors: Array,
    others: Array,
    slopes: Array,
    out: Array,
    anchor_decay: float,
    other_decay: float,
) -> None:
    """One thread reads each row once. If no anchor is also an other, the sums keep their order."""
    for draw in span(0, len(anchors)):
        soon = ahead(draw, DRAWS_AHEAD // 2, anchors)
        prefetch(out, anchors[soon])
        anchor = load(table, anchors[draw])
        total = plus(load(out, anchors[draw]), anchor_decay, anchor)
        for slot in span(0, others.shape[1]):
            prefetch(table, others[soon, slot])
            prefetch(out, others[soon, slot])
            row, slope = others[draw, slot], slopes[draw, slot]
            other = load(table, row)
            total = plus(total, slope, other)
            store(out, row, plus(plus(load(out, row), other_decay, other), slope, anchor))
        store(out, anchors[draw], total)


@serial
def all_below(low: Array, high: Array) -> bool:
    highest, lowest = np.int32(0), np.int32(LAST_ROW)
    for entry in range(len(low)):
        highest = max(highest, np.int32(low[entry]))
    for entry in range(len(high)):
        lowest = min(lowest, np.int32(high[entry]))
    return bool(highest < lowest)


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
    slots = np.uint32(others.shape[1])
    flat_others = others.ravel()
    flat_slopes = slopes.ravel()
    if parts == 1 and all_below(anchors, flat_others):
        in_one_pass(table, anchors, others, slopes, out, anchor_decay, other_decay)
        return

    for part in prange(parts):
        found = np.empty(others.size, np.uint32)

        # The anchors' rows.
        draws = owned_entries(anchors, part, parts, found)
        for place, draw in enumerate(draws):
            row = anchors[draw]
            soon = draws[ahead(place, DRAWS_AHEAD, draws)]
            prefetch(out, anchors[soon])
            prefetch(table, anchors[soon])
            total = plus(load(out, row), anchor_decay, load(table, row))
            for slot in range(slots):
                prefetch(table, others[soon, slot])
                total = plus(total, slopes[draw, slot], load(table, others[draw, slot]))
            store(out, row, total)

        # The others' rows.
        pairs = owned_entries(flat_others, part, parts, found)
        for place, pair in enumerate(pairs):
            row = flat_others[pair]
            soon = pairs[ahead(place, ROWS_AHEAD, pairs)]
            prefetch(out, flat_others[soon])
            prefetch(table, flat_others[soon])
            prefetch(table, anchors[soon // slots])
            total = plus(load(out, row), other_decay, load(table, row))
            store(out, row, plus(total, flat_slopes[pair], load(table, anchors[pair // slots])))


@serial
def add_rows(rows: Array, values: Array, out: Array) -> None:
    for entry, row in enumerate(rows):
        store(out, row, plus(load(out, row), 1, load(values, entry)))
