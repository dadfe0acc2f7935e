import os
import threading

import pytest

import gpcli
from gpcli.attacks.base import Task
from gpcli_backends.scipy.backend import ScipyBackend
from samples import SMALL, best_sellers

QUICK = {"fake_users": 5, "budget": 6, "k": 10, "repeats": 2}


@pytest.fixture
def three_lanes(monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: 3)
    return ScipyBackend(threads=3)


def running_lanes():
    return sum(thread.name.startswith("lane") for thread in threading.enumerate())


def test_lanes_change_no_result_and_no_report_of_progress(three_lanes):
    def audit(backend):
        reports = []
        result = gpcli.audit(
            SMALL,
            targets=[5, 9],
            each=True,
            victims=["mf-bpr", "itemknn"],
            trainings=3,
            epochs=4,
            factors=8,
            backend=backend,
            progress=lambda *report: reports.append(report),
            **QUICK,
        )
        bars = [report for report in reports if type(report[0]) is str]  # Notes hold times.
        return [(each.before, each.after) for each in result.findings], bars

    assert audit(three_lanes) == audit(ScipyBackend(threads=1))


@pytest.mark.parametrize("method", ["search", "tailored"])
def test_a_lone_attack_writes_the_same_fakes_with_its_candidates_in_lanes(three_lanes, method):
    job = {"targets": 5, "fake_users": 5, "budget": 12, "k": 10, "evaluate": False}
    if method == "tailored":
        job |= {"victims": "ials", "trainings": 14, "factors": 8}
    together, in_turn = (
        gpcli.attack(SMALL, method=method, backend=backend, **job).fakes
        for backend in (three_lanes, ScipyBackend(threads=1))
    )
    assert (together != in_turn).nnz == 0


@pytest.mark.parametrize("interrupted", ["Screening audiences", "Testing victims"])
def test_no_lane_outlives_an_interrupted_call(three_lanes, interrupted):
    def progress(task, done, total):
        if task == interrupted and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as kept:
        gpcli.attack(SMALL, targets=5, backend=three_lanes, progress=progress, **QUICK)
    assert kept.traceback
    assert not running_lanes()


def test_a_users_own_code_runs_alone_and_in_the_callers_thread(three_lanes):
    seen = set()

    def watched(function):
        def call(*arguments):
            seen.add((function.__name__, threading.current_thread(), running_lanes()))
            return function(*arguments)

        return call

    def attack(task):
        return [task.targets] * task.fake_users

    def defence(user_items, new):
        return user_items

    gpcli.audit(
        SMALL,
        targets=5,
        methods={"own": watched(attack), "tailored": "tailored"},
        victims={"own": watched(best_sellers), "knn": "itemknn"},
        defend_with={"own": watched(defence)},
        trainings=4,
        backend=three_lanes,
        **QUICK,
    )
    names = ("attack", "best_sellers", "defence")
    assert seen == {(name, threading.current_thread(), 0) for name in names}


@pytest.mark.parametrize("method", ["search", "tailored"])
def test_further_targets_train_no_model_of_the_real_data_and_get_the_same_fakes(
    monkeypatch, method
):
    clean_trainings, trained = [], Task.trained

    def counted(task, recipe, user_items):
        clean_trainings.append(user_items.shape == SMALL.train.shape)
        return trained(task, recipe, user_items)

    def audit(targets):
        clean_trainings.clear()
        settings = QUICK | {"repeats": 1, "epochs": 4, "factors": 8, "threads": 1}
        result = gpcli.audit(
            SMALL, targets=targets, each=True, methods=method, victims="mf-bpr", **settings
        )
        (last,) = (each for each in result.findings if each.targets == "9")
        return sum(clean_trainings), last.after, last.profile_length

    monkeypatch.setattr(Task, "trained", counted)
    alone = audit([9])
    assert alone[0] > 0
    assert audit([5, 9]) == alone
