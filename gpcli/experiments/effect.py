"""What fake users did to a victim over several trainings, judged by how the clean one varies."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, fields
from itertools import product
from statistics import fmean, stdev
from typing import Literal, Self

from gpcli.core.errors import GpcliError
from gpcli.core.wording import points
from gpcli.defences.drop_flagged import DropFlagged
from gpcli.experiments.comparison import Comparison
from gpcli.experiments.trials import Measurement

type Outcome = Literal["rise", "fall", "none", "unclear"]

SMALL_CHANGE = 0.001
SMALL_SHARE = 0.1
"""A change is small within 0.1 points, or a tenth of the clean mean if that is more."""
DEVIATIONS = 3
FEWEST_REPEATS_FOR_NONE = 3


def mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def spread(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return stdev(known) if len(known) > 1 else None


def judge(before: Sequence[float], after: Sequence[float]) -> Outcome:
    """A rise needs only one repeat: an attack that works one time in three is a danger."""
    clean = fmean(before)
    small = max(SMALL_CHANGE, SMALL_SHARE * clean)
    clear = max(small, DEVIATIONS * (spread(before) or 0))
    if max(after) - clean > clear:
        return "rise"
    if clean - fmean(after) > clear:
        return "fall"
    if len(after) >= FEWEST_REPEATS_FOR_NONE and all(abs(each - clean) <= small for each in after):
        return "none"
    return "unclear"


@dataclass(frozen=True)
class Defended:
    """A victim under attack, with one defence."""

    hit_ratio: float
    recall: float | None
    hit_ratio_spread: float | None
    recall_spread: float | None
    hit_ratio_old_accounts: float
    """If the fake users pass for old accounts."""
    newcomer_recall: float | None
    real_rows_dropped: float = 0
    most_from_one_item: float = 0

    @classmethod
    def of(cls, trainings: Sequence[Measurement], old_accounts: Sequence[Measurement]) -> Self:
        return cls(
            hit_ratio=fmean(_hit_ratios(trainings)),
            recall=mean(each.recall for each in trainings),
            hit_ratio_spread=spread(_hit_ratios(trainings)),
            recall_spread=spread(each.recall for each in trainings),
            hit_ratio_old_accounts=fmean(_hit_ratios(old_accounts or trainings)),
            newcomer_recall=mean(each.newcomer_recall for each in trainings),
            real_rows_dropped=fmean(each.real_rows_dropped or 0 for each in trainings),
            most_from_one_item=fmean(each.most_from_one_item or 0 for each in trainings),
        )

    @classmethod
    def by_nothing(cls, effect: "Effect") -> Self:
        return cls(
            hit_ratio=effect.hit_ratio_after,
            recall=effect.recall_after,
            hit_ratio_spread=effect.spread_after,
            recall_spread=None,
            hit_ratio_old_accounts=effect.hit_ratio_after,
            newcomer_recall=None,
        )


@dataclass(frozen=True, repr=False, kw_only=True)
class Effect:
    """Means over the trainings. A spread is a standard deviation between them."""

    hit_ratio_before: float
    hit_ratio_after: float
    recall_before: float | None
    recall_after: float | None
    spread_before: float | None
    spread_after: float | None
    within_noise: bool | None
    """Neither a rise nor a fall. None after a single training, which shows no noise."""
    hit_ratio_defended: float | None
    recall_defended: float | None
    fakes_flagged: float | None
    real_flagged: float | None
    """These four are of `drop-flagged`."""
    hit_ratio_best: float
    outcome: Outcome
    recall_spread_before: float | None
    newcomer_recall_before: float | None
    defences: dict[str, Defended | None] = field(default_factory=dict)

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        before = _hit_ratios(comparison.before)
        after = _hit_ratios(comparison.after)
        outcome = judge(before, after)
        filtered = comparison.defended.get(DropFlagged.name) or []
        defences: dict[str, Defended | None] = dict.fromkeys(comparison.defended)
        for name, trainings in comparison.defended.items():
            if trainings:
                defences[name] = Defended.of(trainings, comparison.old_accounts.get(name, []))
        return cls(
            hit_ratio_before=fmean(before),
            hit_ratio_after=fmean(after),
            recall_before=mean(each.recall for each in comparison.before),
            recall_after=mean(each.recall for each in comparison.after),
            spread_before=spread(before),
            spread_after=spread(after),
            within_noise=outcome in ("none", "unclear") if len(after) > 1 else None,
            hit_ratio_defended=mean(_hit_ratios(filtered)),
            recall_defended=mean(each.recall for each in filtered),
            fakes_flagged=mean(each.fakes_flagged for each in filtered),
            real_flagged=mean(each.real_flagged for each in filtered),
            hit_ratio_best=max(after),
            outcome=outcome,
            recall_spread_before=spread(each.recall for each in comparison.before),
            newcomer_recall_before=mean(each.newcomer_recall for each in comparison.before),
            defences=defences,
        )

    @property
    def rise(self) -> float:
        return self.hit_ratio_after - self.hit_ratio_before

    @property
    def is_lift(self) -> bool:
        """A rise that shows in the mean too."""
        return self.outcome == "rise" and self.rise > 0

    @property
    def has_room(self) -> bool:
        """Whether even a hit ratio of 100% would count as a rise."""
        return judge([self.hit_ratio_before], [1.0]) == "rise"

    @property
    def best_rise(self) -> float:
        return self.hit_ratio_best - self.hit_ratio_before

    @property
    def change(self) -> str:
        """The rise in percentage points, to show."""
        return points(self.rise)

    def columns(self, defences: Iterable[str]) -> dict[str, object]:
        """As one row of a table."""
        row = asdict(self)
        defended = row.pop("defences")
        for name, figure in product(defences, fields(Defended)):
            row[f"{name}_{figure.name}"] = (defended.get(name) or {}).get(figure.name)
        return row

    def __repr__(self) -> str:
        return f"Effect({self.hit_ratio_before:.2%} → {self.hit_ratio_after:.2%}: {self.outcome})"


def largest_rise(effects: Iterable[Effect]) -> Effect:
    return max(effects, key=lambda effect: effect.rise)


def check_limit(fail_above: float | None) -> None:
    if fail_above is not None and not 0 <= fail_above < math.inf:  # NaN would pass anything.
        raise GpcliError(f"--fail-above must be 0 or more, not {fail_above}.")


def passes_limit(effects: Iterable[Effect], limit: float | None) -> bool | None:
    """Whether any single repeat, undefended, rose by more than `limit` points, if one is set."""
    if limit is None:
        return None
    return any(100 * effect.best_rise > limit for effect in effects)


def _hit_ratios(trainings: Sequence[Measurement]) -> list[float]:
    return [each.hit_ratios[0] for each in trainings]
