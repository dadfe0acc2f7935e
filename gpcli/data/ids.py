"""Ids are text. This module orders them, finds them and makes new ones."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import get_close_matches
from heapq import nsmallest
from itertools import count, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpcli.core.errors import GpcliError
from gpcli.core.settings import listed

type Id = str | int | np.integer[Any]
type Ids = Id | Iterable[Id]
MAX_ID = 1000
"""Characters."""
SUGGESTIONS = 3
IDS_COMPARED = 100_000
"""For a suggestion by spelling, which is slow."""
INTEGER = re.compile(r"(-?[0-9]+)(\.0+)?")
FORMULA = re.compile(r"=|(?![-+][0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?\Z)[-+@].", re.DOTALL)
"""What a spreadsheet would run: anything that starts with one of these signs, except a number."""
MISSING = {"", "-", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"}
SPREADSHEET_DAMAGE = re.compile(r"#[A-Z/0]+[!?]|\d[.,]\d+[Ee]\+\d+")


def escape(text: str) -> str:
    """Keeps a spreadsheet from running the text."""
    return "'" + text if FORMULA.match(text) else text


def clean(cell: str) -> str:
    """The id in a cell, without padding or the mark of `escape`."""
    text = cell.strip()
    return text[1:] if text.startswith("'") and FORMULA.match(text, 1) else text


def looks_lost(text: str) -> bool:
    """NULL, #REF! or 7.65612E+16: an id that may stand for many lost ones."""
    return text.lower() in MISSING or bool(SPREADSHEET_DAMAGE.fullmatch(text))


def canonical_order(ids: Sequence[str], places: list[int]) -> list[int]:
    """`places` sorted by their ids: by value where all are integers, else as text."""
    places = sorted(places, key=ids.__getitem__)
    if all(map(INTEGER.fullmatch, map(ids.__getitem__, places))):
        places.sort(key=lambda place: _value(ids[place]))
    return places


def places_of(known: Sequence[str], wanted: Iterable[str]) -> NDArray[np.intp]:
    """The place of each wanted id, or -1."""
    places = {text: place for place, text in enumerate(known)}
    return np.array([places.get(text, -1) for text in wanted], np.intp)


def as_ids(wanted: Ids) -> list[str]:
    """Ids as someone typed them, without repeats."""
    return list(dict.fromkeys(clean(str(each)) for each in listed(wanted)))


def find_ids(known: Sequence[str], wanted: Ids, kind: str) -> NDArray[np.intp]:
    """The place of each wanted id, without repeats. `kind` is "user" or "item", for the error."""
    ids = as_ids(wanted)
    places = places_of(known, ids)
    if (places < 0).any():
        raise GpcliError(unknown(known, ids[places.argmin()], kind))
    return places


def unknown(known: Sequence[str], text: str, kind: str) -> str:
    return f"The data has no {kind} {text[:80]!r}. {nearest(known, text)}"


def nearest(known: Sequence[str], text: str) -> str:
    """A sentence that names the ids most like this one."""
    text = text[:MAX_ID]
    if INTEGER.fullmatch(text):
        integers = filter(INTEGER.fullmatch, known)
        near = nsmallest(
            SUGGESTIONS, integers, lambda each: (abs(_value(each) - _value(text)), each)
        )
    else:
        near = [each for each in known if text.casefold() in each.casefold()][:SUGGESTIONS]
    near = near or get_close_matches(text[:80], known[:IDS_COMPARED], SUGGESTIONS)
    if not near:
        return f"Its ids look like {', '.join(map(repr, known[:SUGGESTIONS]))}."
    return f"The nearest {'is' if len(near) == 1 else 'are'} {', '.join(map(repr, near))}."


def new_ids(real: Sequence[str], also_taken: Collection[str], how_many: int) -> list[str]:
    """Ids that nobody has, spelled as integers if the real ones are."""
    taken = {*real, *also_taken}
    if all(map(INTEGER.fullmatch, real)):
        return list(islice(_new_integers(real[0], taken, how_many), how_many))
    folded = {text.casefold() for text in taken}
    names = (f"fake-{number}" for number in count(1))
    return list(islice((name for name in names if name not in folded), how_many))


def _new_integers(example: str, taken: Collection[str], how_many: int) -> Iterator[str]:
    numbers = {_value(text) for text in taken if INTEGER.fullmatch(text)}
    start = max(numbers) + 1
    # The user's pipeline may keep ids in a type that the next number would overflow.
    if any(start <= limit < start + how_many for limit in (2**31, 2**63)):
        start = 1
    digits, point, zeros = example.partition(".")
    width = len(digits) if digits.startswith("0") else 0
    return (f"{number:0{width}}{point}{zeros}" for number in count(start) if number not in numbers)


def _value(integer: str) -> int:
    return int(integer.partition(".")[0])
