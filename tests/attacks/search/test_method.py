from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

import gpcli
from attacks.support import SMALL, fakes_of, hit_ratios, run, task_for
from gpcli.attacks.search.judges import Jury
from gpcli.attacks.search.method import Search
from gpcli.data.matrices import from_rows
from gpcli_backends import get_backend


def test_the_default_attack_lifts_the_demo_target(cpu_backend):
    effect = gpcli.attack(targets=42, budget=50, backend=cpu_backend).victims["mf-bpr"]
    assert effect.hit_ratio_after > 2 * effect.hit_ratio_before > 0


def test_a_sample_of_large_data_still_gives_every_fake_user(monkeypatch):
    monkeypatch.setattr("gpcli.attacks.search.method.MOST_INTERACTIONS", SMALL.train.nnz // 3)
    fakes = fakes_of(SMALL, "search", targets=5, fake_users=10)
    assert fakes[:, [SMALL.items.index("5")]].sum() == fakes.shape[0] == 10


def test_a_shop_whose_customers_mostly_buy_once():
    random = np.random.default_rng(0)
    sales = 1 / np.arange(1, 151)
    lengths = random.choice([1, 2, 3], 600, p=[0.75, 0.2, 0.05])
    baskets = [random.choice(150, size, replace=False, p=sales / sales.sum()) for size in lengths]
    shop = from_rows(baskets, 150)
    task = task_for(shop, target=149, fake_users=30, budget=11)
    before, after = hit_ratios(task, run("search", task), "itemknn")
    assert before < 0.05
    assert after > 0.3


@pytest.mark.parametrize(
    ("search", "budget", "merits", "fillers"),
    [
        (Search(audiences=1), 101, {}, 12),
        (Search(audiences=1), 11, {}, 5),
        (Search(audiences=1).for_audit(), 101, {}, 6),
        (Search(audiences=1), 101, {12: 1, 6: 2, 4: 3}, 4),
        (Search(audiences=1), 101, {12: 1, 50: 2, 70: 3}, 70),
    ],
    ids=["usual", "low budget", "audit", "short beyond a dip", "long beyond a dip"],
)
def test_the_length_that_is_chosen(monkeypatch, search, budget, merits, fillers):
    monkeypatch.setattr(Jury, "judge", lambda jury, profiles: merits.get(len(profiles[0]) - 1, 0))
    (profile,) = search(task_for(SMALL.train, target=5, fake_users=1, budget=budget))
    assert len(profile) - 1 == fillers


def test_fewer_candidates_take_each_dearer_test(monkeypatch):
    taken = Counter()
    for test in ("screen", "second_opinion", "judge"):
        monkeypatch.setattr(Jury, test, lambda *_, test=test: taken.update([test]) or 0.0)
    monkeypatch.setattr("gpcli.attacks.search.method.USERS_PER_AUDIENCE", 1)
    task = task_for(SMALL.train, target=5, fake_users=1, budget=5)
    Search(audiences=25, tune_length=False)(replace(task, backend=get_backend("scipy", 1)))
    assert taken == {"screen": 25, "second_opinion": 8, "judge": 3}
