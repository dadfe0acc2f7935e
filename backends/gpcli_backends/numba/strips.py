"""The kernels behind `BundledGraph`, which describes their layout."""

import numpy as np
from numba import prange

from gpcli_backends.base import Array
from gpcli_backends.host import CACHE_LINE_BYTES
from gpcli_backends.numba.jit import (
    ROWS_AHEAD,
    ahead,
    parallel,
    serial,
    share,
    share_by_cost,
    span,
    unsigned,
)
from gpcli_backends.numba.rows import load, plus, prefetch, store, sums_that_fit, times, zero

BUNDLE = 4  # The most rows that `means` sums side by side, so that their additions overlap.


@serial
def fill(
    indptr: Array, indices: Array, places: Array, offsets: Array, edges: Array, entries: Array
) -> None:
    """Write each edge at both its ends, as the place of the other end.

    Unless `entries` is empty, it gets the edge's entry of X.
    """
    users = unsigned(len(indptr) - 1)
    cursors = np.empty(len(places), np.uint64)
    for node, place in enumerate(places):
        cursors[node] = offsets[place // BUNDLE] * BUNDLE + place % BUNDLE
    for user in span(0, users):
        cursor = cursors[user]
        for entry in span(indptr[user], indptr[user + unsigned(1)]):
            item = users + unsigned(indices[entry])
            edges[cursor] = places[item]
            edges[cursors[item]] = places[user]
            if len(entries):
                entries[cursor] = entries[cursors[item]] = entry
            cursor += unsigned(BUNDLE)
            cursors[item] += unsigned(BUNDLE)


@parallel
def keep(parts: int, edges: Array, entries: Array, passed: Array, blank: int, kept: Array) -> None:
    """An edge whose entry has not passed points at the blank row."""
    for part in prange(parts):
        for edge in share(len(edges), part, parts):
            # Arithmetic, since a branch here would be mispredicted half the time.
            kept[edge] = blank + passed[entries[edge]] * (np.int64(edges[edge]) - blank)


@parallel
def exchange(
    parts: int, places: Array, shares: Array, table: Array, strip: Array, back: bool
) -> None:
    """strip = D^-½ · table, or on the way back table += D^½ · strip."""
    for part in prange(parts):
        for node in share(len(places), part, parts):
            place = places[node]
            row = load(table, node)
            root = np.sqrt(shares[place])
            if back:
                store(table, node, plus(row, 1 / root, load(strip, place)))
            else:
                store(strip, place, times(root, row))


@parallel
def means(
    parts: int,
    cost: Array,
    swap_sides: bool,
    offsets: Array,
    edges: Array,
    shares: Array,
    source: Array,
    out: Array,
    scale: float,
    base: Array,
    base_scale: float,
) -> None:
    """out = scale · D⁻¹A · source + base_scale · base"""
    for part in prange(parts):
        lines = edges.reshape(-1, BUNDLE)
        turn = parts - 1 - np.int64(part) if swap_sides else np.int64(part)
        fit = sums_that_fit(source)
        together = BUNDLE if fit >= BUNDLE else min(fit, 2)
        # Loads from a narrow strip are in the cache, and a whole bundle's overlap by themselves.
        early = source.itemsize > CACHE_LINE_BYTES or together < BUNDLE
        for bundle in share_by_cost(cost, turn, parts):
            for first in range(0, BUNDLE, together):
                a = b = c = d = zero(source)
                for line in span(offsets[bundle], offsets[bundle + unsigned(1)]):
                    if early:
                        soon = ahead(line, ROWS_AHEAD // 2, lines)
                        for column in range(together):
                            prefetch(source, lines[soon, unsigned(first + column)])
                    a = plus(a, 1, load(source, lines[line, unsigned(first)]))
                    if together > 1:
                        b = plus(b, 1, load(source, lines[line, unsigned(first + 1)]))
                    if together > 2:
                        c = plus(c, 1, load(source, lines[line, 2]))
                        d = plus(d, 1, load(source, lines[line, 3]))
                for column, total in enumerate((a, b, c, d)):
                    if column < together:
                        row = bundle * unsigned(BUNDLE) + unsigned(first + column)
                        mean = times(scale * shares[row], total)
                        if base_scale:
                            mean = plus(mean, base_scale, load(base, row))
                        store(out, row, mean)
