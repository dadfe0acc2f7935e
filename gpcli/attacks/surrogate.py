"""What attacks share that retrain a surrogate for each group of fake users."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from gpcli.attacks.base import Attack, Profiles, Task
from gpcli.core.seeds import derive
from gpcli.core.settings import Settings, Value, refuse, setting
from gpcli.gradients.schedule import PassingSettings
from gpcli.models.fitting import fit
from gpcli.models.mf import Factorisation
from gpcli.models.recipe import VALIDATION, Recipe
from gpcli_backends import Array, cut

SURROGATES = ("mf-bce", "mf-bpr", "lightgcn")
PAPER_TRAINING: dict[str, Value] = {"epochs": 1}
QUICK_TRAINING: dict[str, Value] = {
    "epochs": 1,
    "learning_rate": 0.055,
    "half_life": 0.0,
    "l2": 0.01,
}
"""The paper's epoch in a quarter of the steps. Better trained surrogates attack worse."""

SAMPLED_RATE = 10
"""How many times as often sampled retraining draws a fake user as a real one, as in the paper."""
SAMPLED_EVEN_WEIGHT = 100.0
"""The paper's α_even for sampled retraining."""

PRETRAINING_SETTINGS = ("factors", "l2", "sampling", "graph_layers", *VALIDATION)
"""What of the user's settings also goes to pre-training, which otherwise trains as a victim."""

FEWEST_RETRAININGS = 8
RETRAINED_INTERACTIONS = 300_000_000
"""Retrainings × interactions, which bounds the time that an attack takes."""


@dataclass(frozen=True)
class SurrogateSettings(Settings):
    gp: bool = setting(True, "Train the surrogates with Gradient Passing.")
    surrogate: str = setting("mf-bce", "The attacker's own model.", choices=SURROGATES)
    step: int | None = setting(None, "Fake users made for each retraining.", within=(1, 1_000_000))
    warm_start: bool = setting(
        False, "Pre-train once on the real data, and start each surrogate from that."
    )
    sampled: bool = setting(False, "Retrain on real users at a tenth of the usual rate.")

    def retraining_recipe(
        self, model_values: Mapping[str, Any], paper: bool, own_passing: Mapping[str, Value]
    ) -> Recipe:
        defaults = dict(PAPER_TRAINING if paper else QUICK_TRAINING)
        if self.gp:
            defaults |= PassingSettings.paper
            if self.sampled:
                defaults["even_weight"] = SAMPLED_EVEN_WEIGHT
            elif not paper:
                defaults |= own_passing
        return Recipe.surrogate(self.surrogate, model_values, paper, self.gp, defaults=defaults)

    def pretraining_recipe(self, model_values: Mapping[str, Any], paper: bool) -> Recipe:
        if not self.warm_start:
            idle = [name for name in VALIDATION if name in model_values]
            refuse(idle, "a surrogate without --warm-start, since only pre-training stops early")
        values = {name: model_values[name] for name in PRETRAINING_SETTINGS if name in model_values}
        return Recipe.of(self.surrogate, values, paper)


@dataclass(frozen=True)
class SurrogateAttack(SurrogateSettings, Attack):
    most_retrainings: ClassVar[int] = 44
    own_passing: ClassVar[Mapping[str, Value]] = {}
    """How the method's default GP differs from the paper's."""

    recipe: Recipe = field(kw_only=True)
    pretraining: Recipe = field(kw_only=True)

    @classmethod
    def configure(cls, values: Mapping[str, Any], paper: bool) -> Self:
        """Values that are not the method's own go to the surrogate."""
        settings = SurrogateSettings(**SurrogateSettings.own(values))
        model_values = cls.others(values)
        preset = cls.paper if paper else {}
        own: dict[str, Any] = {**preset, **cls.own(values)}
        return cls(
            **own,
            as_published=paper,
            recipe=settings.retraining_recipe(model_values, paper, cls.own_passing),
            pretraining=settings.pretraining_recipe(model_values, paper),
        )

    def record(self) -> dict[str, Any]:
        return self.values() | {"as_published": self.as_published} | self.recipe.record()

    def chosen(self, task: Task) -> dict[str, Value]:
        return {"step": self._group_size(task)}

    def bytes_needed(self, task: Task) -> int:
        return self.recipe.bytes_needed(task.user_items, task.fake_users)

    def groups(self, task: Task) -> list[range]:
        """The fake users, a retraining at a time."""
        fake_users = range(task.fake_users)
        return [fake_users[part] for part in cut(task.fake_users, self._group_size(task))]

    def _group_size(self, task: Task) -> int:
        """Large data gets fewer, larger groups."""
        affordable = RETRAINED_INTERACTIONS // task.user_items.nnz
        retrainings = int(np.clip(affordable, FEWEST_RETRAININGS, self.most_retrainings))
        return self.step or math.ceil(task.fake_users / retrainings)


@dataclass
class Retrainer:
    """Makes the surrogate for each group."""

    attack: SurrogateAttack
    task: Task

    def retrained(self, profiles: Profiles) -> Factorisation[Any]:
        attack = self.attack
        task = self.task
        seed = derive(task.seed, "surrogate", len(profiles))
        poisoned = task.poisoned(profiles)
        model = attack.recipe.build(poisoned, task.backend, seed, warm=attack.warm_start)
        assert isinstance(model, Factorisation)
        if attack.warm_start:
            task.copy_real_rows(self._pretrained, model.weights["table"])
        if attack.sampled:
            emphasis = np.repeat([1, SAMPLED_RATE], [task.user_items.shape[0], len(profiles)])
            model.emphasise(emphasis, SAMPLED_RATE)
        model.train_all_epochs()
        return model

    @cached_property
    def _pretrained(self) -> Array:
        task = self.task
        rest, held_out = task.own_split()
        model = self.attack.pretraining.build(rest, task.backend, task.seed)
        fit(model, held_out, task.k, task.progress)
        return model.weights["table"]
