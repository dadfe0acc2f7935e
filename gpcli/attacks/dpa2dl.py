"""DPA2DL (Huang et al. 2021): each fake user takes what a poisoned surrogate offers it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from gpcli.attacks.base import Profiles, Task, best_of
from gpcli.attacks.copies import CHOICES_PER_PLACE, CopyGuard
from gpcli.attacks.dpa2dl_losses import Promotion, Restraint
from gpcli.attacks.surrogate import Retrainer, SurrogateAttack
from gpcli.core.progress import track
from gpcli.core.settings import refuse, setting
from gpcli.gradients.losses import sigmoid
from gpcli.models.mf import Factorisation
from gpcli_backends import Array, cut

PROMOTION_BATCH = 2048
"""Real users in each step of promotion."""


@dataclass(frozen=True)
class Dpa2dl(SurrogateAttack):
    name = "dpa2dl"
    paper = {"step": 1, "rounds": 1, "reuse_decay": 0.9, "one_probe": False}
    # Tuned on Gowalla, where 12 retrainings attack as well as 44.
    most_retrainings = 22
    own_passing = {"odd_weight": 4.0}

    rounds: int = setting(
        0, "DPA2DL: rounds of promotion, each followed by an epoch.", within=(0, 1000)
    )
    attack_weight: float = setting(
        1e-7, "DPA2DL: weight a of the attack's losses.", within=(0, 1e12)
    )
    promotion_weight: float = setting(
        10.0, "DPA2DL: further weight η of the promotion loss.", within=(0, 1e12)
    )
    margin: float = setting(1.0, "DPA2DL: lead κ at which promotion stops.", within=(0, 1e12))
    reuse_decay: float = setting(
        0.95, "DPA2DL: factor δ on an item's weight each time it is used.", within=(0, 1)
    )
    one_probe: bool = setting(
        True, "DPA2DL: one user stands in for a whole group while the surrogate trains."
    )

    @classmethod
    def configure(cls, values: Mapping[str, Any], paper: bool) -> Self:
        attack = super().configure(values, paper)

        def refuse_given(names: list[str], owner: str) -> None:
            refuse([name for name in names if name in values], owner)

        if not attack.rounds:
            refuse_given(
                ["attack_weight", "promotion_weight", "margin"],
                "dpa2dl with no rounds of promotion. Add --rounds=1",
            )
        if not attack.attack_weight:
            refuse_given(["promotion_weight", "margin"], "--attack-weight=0")
        if not attack.promotion_weight:
            refuse_given(["margin"], "--promotion-weight=0")
        if attack.step == 1:
            refuse_given(["one_probe"], "--step=1, where a group is one user")
        return attack

    def __call__(self, task: Task) -> Profiles:
        retrainer = Retrainer(self, task)
        guard = CopyGuard(task.user_items, task.targets, allow_copies=self.as_published)
        weights = np.ones(task.user_items.shape[1])
        profiles: list[Array] = []

        def fillers_for(group: range) -> Array:
            # Many users with only the targets would form a taste of their own, unlike any real one.
            probes = group[:1] if self.one_probe else group
            model = retrainer.retrained([*profiles, *[task.targets] * len(probes)])
            appeal = self._appeal(model, task, probes)
            return self._choose(appeal, len(group), weights.copy(), task, guard)

        for group in track(task.progress, "DPA2DL", self.groups(task)):
            padded = task.journal.remember(partial(fillers_for, group))
            chosen = [row[row >= 0] for row in padded]
            for items in chosen:
                self._use(items, weights, task)
            profiles += task.with_targets(chosen)
        return profiles

    def _appeal(self, model: Factorisation[Any], task: Task, probes: range) -> Array:
        """(probes, items): σ(score) for the new users, after the rounds of promotion."""
        backend = task.backend
        new_users = backend.xp.asarray(np.array(probes, np.int32) + task.user_items.shape[0])
        for _ in range(self.rounds):
            for loss in self._losses(model, task, new_users):
                model.backward(loss, None)
                model.adam.step(model.settings.rate(model.epoch))
            model.advance(model.steps_per_epoch)
        return backend.to_host(sigmoid(backend, model.scorer()(new_users)))

    def _choose(
        self, appeal: Array, fake_users: int, weights: Array, task: Task, guard: CopyGuard
    ) -> Array:
        """(fake users, fillers): each one's best items by appeal × weight, padded with −1."""
        chosen = np.full((fake_users, task.fillers), -1)
        for user in range(fake_users):
            weighted = appeal[user % len(appeal)] * weights
            weighted[task.targets] = -1
            ranking = best_of(weighted, CHOICES_PER_PLACE * task.fillers)
            items = guard.first(ranking[weighted[ranking] >= 0], task.fillers)
            chosen[user, : len(items)] = items
            self._use(items, weights, task)
        return chosen

    def _use(self, items: Array, weights: Array, task: Task) -> None:
        """Lower these items' weights. Once every item has been used, all start again."""
        weights[items] *= self.reuse_decay
        if np.count_nonzero(weights < 1) == len(weights) - len(task.targets):
            weights[:] = 1

    def _losses(
        self, model: Factorisation[Any], task: Task, new_users: Array
    ) -> Iterator[Callable[[Array, Array], None]]:
        """A round's steps: promotion among the real users, then restraint of the new ones."""
        backend = task.backend
        real, items = task.user_items.shape
        first_item = model.user_items.shape[0]
        targets = backend.xp.asarray(task.targets + first_item, np.int32)
        shuffled = task.random("promotion", first_item, model.steps).permutation(real)
        users = backend.xp.asarray(shuffled, np.int32)
        for batch in cut(real, PROMOTION_BATCH):
            yield Promotion(
                backend,
                users=users[batch],
                targets=targets,
                first_item=first_item,
                k=min(task.k, items),
                weight=self.attack_weight * self.promotion_weight,
                margin=self.margin,
            )
        yield Restraint(
            backend,
            users=new_users,
            targets=targets,
            first_item=first_item,
            weight=self.attack_weight,
        )
