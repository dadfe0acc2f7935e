"""The hit ratio of a trained model, without making most users' lists.

A user whose targets are outscored by k other items has no hit. For a target from the tail, a few
hundred best sellers show that of nearly everyone. Only the users who remain get lists, so the
result is that of `hit_ratio`, ties and all.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gpcli.data.matrices import with_columns
from gpcli.models.base import Model
from gpcli.models.metrics import hit_ratio, top_k
from gpcli.models.shortlists import ROUNDING, DotScorer
from gpcli_backends import Array, cut

RIVALS_AT_ONCE = 256
MOST_RIVALS = 2048
"""Those who outlast this many items mostly have a hit, and need their lists anyway."""
USERS_AT_ONCE = 4096


def model_hit_ratio(
    model: Model[Any], users: Array, k: int, known: csr_array, targets: Array
) -> float:
    """The hit ratio among `users`, whose rows of `known` are left out of their lists."""
    in_doubt = np.ones(len(users), bool)
    # A GPU makes every list sooner than the host could rule any out.
    if model.backend.xp is np and isinstance(score := model.scorer(), DotScorer):
        by_sales = np.argsort(-np.bincount(known.indices, minlength=known.shape[1]), kind="stable")
        for part in cut(len(users), USERS_AT_ONCE):
            rows = users[part]
            beaten_by = _rivals_ahead(
                score.users[rows], score.items, known[rows], targets, by_sales[:MOST_RIVALS], k
            )
            in_doubt[part] = beaten_by < k

    top = np.full((len(users), min(k, known.shape[1])), -1, np.int32)
    if in_doubt.any():
        wanted = with_columns(csr_array((in_doubt.sum(), known.shape[1])), targets)
        top[in_doubt] = top_k(model, users[in_doubt], k, known, wanted=wanted)
    return hit_ratio(top, known[users], targets)


def _rivals_ahead(
    users: Array, items: Array, owned: csr_array, targets: Array, rivals: Array, k: int
) -> Array:
    """(users,): how many `rivals` that a user lacks surely outscore every target. It stops at k."""
    longest_item = np.sqrt(np.einsum("ij,ij->i", items, items).max())
    margins = ROUNDING * np.linalg.norm(users, axis=1) * longest_item
    to_beat = (users @ items[targets].T).max(axis=1) + margins

    counts = np.zeros(len(users), int)
    for part in cut(len(rivals), RIVALS_AT_ONCE):
        left = np.flatnonzero(counts < k)
        ahead = users[left] @ items[rivals[part]].T > to_beat[left, None]
        ahead[owned[left][:, rivals[part]].nonzero()] = False
        counts[left] += np.count_nonzero(ahead, axis=1)
    return counts
