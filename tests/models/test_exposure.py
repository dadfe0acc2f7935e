import numpy as np
import pytest

from attacks.support import SMALL
from gpcli.models import MODELS, exposure, shortlists
from gpcli.models.exposure import model_hit_ratio
from gpcli.models.metrics import hit_ratio, top_k
from gpcli.models.recipe import Recipe
from gpcli_backends import get_backend

TRAIN = SMALL.train
USERS = np.arange(3, TRAIN.shape[0])
BY_SALES = np.argsort(-TRAIN.sum(axis=0), kind="stable")


@pytest.fixture(autouse=True)
def several_blocks(monkeypatch):
    monkeypatch.setattr(exposure, "RIVALS_AT_ONCE", 16)
    monkeypatch.setattr(exposure, "MOST_RIVALS", 100)
    monkeypatch.setattr(exposure, "USERS_AT_ONCE", 64)


@pytest.fixture(autouse=True, params=[0, shortlists.WIDE], ids=["wide", "narrow"])
def either_catalogue(monkeypatch, request):
    monkeypatch.setattr(shortlists, "WIDE", request.param)
    monkeypatch.setattr(shortlists, "FEWEST_USERS", 0)


def trained(name):
    model = Recipe.of(name, {}).build(TRAIN, get_backend("scipy"), seed=0)
    model.advance(min(model.settings.epochs, 2) * model.steps_per_epoch)
    return model


def assert_same_as_from_lists(model):
    ratios = set()
    for k in (1, 10, 60, 500):
        top = top_k(model, USERS, k, TRAIN)
        for ranks in ([0], [5], [40], [150], [1, 30, 170]):
            targets = BY_SALES[ranks]
            expected = hit_ratio(top, TRAIN[USERS], targets)
            assert model_hit_ratio(model, USERS, k, TRAIN, targets) == expected
            ratios.add(expected)
    assert len(ratios) > 5


@pytest.mark.parametrize("name", MODELS)
def test_it_is_the_hit_ratio_of_the_lists(name):
    assert_same_as_from_lists(trained(name))


@pytest.mark.parametrize("levels", [1, 2])
def test_ties_are_settled_as_in_the_lists(levels):
    model = trained("ials")
    table = model.weights["table"]
    table[...] = 0
    table[:, :2] = np.random.default_rng(0).integers(1, levels + 1, (len(table), 2))
    assert_same_as_from_lists(model)


def test_few_users_get_lists_for_a_target_from_the_tail(monkeypatch):
    listed = []

    def counting(model, users, *rest, **keywords):
        listed.extend(users)
        return top_k(model, users, *rest, **keywords)

    monkeypatch.setattr(exposure, "top_k", counting)
    assert model_hit_ratio(trained("ials"), USERS, 10, TRAIN, BY_SALES[[40]]) > 0
    assert 0 < len(listed) < len(USERS) / 4
