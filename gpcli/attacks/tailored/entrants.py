"""The kinds of fake user that `tailored` tries, and the small changes between them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from gpcli.attacks.base import Task
from gpcli.attacks.search.candidates import Candidate

# The sizes and limits of the changes, chosen on Gowalla. Each is tried in both directions.
LONG_STRIDE, SHORT_STRIDE = 2.0, 1.4
WEIGHT_STEP = 0.5
HIGHEST_WEIGHT = 2.0
MOST_GROWTH = 3
DRAWS = 4
SOFTNESSES = (0.3, 0.2, 0.45, 0.12)


@dataclass(frozen=True)
class Cover:
    """Fillers that cover the most users' neighbour lists."""

    model: str
    fillers: int
    softness: float = SOFTNESSES[0]
    """How far short of a user's list a score still counts, as a share of the score to beat."""
    sharing: float = 1.0
    """The largest share of the fake users that may have one filler."""


@dataclass(frozen=True)
class BestSellers:
    """With no fillers, a profile is the targets alone."""

    fillers: int


@dataclass(frozen=True)
class Scattered:
    """The fillers of `bandwagon`, for data too thin to have audiences."""

    fillers: int


@dataclass(frozen=True)
class Earlier:
    """One of `Task.earlier`."""

    place: int


type Style = Candidate | Cover | BestSellers | Scattered | Earlier


@dataclass(frozen=True)
class Entrant:
    style: Style
    active: int
    """How many fake users take part. The others stay empty, so that a defence lets these pass."""


def changes_to(entrant: Entrant, task: Task, defended: bool) -> Iterator[Entrant]:
    """The likeliest to help come first."""
    if defended:
        yield from _other_numbers(entrant, LONG_STRIDE, task)
    for style in _other_styles(entrant.style, task.fillers):
        yield replace(entrant, style=style)
    if defended:
        yield from _other_numbers(entrant, SHORT_STRIDE, task)


def _other_numbers(entrant: Entrant, stride: float, task: Task) -> Iterator[Entrant]:
    for active in _either_way(entrant.active, stride, task.fake_users):
        yield replace(entrant, active=active)


def _other_styles(style: Style, most_fillers: int) -> Iterator[Style]:
    if isinstance(style, Earlier):
        return
    for fillers in _either_way(style.fillers, LONG_STRIDE, most_fillers):
        yield replace(style, fillers=fillers)
    if isinstance(style, Candidate):
        yield from _other_imitations(style)
    if isinstance(style, Cover):
        yield from (replace(style, softness=softness) for softness in SOFTNESSES)
        yield replace(style, sharing=style.sharing / 2)
    for fillers in (*_either_way(style.fillers, SHORT_STRIDE, most_fillers), most_fillers, 1):
        yield replace(style, fillers=fillers)
    if isinstance(style, Candidate):
        yield from (replace(style, draw=draw) for draw in range(DRAWS))


def _other_imitations(style: Candidate) -> Iterator[Candidate]:
    for sign in (-1, 1):
        if 0 <= (ownership := style.ownership + sign * WEIGHT_STEP) <= HIGHEST_WEIGHT:
            yield replace(style, ownership=ownership)
        if abs(growth := style.growth + sign) <= MOST_GROWTH:
            yield replace(style, growth=growth)
        if 0 <= (taste := style.taste + sign * WEIGHT_STEP) <= HIGHEST_WEIGHT:
            yield replace(style, taste=taste)


def _either_way(number: int, stride: float, most: int) -> tuple[int, int]:
    return min(max(round(number * stride), number + 1), most), max(int(number / stride), 1)
