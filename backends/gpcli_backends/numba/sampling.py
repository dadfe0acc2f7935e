# mypy: allow-untyped-defs, allow-untyped-decorators, allow-untyped-calls
"""The Numba kernel behind `Backend.sample`."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import prange
from numba.core import types
from numba.extending import intrinsic

from gpcli_backends.base import GOLDEN, ITEM_BITS, USER_BITS, Array, mix
from gpcli_backends.numba.jit import inlined, parallel, share, span, unsigned
from gpcli_backends.numba.vectors import row_address, spread

WINDOW = 64  # Bisection stops at this many items, which a few SIMD compares then count.
ONE = unsigned(1)
compiled_mix = inlined(mix)


@inlined
def random_bits(key: Any, counter: Any, count: int) -> Any:
    return compiled_mix(key + counter * GOLDEN) >> unsigned(64 - count)


@inlined
def choose(key: Any, counter: Any, choices: Any) -> Any:
    return (random_bits(key, counter, ITEM_BITS) * choices) >> unsigned(ITEM_BITS)


@intrinsic
def count_in_window(_, indices, start, length, limit):
    """For how many j < length, indices[start + j] − j ≤ limit. It reads a whole window."""

    def emit(context, builder, signature, args):
        index = context.get_data_type(indices.dtype)
        window = ir.VectorType(index, WINDOW)
        address = row_address(context, builder, indices, *args[:2])
        columns = builder.load(builder.bitcast(address, window.as_pointer()), align=4)
        places = window(list(range(WINDOW)))
        length, limit = (spread(builder, builder.trunc(each, index), window) for each in args[2:])
        counted = builder.and_(
            builder.icmp_signed("<", places, length),
            builder.icmp_signed("<=", builder.sub(columns, places), limit),
        )
        return builder.ctpop(builder.bitcast(counted, ir.IntType(WINDOW)))

    return types.uint64(indices, types.intp, types.uint64, types.uint64), emit


@inlined
def owned_below(indices: Array, start: Any, owned: Any, rank: Any) -> Any:
    """How many of a row's own columns lie below its missing column of this rank."""
    below = unsigned(0)
    window_fits = start + owned + unsigned(WINDOW) <= unsigned(len(indices))
    while owned > (unsigned(WINDOW) if window_fits else ONE):
        half = owned >> ONE
        missing_below_middle = unsigned(indices[start + below + half]) - (below + half)
        # All ones if the middle lies below the column sought. A branch would be mispredicted, and
        # LLVM makes one of a shift by 63.
        mask = np.int64(missing_below_middle - rank - ONE) >> 48
        below += half & unsigned(mask)
        owned -= half
    if window_fits:
        return below + count_in_window(indices, start + below, owned, rank + below)
    return below + unsigned(unsigned(indices[start + below]) <= rank + below)


@parallel
def sample(
    parts: int,
    starts: Array,
    ends: Array,
    indices: Array,
    columns: Any,
    pool: Array,
    key: Any,
    users: Array,
    items: Array,
) -> None:
    width = unsigned(items.shape[1])
    first_item = unsigned(len(starts))
    stretch = len(pool) / len(users)
    for part in prange(parts):
        for draw in share(len(users), part, parts):
            counter = draw * (ONE + width)
            chance = random_bits(key, counter, USER_BITS) / 2**USER_BITS
            users[draw] = user = unsigned(pool[unsigned((draw + chance) * stretch)])
            start = unsigned(starts[user])
            owned = unsigned(ends[user]) - start
            positive = indices[start + choose(key, counter + ONE, owned)]
            items[draw, 0] = first_item + unsigned(positive)
            for slot in span(1, width):
                rank = choose(key, counter + ONE + slot, columns - owned)
                items[draw, slot] = first_item + rank + owned_below(indices, start, owned, rank)
