"""The door that every public function stands behind."""

import inspect
import os
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import Path
from typing import Any, get_args

from gpcli.core.device import one_blas_thread
from gpcli.core.errors import GpcliError
from gpcli.core.progress import Progress
from gpcli.core.settings import as_declared, suggestion

PLAIN_TYPES = (bool, int, float, str, int | None, float | None, str | None)


def public[**P, T](function: Callable[P, T]) -> Callable[P, T]:
    """Makes a mistaken call a `GpcliError` before any work, and gives BLAS one thread."""
    signature = inspect.signature(function)
    declared = _declared_types(signature)

    @wraps(function)
    def checked(*args: P.args, **given: P.kwargs) -> T:
        for name in given:
            if name not in declared:
                hint = suggestion(name, declared)
                raise GpcliError(f"{function.__name__}() has no keyword {name!r}.{hint}")
        try:
            signature.bind(*args, **given)
        except TypeError as error:
            raise GpcliError(f"{function.__name__}(): {error}.") from None
        named = dict(zip(signature.parameters, args, strict=False)) | given
        values = {name: _checked(name, value, declared[name]) for name, value in named.items()}
        with one_blas_thread():
            return function(**values)  # type: ignore[call-arg]

    return checked


def only(group: type, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `keywords` that belong to one of the groups in `gpcli.core.keywords`."""
    return {name: value for name, value in keywords.items() if name in group.__annotations__}


def _declared_types(signature: inspect.Signature) -> dict[str, Any]:
    """Of the named parameters, and of those in `**keywords: Unpack[...]`."""
    declared: dict[str, Any] = {}
    for name, parameter in signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            (group,) = get_args(parameter.annotation)
            declared |= group.__annotations__
        else:
            declared[name] = parameter.annotation
    return declared


def _checked(name: str, value: Any, declared: Any) -> Any:
    if declared in PLAIN_TYPES:
        return as_declared(name, value, declared)
    if declared == str | Path | None and not isinstance(value, str | os.PathLike | None):
        raise GpcliError(f"{name} must be a path, not {value!r:.60}.")
    if declared == Progress and not callable(value):
        raise GpcliError(f"{name} must be a function of a task, what is done and its total.")
    return value
