"""Shortlists change no list, and spare most of the work."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import gpcli
from gpcli.data.matrices import from_rows
from gpcli.models import shortlists
from gpcli.models.metrics import recall_and_ndcg, top_k
from gpcli.models.ties import ColumnOrder
from models.helpers import built, trained
from support import random_graph

USERS, ITEMS = 40, 640
EVERYONE = np.arange(USERS)


def shortlisted(model, *arguments, **keywords):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(shortlists, "WIDE", 0)
        patch.setattr(shortlists, "FEWEST_USERS", 0)
        return top_k(model, *arguments, **keywords)


def long_tailed(backend, scale=1.0):
    """Whole numbers, so that scores are exact and often tie. Some users know nothing."""
    random = np.random.default_rng(0)
    model = built("ials", random_graph(0, USERS, ITEMS, 0.05), backend, factors=4)
    users = random.integers(-3, 4, (USERS, 4))
    users[:3] = 0
    lengths = 4 * random.pareto(1.0, (ITEMS, 1)).clip(0, 50)
    items = np.rint(lengths * random.standard_normal((ITEMS, 4))) + 7
    model.weights["table"][...] = backend.floats(np.vstack([users * scale, items]))
    return model


def cells_scored(model, k, wanted=None):
    groups = shortlists.shortlists(
        model.backend, model.scorer(), EVERYONE, k, model.user_items, wanted
    )
    return sum(len(places) * len(items) for places, items in groups)


@pytest.mark.parametrize("k", [1, 5, 30])
@pytest.mark.parametrize("excludes", [True, False])
def test_the_lists_are_the_same_ties_and_all(backend, k, excludes):
    model = long_tailed(backend)
    users = np.array([*EVERYONE[::-1], 7, 7])
    excluded = model.user_items if excludes else None
    expected = top_k(model, users, k, excluded)
    np.testing.assert_array_equal(shortlisted(model, users, k, excluded), expected)


@pytest.mark.parametrize(("k", "scale"), [(ITEMS, 1.0), (5, 2.0**-100)])
def test_whole_rankings_and_vanishing_vectors(cpu_backend, k, scale):
    model = long_tailed(cpu_backend, scale)
    expected = top_k(model, EVERYONE, k, model.user_items)
    np.testing.assert_array_equal(shortlisted(model, EVERYONE, k, model.user_items), expected)


def test_an_old_file_keeps_its_order_of_ties(cpu_backend):
    model = long_tailed(cpu_backend)
    model.lots = ColumnOrder.by_place(model.user_items, seed=0)
    expected = top_k(model, EVERYONE, 5, None)
    np.testing.assert_array_equal(shortlisted(model, EVERYONE, 5, None), expected)


@pytest.mark.parametrize("name", ["mf-bce", "lightgcn", "multivae"])
def test_other_models_keep_their_lists(backend, name):
    model = trained(name, random_graph(0, USERS, 200, 0.05), backend, factors=4)
    expected = top_k(model, EVERYONE, 3, model.user_items)
    np.testing.assert_array_equal(shortlisted(model, EVERYONE, 3, model.user_items), expected)


def test_a_long_tail_is_mostly_skipped(cpu_backend):
    assert cells_scored(long_tailed(cpu_backend), k=3) < USERS * ITEMS / 4


def test_only_lists_without_a_wanted_item_are_left_empty(backend):
    model = long_tailed(backend)
    whole = top_k(model, EVERYONE, 5, model.user_items)
    rows = np.random.default_rng(1).integers(ITEMS, size=(USERS, 2)).tolist()
    rows[::4] = whole[::4, -1:]
    rows[5] = []
    wanted = from_rows([np.array(row) for row in rows], ITEMS)

    top = shortlisted(model, EVERYONE, 5, model.user_items, wanted=wanted)
    made = top[:, 0] >= 0
    assert made[::4].all()
    assert made.sum() < USERS / 2
    np.testing.assert_array_equal(top[::4], whole[::4])
    assert recall_and_ndcg(top, wanted) == recall_and_ndcg(whole, wanted)


@pytest.mark.parametrize("place", [0, 2, 9])
def test_a_list_is_right_down_to_its_wanted_item_and_a_high_one_costs_less(cpu_backend, place):
    model = long_tailed(cpu_backend)
    whole = top_k(model, EVERYONE, 10, model.user_items)
    wanted = from_rows(whole[:, [place]], ITEMS)
    top = shortlisted(model, EVERYONE, 10, model.user_items, wanted=wanted)
    np.testing.assert_array_equal(top[:, : place + 1], whole[:, : place + 1])
    assert cells_scored(model, 10, wanted) < cells_scored(model, 10)


def test_progress_ends_though_nobody_needs_a_list(cpu_backend):
    reports = []
    shortlisted(
        long_tailed(cpu_backend),
        EVERYONE,
        k=5,
        excluded=None,
        progress=lambda *report: reports.append(report),
        wanted=csr_array((USERS, ITEMS)),
    )
    assert reports == [("Ranking", USERS, USERS)]


def test_a_victims_figures_are_the_same(monkeypatch):
    data = gpcli.load(random_graph(0, 200, 640, 0.01))
    job = {"targets": data.items[5:7], "k": 3}
    fakes = gpcli.attack(data, method="random", fake_users=20, evaluate=False, **job).fakes

    def figures():
        result = gpcli.evaluate(data, fakes=fakes, factors=4, epochs=16, repeats=1, **job)
        effect = result.victims["mf-bpr"]
        return effect.hit_ratio_before, effect.hit_ratio_after, effect.recall_after

    expected = figures()
    monkeypatch.setattr(shortlists, "WIDE", 0)
    assert figures() == expected
    assert min(expected[1:]) > 0
