"""A user's own functions: finding them by name, and explaining their failures."""

import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any, Self

from gpcli.core.errors import GpcliError, UnmeasurableError
from gpcli.core.seeds import fingerprint
from gpcli.core.settings import listed, suggestion

NOT_THE_USERS = (sysconfig.get_path("stdlib"), Path(__file__).parents[1])

_loaded: set[str] = set()
"""The user's modules that loading a `NamedFunction` has imported."""


@dataclass(frozen=True)
class NamedFunction:
    """`FILE.py:NAME` or `MODULE:NAME`. It travels as text, so that any worker can load it."""

    place: str
    name: str
    folder: Path
    """Where its own imports are looked for."""

    @classmethod
    def parse(cls, text: str) -> Self:
        place, _, name = text.rpartition(":")
        if not place.endswith(".py"):
            named = cls(place, name, Path.cwd())
        elif (path := Path(place).resolve()).is_file():
            named = cls(str(path), name, path.parent)
        else:
            raise GpcliError(f"There is no file {place!r}.")
        if not callable(getattr(named.module, name, None)):
            hint = suggestion(name, dir(named.module))
            raise GpcliError(f"{place!r} has no function {name!r}.{hint}")
        return named

    def __call__(self, *arguments: Any) -> Any:
        return getattr(self.module, self.name)(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.place, self.name, self.folder)

    @cached_property
    def module(self) -> ModuleType:
        with _fresh_imports(self.folder):
            module: ModuleType = call_own(f"Loading {Path(self.place).name!r}", self._load)
        return module

    def _load(self) -> ModuleType:
        if not self.place.endswith(".py"):
            return import_module(self.place)
        spec = spec_from_file_location(f"own_{fingerprint(self.place)}", self.place)
        assert spec
        module = module_from_spec(spec)
        sys.modules[module.__name__] = module
        exec(compile(Path(self.place).read_bytes(), self.place, "exec"), vars(module))
        return module


@contextmanager
def _fresh_imports(folder: Path) -> Iterator[None]:
    """Neither another victim's module of the same name nor one from before an edit will do."""
    while _loaded:
        sys.modules.pop(_loaded.pop(), None)
    invalidate_caches()
    before = set(sys.modules)
    sys.path.insert(0, str(folder))
    # Cached bytecode can miss an edit within the same second.
    usual, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield
    finally:
        sys.dont_write_bytecode = usual
        sys.path.remove(str(folder))
        if str(folder) not in sys.path:
            sys.path.append(str(folder))  # For what the function imports when it is called.
        added = sys.modules.keys() - before
        _loaded.update(name for name in added if is_users(file_of(sys.modules[name])))


def file_of(module: object) -> str:
    return getattr(module, "__file__", None) or ""


def is_users(file: str) -> bool:
    """Whether a source file is neither gpcli's nor an installed library's."""
    path = Path(file)
    if not path.is_file() or {"site-packages", "dist-packages"} & set(path.parts):
        return False
    return not any(path.is_relative_to(folder) for folder in NOT_THE_USERS)


def call_own(doing: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Run a user's code. Its failure becomes one message, with their line that it failed on."""
    try:
        return function(*arguments)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if is_users(frame.filename)]
        where = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        raise UnmeasurableError(f"{doing} failed with {cause!r}{where}.") from error


def label_of(function: Callable[..., Any]) -> str:
    names = (getattr(function, attribute, None) for attribute in ("__name__", "name"))
    return next((name for name in names if isinstance(name, str)), type(function).__name__)


def labelled(wanted: Any, kind: str) -> dict[str, Any]:
    """Built-in names and functions by label, from one of them, several, or a dict of them."""
    if isinstance(wanted, Mapping):
        return {str(label): _resolved(choice) for label, choice in wanted.items()}
    choices: dict[str, Any] = {}
    for choice in map(_resolved, listed(wanted)):
        label = label_of(choice) if callable(choice) else str(choice)
        if choices.setdefault(label, choice) != choice:
            raise GpcliError(
                f"Two {kind}s have the name {label!r}. Rename one, or in Python pass a dict "
                f"from label to {kind}."
            )
    return choices


def _resolved(choice: Any) -> Any:
    if isinstance(choice, str) and ":" in choice:
        return NamedFunction.parse(choice)
    return choice
