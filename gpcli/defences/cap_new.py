"""An item may gain only so many interactions from new accounts."""

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.seeds import derive
from gpcli.data.matrices import binary
from gpcli.defences.base import Defence
from gpcli.defences.lottery import admitted
from gpcli_backends import Array

HOLDER_SHARE = 1 / 8
"""Of an item's old holders. The newest tenth of the accounts add a ninth, if they are alike."""
LAUNCH_ROOM = 0.4
"""Of the mean item's old holders. Real newcomers favour recent items, which few old accounts have.

Tuned on Amazon music with no attack, to cost under 1% of recall.
"""


class CapNew(Defence):
    name = "cap-new"
    does = "let each item gain only a few interactions from new accounts, and drop the rest by lot"
    assumes = "fake accounts are new, and that a launch can wait for its buyers' accounts to age"
    uses_age = True

    def kept(self, user_items: csr_array, new: Array, seed: int) -> csr_array:
        lengths = np.diff(user_items.indptr)
        from_new = np.repeat(new, lengths)
        # An account's chances are shared among its rows, or long ones could crowd out all others.
        random = np.random.default_rng(derive(seed, CapNew.name))
        tickets = random.exponential(scale=np.repeat(lengths[new], lengths[new]))
        kept = user_items.copy()
        kept.data[from_new] = admitted(kept.indices[from_new], tickets, caps(user_items, new))
        return binary(kept)


def caps(user_items: csr_array, new: Array) -> Array:
    """The most interactions that each item may gain from new accounts. Only old ones decide it."""
    holders = np.bincount(user_items[~new].indices, minlength=user_items.shape[1])
    # Items that only new accounts have are left out, or adding some would move the mean.
    mean_holders = holders.sum() / max(int(np.count_nonzero(holders)), 1)
    return np.ceil(HOLDER_SHARE * holders + LAUNCH_ROOM * mean_holders).astype(int)
