"""Independent work on a core each, which beats sharing every kernel among the cores.

A lane is a thread, and kernels release the interpreter's lock. Results and progress reach the
caller in its own thread, and in the order that they would without lanes.
"""

import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue

from gpcli.core.progress import Progress
from gpcli_backends import Backend
from gpcli_backends.load import gauge

type Reports = SimpleQueue[Callable[[], None] | None]
"""Calls for the caller's thread to make. None ends them."""

MEMORY_SHARE = 1 / 4
"""What all lanes together may plan to use, since estimates are rough and the machine is shared."""


class _Lane(threading.local):
    reports: Reports | None = None
    abandoned: threading.Event | None = None


_lane = _Lane()


def lanes_for(backend: Backend, bytes_each: float) -> int:
    """How many parts may run at once."""
    fitting = int(MEMORY_SHARE * backend.free_memory() / max(bytes_each, 1))
    return max(min(backend.lanes, fitting), 1)


def side_by_side[T, R](work: Callable[[T], R], parts: Sequence[T], lanes: int) -> Generator[R]:
    """As `map`. Within a lane the cores are taken, so there the parts run in turn."""
    if min(lanes, len(parts)) < 2 or _lane.reports is not None:
        yield from map(work, parts)
        return

    abandoned = threading.Event()

    def in_lane(part: T, reports: Reports) -> R:
        _lane.reports, _lane.abandoned = reports, abandoned
        try:
            with gauge.sharing():
                return work(part)
        finally:
            reports.put(None)

    queues: list[Reports] = [SimpleQueue() for _ in parts]
    pool = ThreadPoolExecutor(lanes, thread_name_prefix="lane")
    try:
        futures = [pool.submit(in_lane, *each) for each in zip(parts, queues, strict=True)]
        for future, reports in zip(futures, queues, strict=True):
            for report in iter(reports.get, None):
                report()
            yield future.result()
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def stop_if_abandoned() -> None:
    """Long loops call this, so that an error or Ctrl-C ends every lane soon."""
    if _lane.abandoned and _lane.abandoned.is_set():
        raise CancelledError


@dataclass(frozen=True)
class Relayed:
    """A user's `Progress`, which lanes may then call."""

    progress: Progress

    def __call__(self, task: str, done: float, total: float) -> None:
        stop_if_abandoned()
        if _lane.reports is None:
            self.progress(task, done, total)
        else:
            _lane.reports.put(partial(self.progress, task, done, total))
