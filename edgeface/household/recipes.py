"""Which recipe, strictness and networks a household's model has."""

from dataclasses import replace

from edgeface.errors import EdgefaceError
from edgeface.household.draft import Draft
from edgeface.household.edits import Tune
from edgeface.household.reading import read_folder
from edgeface.household.words import names
from edgeface.model import weights
from edgeface.model.pipeline import Pipeline

NO_WEIGHTS = (
    "The weights are not installed, so the door would use a far weaker method, which needs"
    " recordings made at the door. Download them first, or go on without?"
)


def prepare_to_learn(draft: Draft) -> None:
    members = draft.members
    if not (members.people or members.pipeline.recipe.networks):
        members.strictness = draft.first.strictness or members.strictness
        if weights.choose_recipe().networks:
            members.strangers.examples.clear()  # their features are of another kind
            members.pipeline = _best_pipeline(draft.first.liveness)
        elif not any(doubt.kind == "no-weights" for doubt in draft.effects.doubts):
            draft.doubt("no-weights", NO_WEIGHTS)
    if members.pipeline.recipe.embedder.shows_the_face or not members.can_be_refitted:
        relearn(draft)


def tune(draft: Draft, edit: Tune) -> None:
    members = draft.members
    recipe = members.pipeline.recipe
    if draft.running is None:
        return
    if edit.best_recipe and not recipe.networks:
        members.pipeline = _best_pipeline(edit.liveness)
        relearn(draft)
    elif edit.best_recipe and not recipe.bodies:
        liveness = recipe.liveness if edit.liveness is None else edit.liveness
        members.pipeline = weights.pipeline_for(weights.for_a_door(recipe, liveness))
    elif edit.liveness and not recipe.liveness:
        members.pipeline = weights.pipeline_for(weights.for_a_door(recipe, True))
    elif edit.liveness is False:
        members.pipeline = replace(members.pipeline, recipe=replace(recipe, liveness=False))
    if edit.strictness not in (None, members.strictness):
        members.strictness = edit.strictness or members.strictness
        if not members.can_be_refitted:
            relearn(draft)


def relearn(draft: Draft) -> None:
    """Everybody, from their photos here: for a model that kept no examples, or a new recipe."""
    members, recipe = draft.members, draft.members.pipeline.recipe
    if recipe.embedder.shows_the_face:
        raise EdgefaceError(
            f"Nothing was changed: a model of the recipe {recipe.name} can only be trained as a"
            " whole. Change its gallery, train and sync."
        )
    old = {member: member.examples for member in members}
    for member in members:
        member.examples = []
    for member in members:
        if folder := draft.folders.get(member):
            member.examples = read_folder(members, member, folder)
    if missing := [member.person for member in members.people if not member.examples]:
        for member, examples in old.items():
            member.examples = examples
        raise EdgefaceError(
            f"Nothing was changed: the door would have to learn everybody again, and it has no"
            f" usable photo of {names(missing)}. Train on the laptop, and sync."
        )


def _best_pipeline(liveness: bool | None) -> Pipeline:
    return weights.pipeline_for(weights.for_a_door(weights.choose_recipe("sface"), liveness))
