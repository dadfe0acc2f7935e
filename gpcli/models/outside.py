"""A user's own recommender as a victim: a Python function, or a program."""

import re
import shlex
import shutil
import subprocess
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from gpcli.core.digests import files_digest, function_digest, mentioned
from gpcli.core.environment import users_environment
from gpcli.core.errors import GpcliError, UnmeasurableError
from gpcli.core.files import Output
from gpcli.core.own_code import NamedFunction, call_own, label_of
from gpcli.core.seeds import derive, fingerprint
from gpcli.data import Dataset, read_top_k, write_csv
from gpcli.data.matrices import to_rows
from gpcli.models.list_faults import fault_in
from gpcli.models.victim import Victim
from gpcli_backends import Array

type VictimFunction = Callable[[csr_array, int, int], Array]

PLACEHOLDER = re.compile(r"\{(data|out|k|seed)\}")
LINES_SHOWN, BYTES_SHOWN = 10, 2000
"""Of a failed program's last output."""


class OutsideVictim(Victim):
    """It gets the accounts in a random order, so that nothing tells the fake ones apart."""

    @abstractmethod
    def lists(self, user_items: csr_array, k: int, seed: int) -> Array:
        """Sound lists for every row."""

    def __call__(
        self, user_items: csr_array, k: int, seed: int, real: Dataset | None = None
    ) -> Array:
        accounts = user_items.shape[0]
        order = np.random.default_rng(derive(seed, "order")).permutation(accounts)
        own_seed = derive(seed, "outside") % 2**31  # What any library accepts.
        top = self.lists(user_items[order], min(k, user_items.shape[1]), own_seed)
        return top[np.argsort(order)[: len(real.users) if real else accounts]]


@dataclass(frozen=True)
class FunctionVictim(OutsideVictim):
    function: VictimFunction

    def lists(self, user_items: csr_array, k: int, seed: int) -> Array:
        name = f"The victim {label_of(self.function)!r}"
        top = call_own(name, lambda: np.asarray(self.function(user_items.copy(), k, seed)))
        if fault := fault_in(top, user_items, k):
            raise UnmeasurableError(f"{name} gave bad lists: {fault}")
        return top[:, :k].astype(np.int32)

    def record(self) -> dict[str, Any]:
        record = {"function": label_of(self.function)}
        if isinstance(self.function, NamedFunction):
            record["place"] = fingerprint(self.function.place)
        return record

    def digest(self) -> str:
        return function_digest(self.function)


@dataclass(frozen=True)
class ProgramVictim(OutsideVictim):
    words: Sequence[str]
    items: Sequence[str]
    """The program sees the items' own ids, and numbers in place of the users'."""
    folder: Path

    @classmethod
    def parse(cls, command: str, items: Sequence[str]) -> Self:
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise GpcliError(f"Cannot split --victim-command into words: {error}.") from None
        if not {"data", "out"} <= set(PLACEHOLDER.findall(command)):
            raise GpcliError(
                "--victim-command needs {data} and {out}, as in 'python train.py {data} {out}'. "
                "It runs without a shell, so < and > do nothing."
            )
        if not shutil.which(words[0]):
            raise GpcliError(f"--victim-command: there is no program {words[0]!r} that can be run.")
        return cls(words, items, Path.cwd())

    def lists(self, user_items: csr_array, k: int, seed: int) -> Array:
        users = [str(row) for row in range(user_items.shape[0])]
        pairs = (
            (row, self.items[item]) for row, own in enumerate(to_rows(user_items)) for item in own
        )
        with TemporaryDirectory(prefix="gpcli-") as scratch:
            data, out, log = (Path(scratch, name) for name in ("data.csv", "lists.csv", "log"))
            write_csv(Output(data), ("user_id", "item_id"), pairs)
            self._run({"data": data, "out": out, "k": k, "seed": seed}, log)
            if not out.is_file():
                raise _failure("wrote nothing to {out}.", log)
            try:
                top = read_top_k(out, Dataset(user_items, user_items[:0], users, self.items))
            except GpcliError as error:
                fault = error.args[0].replace(str(out), "{out}").partition("\n")[0]
                raise _failure(f"wrote bad lists: {fault}", log) from error
            top = _padded(top, k)
            if fault := fault_in(top, user_items, k):
                raise _failure(f"wrote bad lists: {fault}", log)
        return top[:, :k]

    def record(self) -> dict[str, Any]:
        # Results get shared, and the other words may be paths or passwords.
        return {"program": Path(self.words[0]).name, "command": fingerprint(self.words)}

    def digest(self) -> str:
        named = [self.folder / word.rpartition("=")[2] for word in self.words if len(word) < 255]
        program = Path(shutil.which(self.words[0]) or self.words[0])
        beside = mentioned(" ".join(self.words), self.folder)
        return fingerprint(self.words, self.items, files_digest([program, *named, *beside]))

    def _run(self, values: dict[str, object], log: Path) -> None:
        words = [PLACEHOLDER.sub(lambda found: str(values[found[1]]), word) for word in self.words]
        with log.open("wb") as output:
            try:
                ended = subprocess.run(
                    words,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    cwd=self.folder,
                    env=users_environment(),
                    check=False,
                )
            except OSError as error:
                raise _failure(f"could not start: {error.strerror}.", log) from error
        if ended.returncode < 0:
            raise _failure(f"was killed by signal {-ended.returncode}.", log)
        if ended.returncode:
            raise _failure(f"ended with status {ended.returncode}.", log)


def _padded(top: Array, k: int) -> Array:
    return np.pad(top, ((0, 0), (0, max(k - top.shape[1], 0))), constant_values=-1)


def _failure(what: str, log: Path) -> UnmeasurableError:
    with log.open("rb") as output:
        output.seek(max(log.stat().st_size - BYTES_SHOWN, 0))
        lines = output.read().decode(errors="replace").splitlines()[-LINES_SHOWN:]
    shown = "".join(f"\n  {line!r}" for line in lines)
    last = f" Its last output:{shown}" if lines else ""
    return UnmeasurableError(f"The victim's program {what}{last}")
