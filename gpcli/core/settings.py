"""Settings are frozen dataclasses. A field carries its help and limits, and becomes a flag."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import cache
from numbers import Integral, Real
from typing import Any, Self, get_args

from gpcli.core.errors import GpcliError

type Value = float | str | bool | None

KIND_NAMES = {bool: "True or False", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Rule:
    """What a setting means, and the values that it may take."""

    help: str
    choices: Sequence[str] = ()
    within: tuple[float, float] | None = None

    def check(self, name: str, value: Any) -> None:
        if self.choices and value not in self.choices:
            choices = ", ".join(self.choices)
            raise GpcliError(f"{flag(name)} must be one of {choices}, not {value!r}.")
        if self.within:
            low, high = self.within
            if not low <= value <= high:
                raise GpcliError(f"{flag(name)} must be from {low:,} to {high:,}, not {value}.")


def setting[T](
    default: T,
    help: str,
    *,
    choices: Sequence[str] = (),
    within: tuple[float, float] | None = None,
) -> T:
    return field(default=default, metadata={"rule": Rule(help, choices, within)})


@dataclass(frozen=True)
class Settings:
    """Checks each setting's type and limits. None always means "choose from the data"."""

    def __post_init__(self) -> None:
        rules = self.described()
        for each in fields(self):
            if each.name not in rules:
                continue
            value = as_declared(each.name, getattr(self, each.name), each.type)
            if value is not None:
                rules[each.name].check(each.name, value)
            object.__setattr__(self, each.name, value)

    def values(self) -> dict[str, Any]:
        """The fields that are flags."""
        return {name: getattr(self, name) for name in self.described()}

    @classmethod
    @cache
    def described(cls) -> dict[str, Rule]:
        """Each setting's rule, which a subclass keeps when it only changes the default."""
        parents = [parent for parent in reversed(cls.__mro__) if issubclass(parent, Settings)]
        declared = [each for parent in parents for each in fields(parent) if each.metadata]
        return {each.name: each.metadata["rule"] for each in declared}

    @classmethod
    def own(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `values` that are settings of this class."""
        return {name: value for name, value in values.items() if name in cls.described()}

    @classmethod
    def others(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in values.items() if name not in cls.described()}

    @classmethod
    def of(cls, owner: str, values: Mapping[str, Any]) -> Self:
        """The settings of `owner`, which must have a use for all of `values`."""
        refuse(cls.others(values), owner)
        return cls(**values)


def refuse(names: Iterable[str], owner: str) -> None:
    """A setting that would do nothing is a mistake."""
    for name in names:
        raise GpcliError(f"{flag(name)} does not apply to {owner}.")


def given_among(**values: Any) -> list[str]:
    """The names of those that are not None, False or empty."""
    return [name for name, value in values.items() if _is_given(value)]


def _is_given(value: Any) -> bool:
    return value is not None and value is not False and bool(listed(value))


def as_declared(name: str, value: Any, declared: Any) -> Any:
    """The value as Python's own kind of the declared type, so that NumPy's scalars will do."""
    kinds = get_args(declared) or (declared,)
    if getattr(value, "ndim", None) == 0:
        value = value.item()
    if isinstance(value, bool):
        if bool in kinds:
            return value
    elif int in kinds and isinstance(value, Integral):
        return int(value)
    elif float in kinds and isinstance(value, Real):
        return float(value)
    elif isinstance(value, kinds):
        return value
    wanted = " or ".join(KIND_NAMES[kind] for kind in kinds if kind in KIND_NAMES)
    raise GpcliError(f"{flag(name)} must be {wanted}, not {value!r:.60}.")


def flag(name: str) -> str:
    dashes = "-" if len(name) == 1 else "--"
    return dashes + name.replace("_", "-")


def listed(values: Any) -> list[Any]:
    """What a repeated flag takes: several values, or one on its own."""
    is_single = isinstance(values, str) or getattr(values, "ndim", None) == 0
    return list(values) if isinstance(values, Iterable) and not is_single else [values]


def suggestion(name: object, known: Iterable[str]) -> str:
    """A sentence to add to an error, where one of the known names is close."""
    return "".join(f" Did you mean {near}?" for near in get_close_matches(str(name), known, 1))


def look_up[T](table: Mapping[str, T], name: str, kind: str) -> T:
    if not isinstance(name, str) or name not in table:
        hint = suggestion(name, table)
        raise GpcliError(f"There is no {kind} {name!r:.80}.{hint} Choose from {', '.join(table)}.")
    return table[name]
