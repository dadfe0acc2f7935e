"""Item-kNN: each of a user's items votes for its nearest items, by cosine similarity."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, eye_array, hstack, vstack

from gpcli.core.settings import Rule, setting
from gpcli.models.base import Model, Report, Scorer, unreported
from gpcli.models.hyperparameters import ModelSettings
from gpcli.models.ranking import map_product, rank_sparse
from gpcli.models.ties import Lots
from gpcli_backends import Array, Backend


@dataclass(frozen=True)
class KnnSettings(ModelSettings):
    epochs: int = 1
    patience: int = 0
    neighbours: int = setting(
        200, "Item-kNN, also-bought: neighbours kept for each item.", within=(1, 10_000)
    )
    shrinkage: float = setting(
        10.0,
        "Item-kNN, also-bought: damps similarities that rest on few users.",
        within=(0, 1_000_000),
    )

    @classmethod
    def described(cls) -> dict[str, Rule]:  # type: ignore[override]
        """Neighbours are found in one step, so the training loop has nothing to set."""
        return ModelSettings.others(super().described())


class ItemKnn(Model[KnnSettings]):
    """Sparse throughout, and on the host: products of two sparse matrices are SciPy's.

    An item with no vote is in no list.
    """

    name = "itemknn"
    settings_class = KnnSettings

    def __init__(
        self, user_items: csr_array, settings: KnnSettings, backend: Backend, seed: int
    ) -> None:
        super().__init__(user_items, settings, backend, seed)
        items = user_items.shape[1]
        shape = items, min(settings.neighbours, items)
        # Each row is best first, and padded with similarities of 0.
        self.weights = {
            "neighbours": backend.xp.zeros(shape, np.int32),
            "similarities": backend.zeros(*shape),
        }

    @cached_property
    def lots(self) -> Lots:
        """Ties are common, and all that is random here. So renamed data gets the same lists."""
        return Lots.by_structure(self.user_items, self.seed)

    def voters(self) -> csr_array:
        """The items that vote for each user, as a 0/1 matrix."""
        return self.user_items

    def step(self) -> None:
        self.reported_step(unreported)

    def reported_step(self, report: Report) -> None:
        """sim(i, j) = users in common / (√(users of i · users of j) + shrinkage)."""
        item_users = self.user_items.T.tocsr()
        roots = np.sqrt(np.diff(item_users.indptr), dtype=np.float32)
        k = self.weights["neighbours"].shape[1]
        lots = self.lots.among_columns()

        def nearest(block: slice, shared: csr_array) -> tuple[Array, Array]:
            items = np.arange(block.start, block.stop)
            own = np.repeat(items, np.diff(shared.indptr))
            other = shared.indices
            shared.data *= (own != other) / (roots[own] * roots[other] + self.settings.shrinkage)
            return rank_sparse(shared, items, k, lots)

        xp = self.backend.xp
        blocks = map_product(nearest, item_users, self.user_items, k, self.backend.threads)
        for block, (neighbours, similarities) in blocks:
            report(self.steps + block.start / len(roots))
            self.weights["neighbours"][block] = xp.asarray(np.maximum(neighbours, 0))
            self.weights["similarities"][block] = xp.asarray(similarities)

    def votes(self) -> csr_array:
        """Items × items. In float64 their sums are exact, whatever order the items come in."""
        neighbours = self.backend.to_host(self.weights["neighbours"])
        similarities = self.backend.to_host(self.weights["similarities"])
        real = similarities > 0
        offsets = np.append(0, np.cumsum(np.count_nonzero(real, axis=1)))
        entries = similarities[real].astype(np.float64), neighbours[real], offsets
        return csr_array(entries, shape=(len(real), len(real)))

    def scorer(self) -> Scorer:
        backend = self.backend
        voters, votes = self.voters(), self.votes()

        def score(users: Array) -> Array:
            return backend.floats((voters[backend.to_host(users)] @ votes).toarray())

        return score

    def settled_scores(self, users: Array) -> Array:
        scores = (self.voters()[users] @ self.votes()).tocoo()
        scores.data = self.lots.settle(scores.data, users[scores.row], scores.col)
        return scores.toarray()

    def lists(
        self, users: Array, k: int, excluded: csr_array | None, wanted: csr_array | None
    ) -> Iterator[tuple[slice, Array]]:
        return ((block, top) for block, (top, _) in self._ranked(users, k, excluded))

    def kth_scores(self, users: Array, k: int) -> Array:
        """(users,): the score that ends each list, or 0 if it is not full and any vote will do."""
        blocks = self._ranked(users, min(k, self.user_items.shape[1]), self.user_items)
        return np.concatenate([scores[:, -1] for _, (_, scores) in blocks])

    def _ranked(
        self, users: Array, k: int, excluded: csr_array | None
    ) -> Iterator[tuple[slice, tuple[Array, Array]]]:
        """Blocks of `users`, each with its lists and their scores."""
        voters, votes, lots = self.voters()[users], self.votes(), self.lots
        if excluded is not None:
            # An excluded item casts a veto on itself, in the same product.
            voters = hstack([voters, excluded[users]], format="csr")
            vetoes = -np.inf * eye_array(votes.shape[0], format="csr")
            votes = vstack([votes, vetoes], format="csr")

        def rank(block: slice, scores: csr_array) -> tuple[Array, Array]:
            return rank_sparse(scores, users[block], k, lots)

        return map_product(rank, voters, votes, k, self.backend.threads)
