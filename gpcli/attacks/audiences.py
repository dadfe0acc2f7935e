"""Audiences: groups of like-minded real users, and fake profiles that pass for theirs."""

from dataclasses import dataclass, replace

import numpy as np

from gpcli.attacks.base import Profiles, Task, best_of
from gpcli_backends import Array

CLUSTERED_USERS = 20_000


@dataclass(frozen=True)
class Plan:
    centre: tuple[float, ...]
    """A direction among the users' tastes."""
    share: float
    """The audience is this share of the users, the nearest to the centre."""
    fillers: int
    focus: float = 1.0
    """How strongly fillers favour the items that the surrogate scores highly for the audience."""

    def resembles(self, other: "Plan") -> bool:
        alike = (self.fillers, self.focus) == (other.fillers, other.focus) and 0.75 < self.share / other.share < 1.33
        return alike and (self.share == 1 or bool(np.dot(self.centre, other.centre) > 0.97))


def unit(vectors: Array) -> Array:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


class Audiences:
    def __init__(self, task: Task, for_items: Array, for_tastes: Array) -> None:
        """Both are a surrogate's table, users first."""
        real = task.user_items.shape[0]
        self.task, self._users, self._items = task, for_items[:real], for_items[real:]
        self._lengths = np.diff(task.user_items.indptr)
        self.tastes = unit(for_tastes[:real] - for_tastes[:real].mean(axis=0)) * (self._lengths > 0)[:, None]

    def members(self, plan: Plan) -> Array:
        size = int(np.clip(round(plan.share * len(self.tastes)), 1, len(self.tastes)))
        return best_of(self.tastes @ np.array(plan.centre, np.float32), size)

    def around(self, users: Array, plan: Plan) -> Plan:
        """The plan, with its audience centred on these users."""
        return replace(plan, centre=tuple(unit(self.tastes[users].sum(axis=0)).tolist()))

    def split(self, plan: Plan, count: int) -> list[Plan]:
        """Smaller audiences within one, by spherical k-means."""
        users = self.task.random("split", count).permutation(self.members(plan))[:CLUSTERED_USERS]
        tastes = self.tastes[users]
        centres = tastes[:count]
        for _ in range(15):
            parts = (tastes @ centres.T).argmax(axis=1) == np.arange(len(centres))[:, None]
            centres = unit(parts.astype(tastes.dtype) @ tastes)
        return [
            self.around(users[part], replace(plan, share=plan.share * float(part.mean())))
            for part in parts
            if part.any()
        ]

    def nearby(self, plan: Plan) -> list[Plan]:
        """Its two halves, and a wider and a narrower audience, each moved to its own centre."""
        resized = (replace(plan, share=min(plan.share * factor, 1)) for factor in (1.6, 1 / 1.6))
        return [*self.split(plan, 2), *(self.around(self.members(each), each) for each in resized)]

    def restyled(self, plan: Plan) -> list[Plan]:
        """The same audience, with other profiles."""
        lengths = (int(np.clip(round(plan.fillers * factor), 1, self.task.fillers)) for factor in (1.35, 1 / 1.35))
        focuses = (plan.focus + 0.5, max(plan.focus - 0.5, 0))
        return [*(replace(plan, fillers=each) for each in lengths), *(replace(plan, focus=each) for each in focuses)]

    def profiles(self, plan: Plan) -> Profiles:
        """Each fake user draws their own fillers. Fillers that all shared would follow the fakes, not anchor them."""
        task, members = self.task, self.members(plan)
        holdings = (1 / np.maximum(self._lengths[members], 1)) @ task.user_items[members]
        appeal = np.log(holdings + 1e-9) + plan.focus * (self._items @ self._users[members].mean(axis=0))
        appeal[task.targets] = -np.inf
        # The top of appeal plus Gumbel noise is a weighted draw without replacement.
        pool = np.sort(best_of(appeal, min(max(8 * plan.fillers, 2000), len(appeal))))
        random = task.random("fillers")
        draws = (appeal[pool] + random.gumbel(size=len(pool)) for _ in range(task.fake_users))
        return task.with_targets([pool[best_of(draw, plan.fillers)] for draw in draws])
