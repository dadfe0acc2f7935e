"""From the victims and defences that a user names to an experiment."""

from collections.abc import Iterable, Mapping
from typing import Any

from gpcli.core.errors import GpcliError
from gpcli.core.keywords import ModelKeywords
from gpcli.core.own_code import labelled
from gpcli.core.public import only
from gpcli.core.run import Run
from gpcli.core.settings import look_up, refuse
from gpcli.data import Dataset
from gpcli.defences import DEFENCES
from gpcli.defences.base import Defence
from gpcli.defences.newcomers import newcomers
from gpcli.defences.own import DefenceFunction, OwnDefence
from gpcli.experiments.experiment import Experiment, TrialSettings
from gpcli.models import MODELS
from gpcli.models.outside import FunctionVictim, ProgramVictim, VictimFunction
from gpcli.models.recipe import Recipe
from gpcli.models.victim import ModelVictim, Victim

type VictimChoice = str | VictimFunction
type Victims = VictimChoice | Iterable[VictimChoice] | Mapping[str, VictimChoice]
type DefenceChoice = str | DefenceFunction
type Defences = DefenceChoice | Iterable[DefenceChoice] | Mapping[str, DefenceChoice]

DEFAULT_VICTIM = "mf-bpr"
PROGRAM_LABEL = "command"


def plan_experiment(
    data: Dataset,
    run: Run,
    victims: Victims,
    victim_command: str | None,
    usual_victims: Iterable[str],
    defend_with: Defences,
    keywords: Mapping[str, Any],
) -> Experiment:
    """Takes the settings of the trials and of the victims' models from `keywords`."""
    settings = TrialSettings.choose(keywords, data, run)
    model_values = only(ModelKeywords, keywords)
    return Experiment(
        data=data,
        victims=_choose_victims(victims, victim_command, usual_victims, model_values, data, run),
        defences=_choose_defences(defend_with, settings.defend),
        newcomers=newcomers(data),
        settings=settings,
        run=run,
    )


def _choose_defences(wanted: Defences, all_built_in: bool) -> dict[str, Defence]:
    defences = dict(DEFENCES) if all_built_in else {}
    for label, choice in labelled(wanted, "defence").items():
        if callable(choice):
            defences[label] = OwnDefence(choice)
        else:
            defences[label] = look_up(DEFENCES, choice, "defence")
    return defences


def _choose_victims(
    wanted: Victims,
    command: str | None,
    usual: Iterable[str],
    model_values: Mapping[str, Any],
    data: Dataset,
    run: Run,
) -> dict[str, Victim]:
    """`usual` stand in where none is named. Each model setting goes to the victims that have it."""
    chosen = labelled(wanted, "victim")
    if not chosen and command is None:
        chosen = labelled(usual, "victim")

    victims: dict[str, Victim] = {}
    unused = dict(model_values)
    for label, choice in chosen.items():
        if callable(choice):
            victims[label] = FunctionVictim(choice)
            continue
        settings_class = look_up(MODELS, choice, "victim").settings_class
        recipe = Recipe.of(
            choice, settings_class.own(model_values), run.paper, validated=bool(data.held_out.nnz)
        )
        recipe.check_memory(data.train, run.device())
        victims[label] = ModelVictim(recipe, run)
        unused = settings_class.others(unused)
    if command is not None:
        if PROGRAM_LABEL in victims:
            raise GpcliError(f"The label {PROGRAM_LABEL!r} is for --victim-command. Use another.")
        victims[PROGRAM_LABEL] = ProgramVictim.parse(command, data.items)
    refuse(unused, " or ".join(victims))
    return victims
