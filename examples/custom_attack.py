"""Write an attack of your own, and audit it beside a built-in one."""

import numpy as np

import gpcli


def copycat(task: gpcli.Task) -> list[np.ndarray]:
    """Each fake user copies a real one, and adds the targets."""
    random, profiles = task.random(), []
    for user in random.integers(task.user_items.shape[0], size=task.fake_users):
        items = np.setdiff1d(task.user_items[[user]].indices, task.targets)
        profiles.append(np.append(task.targets, random.permutation(items)[: task.fillers]))
    return profiles


audit = gpcli.audit(targets=42, methods=[copycat, "bandwagon"], victims=["mf-bpr", "itemknn"])
for finding in audit.findings:
    print(f"{finding.method:10} {finding.victim:8} {finding.effect.change} points")
