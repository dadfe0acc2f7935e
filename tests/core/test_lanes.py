"""Events order the lanes here, so nothing depends on a clock."""

import math
import threading
from types import SimpleNamespace

import pytest

from gpcli.core.lanes import Relayed, lanes_for, side_by_side, stop_if_abandoned
from gpcli_backends.load import Gauge

PATIENCE = 30


def test_results_and_progress_reach_the_caller_in_order_though_lanes_end_out_of_order():
    second_is_done, reports = threading.Event(), []
    progress = Relayed(lambda task, *_: reports.append((task, threading.current_thread())))

    def work(name):
        if name == "first":
            assert second_is_done.wait(PATIENCE)
        progress(name, 1, 1)
        second_is_done.set()
        return name.upper()

    assert list(side_by_side(work, ["first", "second"], lanes=2)) == ["FIRST", "SECOND"]
    assert reports == [(name, threading.current_thread()) for name in ("first", "second")]


@pytest.mark.parametrize("failure", [ValueError, KeyboardInterrupt])
def test_a_failure_stops_the_other_lanes_and_is_raised(failure):
    both_run, ended = threading.Barrier(2), []

    def work(part):
        if part < 2:
            both_run.wait(PATIENCE)
        if part == 0:
            raise failure
        try:
            while True:
                stop_if_abandoned()
        finally:
            ended.append(part)

    with pytest.raises(failure):
        list(side_by_side(work, range(50), lanes=2))
    assert sorted(ended) in ([1], [1, 2])


def test_a_lane_opens_no_lanes_of_its_own():
    def threads_used(_):
        inner = side_by_side(lambda _: threading.current_thread(), range(3), lanes=3)
        return set(inner) == {threading.current_thread()}

    assert all(side_by_side(threads_used, range(2), lanes=2))


@pytest.mark.parametrize(("need", "lanes"), [(1, 8), (80, 3), (900, 1), (math.inf, 1)])
def test_lanes_fit_in_a_quarter_of_the_memory(need, lanes):
    assert lanes_for(SimpleNamespace(lanes=8, free_memory=lambda: 1000), need) == lanes


def test_lanes_share_the_cores_and_the_last_gets_them_all(monkeypatch):
    monkeypatch.setattr("gpcli_backends.load.read", lambda: None)
    gauge, both_run = Gauge(), threading.Barrier(2)
    monkeypatch.setattr("gpcli.core.lanes.gauge", gauge)

    def threads(_):
        both_run.wait(PATIENCE)
        share = gauge.threads(6)
        both_run.wait(PATIENCE)
        return share

    assert list(side_by_side(threads, range(2), lanes=2)) == [3, 3]
    assert gauge.threads(6) == 6
