"""Keeps real people's histories out of fake profiles, since a file of fake users gets shared.

A profile copies someone when it is mostly their items and that singles them out. Best sellers do
not: a crowd of other people have much the same ones. Targets are the attacker's, and do not count.
"""

import numpy as np
from scipy.sparse import csr_array

from gpcli_backends import Array

CROWD = 5
"""What this many people have in common belongs to none of them."""
CHOICES_PER_PLACE = 4
"""How far down its ranking a method should offer items, so that some can be passed over."""
APART = 1.5
"""How many times as far from a profile as its nearest person the crowd is, when one stands out."""


class CopyGuard:
    def __init__(self, user_items: csr_array, targets: Array, allow_copies: bool = False) -> None:
        self._allow_copies = allow_copies
        self._targets = targets
        self._item_users = user_items.T.tocsr()
        self._lengths = np.diff(user_items.indptr) - user_items[:, targets].sum(axis=1)
        self._user_items = user_items

    def first(self, ranking: Array, count: int) -> Array:
        """The first `count` items of a ranking, passing over any that would make them a copy.

        There are fewer if the ranking runs out.
        """
        while not self._allow_copies and (person := self.copied(ranking[:count])) is not None:
            history = np.setdiff1d(_row(self._user_items, person), self._targets)
            theirs = np.flatnonzero(np.isin(ranking[:count], history))
            ranking = np.delete(ranking, theirs[-1])
        return ranking[:count]

    def copied(self, profile: Array) -> int | None:
        """The real user whom this profile copies, if there is one."""
        fillers = profile[~np.isin(profile, self._targets)]
        if len(fillers) < 2:
            return None
        owners = np.concatenate([_row(self._item_users, item) for item in fillers])
        counts = np.bincount(owners, minlength=1)
        people = np.flatnonzero(counts > 0)  # NumPy scans truth values far faster than numbers.
        if not len(people):
            return None
        shared = counts[people]

        # Most of a history: the profile and one person are over half alike, by Dice's measure.
        likeness = 2 * shared / (len(fillers) + self._lengths[people])
        nearest = int(likeness.argmax())
        alike = likeness[nearest] > 0.5 and shared[nearest] > 1
        if alike and 1 - _crowd_reaches(likeness) > APART * (1 - likeness[nearest]):
            return int(people[nearest])

        # Part of a long history: one person has most of the fillers, and twice what a crowd has.
        fullest = int(shared.argmax())
        if shared[fullest] > len(fillers) / 2 and shared[fullest] > 2 * _crowd_reaches(shared):
            return int(people[fullest])
        return None


def _crowd_reaches(values: Array) -> float:
    """The highest value that a whole crowd of people reach."""
    if len(values) < CROWD:
        return 0.0
    return float(np.partition(values, -CROWD)[-CROWD])


def _row(matrix: csr_array, number: int) -> Array:
    return matrix.indices[matrix.indptr[number] : matrix.indptr[number + 1]]
