"""Names that change when a user's code is edited, so that its old results are not used again."""

import inspect
import marshal
import os
import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from gpcli.core.own_code import NamedFunction, file_of, is_users
from gpcli.core.seeds import fingerprint

CODE_AND_SETTINGS = {
    *("", ".py", ".sh", ".r", ".jl", ".js", ".rb", ".sql", ".jar"),
    *(".toml", ".yaml", ".yml", ".json", ".ini", ".cfg", ".conf"),
}
LONGEST_SOURCE = 1 << 20
"""Bytes. A larger file is no script, and its size and time stand for its content."""
STEADY_MARSHAL = 2
"""The last version of that format whose bytes do not vary with reference counts."""


def unrepeatable() -> str:
    """In place of a digest, where there is no telling whether the code is still the same."""
    return os.urandom(8).hex()


def function_digest(function: Callable[..., Any]) -> str:
    """Of the user's code and values that the function can reach, and the files around them."""
    if isinstance(function, NamedFunction):
        function = getattr(function.module, function.name)
    try:
        parts = list(_reachable(function, seen={}))
        files = [part for part in parts if isinstance(part, Path)]
        return fingerprint([pickle.dumps(part) for part in parts], files_digest(files))
    except (TypeError, ValueError, AttributeError, pickle.PicklingError):
        return unrepeatable()


def files_digest(paths: Iterable[Path]) -> str:
    """Of these files, and of the code and settings beside them that they mention, and so on."""
    contents: dict[Path, object] = {}
    waiting = list(paths)
    while waiting:
        path = waiting.pop().resolve()
        if path in contents or not (path.is_file() and os.access(path, os.R_OK)):
            continue
        status = path.stat()
        if status.st_size > LONGEST_SOURCE:
            contents[path] = status.st_size, status.st_mtime_ns
            continue
        contents[path] = source = path.read_bytes()
        if b"\0" in source:  # A compiled program.
            continue
        waiting += mentioned(source.decode(errors="replace"), path.parent)
        if (path.parent / "__init__.py").is_file():
            waiting += mentioned(source.decode(errors="replace"), path.parent.parent)
    return fingerprint(sorted(contents.items()))


def mentioned(text: str, folder: Path) -> list[Path]:
    """The code and settings in `folder`, or in a folder below it, whose names are in `text`."""
    words = set(re.findall(r"\w+", text))

    def named(within: Path) -> list[Path]:
        return [each for each in within.glob("*") if words >= set(re.findall(r"\w+", each.stem))]

    found = [each for path in named(folder) for each in [path, *named(path)]]
    return [path for path in found if _is_code_or_settings(path)]


def _is_code_or_settings(path: Path) -> bool:
    is_program = bool(path.suffix) or os.access(path, os.X_OK)
    return is_program and path.suffix.lower() in CODE_AND_SETTINGS


def _reachable(value: Any, seen: dict[int, Any]) -> Iterator[object]:
    """Source files, code and plain values. A library's function or module stands for itself."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    inner: list[Any] = []
    if inspect.ismodule(value):
        if is_users(file_of(value)):
            yield Path(file_of(value))
            inner = [each for name, each in vars(value).items() if not name.startswith("__")]
    elif isinstance(value, partial):
        inner = [value.func, value.args, value.keywords]
    elif inspect.ismethod(value):
        inner = [value.__func__, value.__self__]
    elif inspect.isfunction(value) and not _is_library_code(value):
        yield _source_file(value)
        yield marshal.dumps(_without_slices(value.__code__), STEADY_MARSHAL)
        read = inspect.getclosurevars(value)
        named = sorted({**read.globals, **read.nonlocals}.items())
        inner = [value.__defaults__, value.__kwdefaults__, *(each for _, each in named)]
    else:
        yield value
        kind = value if isinstance(value, type) else type(value)
        inner = _methods(kind) if is_users(file_of(inspect.getmodule(kind))) else []
    for each in inner:
        yield from _reachable(each, seen)


def _methods(kind: type) -> list[Callable[..., Any]]:
    """Python keeps a class's annotations in a function too, which is no part of its work."""
    functions = (each for each in vars(kind).values() if inspect.isfunction(each))
    return [each for each in functions if each.__name__ != "__annotate__"]


def _without_slices(constant: Any) -> Any:
    """Code holds the `1:` of `x[1:]` as a constant, which `STEADY_MARSHAL` cannot write."""
    if inspect.iscode(constant):
        return constant.replace(co_consts=_without_slices(constant.co_consts))
    if isinstance(constant, tuple):
        return tuple(map(_without_slices, constant))
    return repr(constant) if isinstance(constant, slice) else constant


def _is_library_code(function: Callable[..., Any]) -> bool:
    file = function.__code__.co_filename
    return Path(file).is_file() and not is_users(file)


def _source_file(function: Callable[..., Any]) -> Path | str:
    """Code that was typed into a notebook has none, and is all in the function itself."""
    path = Path(function.__code__.co_filename)
    return path if path.is_file() else ""
