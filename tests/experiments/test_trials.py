import numpy as np
import pytest

import gpcli
from gpcli.data.demo import demo_pairs
from gpcli.data.matrices import from_rows, to_rows
from gpcli.defences import drop_flagged
from gpcli.defences.detectors import DETECTORS
from gpcli.defences.detectors.base import CannotJudgeError
from gpcli.experiments.trials import seen_by_victim
from gpcli.models.sampling import Sampler
from samples import SMALL


@pytest.mark.parametrize("sampling", ["user", "interaction"])
def test_a_victim_draws_fake_users_no_more_often_than_real_ones(cpu_backend, sampling, monkeypatch):
    """Sampled retraining favours fake users tenfold, and that must stay inside the attack."""
    drawn, draw, real = {}, Sampler.draw, len(SMALL.users)

    def recording(self, *arguments):
        users, items = draw(self, *arguments)
        drawn.setdefault(self, []).append(users)
        return users, items

    monkeypatch.setattr(Sampler, "draw", recording)
    same = {"targets": 5, "backend": cpu_backend, "sampling": sampling}
    method = {"method": "dpa2dl", "sampled": True, "one_probe": False, "step": 15, "epochs": 9}
    fakes = gpcli.attack(SMALL, fake_users=15, budget=11, evaluate=False, **method, **same).fakes
    gpcli.evaluate(SMALL, fakes=fakes, repeats=1, **same)
    shares = [np.mean(np.concatenate(batches) >= real) for batches in drawn.values()]
    surrogate = shares[0]
    clean, poisoned = sorted(shares[1:])  # Either lane may start first.
    fair = 15 / (real + 15) if sampling == "user" else fakes.nnz / (SMALL.train.nnz + fakes.nnz)
    assert (clean, poisoned) == (0, pytest.approx(fair, rel=0.05))
    assert surrogate > (0.4 if sampling == "user" else 0.05)


def test_the_preset_shows_victims_four_fifths_of_each_profile():
    fakes = from_rows([np.arange(41), np.arange(5)], 50)
    seen = seen_by_victim(fakes, 0.8, 0, 0)
    assert seen.sum(axis=1).tolist() == seen.multiply(fakes).sum(axis=1).tolist() == [32, 4]


def test_dropping_the_flagged_removes_the_rise_and_detects_once(monkeypatch):
    data = gpcli.load(np.column_stack(demo_pairs(users=1000, items=800, mean_length=30)))
    known = data.train + data.held_out
    targets = np.argsort(known.sum(axis=0), kind="stable")[100:105]
    fakes = from_rows([np.append(row, targets) for row in to_rows(known)[:80]], len(data.items))
    calls, lockstep = [], DETECTORS["lockstep"]
    monkeypatch.setitem(DETECTORS, "lockstep", lambda matrix: calls.append(1) or lockstep(matrix))
    monkeypatch.setattr(drop_flagged, "_flagged", {})

    ids = [data.items[item] for item in targets]
    same = {"victims": "itemknn", "repeats": 2, "k": 20, "defend_with": "drop-flagged"}
    effect = gpcli.evaluate(data, targets=ids, fakes=fakes, **same).victims["itemknn"]
    assert effect.rise > 0.02
    assert effect.hit_ratio_defended - effect.hit_ratio_before < effect.rise / 4
    assert effect.fakes_flagged > 5 * effect.real_flagged
    assert effect.recall_defended > 0.98 * effect.recall_before
    assert len(calls) == 1


def test_a_detector_that_cannot_judge_gives_no_figure(monkeypatch):
    def refuse(matrix):
        raise CannotJudgeError

    monkeypatch.setitem(DETECTORS, "lockstep", refuse)
    monkeypatch.setattr(drop_flagged, "_flagged", {})
    same = {
        "targets": 5,
        "method": "random",
        "victims": "itemknn",
        "defend_with": "drop-flagged",
        "repeats": 1,
    }
    effect = gpcli.attack(SMALL, **same).victims["itemknn"]
    assert effect.fakes_flagged is effect.defences["drop-flagged"] is None
