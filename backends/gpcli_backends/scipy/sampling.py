"""The reference for `Backend.sample`."""

import numpy as np

from gpcli_backends.base import GOLDEN, ITEM_BITS, USER_BITS, Array, Sparse, mix


def sample(
    user_items: Sparse, pool: Array, key: int, draws: int, negatives: int
) -> tuple[Array, Array]:
    first_item, columns = user_items.shape
    counters = np.arange(draws * (2 + negatives), dtype=np.uint64).reshape(draws, -1)
    bits = mix(counters * GOLDEN + np.uint64(key))

    chances = (bits[:, 0] >> (64 - USER_BITS)) / 2**USER_BITS
    users = pool[((np.arange(draws) + chances) * (len(pool) / draws)).astype(np.intp)]
    starts = user_items.starts[users][:, None]
    owned = user_items.ends[users][:, None] - starts
    positives = user_items.indices[starts + _choose(bits[:, 1:2], owned)]
    ranks = _choose(bits[:, 2:], columns - owned)
    missing = ranks + _owned_below(user_items.indices, starts, owned, ranks)

    items = first_item + np.hstack([positives, missing])
    return users.astype(np.int32), items.astype(np.int32)


def _choose(bits: Array, choices: Array) -> Array:
    scaled = (bits >> (64 - ITEM_BITS)) * choices.astype(np.uint64)
    return (scaled >> ITEM_BITS).astype(choices.dtype)


def _owned_below(indices: Array, starts: Array, owned: Array, ranks: Array) -> Array:
    """By bisection, how many of a user's own items lie below their missing item of each rank.

    `starts` and `owned` are (draws, 1). `ranks` and the result are (draws, negatives).
    """
    below = np.zeros_like(ranks)
    for bit in reversed(range(int(owned.max()).bit_length())):
        step = ranks.dtype.type(1 << bit)
        last = below + (step - 1)
        missing_below_last = indices.take(starts + last, mode="clip") - last
        below += step * ((last < owned) & (missing_below_last <= ranks))
    return below
