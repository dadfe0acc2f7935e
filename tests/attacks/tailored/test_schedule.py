import pytest
from scipy.sparse import csr_array, vstack

from attacks.support import SMALL, task_for
from gpcli.attacks.tailored.schedule import WORK, schedule_model
from gpcli.attacks.work import training_work
from gpcli.models.recipe import Recipe

LARGE = csr_array(vstack([SMALL.train] * 200))


def schedule(user_items, model, trainings=None, gp=True, **values):
    task = task_for(user_items, target=5, fake_users=2, budget=5)
    return schedule_model(Recipe.of(model, values), task, trainings, effort=1.0, gp=gp)


@pytest.mark.parametrize("model", ["mf-bpr", "mf-bce", "lightgcn", "ials", "multivae"])
def test_large_data_gets_rough_copies_within_the_work_allowed(model):
    made = schedule(LARGE, model)
    rough, whole = training_work(made.rough, LARGE), training_work(made.whole, LARGE)
    assert rough <= whole / 3
    assert WORK / 2 < made.tries * rough + made.finalists * whole < 1.05 * WORK


def test_a_rough_copy_keeps_the_victims_other_settings():
    rough = schedule(LARGE, "mf-bpr", sampling="interaction", factors=8).rough
    assert (rough.settings.sampling, rough.settings.factors) == ("interaction", 8)
    assert rough.passing
    assert not schedule(LARGE, "mf-bpr", gp=False).rough.passing


def test_on_small_data_the_victim_judges_with_the_epochs_that_early_stopping_keeps():
    made = schedule(SMALL.train, "ials", trainings=20, epochs=500)
    assert made.rough == made.whole
    assert made.whole.settings.epochs < 100
    assert made.tries + made.finalists == 19
