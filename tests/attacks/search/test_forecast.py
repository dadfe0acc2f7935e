import numpy as np

from attacks.support import facing, task_for
from gpcli.attacks.search.forecast import most_promising
from gpcli.data.matrices import from_rows


def test_the_larger_of_two_communities_comes_first():
    random = np.random.default_rng(0)
    few = [random.choice(30, 8, replace=False) for _ in range(40)]
    many = [30 + random.choice(30, 8, replace=False) for _ in range(120)]
    task = facing(task_for(from_rows(few + many, 61), 60, 2, 5, k=20), "mf-bpr", epochs=10)
    model = task.victim.trained(task.user_items, task.k, seed=0)
    audiences = [np.arange(40), np.arange(40, 160)]
    assert most_promising(task, model.embeddings(), audiences, [0.9]) == [1, 0]
    assert most_promising(task, model.embeddings(), audiences[::-1], [0.9]) == [0, 1]
