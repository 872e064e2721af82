"""Changes to the household, and the weights."""

import os
from pathlib import Path

from edgeface.control.board import household_of
from edgeface.household.edits import Edit, Effects, Tune
from edgeface.model import weights
from edgeface.tasks.report import progress
from edgeface.vision.pinned import NETWORKS


def change(config: Path, edits: list[Edit], agreed: list[str], undoable: bool) -> Effects:
    return household_of(config).change(*edits, agreed=agreed, undoable=undoable)


def preview(config: Path, edits: list[Edit]) -> Effects:
    return household_of(config).preview(*edits)


def settle(config: Path) -> None:
    household_of(config).settled()


def use_the_weights(config: Path) -> None:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    household = household_of(config)
    try:
        for done, network in enumerate(NETWORKS.values()):
            progress("Downloading", done, len(NETWORKS))
            weights.fetch(network)
    finally:
        if weights.enough_for_a_door():
            progress("Learning everybody again")
            household.change(Tune(best_recipe=True, liveness=household.first.liveness))
