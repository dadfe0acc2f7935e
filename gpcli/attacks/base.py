"""What an attack is given, and what it gives back."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self, cast

import numpy as np
from scipy.sparse import csr_array, vstack

from gpcli.attacks.journal import Journal
from gpcli.core.progress import Progress, silent
from gpcli.core.seeds import derive, fingerprint
from gpcli.core.settings import Settings, Value
from gpcli.data.matrices import binary, from_rows
from gpcli.models.base import Model
from gpcli.models.recipe import Recipe
from gpcli.models.victim import Victim
from gpcli_backends import Array, Backend

type Profiles = Sequence[Array]
"""The item numbers of each fake user."""
OWN_HELD_OUT = 0.1


@dataclass(frozen=True)
class Task:
    user_items: csr_array
    """The training split, which is all that an attack may see."""
    targets: Array
    fake_users: int
    budget: int
    backend: Backend
    seed: int
    k: int = 50
    progress: Progress = silent
    journal: Journal = field(default_factory=Journal)
    victim: Victim | None = None
    """For an attack that may know it: `victim(user_items, k, seed)` trains a fresh one."""
    earlier: Sequence[Profiles] = ()
    """Against a defended victim, the fake users that did best without the defence."""
    learnt: dict[str, Any] = field(default_factory=dict, repr=False)
    """Shared by an experiment's attacks: see `once`."""

    @property
    def fillers(self) -> int:
        """How many other items fit in a profile beside all the targets."""
        return int(min(self.budget, self.user_items.shape[1]) - len(self.targets))

    def random(self, *labels: int | str) -> np.random.Generator:
        return np.random.default_rng(derive(self.seed, *labels))

    def once[T](self, compute: Callable[[], T], *labels: object) -> T:
        """For what the data, the seed, k and the labels decide. Other targets then get it free."""
        name = fingerprint(self.user_items, self.seed, self.k, *labels)
        if name not in self.learnt:
            self.learnt[name] = compute()
        return cast(T, self.learnt[name])

    def by_popularity(self) -> tuple[Array, Array]:
        """The tenth of the items with the most users, and the rest, both without the targets."""
        items = self.user_items.shape[1]
        users = np.bincount(self.user_items.indices, minlength=items)
        head, rest = np.split(np.argsort(-users, kind="stable"), [math.ceil(items / 10)])
        return head[~np.isin(head, self.targets)], rest[~np.isin(rest, self.targets)]

    def own_split(self) -> tuple[csr_array, csr_array]:
        """Rows to train on, and a tenth to stop early on, as an attack sees no held-out data."""
        held_out = self.user_items.copy()
        held_out.data *= self.random("pretraining").random(held_out.nnz) < OWN_HELD_OUT
        return binary(self.user_items - held_out), binary(held_out)

    def with_targets(self, fillers: Profiles) -> list[Array]:
        return [np.append(self.targets, row if len(row) else self.targets[:0]) for row in fillers]

    def poisoned(self, profiles: Profiles) -> csr_array:
        """The real users, then the fake ones."""
        fakes = from_rows(profiles, self.user_items.shape[1])
        return vstack([self.user_items, fakes], format="csr")

    def trained(self, recipe: Recipe, user_items: csr_array) -> Model[Any]:
        """A fresh surrogate, from the task's seed."""
        model = recipe.build(user_items, self.backend, self.seed)
        model.train_all_epochs()
        return model

    def clean_table(self, recipe: Recipe) -> Array:
        """A factor model's (users + items, factors), trained on the real data. Only to be read."""
        return self.once(lambda: self.trained(recipe, self.user_items).weights["table"], recipe)

    def copy_real_rows(self, clean: Array, poisoned: Array) -> None:
        """Start a table that has rows for fake users from one that has none."""
        real, items = self.user_items.shape
        poisoned[:real] = clean[:real]
        poisoned[-items:] = clean[real:]


type Method = Callable[[Task], Profiles]


@dataclass(frozen=True)
class Attack(Settings):
    """A built-in method: its fields are its flags, and calling it runs it."""

    name: ClassVar[str]
    paper: ClassVar[Mapping[str, Value]] = {}
    """The defaults that `--preset paper` changes."""

    knows_victim: ClassVar[bool] = False
    """Whether it is given `Task.victim`, and so is made anew for each victim."""

    as_published: bool = field(default=False, kw_only=True)
    """Under `--preset paper`, a published method may copy a real user, as its authors' does."""

    @classmethod
    def configure(cls, values: Mapping[str, Any], paper: bool) -> Self:
        preset = cls.paper if paper else {}
        attack = cls.of(f"--method={cls.name}", {**preset, **values})
        return replace(attack, as_published=paper)

    @property
    def chooses_length(self) -> bool:
        """Whether the budget is only a ceiling, below which the method finds its own length."""
        return False

    def for_audit(self) -> Self:
        """This method as an audit runs it by default, where it is one of many."""
        return self

    def record(self) -> dict[str, Any]:
        """All that decides what this method does, as plain values."""
        return self.values()

    def chosen(self, task: Task) -> dict[str, Value]:
        """The settings that may be left as None, as they are for this task."""
        return {}

    def bytes_needed(self, task: Task) -> int:
        """Roughly. Most methods hold a usual surrogate or two."""
        return 2 * Recipe.of("mf-bce", {}, gp=True).bytes_needed(task.user_items, task.fake_users)

    def __call__(self, task: Task) -> Profiles:
        raise NotImplementedError


def best_of(values: Array, count: int) -> Array:
    """The places of the largest values, best first, with ties to the lower place."""
    place = -int(np.clip(count, 1, len(values)))
    floor = np.partition(values, place)[place]
    near = np.flatnonzero(values >= floor)
    return near[np.argsort(-values[near], kind="stable")[:count]]
