"""Saved progress. An attack is deterministic, so replaying its costly results resumes it."""

import json
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from gpcli.core.archive import read_arrays, write_arrays
from gpcli.core.errors import DivergedError, GpcliError
from gpcli.core.files import Output
from gpcli.core.lanes import side_by_side
from gpcli_backends import Array

SECONDS_BETWEEN_SAVES = 2.0


class Journal:
    """The steps of an unfinished attack, and the results of finished jobs by name."""

    def __init__(self, output: Output | None = None) -> None:
        self.output = output
        self.entries: list[Array] = []
        self._results: dict[str, Any] = {}
        self._used = 0
        self._saved_at = time.monotonic()

    def remember(self, compute: Callable[[], Array]) -> Array:
        """The next result: from an earlier run if it got this far, else computed now."""
        if self._used == len(self.entries):
            self.entries.append(compute())
            self._save_if_due()
        self._used += 1
        return self.entries[self._used - 1]

    def remember_each[T](
        self, compute: Callable[[T], Array], parts: Sequence[T], lanes: int
    ) -> Generator[Array]:
        """As `remember` for each part in turn, though the missing ones are computed in lanes."""
        saved = len(self.entries) - self._used
        with closing(side_by_side(compute, parts[saved:], lanes)) as computed:
            for _ in parts:
                yield self.remember(partial(next, computed))

    def iterate(
        self, improve: Callable[..., Sequence[Array]], rounds: int, *state: Array
    ) -> Sequence[Array]:
        """In place of `remember`, where only the last `state = improve(round, *state)` counts."""
        self.entries = self.entries or [np.array(0), *state]
        for number in range(int(self.entries[0]), rounds):
            self.entries = [np.array(number + 1), *improve(number, *self.entries[1:])]
            self._save_if_due()
        return self.entries[1:]

    def get(self, name: str) -> Any:
        return self._results.get(name)

    def __setitem__(self, name: str, result: Any) -> None:
        self._results[name] = result
        self.entries = []  # They were the way to this result.
        self.save()

    def save(self) -> None:
        if self.output and (self.entries or self._results):
            arrays = {str(number): entry for number, entry in enumerate(self.entries)}
            results = np.frombuffer(json.dumps(self._results).encode(), np.uint8)
            write_arrays(self.output, arrays | {"results": results})
            self._saved_at = time.monotonic()

    def restore(self, path: Path) -> None:
        with read_arrays(path, "saved progress", "Delete it, and run again.") as saved:
            self._results = json.loads(saved["results"].tobytes())
            self.entries = [saved[str(number)] for number in range(len(saved) - 1)]

    def _save_if_due(self) -> None:
        if time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            self.save()


def has_progress(out: Path) -> bool:
    return bool(_progress_files(out))


def _progress_files(out: Path) -> list[Path]:
    files = out.parent.glob("*.*.progress")
    return [each for each in files if each.name.rsplit(".", 2)[0] == out.name]


@contextmanager
def journal_beside(out: Output | None, fingerprint: str, resume: bool) -> Iterator[Journal]:
    """A journal that stays on disk only if the work is cut short. Its name ties it to one job."""
    if out is None or not out.is_regular():
        if resume:
            raise GpcliError("--resume needs --out to name a file, as progress is saved beside it.")
        yield Journal()
        return
    path = out.path.with_name(f"{out.path.name}.{fingerprint}.progress")
    journal = Journal(Output(path, replace=True, allowed=out.allowed))
    if resume and path.exists():
        journal.restore(path)
    elif resume and has_progress(out.path):
        raise GpcliError(
            f"The progress saved for {out.path} is for other data or settings. "
            "Repeat them, or start again under another --out."
        )
    try:
        yield journal
    except KeyboardInterrupt:
        journal.save()
        raise
    except DivergedError:
        path.unlink(missing_ok=True)
        raise
    # The progress of a result that has just been replaced is of no more use.
    finished = _progress_files(out.path) if out.replace else [path]
    for each in finished:
        each.unlink(missing_ok=True)
