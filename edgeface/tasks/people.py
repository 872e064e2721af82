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


def has_weights() -> bool:
    return weights.are_installed(NETWORKS)


def use_the_weights(config: Path) -> None:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    for done, network in enumerate(NETWORKS.values()):
        progress("Downloading", done, len(NETWORKS))
        weights.fetch(network)
    progress("Learning everybody again")
    household = household_of(config)
    household.change(Tune(best_recipe=True, liveness=household.first.liveness))
