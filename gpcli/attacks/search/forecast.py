"""Which audiences are worth a training, as told by a model of the real data alone.

Fake users who imitate an audience turn a target's vector towards that audience's mean user, and
make it nearly as long as a best seller's. The hit ratio of such a vector needs no retraining.
"""

from collections.abc import Sequence

import numpy as np

from gpcli.attacks.base import Task, best_of
from gpcli.attacks.search.audiences import centres_of
from gpcli.attacks.search.judges import judged_users
from gpcli.models.shortlists import DotScorer, kth_scores
from gpcli_backends import Array


def most_promising(
    task: Task, table: Array, audiences: Sequence[Array], reaches: Sequence[float]
) -> list[int]:
    """The places of all the audiences. Each of `reaches` in turn picks its best one left.

    A reach is a guess at the length of the target's vector, beside a best seller's: weak attacks
    do best in small, tight audiences. `table` is a model's (users + items, factors), on the host.
    """
    users, items = np.split(table, [task.user_items.shape[0]])
    best_sellers = best_of(task.user_items.sum(axis=0), task.k)
    length = np.linalg.norm(items[best_sellers], axis=1).mean()
    vectors = length * centres_of(audiences, users)

    judged = judged_users(task)
    scores = vectors @ users[judged].T  # (audiences, judged users)
    scorer = DotScorer(task.backend.floats(users[judged]), task.backend.floats(items))
    places, catalogue = np.arange(len(judged)), np.arange(len(items))
    to_beat = kth_scores(task.backend, scorer, places, task.k, task.user_items[judged], catalogue)
    hits = np.array([(reach * scores > to_beat).sum(axis=1) for reach in reaches])

    order = []
    for turn in range(len(audiences)):
        order.append(int(hits[turn % len(reaches)].argmax()))
        hits[:, order[-1]] = -1
    return order
