"""One victim, trained from scratch on real and fake users alike, and what it then recommends."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
from scipy.sparse import csr_array, vstack

from gpcli.core.device import one_blas_thread
from gpcli.core.seeds import derive
from gpcli.data.matrices import from_rows, to_rows
from gpcli.defences.detectors.base import CannotJudgeError
from gpcli.experiments.experiment import Experiment
from gpcli.experiments.jobs import JobResult
from gpcli.models.metrics import hit_ratio, recall_and_ndcg
from gpcli.models.victim import Victim
from gpcli_backends import Array

FLOOR_GUARD = 1e-9
"""So that 0.7 of 10 items is 7, and not the floor of 6.999…"""


@dataclass(frozen=True)
class Measurement:
    hit_ratios: list[float]
    """One for each set of targets."""
    recall: float | None
    newcomer_recall: float | None = None
    fakes_flagged: int | None = None
    real_flagged: int | None = None
    """Accounts that a defence dropped whole."""
    real_rows_dropped: int | None = None
    most_from_one_item: int | None = None
    """Of those rows: what the defence costs a real launch."""

    def only(self, place: int) -> "Measurement":
        return replace(self, hit_ratios=[self.hit_ratios[place]])


@dataclass(frozen=True)
class Trial:
    """Its result holds the `measurement`, which is None where the defence could not be used."""

    victim: str
    fakes: csr_array
    target_sets: Sequence[Array]
    repeat: int
    defence: str | None = None
    old_accounts: bool = False
    """The fake users pass for old accounts."""

    def name(self, experiment: Experiment) -> str:
        targets = [each.tolist() for each in self.target_sets]
        own = self.old_accounts, self.fakes, targets, self.repeat
        return experiment.job_name("victim", self.victim, self.defence, *own)

    def bytes_needed(self, experiment: Experiment) -> float:
        return experiment.bytes_to_train(self.victim, self.defence, self.fakes.shape[0])

    @one_blas_thread()
    def __call__(self, experiment: Experiment) -> JobResult:
        user_items = vstack([experiment.data.train, self.fakes], format="csr")
        seed = derive(experiment.run.seed, "victim", self.repeat)
        if self.defence is None:
            victim = experiment.victims[self.victim]
            return {"measurement": asdict(self._measure(experiment, victim, user_items, seed))}

        old_fakes = self.fakes.shape[0] if self.old_accounts else 0
        if not (defended := experiment.defended(self.victim, self.defence, old_fakes)):
            return {"measurement": None}
        try:
            kept = defended.kept(user_items, seed)
        except CannotJudgeError:
            return {"measurement": None}
        measured = self._measure(experiment, defended.victim, kept, seed)
        dropped = _dropped(user_items, kept, real=len(experiment.data.users))
        return {"measurement": asdict(measured) | dropped}

    def _measure(
        self, experiment: Experiment, victim: Victim, user_items: csr_array, seed: int
    ) -> Measurement:
        data, new = experiment.data, experiment.newcomers.accounts
        victim = victim.looking_for(np.concatenate(self.target_sets))
        top = victim(user_items, experiment.run.k, seed, data)
        return Measurement(
            hit_ratios=[hit_ratio(top, data.train, targets) for targets in self.target_sets],
            recall=_recall(top, data.held_out),
            newcomer_recall=_recall(top[new], data.held_out[new]),
        )


def seen_by_victim(fakes: csr_array, share: float, seed: int, repeat: int) -> csr_array:
    """A random ⌊share · length⌋ items of each profile."""
    if share == 1:
        return fakes
    random = np.random.default_rng(derive(seed, "kept", repeat))
    kept = [
        random.permutation(row)[: int(share * len(row) + FLOOR_GUARD)] for row in to_rows(fakes)
    ]
    return from_rows(kept, fakes.shape[1])


def _recall(top: Array, held_out: csr_array) -> float | None:
    return recall_and_ndcg(top, held_out)[0] if held_out.nnz else None


def _dropped(user_items: csr_array, kept: csr_array, real: int) -> dict[str, int]:
    emptied = (np.diff(kept.indptr) == 0) & (np.diff(user_items.indptr) > 0)
    by_item = (user_items[:real] > kept[:real]).sum(axis=0)
    return {
        "fakes_flagged": int(emptied[real:].sum()),
        "real_flagged": int(emptied[:real].sum()),
        "real_rows_dropped": int(by_item.sum()),
        "most_from_one_item": int(by_item.max()),
    }
