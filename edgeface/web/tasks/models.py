"""The weights, the recipe to train, and putting a model to use."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.model import weights
from edgeface.model.changes import describe_changes
from edgeface.model.install import model_at, previous_of, roll_back
from edgeface.model.model import Model
from edgeface.model.pipeline import Pipeline
from edgeface.settings.schema import Settings, load_settings
from edgeface.vision.pinned import NETWORKS
from edgeface.web.doors import Door, other_configs
from edgeface.web.records import Roster
from edgeface.web.tasks.report import progress

LOADING_S = 60.0


def has_weights(config: Path) -> bool:
    return all((weights.weights_folder() / each.file_name).exists() for each in NETWORKS.values())


def fetch_weights(config: Path) -> None:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    for done, network in enumerate(NETWORKS.values()):
        progress("Downloading", done, len(NETWORKS))
        weights.fetch(network)


def pipeline_to_train(settings: Settings) -> Pipeline:
    """As `edgeface train` chooses, except that a model from a laptop lends its own networks."""
    liveness, roster = settings.web.liveness, Roster.read(settings.model)
    if liveness is None and roster and roster.declines_liveness:
        liveness = False
    if not weights.weights_installed() and (model := model_at(settings.model)):
        if liveness and not model.recipe.liveness:
            raise EdgefaceError("Refusing photos needs the weights. Download them in Settings.")
        recipe = replace(model.recipe, liveness=model.recipe.liveness and liveness is not False)
        return Pipeline(recipe, model.pipeline.networks)
    recipe = weights.choose_recipe()
    return weights.pipeline_for(weights.for_a_door(recipe, liveness if recipe.networks else False))


def pipeline_to_look(settings: Settings) -> Pipeline:
    model = model_at(settings.model)
    return model.pipeline if model else weights.default_pipeline()


def doors_of(config: Path, model: Path) -> list[Door]:
    doors = map(Door, [config, *other_configs(config).values()])
    return [door for door in doors if door.settings.model == model]


def put_to_use(config: Path, path: Path, change: Callable[[], Model]) -> Model:
    """Make the change, and wait for the doors that run. If one refuses it, change back."""
    answers = {door: door.ask() for door in doors_of(config, path)}
    model = change()
    for door, before in ((door, each.status) for door, each in answers.items() if each):
        if not door.wait_for(partial(_has_decided, model, before), LOADING_S):
            raise EdgefaceError(f"The model is installed, but {door.title} has not loaded it.")
        if (now := door.ask()) and now.status.refusals > before.refusals and now.status.model_error:
            if previous_of(path).exists():
                roll_back(path)
            raise EdgefaceError(f"{door.title} refused the model. {now.status.model_error}")
    return model


def go_back(config: Path) -> str:
    path = load_settings(config).model
    before = model_at(path)
    return describe_changes(before, put_to_use(config, path, lambda: roll_back(path)))


def _has_decided(model: Model, before: Status, now: Status) -> bool:
    # A visit that the new model cut short must be stored before its person is erased.
    is_loaded = now.model == model.id and now.visits_model in (None, model.id)
    return is_loaded or now.refusals > before.refusals
