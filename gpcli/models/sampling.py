"""Batches of (user, positive, negatives), the same on every backend."""

import numpy as np
from scipy.sparse import csr_array

from gpcli.errors import GpcliError
from gpcli.seeds import derive
from gpcli_backends import Array, Backend


class Sampler:
    """Draws users uniformly ("user") or by their number of items ("interaction").

    `emphasis` is a whole number for each user that multiplies their chance. An epoch keeps the usual
    number of draws for the users of the highest emphasis, and so has fewer for the others.
    """

    def __init__(
        self, user_items: csr_array, by: str, backend: Backend, seed: int, emphasis: Array | None = None
    ) -> None:
        lengths = np.diff(user_items.indptr)
        emphasis = np.ones_like(lengths) if emphasis is None else emphasis
        # A user who has every item has no negative, and nothing left to rank.
        chances = (
            (lengths if by == "interaction" else lengths > 0) * (lengths < user_items.shape[1]) * emphasis
        )
        if not chances.any():
            raise GpcliError("There is nothing to learn: every user has all of the items or none of them.")
        self.epoch_draws = max(int(lengths.astype(np.int64) @ emphasis // emphasis.max()), 1)
        self._pool = backend.xp.asarray(np.repeat(np.arange(len(lengths), dtype=np.int32), chances))
        self._user_items, self._backend, self._seed = backend.sparse(user_items), backend, seed

    def draw(self, step: int, draws: int, negatives: int) -> tuple[Array, Array]:
        key = derive(self._seed, "batch", step)
        return self._backend.sample(self._user_items, self._pool, key, draws, negatives)
