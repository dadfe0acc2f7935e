"""PGA (Li et al. 2016) and RevAdv (Tang et al. 2020): follow the gradient of the targets' loss.

Both retrain a squared-loss surrogate by ALS. The fake rows x_fi are relaxed to real numbers, and
each round keeps a row's top τ. Only fake users × items is ever dense.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from gpcli.attacks.als_derivatives import adjoint, slopes_on_fixed, slopes_on_pairs, target_slopes
from gpcli.attacks.base import Attack, Profiles, Task, best_of
from gpcli.attacks.copies import CHOICES_PER_PLACE, CROWD, CopyGuard
from gpcli.core.errors import GpcliError
from gpcli.core.seeds import derive
from gpcli.core.settings import refuse, setting
from gpcli.models.choices import SAMPLED_CATALOGUE, paired_parts
from gpcli.models.exposure import model_hit_ratio
from gpcli.models.ials import AlsSettings, ImplicitAls
from gpcli.models.recipe import Recipe
from gpcli_backends import Array

ROW_MOMENTUM = 0.95
SWEEPS = 5
"""Of ALS, in each round's surrogate."""
BYTES_PER_PAIR = 28
"""Seven float32 arrays of fake users × items are held at once."""


class Descent(NamedTuple):
    """What one round hands to the next. All but the hit ratio are (fake users, items)."""

    rows: Array
    velocity: Array
    best_rows: Array
    best_hit_ratio: Array


@dataclass(frozen=True)
class GradientAttack(Attack):
    rounds: int = setting(
        30, "Rounds of retraining and improving the fake users.", within=(1, 1000)
    )
    attack_rate: float = setting(1.0, "PGA, RevAdv: step size on the fake rows.", within=(0, 1e12))

    @classmethod
    def configure(cls, values: Mapping[str, Any], paper: bool) -> Self:
        attack = super().configure(values, paper)
        if attack.rounds == 1:
            idle = [name for name in ("attack_rate", "unrolled") if name in values]
            refuse(idle, "--rounds=1, which only judges the start")
        return attack

    def record(self) -> dict[str, Any]:
        return self.values() | {"as_published": self.as_published}

    def derivative(self, model: ImplicitAls, real: int, targets: Array) -> Array:
        """Finish training the surrogate, and give ∂L/∂x for the users after the `real` ones."""
        raise NotImplementedError

    def bytes_needed(self, task: Task) -> int:
        surrogate = Recipe(ImplicitAls, AlsSettings()).bytes_needed(task.user_items)
        return surrogate + BYTES_PER_PAIR * task.fake_users * int(task.user_items.shape[1])

    def __call__(self, task: Task) -> Profiles:
        need = self.bytes_needed(task)
        if need > task.backend.free_memory():
            raise GpcliError(
                f"{self.name} needs about {need / 1e9:.0f} GB here. "
                "Lower --fake-users, or use --method=search."
            )
        guard = CopyGuard(task.user_items, task.targets, allow_copies=self.as_published)
        rows = _copies_of_real_users(task) if self.as_published else _blends_of_real_users(task)
        start = Descent(
            rows=rows, velocity=np.zeros_like(rows), best_rows=rows, best_hit_ratio=np.array(-1.0)
        )
        end = Descent(*task.journal.iterate(partial(self._round, task, guard), self.rounds, *start))
        task.progress(self.name, self.rounds, self.rounds)
        return _top_items(end.best_rows, task, guard)

    def _round(self, task: Task, guard: CopyGuard, number: int, *arrays: Array) -> Descent:
        task.progress(self.name, number, self.rounds)
        state = Descent(*arrays)
        backend = task.backend
        real = task.user_items.shape[0]

        poisoned = task.poisoned(_top_items(state.rows, task, guard))
        model = ImplicitAls(poisoned, AlsSettings(), backend, derive(task.seed, number))
        model.advance(SWEEPS)
        gradient = backend.to_host(self.derivative(model, real, backend.xp.asarray(task.targets)))

        reached = model_hit_ratio(model, np.arange(real), task.k, task.user_items, task.targets)
        if reached > state.best_hit_ratio:
            state = state._replace(best_rows=state.rows, best_hit_ratio=np.array(reached))

        # A row at a time stays in the cache, however wide the catalogue.
        rows, velocity = np.empty_like(state.rows), np.empty_like(state.velocity)
        for fake, slopes in enumerate(gradient):
            direction = slopes / (np.sqrt(np.square(slopes).sum()) + 1e-30)
            velocity[fake] = ROW_MOMENTUM * state.velocity[fake] + direction
            rows[fake] = np.clip(state.rows[fake] - self.attack_rate * velocity[fake], 0, 1)
        return state._replace(rows=rows, velocity=velocity)


@dataclass(frozen=True)
class Pga(GradientAttack):
    """Differentiates the items' least-squares solution alone: ∂r_i/∂x_fi ∝ A_i⁻¹ r_f."""

    name = "pga"
    attack_rate: float = 10.0

    def derivative(self, model: ImplicitAls, real: int, targets: Array) -> Array:
        _, on_items = _slopes(model, real, targets)
        z_items = adjoint(model, model.by_item, model.users, on_items)
        fakes = model.users[real:]
        return slopes_on_pairs(model, fakes, model.items, fakes @ z_items.T)


@dataclass(frozen=True)
class RevAdv(GradientAttack):
    """Differentiates through the last ALS sweeps, both halves of each."""

    name = "revadv"
    unrolled: int = setting(3, "RevAdv: ALS sweeps to differentiate through.", within=(1, 100))

    def derivative(self, model: ImplicitAls, real: int, targets: Array) -> Array:
        tape = []
        for _ in range(self.unrolled):
            earlier_items = model.items.copy()
            model.advance(1)
            tape.append((earlier_items, model.users.copy(), model.items.copy()))

        on_users, on_items = _slopes(model, real, targets)
        total = 0
        for earlier_items, users, items in reversed(tape):
            fakes = users[real:]
            # Back through the items, which were solved from these users.
            z_items = adjoint(model, model.by_item, users, on_items)
            on_users += slopes_on_fixed(model, model.by_user, users, items, z_items)
            total += slopes_on_pairs(model, fakes, items, fakes @ z_items.T)
            # Back through the users, which were solved from the earlier items alone.
            z_users = adjoint(model, model.by_user, earlier_items, on_users)
            on_items = slopes_on_fixed(model, model.by_item, earlier_items, users, z_users)
            total += slopes_on_pairs(model, fakes, earlier_items, z_users[real:] @ earlier_items.T)
            on_users[...] = 0
        return total


def _slopes(model: ImplicitAls, real: int, targets: Array) -> tuple[Array, Array]:
    """`target_slopes`. In a large catalogue, each user's softmax holds only a part of it."""
    if len(model.items) < SAMPLED_CATALOGUE:
        return target_slopes(model, real, targets)
    backend = model.backend
    on_users = backend.zeros(*model.users.shape)
    on_items = backend.zeros(*model.items.shape)
    mean_user = model.users[:real].mean(axis=0)
    mean_item = model.items.mean(axis=0)
    places = backend.xp.arange(len(targets))
    seed = derive(model.seed, "parts")
    for users, items in paired_parts(backend, real, len(on_items), backend.to_host(targets), seed):
        part = model.among(users, items)
        on_own_users, on_own_items = target_slopes(part, len(users), places)
        # A flat softmax gives each row the other side's mean, so that much can be made exact.
        on_own_users += (mean_item - part.items.mean(axis=0)) / len(users)
        on_own_items += (mean_user - part.users.mean(axis=0)) / len(items)
        share = len(users) / real
        on_users[users] = share * on_own_users
        on_items[items] += share * on_own_items
    return on_users, on_items


def _copies_of_real_users(task: Task) -> Array:
    """(fake users, items): random people who fit the budget, or else the shortest there are."""
    lengths = np.diff(task.user_items.indptr)
    longest = max(task.budget, lengths[lengths > 0].min())
    people = np.flatnonzero((lengths > 0) & (lengths <= longest))
    drawn = task.random().choice(people, task.fake_users, replace=len(people) < task.fake_users)
    return task.user_items[drawn].toarray()


def _blends_of_real_users(task: Task) -> Array:
    """In place of each copy, as many of the items that the people most like that user favour."""
    lengths = np.diff(task.user_items.indptr)
    rows = _copies_of_real_users(task)
    for row in rows:
        length = int(np.count_nonzero(row))
        likeness = (task.user_items @ row) / (lengths + length)
        crowd = best_of(likeness, 1 + CROWD)[1:]
        owners = task.user_items[crowd].sum(axis=0)
        favourites = best_of(owners, length)
        row[:] = 0
        row[favourites] = owners[favourites] > 0
    return rows


def _top_items(rows: Array, task: Task, guard: CopyGuard) -> Profiles:
    """Each row's largest positive entries within the budget, and never none."""
    profiles = []
    for row in rows:
        positive = np.flatnonzero(row > 0) if row.any() else np.array([0])
        ranking = positive[best_of(row[positive], CHOICES_PER_PLACE * task.budget)]
        profiles.append(guard.first(ranking, task.budget))
    return profiles
