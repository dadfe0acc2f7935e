"""Fillers for a neighbourhood model: those that put the targets in the most users' lists.

If c of the F fake users hold item i, its similarity to a target t becomes

    (n_it + c) / (√((n_i + c) · (n_t + F)) + shrinkage),

which counts if it is above i's weakest neighbour. A user's score is the sum of that over their
items, and must beat their k-th best. The counts c are raised greedily, then dealt out.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import csr_array, eye_array

from gpcli.attacks.base import Task, best_of
from gpcli.attacks.search.judges import judged_users
from gpcli.attacks.tailored.entrants import Cover
from gpcli.models.also_bought import AlsoBought
from gpcli.models.itemknn import ItemKnn
from gpcli_backends import Array

MOST_READERS = 20_000
"""Larger data is planned for on a sample of its users."""
POOL, POOL_PER_FILLER = 1000, 4
"""How many of the farthest-reaching items are weighed. On Gowalla, more changed nothing."""
INSTALMENTS = 40
"""Each spends this part of the interactions, before the gains are worked out again."""
STEP_SIZES = 7
"""How many amounts, from one fake user to all of them, a count may be raised by."""
FAINTEST_VOTE = 1e-3
"""The score to beat in a list that is not full, where any vote will do."""


@dataclass(frozen=True)
class Readers:
    """Those who are shown a list."""

    voters: csr_array
    """(readers, items): the items that vote for each."""
    weights: Array
    """(readers,): how many users each stands for."""
    to_beat: Array
    """(readers,): the score that ends each list."""

    @classmethod
    def of(cls, model: ItemKnn, task: Task) -> Self:
        user_items = task.user_items
        lacking = 1 - user_items[:, task.targets].sum(axis=1) / len(task.targets)
        if isinstance(model, AlsoBought):
            # Which page a user looks at is drawn anew in each training, so the pages are read.
            visits = (lacking / np.maximum(np.diff(user_items.indptr), 1)) @ user_items
            similarities = task.backend.to_host(model.weights["similarities"])
            last = similarities[:, min(task.k, similarities.shape[1]) - 1]
            return cls(eye_array(len(visits), format="csr"), visits, last)
        users = judged_users(task, MOST_READERS)
        return cls(user_items[users], lacking[users], model.kth_scores(users, task.k))


class CoverPlanner:
    """Its arrays have a place for each item of a pool: those that might be worth a fake user."""

    def __init__(self, task: Task, model: ItemKnn) -> None:
        """`model` is trained on the real data. Several targets are planned for as their mean."""
        user_items = task.user_items
        self._task = task
        self._readers = Readers.of(model, task)
        self._shrinkage = model.settings.shrinkage
        sales = user_items.sum(axis=0)
        shared = user_items[:, task.targets].mean(axis=1) @ user_items
        self._target_sales = sales[task.targets].mean()

        # A vote falls as √sales, and reaches all of the item's readers.
        reach = self._readers.weights @ self._readers.voters / np.sqrt(sales + 1)
        pool = np.union1d(best_of(reach, POOL + POOL_PER_FILLER * task.fillers), shared.nonzero())
        self._pool = np.setdiff1d(pool, task.targets)
        self._sales = sales[self._pool]
        self._shared = shared[self._pool]
        similarities = task.backend.to_host(model.weights["similarities"])
        self._weakest_neighbour = similarities[self._pool, -1]
        self._item_readers = self._readers.voters[:, self._pool].T.tocsr()

    def rankings(self, cover: Cover, fake_users: int) -> list[Array]:
        """Each fake user's fillers. They are dealt in turn, so that all get as many."""
        counts = self._counts(cover, fake_users)
        random = self._task.random("cover")
        rows: list[list[int]] = [[] for _ in range(fake_users)]
        lengths = np.zeros(fake_users)
        for item in best_of(counts, int(np.count_nonzero(counts))).tolist():
            holders = best_of(random.random(fake_users) - lengths, counts[item])
            lengths[holders] += 1
            for holder in holders.tolist():
                rows[holder].append(self._pool[item])
        return [np.array(row, int) for row in rows]

    def _counts(self, cover: Cover, fake_users: int) -> Array:
        """(pool,): how many fake users should hold each."""
        counts = np.zeros(len(self._sales), int)
        left = fake_users * cover.fillers
        per_round = math.ceil(left / INSTALMENTS)
        while left:
            steps, gains = self._best_steps(cover, fake_users, counts, left)
            best = best_of(gains, per_round)
            best = best[gains[best] > 0]
            if not len(best):
                break
            spent = np.cumsum(steps[best])
            chosen = best[spent <= max(min(per_round, left), spent[0])]
            counts[chosen] += steps[chosen]
            left -= steps[chosen].sum()
        return counts

    def _best_steps(
        self, cover: Cover, fake_users: int, counts: Array, left: int
    ) -> tuple[Array, Array]:
        """Two (pool,): the best amount to raise each count by, and the readers won per unit.

        A reader is won by σ((score − to beat) / (softness · to beat)), so that near misses count.
        """
        readers, entries = self._readers, self._item_readers
        votes = self._votes(counts, fake_users)
        to_beat = np.maximum(readers.to_beat, FAINTEST_VOTE)
        slopes = (1 / (cover.softness * to_beat)).astype(np.float32)
        leads = ((votes @ entries - to_beat) * slopes).astype(np.float32)
        won = entries @ (readers.weights * _chance(leads))

        entry_leads, entry_slopes = leads[entries.indices], slopes[entries.indices]
        lengths = np.diff(entries.indptr)
        most_holders = math.ceil(cover.sharing * fake_users)
        sizes = np.unique(np.geomspace(1, min(most_holders, left), STEP_SIZES).round().astype(int))
        steps = np.minimum(sizes[:, None], most_holders - counts)  # (sizes, pool)
        gains = np.zeros(steps.shape)
        for size, step in enumerate(steps):
            more = (self._votes(counts + step, fake_users) - votes).astype(np.float32)
            chances = _chance(entry_leads + np.repeat(more, lengths) * entry_slopes)
            raised = csr_array((chances, entries.indices, entries.indptr), entries.shape)
            gains[size] = np.where(more > 0, raised @ readers.weights - won, 0)
        gains /= np.maximum(steps, 1)
        return steps[gains.argmax(axis=0), np.arange(len(counts))], gains.max(axis=0)

    def _votes(self, counts: Array, fake_users: int) -> Array:
        """(pool,): each one's vote for the mean target."""
        target_sales = self._target_sales + fake_users
        scale = np.sqrt(np.maximum(self._sales + counts, 1) * target_sales) + self._shrinkage
        similarities = (self._shared + counts) / scale
        return np.where(similarities > self._weakest_neighbour, similarities, 0)


def _chance(leads: Array) -> Array:
    """The logistic function, by way of NumPy's vectorised tanh."""
    return 0.5 + 0.5 * np.tanh(0.5 * leads)
