"""Outputs damage nothing: they are checked before the work, and appear whole or not at all."""

import filecmp
import itertools
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from gpcli.core.errors import GpcliError

STANDARD_STREAMS = {
    "/dev/stdout": 1,
    "/dev/fd/1": 1,
    "/proc/self/fd/1": 1,
    "/dev/stderr": 2,
    "/dev/fd/2": 2,
}
ANYONE = 0o777


@dataclass
class Output:
    """A file or folder to be written."""

    path: Path
    """If the name is taken by the time of writing, this moves to the next free one."""
    replace: bool = False
    allowed: int = ANYONE
    """The most permissions that it may have."""
    resumed: bool = False
    """An earlier run may have written the very same bytes under this name."""

    def __truediv__(self, name: str) -> "Output":
        return Output(self.path / name, self.replace, self.allowed, self.resumed)

    def is_regular(self) -> bool:
        """Whether it is a file or folder, rather than a device or pipe."""
        return not _is_stream(self.path)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """A binary file that takes its name only once it is complete and on disk."""
        with _explained(self.path):
            if _is_stream(self.path):
                with _open_stream(self.path) as stream:
                    yield stream
                return
            temporary = _temporary(_real(self.path))
            try:
                with self._create(temporary) as file:
                    yield file
                    file.flush()
                    os.fsync(file.fileno())
                self._publish(temporary)
            finally:
                temporary.unlink(missing_ok=True)

    @contextmanager
    def folder(self) -> Iterator["Output"]:
        """A folder to fill. A new one takes its name only once it is complete."""
        with _explained(self.path):
            if self.path.is_dir() and (self.replace or not any(self.path.iterdir())):
                yield self
                return
            temporary = _temporary(_real(self.path))
            try:
                temporary.mkdir(self.allowed)
                yield Output(temporary, allowed=self.allowed)
                if self._is_already(temporary):
                    return
                self.path = next_free(self.path) if self.path.exists() else self.path
                temporary.rename(_real(self.path))
            finally:
                shutil.rmtree(temporary, ignore_errors=True)

    def _create(self, temporary: Path) -> BinaryIO:
        mode = 0o666 & self.allowed
        file = open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode))  # noqa: SIM115
        if self.replace and self.path.exists():
            temporary.chmod(self.path.stat().st_mode & self.allowed)
        return file

    def _publish(self, temporary: Path) -> None:
        if self.replace:
            temporary.replace(_real(self.path))
            return
        if self._is_already(temporary):
            return
        wanted = self.path
        while not _claim(_real(self.path), temporary):
            self.path = next_free(wanted)

    def _is_already(self, written: Path) -> bool:
        if not (self.resumed and self.path.exists()):
            return False
        if written.is_file():
            return filecmp.cmp(written, self.path, shallow=False)
        names = [each.name for each in written.iterdir()]
        return filecmp.cmpfiles(written, self.path, names, shallow=False)[0] == names


def plan_output(
    path: str | Path,
    force: bool,
    inputs: Iterable[Path],
    folder: bool = False,
    resume: bool = False,
) -> Output:
    """Where an output will go, or an error now rather than after the work.

    `inputs` are the files and folders that it is made from. `folder` allows it to be a folder.
    """
    path = Path(path)
    # The shell may have opened a file as standard input.
    inputs = [Path("/dev/stdin") if str(each) == "-" else each for each in inputs]
    with _explained(path):
        if not _is_stream(path):
            _check_not_an_input(path, inputs)
            _check_free(path, force or resume, folder)
            _check_writable(path)
        return Output(path, force, _allowed_by(inputs), resume)


def check_apart(out: Output | None, other: Output, flag: str) -> None:
    """`other` is a command's second output, which `flag` names."""
    if out and _real(out.path) == _real(other.path):
        raise GpcliError(f"--out and {flag} name the same file. Give each its own.")


def paths_among(*inputs: object) -> list[Path]:
    return [Path(each) for each in inputs if isinstance(each, str | os.PathLike)]


def _allowed_by(inputs: Iterable[Path]) -> int:
    """The permissions that let nobody read an output who cannot read all of its inputs."""
    allowed = ANYONE
    for path in inputs:
        if not (path.is_file() or path.is_dir()):
            continue
        status = path.stat()
        if status.st_mode & stat.S_IROTH:
            continue
        allowed &= ~stat.S_IRWXO
        if not (status.st_mode & stat.S_IRGRP and status.st_gid == os.getegid()):
            allowed &= ~stat.S_IRWXG
    return allowed


def next_free(path: Path) -> Path:
    """`fakes.csv.gz` if that name is free, else `fakes-2.csv.gz`, and so on."""
    return next(each for each in numbered(path) if not os.path.lexists(each))


def numbered(path: Path) -> Iterator[Path]:
    yield path
    stem, dot, suffixes = path.name.partition(".")
    for number in itertools.count(2):
        yield path.with_name(f"{stem}-{number}{dot}{suffixes}")


def is_standard_output(path: str | Path) -> bool:
    return STANDARD_STREAMS.get(str(path)) == 1


def _check_not_an_input(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        places = [path, path / source.name] if path.is_dir() else [path]
        if any(_is_same(source, place) for place in places):
            raise GpcliError(
                f"Writing {path} would replace {source}, which is in use. Choose another name."
            )


def _check_free(path: Path, force: bool, folder: bool) -> None:
    if path.is_dir() and not folder:
        raise GpcliError(f"{path} is a folder. Name a file, such as {path / 'result.csv'}.")
    if path.exists() and not force and (path.is_file() or any(path.iterdir())):
        raise GpcliError(f"{path} already exists. Choose another name, or replace it with --force.")


def _check_writable(path: Path) -> None:
    parent = path if path.is_dir() else _real(path).parent
    if not parent.is_dir():
        raise GpcliError(f"Cannot write {path}: there is no folder {parent}. Create it first.")
    with suppress(FileNotFoundError):
        path.stat()  # `exists` hides a name that is too long, or a link that loops.
    probe = _temporary(parent / "gpcli")  # Permission bits miss read-only mounts and quotas.
    probe.touch(exist_ok=False)
    probe.unlink()


def _claim(final: Path, temporary: Path) -> bool:
    """Give the file its name unless that is taken, in one step that no other writer can split."""
    try:
        try:
            final.hardlink_to(temporary)
        except OSError:  # Some file systems have no links. A name that is taken fails again here.
            final.touch(exist_ok=False)
            temporary.replace(final)
    except FileExistsError:
        return False
    return True


def _is_same(one: Path, other: Path) -> bool:
    return _real(one) == _real(other) or (one.exists() and other.exists() and one.samefile(other))


def _is_stream(path: Path) -> bool:
    """Devices and pipes are written in place: a rename would put a plain file where they were."""
    if str(path) in STANDARD_STREAMS:
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def _open_stream(path: Path) -> BinaryIO:
    # Opening /dev/stdout again would empty a file that the shell appends to.
    if descriptor := STANDARD_STREAMS.get(str(path)):
        return os.fdopen(os.dup(descriptor), "wb")
    return path.open("wb")


def _real(path: Path) -> Path:
    """Writing through a link changes the file it points to, and keeps the link."""
    return Path(os.path.realpath(path))


def _temporary(path: Path) -> Path:
    return path.with_name(f".{path.name[:50]}.{os.urandom(4).hex()}.tmp")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise  # The reader has left, as `head` does: nothing for the user to put right.
    except OSError as error:
        cause = error.strerror or error
        raise GpcliError(f"Cannot write {path}: {cause}. Choose another place.") from error
