"""How the library reports progress."""

from collections.abc import Callable, Iterator, Sequence

type Progress = Callable[[str, float, float], None]
"""Called with a task's name, how much is done, and its total, at which the task ends."""


class Note(str):
    """A sentence for the user, reported in place of a task as `progress(note, 1, 1)`."""


def silent(task: str, done: float, total: float) -> None:
    """Report nothing."""


def track[T](progress: Progress, task: str, parts: Sequence[T]) -> Iterator[T]:
    for done, part in enumerate(parts):
        progress(task, done, len(parts))
        yield part
    progress(task, len(parts), len(parts))
