"""What a training costs, counted and not timed, since no result may depend on a clock."""

from scipy.sparse import csr_array

from gpcli.models.hyperparameters import FactorSettings
from gpcli.models.ials import ImplicitAls
from gpcli.models.itemknn import ItemKnn
from gpcli.models.mf import MfBce, MfBpr
from gpcli.models.pamacf import Pamacf
from gpcli.models.recipe import Recipe

# All from timings with Numba, on Gowalla, Last.fm and MovieLens.
ROW_WORK = 6
"""A user or an item costs an epoch as much as this many interactions."""
EPOCH_WORK: dict[type, float] = {MfBpr: 1.0, MfBce: 2.4, ImplicitAls: 1.0, ItemKnn: 50.0}
"""Beside MF-BPR's. Item-kNN's includes its lists, and planning its fillers."""
OTHER_EPOCH_WORK = 4.5
"""LightGCN's, which also stands for the neural models'."""
PAMACF_WORK = 1.5
"""What its adversarial term adds to an epoch."""
TIMED_FACTORS = 64


def epoch_work(user_items: csr_array) -> int:
    """Of MF-BPR. The unit is one interaction's part in that."""
    return int(user_items.nnz + ROW_WORK * sum(user_items.shape))


def training_work(recipe: Recipe, user_items: csr_array) -> float:
    known = (work for kind, work in EPOCH_WORK.items() if issubclass(recipe.kind, kind))
    work = next(known, OTHER_EPOCH_WORK)
    if issubclass(recipe.kind, Pamacf):
        work += PAMACF_WORK
    if isinstance(recipe.settings, FactorSettings):
        work *= recipe.settings.factors / TIMED_FACTORS
    return work * recipe.settings.epochs * epoch_work(user_items)
