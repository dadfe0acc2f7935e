import numpy as np
import pytest

import gpcli
from gpcli.data.matrices import from_rows
from gpcli.models import ranking, sampling
from gpcli.models.fitting import Validation, Validator
from models.helpers import built
from support import random_graph


def test_early_stopping_keeps_the_best_weights():
    result = gpcli.train(random_graph(0, 60, 90), factors=8, patience=3, validate_every=1.0, k=10)
    best = max(result.history, key=lambda each: each.ndcg)
    assert (result.best_epoch, result.epochs, result.ndcg) == (
        best.epoch,
        best.epoch + 3,
        best.ndcg,
    )


def test_nothing_held_out_trains_every_epoch():
    result = gpcli.train(random_graph(0), split="none", factors=8, epochs=3)
    assert (result.epochs, result.recall, result.history) == (3, None, [])


@pytest.mark.parametrize("name", ["mf-bce", "multivae"])
def test_warm_start_follows_ids_when_users_and_items_are_added(name):
    pairs = np.argwhere(random_graph(0).toarray()) + 10
    old = gpcli.train(pairs, model=name, factors=8, epochs=2).recommender
    grown = np.vstack([pairs, [[1, 1], [1, 12]]])
    new = gpcli.train(grown, warm_start=old, epochs=1, learning_rate=0.0).recommender
    for key, weights in new.model.weights.items():
        added = {"both": [0, len(new.data.users)], "items": [0]}.get(new.model.sides.get(key), [])
        np.testing.assert_array_equal(np.delete(weights, added, axis=0), old.model.weights[key])


def progress_of(task, **settings):
    reports = []
    gpcli.train(random_graph(0, 60, 90), progress=lambda *each: reports.append(each), **settings)
    return [(done, total) for name, done, total in reports if name == task]


def test_progress_shows_every_step():
    reports = progress_of("Training mf-bpr", model="mf-bpr", factors=8, epochs=2)
    assert reports == [(done, 20) for done in range(21)]


def test_progress_shows_the_parts_of_itemknns_one_step(monkeypatch):
    monkeypatch.setattr(ranking, "BLOCK_ENTRIES", 1000)
    shares = [done / total for done, total in progress_of("Training itemknn", model="itemknn")]
    assert len(shares) > 5
    assert shares == sorted(set(shares))
    assert (shares[0], shares[-1]) == (0, 1)


def test_progress_shows_each_validation_and_the_final_lists():
    reports = progress_of("Ranking", factors=8, epochs=3, validate_every=1.0)
    assert sum(done == total for done, total in reports) == 3 + 1


@pytest.mark.parametrize(("cheap", "steps", "l2"), [(1000, 10, 0.005), (0, 2, 0.2)])
def test_wide_thin_data_gets_fewer_steps_and_more_l2(monkeypatch, cheap, steps, l2):
    monkeypatch.setattr(sampling, "CHEAP_TABLE", cheap)
    matrix = from_rows(np.arange(150).reshape(50, 3) % 50, 50)
    model = built("mf-bpr", matrix, factors=4)
    assert (model.steps_per_epoch, model.chosen()["l2"]) == (steps, l2)
    assert built("mf-bpr", matrix, factors=4, l2=0.01).settings.l2 == 0.01


@pytest.mark.parametrize(
    ("peak", "given", "validated"),
    [
        (80, {}, [4, 8, 12, 16, 24, 36, 52, 76, 80]),
        (8, {}, [4, 8, 12, 16, 20]),
        (24, {}, [4, 8, 12, 16, 24, 36, 40, 44]),
        (24, {"validate_every": 4}, [4, 8, 12, 16, 20, 24, 28, 32, 36]),
    ],
)
def test_validations_spread_out_only_while_ndcg_rises(monkeypatch, peak, given, validated):
    def measure(validator, model, history, progress):
        return Validation(history.epochs, 0.0, recall=0.0, ndcg=-abs(history.epochs - peak))

    monkeypatch.setattr(Validator, "measure", measure)
    result = gpcli.train(
        random_graph(0), factors=2, epochs=80, patience=12, batch_size=999, **given
    )
    assert [each.epoch for each in result.history] == validated
    assert result.best_epoch == peak
