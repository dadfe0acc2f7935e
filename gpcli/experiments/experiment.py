"""What all the jobs of an experiment share, and how that is chosen from a user's keywords."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from gpcli.core.digests import unrepeatable
from gpcli.core.run import Run
from gpcli.core.seeds import fingerprint
from gpcli.core.settings import Settings, refuse, setting
from gpcli.data import Dataset, ReadOptions, Source, read_dataset
from gpcli.defences.base import Defence
from gpcli.defences.defended import DefendedVictim
from gpcli.defences.newcomers import Newcomers
from gpcli.defences.own import OwnDefence
from gpcli.models.outside import OutsideVictim
from gpcli.models.victim import ModelVictim, Victim

MOST_INTERACTIONS_REPEATED = 2_000_000
"""On more than this, a victim is too slow to train three times unasked."""
PAPER_KEPT_SHARE = 0.8
OWN_CODE = "own-"
"""Starts the name of a job that runs a user's own recommender or defence."""


@dataclass(frozen=True)
class TrialSettings(Settings):
    repeats: int = setting(3, "Trainings of each victim, each with its own seed.", within=(1, 1000))
    kept_share: float = setting(
        1.0, "Share of each fake profile that victims see; 0.8 with the preset.", within=(0, 1)
    )
    defend: bool = setting(False, "Also test every built-in defence.")

    @classmethod
    def choose(cls, values: Mapping[str, Any], data: Dataset, run: Run) -> Self:
        usual: dict[str, Any] = {}
        if run.paper or data.train.nnz > MOST_INTERACTIONS_REPEATED:
            usual["repeats"] = 1
        if run.paper:
            usual["kept_share"] = PAPER_KEPT_SHARE
        return cls(**usual | cls.own(values))


@dataclass(frozen=True)
class Experiment:
    data: Dataset
    victims: Mapping[str, Victim]
    defences: Mapping[str, Defence]
    newcomers: Newcomers
    settings: TrialSettings
    run: Run
    occasion: str = field(default_factory=unrepeatable)
    """Different for each call."""

    @cached_property
    def digest(self) -> str:
        """Of what every job depends on."""
        run = self.run
        return fingerprint(self.data.train, self.data.held_out, run.seed, run.k, run.device().name)

    def job_name(self, kind: str, victim: str | None, defence: str | None, *parts: object) -> str:
        """Changes with all that the job's result depends on, of which `parts` are its own."""
        faced = (
            victim and self._victim_digests[victim],
            defence and self._defence_digests[defence],
        )
        name = f"{kind}-{fingerprint(self.digest, faced, *parts)}"
        return OWN_CODE + name if self._has_own_code(victim, defence) else name

    def bytes_to_train(self, victim: str, defence: str | None, fake_users: int) -> float:
        """Infinite with a user's own code, of which nothing is known."""
        model = self.victims[victim]
        if self._has_own_code(victim, defence) or not isinstance(model, ModelVictim):
            return math.inf
        return model.recipe.bytes_needed(self.data.train, fake_users)

    def _has_own_code(self, victim: str | None, defence: str | None) -> bool:
        own_victim = victim and isinstance(self.victims[victim], OutsideVictim)
        own_defence = defence and isinstance(self.defences[defence], OwnDefence)
        return bool(own_victim or own_defence)

    @cached_property
    def learnt(self) -> dict[str, Any]:
        """What attacks have learnt from the real data alone, for `Task.once`."""
        return {}

    @cached_property
    def _victim_digests(self) -> dict[str, str]:
        return {name: victim.digest() for name, victim in self.victims.items()}

    @cached_property
    def _defence_digests(self) -> dict[str, str]:
        new = np.flatnonzero(self.newcomers.accounts).tolist()
        return {name: fingerprint(each.digest(), new) for name, each in self.defences.items()}

    def defended(self, victim: str, defence: str, old_fakes: int = 0) -> DefendedVictim | None:
        """Fake users are new accounts, unless their number is given as `old_fakes`."""
        new = np.append(self.newcomers.accounts, np.zeros(old_fakes, bool))
        return DefendedVictim.of(self.victims[victim], self.defences[defence], new)

    def without_files(self) -> Self:
        """For a worker, which may not have the data's files."""
        data = self.data
        return replace(self, data=Dataset(data.train, data.held_out, data.users, data.items))

    def record(self) -> dict[str, Any]:
        victims = {name: victim.record() for name, victim in self.victims.items()}
        defences = {
            name: {"does": defence.does, "assumes": defence.assumes, "uses_age": defence.uses_age}
            for name, defence in self.defences.items()
        }
        return {
            **record_of(self.run, self.data),
            **self.settings.values(),
            "victims": victims,
            "defences": defences,
            "new_accounts": "simulated" if self.newcomers.simulated else "by time",
        }


def read_data(
    source: Source, keywords: Mapping[str, Any], usual: Mapping[str, Any] | None = None
) -> Dataset:
    """With the reading options among `keywords`, and `usual` for those that are not."""
    given = ReadOptions.own(keywords)
    if isinstance(source, Dataset):
        refuse(given, "data that is already loaded")
    return read_dataset(source, ReadOptions(**{**(usual or {}), **given}))


def record_of(run: Run, data: Dataset) -> dict[str, Any]:
    """The settings for running and for reading, which every result carries."""
    return run.record() | data.origin.options.values()
