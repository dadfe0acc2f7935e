"""How many threads are worth running while other programs use the same cores.

A kernel lasts about a millisecond and ends when its slowest thread does. A thread that shares its
core waits several milliseconds for each turn, so the kernel is faster without it.
"""

import math
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

STATISTICS = Path("/proc/stat")
TICKS_PER_SECOND = 100  # The unit of that file.
WINDOW_SECONDS = 0.25  # Enough ticks to tell a busy core from noise.
# A program that shares a core with one of our threads gets half of it. Far less is background.
NEGLIGIBLE_CORES = 1 / 3


@dataclass(frozen=True)
class Reading:
    clock: float
    cores: int
    others: float
    """The CPU seconds that other programs have had on those cores."""

    def free_cores_since(self, earlier: "Reading") -> int:
        held = (self.others - earlier.others) / (self.clock - earlier.clock)
        return self.cores - math.ceil(max(held - NEGLIGIBLE_CORES, 0))


def read() -> Reading | None:
    """Only Linux tells."""
    try:
        lines = STATISTICS.read_text().splitlines()
    except OSError:
        return None
    ours = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    ticks = 0
    for name, *fields in map(str.split, lines):
        if name in ours:
            # The second field is left out: programs run by `nice` give way by themselves.
            user, _, system = map(int, fields[:3])
            ticks += user + system
    others = ticks / TICKS_PER_SECOND - time.process_time()
    return Reading(clock=time.monotonic(), cores=len(ours), others=others)


class Gauge:
    """Takes no lock: if two threads read at once, either one's answer will do."""

    def __init__(self) -> None:
        self._last = read()
        self._free_cores: int | None = None
        self._sharers: set[int] = set()

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """Callers that run kernels side by side within this get an equal share of the cores."""
        self._sharers.add(threading.get_ident())
        try:
            yield
        finally:
            self._sharers.remove(threading.get_ident())

    def threads(self, most: int) -> int:
        """One for each core that was free in the last window, from 1 to `most`."""
        last = self._last
        if most > 1 and last and time.monotonic() > last.clock + WINDOW_SECONDS:
            self._last = now = read()
            self._free_cores = now.free_cores_since(last) if now else None
        free = most if self._free_cores is None else min(self._free_cores, most)
        return max(free // max(len(self._sharers), 1), 1)


gauge = Gauge()
