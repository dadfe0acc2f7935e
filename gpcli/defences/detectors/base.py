"""What a detector gives back, and the linear algebra that the detectors share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import kl_div

from gpcli.core.errors import UnmeasurableError
from gpcli_backends import Array

WEAKEST_DIRECTION = 1e-10
"""A direction this much weaker than the strongest is rounding error."""
THRESHOLD = 1.0
"""The weight of evidence that is just enough."""


class CannotJudgeError(UnmeasurableError):
    """The detector could not tell fake accounts from real ones in this data."""


@dataclass(frozen=True)
class Suspicion:
    scores: Array
    """One for each account. The higher, the more suspect."""
    threshold: float
    reason: Callable[[int, Sequence[str]], str]
    """Words for one account's score, given the items' ids."""
    item_evidence: Array
    """One for each item. Where a detector has an alarm for items, it is at `THRESHOLD`."""
    item_reason: Callable[[int], str]

    @property
    def flagged(self) -> Array:
        return self.scores > self.threshold


class BlindError(CannotJudgeError):
    """Even the easiest fakes would pass. `found` is of use only to measure the detector."""

    found: Suspicion


type Detector = Callable[[csr_array], Suspicion]
"""It sees only a 0/1 matrix of accounts × items: no ids, labels, targets or split."""


def item_directions(
    user_items: csr_array, gram: Callable[[Array], Array], count: int, rounds: int
) -> Array:
    """Items × at most `count`: the leading eigenvectors of `gram`, found by subspace iteration."""
    vectors = _random_start(user_items, count)
    for _ in range(rounds):
        vectors = _orthonormal(gram(vectors))
    return vectors


def _random_start(user_items: csr_array, count: int) -> Array:
    """Items × `count`. A row follows from the item's place in the graph, not from its number."""
    links = user_items.astype(np.int64)
    walks = links.T @ (links @ (links.T @ links.sum(axis=1)))
    kinds, kind = np.unique(walks, return_inverse=True)
    return np.random.default_rng(0).standard_normal((len(kinds), count))[kind]


def _orthonormal(vectors: Array) -> Array:
    """Orthonormal columns with the same span, strongest first."""
    values, axes = np.linalg.eigh(vectors.T @ vectors)
    kept = np.flatnonzero(values > WEAKEST_DIRECTION * values.max(initial=0))[::-1]
    return vectors @ (axes[:, kept] / np.sqrt(values[kept]))


def weight_of(evidence: Array, enough: float) -> Array:
    """Log-likelihood ratios on the scale that all signs share."""
    return np.log2(1 + evidence / enough)


def enough_among(items: int) -> float:
    """Each item is one more chance of a false alarm."""
    return float(1 + np.log(items))


def excess(seen: Array, allowed: Array) -> Array:
    """The Poisson log-likelihood ratio for a count being above what is allowed, or 0."""
    return kl_div(np.maximum(seen, allowed), allowed)
