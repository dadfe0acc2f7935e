"""How the Numba kernels are compiled, and how they divide a loop.

Every output cell belongs to one of `parts` threads and is summed in a fixed order, so the number
of threads never changes a result. Unsigned indices spare Numba its check for negative ones.
"""

import os
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from types import FunctionType
from typing import Any, cast

import numpy as np
from numba import config, get_num_threads, njit, set_num_threads, threading_layer

from gpcli_backends.host import has_home
from gpcli_backends.load import gauge

unsigned = np.uint64

# How early a row is prefetched, so that it has arrived when it is needed. A draw reads several.
ROWS_AHEAD = 48
DRAWS_AHEAD = 12

# By default OpenMP's idle threads spin for milliseconds, which starves the threads that score.
os.environ.setdefault("GOMP_SPINCOUNT", "10000")
# Numba's fallback thread pool aborts the process when two threads launch at once.
_workqueue = threading.Lock()


@dataclass(frozen=True)
class Parallel:
    """A kernel, compiled on first use for one thread, which needs no pool, and for several."""

    alone: Callable[..., None]
    pooled: Callable[..., None]


def launch(kernel: Parallel, most_threads: int, *arguments: Any) -> None:
    """The kernel's first argument, `parts`, is the number of threads that it gets."""
    threads = gauge.threads(most_threads)
    if threads == 1:
        kernel.alone(1, *arguments)
        return
    callers = get_num_threads()  # The caller's own Numba code shares this setting.
    with _workqueue if threading_layer() == "workqueue" else nullcontext():
        set_num_threads(threads)
        try:
            kernel.pooled(threads, *arguments)
        finally:
            set_num_threads(callers)


def _compiled[F: Callable[..., Any]](function: F, **options: bool) -> F:
    """With no folder to cache it in, each run compiles it. A shared one could hold planted code."""
    kernel = njit(error_model="numpy", nogil=True, **options)(function)
    if has_home() or config.CACHE_DIR:
        with suppress(RuntimeError):  # Numba found no folder that it can write to.
            kernel.enable_caching()
    return cast(F, kernel)


def serial[F: Callable[..., Any]](function: F) -> F:
    return _compiled(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    return cast(F, njit(inline="always")(function))


def parallel(function: Callable[..., None]) -> Parallel:
    # Numba's cache tells functions apart by name, and not by their options.
    twin = FunctionType(function.__code__, function.__globals__)
    twin.__qualname__ = f"{function.__qualname__}_alone"
    return Parallel(alone=_compiled(twin), pooled=_compiled(function, parallel=True))


@serial
def span(first: Any, stop: Any) -> range:
    """A range of unsigned numbers."""
    return range(unsigned(first), unsigned(stop))


@serial
def share(length: int, part: Any, parts: int) -> range:
    """One of `parts` equal runs of range(length)."""
    return span(length * np.int64(part) // parts, length * np.int64(part + 1) // parts)


@serial
def share_by_cost(cost: Any, part: Any, parts: int) -> range:
    """A run of rows that holds an equal share of their `running_cost`."""
    work = share(cost[-1], part, parts)
    first = np.searchsorted(cost, np.int64(work.start))
    stop = np.searchsorted(cost, np.int64(work.stop))
    return span(first, stop)


@serial
def ahead(place: Any, distance: int, array: Any) -> Any:
    """A later place in the array, whose row is worth prefetching now."""
    return min(unsigned(place) + unsigned(distance), unsigned(len(array) - 1))
