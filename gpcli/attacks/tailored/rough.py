"""Cheaper copies of a built-in victim."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from gpcli.attacks.base import Task
from gpcli.gradients.schedule import PassingSettings
from gpcli.models.fitting import fit
from gpcli.models.hyperparameters import AdamSettings
from gpcli.models.ials import ImplicitAls
from gpcli.models.lightgcn import LightGcn
from gpcli.models.mf import MfApr, MfBce, MfBpr
from gpcli.models.recipe import Recipe
from gpcli_backends import Array

ROUGH_TRAINING: dict[type, dict[str, Any]] = {
    MfBpr: {"epochs": 22, "learning_rate": 0.08, "half_life": 5.5},
    MfApr: {"epochs": 11, "learning_rate": 0.08, "half_life": 4.0},
    MfBce: {"epochs": 8, "learning_rate": 0.06, "half_life": 3.0},
    LightGcn: {"epochs": 16, "learning_rate": 0.2, "half_life": 7.0},
    ImplicitAls: {"epochs": 10},
}
"""Tuned on Gowalla. With fewer epochs the fake users are not yet set apart, and seem too strong."""
SOONER_WITH_GP = (MfBpr, MfApr, MfBce)
"""LightGCN already smooths over the graph."""
OTHERS_SHORTENED_BY = 3
"""For the models that have no rough training of their own."""


def rough_copy(recipe: Recipe, gp: bool) -> Recipe:
    """A far shorter training, which ranks sets of fake users much as the whole one does."""
    settings = recipe.settings
    known = (values for kind, values in ROUGH_TRAINING.items() if issubclass(recipe.kind, kind))
    values = next(known, None)
    if values is None and isinstance(settings, AdamSettings):
        values = {
            "epochs": max(settings.epochs // OTHERS_SHORTENED_BY, 1),
            "half_life": settings.half_life / OTHERS_SHORTENED_BY,
        }
    if values is None or values["epochs"] >= settings.epochs:
        return recipe
    passing = PassingSettings() if gp and issubclass(recipe.kind, SOONER_WITH_GP) else None
    return replace(recipe, settings=replace(settings, **values), passing=passing)


def stopped_early(recipe: Recipe, task: Task) -> Recipe:
    """With only the epochs that early stopping keeps, as found in one training on the real data."""

    def best_epoch() -> Array:
        rest, held_out = task.own_split()
        best = fit(recipe.build(rest, task.backend, task.seed), held_out, task.k).best
        return np.array(best.epoch if best else recipe.settings.epochs)

    best = task.journal.remember(lambda: task.once(best_epoch, "best epoch", recipe))
    epochs = min(math.ceil(best), recipe.settings.epochs)
    return replace(recipe, settings=replace(recipe.settings, epochs=epochs))
