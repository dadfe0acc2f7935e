"""Settings are frozen dataclasses. Each field carries its help and limits, and the CLI makes its flag."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import TypeVar

from gpcli.errors import GpcliError

T = TypeVar("T")


def setting(
    default: T, help: str, *, choices: Sequence[str] = (), within: tuple[float, float] | None = None
) -> T:
    return field(default=default, metadata={"help": help, "choices": choices, "within": within})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """Refuses values outside a field's `choices` or `within`. None always means "choose for me"."""

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            choices, within = each.metadata.get("choices"), each.metadata.get("within")
            if value is None:
                continue
            if choices and value not in choices:
                raise GpcliError(f"{flag(each.name)} must be one of {', '.join(choices)}, not {value!r}.")
            if within and not within[0] <= value <= within[1]:
                raise GpcliError(f"{flag(each.name)} must be from {within[0]:,} to {within[1]:,}, not {value}.")
