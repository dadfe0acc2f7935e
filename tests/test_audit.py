import csv
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gpcli
from gpcli.data.demo import demo_pairs
from gpcli.effect import within_noise

PAIRS = np.column_stack(demo_pairs(users=150, items=200, mean_length=14, communities=4))
SMALL = {"methods": ["random", "bandwagon"], "victims": ["mf-bpr", "itemknn"], "repeats": 2, "epochs": 2, "k": 10}


class Counting(ThreadPoolExecutor):
    """Sends each job through pickle, as a cluster would."""

    jobs = 0

    def submit(self, job):
        self.jobs += 1
        return super().submit(pickle.loads(pickle.dumps(job)))


def effects(audit):
    return [each.effect for each in audit.findings]


def test_an_audit_resumes_and_an_executor_changes_nothing(tmp_path):
    with Counting(2) as executor:
        first = gpcli.audit(PAIRS, out=tmp_path, executor=executor, fake_users=[3, "10%"], **SMALL)
        attacks = 3 * 2 * 2 * 2
        assert executor.jobs == attacks * 3 + 2 * 2  # Each clean victim is trained once for each seed.
        cells = sorted((tmp_path / "cells").glob("victim-*"))
        cells[0].unlink()
        cells[1].write_text("{")
        executor.jobs = 0
        again = gpcli.audit(PAIRS, out=tmp_path, executor=executor, fake_users=[3, "10%"], **SMALL)
    assert executor.jobs == 2
    assert effects(first) == effects(again) == effects(gpcli.audit(PAIRS, fake_users=[3, "10%"], **SMALL))

    with (tmp_path / "results.csv").open() as file:
        assert [float(row["hit_ratio_after"]) for row in csv.DictReader(file)] == [
            each.hit_ratio_after for each in effects(first)
        ]
    assert json.loads((tmp_path / "results.json").read_text())["settings"]["fake_users"] == [3, 15]
    data = gpcli.load(PAIRS)
    users = dict(zip(data.items, data.train.sum(axis=0), strict=True))
    head, middle, tail = ([users[item] for item in ids] for ids in first.targets.values())
    assert min(head) >= max(middle) >= min(middle) >= max(tail)


def test_other_results_need_force(tmp_path):
    gpcli.audit(PAIRS, out=tmp_path, targets=5, **SMALL)
    report = (tmp_path / "report.html").read_bytes()
    with pytest.raises(gpcli.GpcliError, match="--force"):
        gpcli.audit(PAIRS, out=tmp_path, targets=6, **SMALL)
    assert (tmp_path / "report.html").read_bytes() == report
    assert gpcli.audit(PAIRS, out=tmp_path, targets=6, force=True, **SMALL).targets == {"given": ["6"]}


def test_an_edited_custom_attack_is_run_again(tmp_path):
    def run(filler):
        def mine(task):
            return task.with_targets([[filler]] * task.fake_users)

        return effects(gpcli.audit(PAIRS, out=tmp_path, targets=5, fake_users=[20], **SMALL | {"methods": [mine]}))

    assert run(20) != run(30)


def test_the_report_keeps_ids_as_text_and_needs_no_network(tmp_path):
    target = "<script>\x1b\udce9"
    audit = gpcli.audit(PAIRS, out=tmp_path, targets=target, new_target=True, fake_users=[40], **SMALL)
    page = (tmp_path / "report.html").read_text()
    assert r"&lt;script&gt;\x1b\udce9" in page
    assert not any(text in page for text in ("<script", "://", "src=", "href=", "url("))
    assert f"<h1>{audit.verdict()[0]}</h1>" in page


def test_noise():
    assert within_noise([0.1, 0.2, 0.3], [0.15, 0.18, 0.31])
    assert within_noise([0, 0], [0, 0])
    assert not within_noise([0.1, 0.2, 0.3], [0.15, 0.26, 0.35])
    assert within_noise([0.1], [0.9]) is None
