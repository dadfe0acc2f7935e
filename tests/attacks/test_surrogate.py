import numpy as np
import pytest

import gpcli
from attacks.support import SMALL, fakes_of, run, task_for
from gpcli.attacks import METHODS
from gpcli.attacks.dpa2dl import Dpa2dl
from gpcli.models.sampling import Sampler


@pytest.mark.parametrize("method", ["dpa2dl", "rapu-r"])
@pytest.mark.parametrize(
    "variant",
    [
        {"gp": False},
        {"warm_start": True},
        {"sampled": True},
        {"surrogate": "lightgcn"},
        {"preset": "paper"},
    ],
    ids=str,
)
def test_each_variant_changes_the_fillers(cpu_backend, method, variant):
    job = {"targets": [5, 6], "budget": 6, "fake_users": 3, "backend": cpu_backend}
    usual = fakes_of(SMALL, method, **job)
    varied = fakes_of(SMALL, method, **job, **variant)
    assert (varied.sum(axis=1) == 6).all()
    assert (usual != varied).nnz


def test_stopping_settings_act_on_pretraining():
    task = task_for(SMALL.train, target=5, fake_users=2, budget=14)
    stopping = {"patience": 0, "validate_every": 25, "validation_users": 1}
    usual = run("dpa2dl", task, warm_start=True)
    assert (run("dpa2dl", task, warm_start=True, **stopping) != usual).nnz
    attack = Dpa2dl.configure({"warm_start": True} | stopping, False)
    assert stopping.items() <= attack.pretraining.record().items()


def test_its_own_defaults_are_not_taken_for_idle_settings():
    assert Dpa2dl.configure({"even_weight": 0}, False).record()["even_weight"] == 0
    assert Dpa2dl.configure({"gp_share": 0}, False).record()["gp_share"] == 0


@pytest.mark.parametrize("sampling", ["user", "interaction"])
def test_a_victim_draws_fake_users_no_more_often_than_real_ones(cpu_backend, sampling, monkeypatch):
    """Sampled retraining favours fake users tenfold, and that must stay inside the attack."""
    drawn = {}
    draw = Sampler.draw
    real = len(SMALL.users)

    def recording(self, *arguments):
        users, items = draw(self, *arguments)
        drawn.setdefault(self, []).append(users)
        return users, items

    monkeypatch.setattr(Sampler, "draw", recording)
    job = {"targets": 5, "backend": cpu_backend, "sampling": sampling}
    fakes = fakes_of(
        SMALL,
        "dpa2dl",
        sampled=True,
        one_probe=False,
        fake_users=15,
        step=15,
        budget=11,
        epochs=9,
        **job,
    )
    gpcli.evaluate(SMALL, fakes=fakes, repeats=1, **job)
    surrogate, *victims = (np.mean(np.concatenate(batches) >= real) for batches in drawn.values())
    fair = 15 / (real + 15) if sampling == "user" else fakes.nnz / (SMALL.train.nnz + fakes.nnz)
    assert (min(victims), max(victims)) == (0, pytest.approx(fair, rel=0.05))
    assert surrogate > (0.4 if sampling == "user" else 0.05)


@pytest.mark.parametrize(
    ("method", "values", "paper", "weight"),
    [
        ("dpa2dl", {}, False, 4),
        ("dpa2dl", {}, True, 1),
        ("dpa2dl", {"odd_weight": 2}, False, 2),
        ("rapu-r", {}, False, 1),
    ],
)
def test_only_the_default_dpa2dl_has_a_heavier_odd_term(method, values, paper, weight):
    assert METHODS[method].configure(values, paper).record()["odd_weight"] == weight
