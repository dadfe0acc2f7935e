"""How a search spends its trainings: on which copy of the victim, and how many on finalists."""

from dataclasses import dataclass

from gpcli.attacks.base import Task
from gpcli.attacks.tailored.rough import rough_copy, stopped_early
from gpcli.attacks.work import epoch_work, training_work
from gpcli.models.itemknn import ItemKnn
from gpcli.models.recipe import Recipe

WORK = 900_000_000
"""What a default search may take: under a minute on two cores."""
FEWEST_TRAININGS = 4
MOST_TRAININGS = 54
"""Also the default for a user's own recommender, whose cost is not known beforehand."""
MOST_ROUGH_TRAININGS = 100
MOST_NEIGHBOUR_TRAININGS = 12
"""A cover is planned and not searched for, so more would gain nothing."""

# On small data, rough copies understate an attack badly, and a victim may stop long before its
# last epoch. The victim itself is cheap there. Tuned on MovieLens, Last.fm and Amazon music.
SMALL_EPOCH = 250_000
CHEAP_TRAINING = WORK / 30

FINAL_SHARE = 0.3
"""Of the work, for the victim itself to judge the finalists."""
MOST_FINALISTS = 5
TRAININGS_PER_FINALIST = 6


@dataclass(frozen=True)
class Schedule:
    tries: int
    """Trainings of the rough copy."""
    finalists: int
    """Trainings of the whole victim, after those."""
    rough: Recipe | None = None
    whole: Recipe | None = None
    """Both None for a user's own recommender, which is its own copy."""
    dearer: float = 1.0
    """How many tries a finalist costs."""


def schedule_outside(trainings: int | None, effort: float) -> Schedule:
    trainings = trainings or max(round(effort * MOST_TRAININGS), FEWEST_TRAININGS)
    finalists = _finalists(trainings, dearer=1.0)
    return Schedule(tries=trainings - finalists, finalists=finalists)


def schedule_model(
    whole: Recipe, task: Task, trainings: int | None, effort: float, gp: bool
) -> Schedule:
    """On small data this trains the victim once, which counts among the `trainings`."""
    user_items = task.user_items
    small = epoch_work(user_items) <= SMALL_EPOCH
    if small and whole.settings.patience and (trainings is None or trainings > FEWEST_TRAININGS):
        whole = stopped_early(whole, task)
        trainings = trainings and trainings - 1
    whole_work = training_work(whole, user_items)
    rough = whole if small and whole_work <= CHEAP_TRAINING else rough_copy(whole, gp)
    rough_work = training_work(rough, user_items)
    dearer = whole_work / rough_work

    if trainings is None:
        tries = effort * WORK / rough_work
        with_finalists = int(tries * (1 - FINAL_SHARE + FINAL_SHARE / dearer))
        affordable = with_finalists if _finalists(with_finalists, dearer) else int(tries)
        trainings = max(min(affordable, round(effort * _most(rough, whole))), FEWEST_TRAININGS)
    finalists = _finalists(trainings, dearer)
    return Schedule(
        tries=trainings - finalists, finalists=finalists, rough=rough, whole=whole, dearer=dearer
    )


def _most(rough: Recipe, whole: Recipe) -> int:
    if issubclass(whole.kind, ItemKnn):
        return MOST_NEIGHBOUR_TRAININGS
    return MOST_TRAININGS if rough == whole else MOST_ROUGH_TRAININGS


def _finalists(trainings: int, dearer: float) -> int:
    """As many as `FINAL_SHARE` of the work pays for, or none if that is too few to compare."""
    affordable = int(trainings * FINAL_SHARE / (FINAL_SHARE + (1 - FINAL_SHARE) * dearer))
    count = min(affordable, trainings // TRAININGS_PER_FINALIST, MOST_FINALISTS)
    return count if count >= 2 else 0
