"""A model's kind and settings, checked once and ready to build on any data."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

from scipy.sparse import csr_array

from gpcli.core.errors import GpcliError
from gpcli.core.settings import flag, look_up, refuse
from gpcli.gradients.schedule import PassingSchedule, PassingSettings
from gpcli.models import MODELS
from gpcli.models.base import Model
from gpcli.models.hyperparameters import ModelSettings
from gpcli.models.mf import Factorisation
from gpcli_backends import Backend

PAPER_SURROGATE = {"learning_rate": 0.01}
"""How the paper's surrogate differs from its MF-BCE victim."""
VALIDATION = ("patience", "validate_every", "validation_users")

# Rough counts of the 4-byte numbers that training holds, beside each model's `tables`.
PASSING_TABLES = 2
CELLS_PER_NEIGHBOUR = 4
CELLS_PER_INTERACTION = 16
CELLS_PER_DRAW = 32


@dataclass(frozen=True)
class Recipe:
    kind: type[Model[Any]]
    settings: ModelSettings
    passing: PassingSettings | None = None
    as_published: bool = False

    @classmethod
    def of(
        cls,
        name: str,
        values: Mapping[str, Any],
        paper: bool = False,
        gp: bool = False,
        *,
        defaults: Mapping[str, Any] | None = None,
        validated: bool = True,
    ) -> Self:
        """`values` are what the user gave, so each must have an effect.

        The caller's own `defaults` come between them and the preset. `validated` says that the
        model will be fitted with held-out data.
        """
        kind = look_up(MODELS, name, "model")
        merged = {**(defaults or {}), **values}
        if paper:
            merged = {**kind.paper, **PassingSettings.paper, **merged}
        settings = kind.settings_class.of(name, PassingSettings.others(merged))
        _refuse_idle(values, settings.idle())
        if not validated:
            _refuse_idle(values, dict.fromkeys(VALIDATION, "nothing is held out to validate on"))

        if not gp:
            refuse(PassingSettings.own(values), "training without Gradient Passing")
            return cls(kind, settings, as_published=paper)
        if not issubclass(kind, Factorisation):
            able = [each for each in MODELS if issubclass(MODELS[each], Factorisation)]
            raise GpcliError(f"Gradient Passing works with {', '.join(able)}, not {name}.")
        passing = PassingSettings(**PassingSettings.own(merged))
        _refuse_idle(values, passing.idle())
        return cls(kind, settings, passing, as_published=paper)

    @classmethod
    def surrogate(
        cls,
        name: str,
        values: Mapping[str, Any],
        paper: bool,
        gp: bool,
        *,
        defaults: Mapping[str, Any] | None = None,
        validated: bool = True,
    ) -> Self:
        """As `of`, but the preset is the paper's surrogate rather than its victim."""
        if paper and name == "mf-bce":
            defaults = {**PAPER_SURROGATE, **(defaults or {})}
        return cls.of(name, values, paper, gp, defaults=defaults, validated=validated)

    def build(
        self, user_items: csr_array, backend: Backend, seed: int, warm: bool = False
    ) -> Model[Any]:
        """`warm` says that trained weights are about to be copied in."""
        self.check_memory(user_items, backend)
        model = self.kind(user_items, self.settings, backend, seed)
        model.may_round = not self.as_published
        if self.passing and isinstance(model, Factorisation):
            model.schedule = PassingSchedule(
                user_items, self.passing, model.batch_size, backend, warm
            )
        return model

    def check_memory(self, user_items: csr_array, backend: Backend) -> None:
        need = self.bytes_needed(user_items)
        free = backend.free_memory()
        if need > free:
            size = "--factors" if "factors" in self.settings.described() else "--neighbours"
            raise GpcliError(
                f"Training {self.kind.name} needs about {need / 1e9:.1f} GB, but the "
                f"{backend.name} backend has {free / 1e9:.1f} GB. Lower {size}, raise "
                "--min-interactions, or try another --backend."
            )

    def bytes_needed(self, user_items: csr_array, fake_users: int = 0) -> int:
        values = self.settings.values()
        users, items = user_items.shape
        tables = self.kind.tables
        if self.passing:
            tables += PASSING_TABLES
        cells = (
            tables * (users + fake_users + items) * values.get("factors", 0)
            + CELLS_PER_NEIGHBOUR * items * min(values.get("neighbours", 0), items)
            + CELLS_PER_INTERACTION * user_items.nnz
            + CELLS_PER_DRAW * (values.get("batch_size") or 0)
        )
        return 4 * int(cells)

    def record(self) -> dict[str, Any]:
        passing = asdict(self.passing) if self.passing else {}
        return {
            "model": self.kind.name,
            **asdict(self.settings),
            "gp": bool(self.passing),
            **passing,
        }


def _refuse_idle(values: Mapping[str, Any], causes: Mapping[str, str]) -> None:
    for name, cause in causes.items():
        if values.get(name) is not None:
            raise GpcliError(
                f"{flag(name)} has no effect while {cause}. Change that, or leave it out."
            )
