"""Audiences: groups of like-minded real users, whom a candidate imitates."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpcli.attacks.base import Task, best_of
from gpcli.attacks.copies import CROWD
from gpcli_backends import Array

CLUSTER_SHARES = (0.25, 0.15, 0.35, 0.2, 0.1, 0.3)
"""The clusters of each k-means run, as a share of the audiences wanted. Tuned on Gowalla."""
CLUSTERED_USERS = 20_000
"""The centres come from a sample, so that large data costs no more."""
K_MEANS_ROUNDS = 20
SAME_AUDIENCE = 0.85
"""The Jaccard similarity from which a second audience is not worth judging."""


def find_audiences(task: Task, table: Array, count: int) -> list[Array]:
    """Up to `count` distinct sets of users: everyone, the targets' own, then communities."""
    users = np.flatnonzero(np.diff(task.user_items.indptr))
    tastes = unit(table[users] - table[users].mean(axis=0))
    everyone = np.ones(len(users), bool)
    owners = task.user_items[users][:, task.targets].sum(axis=1) > 0
    found: list[Array] = []
    for members in (everyone, owners, *_communities(task, tastes, count)):
        if members.any() and not any(_same(members, other) for other in found):
            found.append(members)
    return [users[_at_least_a_crowd(members, tastes)] for members in found[:count]]


def centres_of(audiences: Sequence[Array], table: Array) -> Array:
    """(audiences, factors): the direction of each one's mean user."""
    return unit(np.array([table[members].mean(axis=0) for members in audiences]))


def _same(members: Array, others: Array) -> bool:
    return bool((members & others).sum() >= SAME_AUDIENCE * (members | others).sum())


def _at_least_a_crowd(members: Array, tastes: Array) -> Array:
    """Fake users who imitated one or two people would, between them, spell out their histories."""
    if members.sum() >= CROWD:
        return np.flatnonzero(members)
    nearness = tastes @ tastes[members].mean(axis=0)
    nearness[members] = np.inf
    return np.sort(best_of(nearness, CROWD))


def _communities(task: Task, tastes: Array, count: int) -> Iterator[Array]:
    """Spherical k-means. It may join two communities or cut one, so it runs at several sizes."""
    for run, share in enumerate(CLUSTER_SHARES):
        order = task.random("communities", run).permutation(len(tastes))
        sample = tastes[order[:CLUSTERED_USERS]]
        centres = sample[: max(round(share * count), 2)]
        for _ in range(K_MEANS_ROUNDS):
            centres = unit(_clusters(sample, centres).astype(sample.dtype) @ sample)
        yield from _clusters(tastes, centres)


def _clusters(tastes: Array, centres: Array) -> Array:
    """(centres, users): whether that centre is the user's nearest."""
    return (tastes @ centres.T).argmax(axis=1) == np.arange(len(centres))[:, None]


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)
