import numpy as np
import pytest

import gpcli
from gpcli.data.matrices import binary
from gpcli.gradients import losses
from gpcli.gradients.passing import GradientPassing
from gpcli.models.lightgcn import LightGcnSettings
from gpcli.models.recipe import Recipe
from models.helpers import EXACT, built
from support import assert_close, finite_differences, random_graph, reference_batch


@pytest.mark.parametrize("expected", ["lightgcn_bpr_gradient", "lightgcn_bpr_gp_gradient"])
def test_lightgcn_matches_the_authors(backend, reference, expected):
    model = Recipe.of("lightgcn", {"factors": 8}, paper=True).build(reference["matrix"], backend, 0)
    model.weights["table"][...] = backend.floats(reference["embeddings"])
    assert_close(backend, model.embeddings(), reference["lightgcn_output"])
    batch = reference_batch(backend, reference, 0, 1)
    passing = GradientPassing(reference["matrix"], backend=backend) if "gp" in expected else None
    model.backward(lambda table, out: losses.bpr(backend, table, *batch, 0.01, out), passing)
    assert_close(backend, model.adam.gradient, reference[expected])


def test_only_training_may_round_and_it_learns_the_same(cpu_backend):
    matrix = random_graph(0)
    model, exact = (built("lightgcn", matrix, each, factors=8) for each in (cpu_backend, EXACT))
    assert_close(cpu_backend, model.embeddings(), exact.embeddings())
    for each in (model, exact):
        each.batch_gradient(None)
    largest = abs(exact.adam.gradient).max()
    np.testing.assert_allclose(model.adam.gradient, exact.adam.gradient, atol=largest / 100)


def test_lightgcn_gradient():
    model = built(
        "lightgcn",
        random_graph(0, 6, 7, 0.5),
        factors=3,
        graph_layers=2,
        batch_size=9,
        l2=0.1,
        table_l2=0.3,
    )
    users, items = model.batch()
    weights = model.weights["table"]

    def loss():
        table = model.embeddings()
        rows = np.column_stack([users, items])
        gaps = np.vecdot(table[users], table[items[:, 1]] - table[items[:, 0]])
        return np.mean(
            np.logaddexp(0, gaps)
            + (0.1 * table[rows] ** 2 + 0.3 * weights[rows] ** 2).sum(axis=(1, 2))
        )

    model.batch_gradient(None)
    assert_close(EXACT, model.adam.gradient, finite_differences(loss, weights), 1e-7)


def catalogue(items, users_each):
    return binary(np.ones((users_each, items), np.float32))


@pytest.mark.parametrize(
    ("items", "users_each", "expected"),
    [
        (15_000, 10, (0.001, 0, 0.05)),
        (20_000, 10, (0.0005, 0.00005, 0.075)),
        (30_000, 10, (0, 0.0001, 0.1)),
        (30_000, 9, (0.001, 0, 0.05)),
    ],
)
def test_the_penalty_moves_gradually_as_the_catalogue_grows(items, users_each, expected):
    settings = LightGcnSettings().suited_to(catalogue(items, users_each))
    assert (settings.l2, settings.table_l2, settings.learning_rate) == pytest.approx(expected)


def test_given_settings_and_the_preset_do_not_follow_the_data():
    large = catalogue(30_000, 10)
    given = LightGcnSettings(l2=0.01, learning_rate=0.02).suited_to(large)
    assert (given.l2, given.table_l2, given.learning_rate) == (0.01, 0, 0.02)
    paper = Recipe.of("lightgcn", {}, paper=True).settings.suited_to(large)
    assert (paper.l2, paper.table_l2, paper.learning_rate) == (1e-5, 0, 0.001)


def test_a_training_records_what_was_chosen():
    used = gpcli.train(random_graph(0), model="lightgcn", factors=8, epochs=1).settings
    assert (used["l2"], used["table_l2"], used["learning_rate"]) == (0.001, 0, 0.05)
