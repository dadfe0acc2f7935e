"""The threads that run NumPy and SciPy calls side by side."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from gpcli_backends.load import gauge

PARTS_PER_THREAD = 2  # Waking a thread for a single small part would cost more than it saves.


class Pool:
    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._executor = ThreadPoolExecutor(threads)

    def map[T](self, work: Callable[[slice], T], blocks: Sequence[slice]) -> Iterable[T]:
        """The results in order, for large blocks."""
        if len(blocks) > 1 and gauge.threads(self._threads) > 1:
            return self._executor.map(_hushed(work), blocks)
        return map(_hushed(work), blocks)

    def each[T](self, work: Callable[[T], None], parts: Sequence[T]) -> None:
        """For small parts. Threads take them as they become free, so a slow one holds up little."""
        waiting = deque(parts)

        def drain() -> None:
            while True:
                try:
                    part = waiting.popleft()
                except IndexError:
                    return
                work(part)

        threads = min(gauge.threads(self._threads), math.ceil(len(parts) / PARTS_PER_THREAD))
        jobs = [self._executor.submit(_hushed(drain)) for _ in range(threads - 1)]
        drain()
        for job in jobs:
            if not job.cancel():  # One that never began is not waited for.
                job.result()


def _hushed[T](work: Callable[..., T]) -> Callable[..., T]:
    """Training reports overflow itself, but NumPy's setting for that stays in one thread."""
    return np.errstate(all="ignore")(work)
