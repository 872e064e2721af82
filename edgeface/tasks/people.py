"""Changes to the household, and the weights."""

import os
from pathlib import Path

from edgeface.control.board import household_of
from edgeface.household.edits import Edit, Effects, Tune
from edgeface.model import weights
from edgeface.tasks.report import progress
from edgeface.vision.pinned import BODY_NETWORK, NETWORKS


def change(config: Path, edits: list[Edit], agreed: list[str], undoable: bool) -> Effects:
    return household_of(config).change(*edits, agreed=agreed, undoable=undoable)


def preview(config: Path, edits: list[Edit]) -> Effects:
    return household_of(config).preview(*edits)


def settle(config: Path) -> None:
    household_of(config).settled()


def has_weights() -> bool:
    """Those for faces. GitHub may be out of reach where Hugging Face is not."""
    return weights.are_installed(NETWORKS.keys() - BODY_NETWORK)


def use_the_weights(config: Path) -> None:
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    household = household_of(config)
    try:
        for done, network in enumerate(NETWORKS.values()):
            progress("Downloading", done, len(NETWORKS))
            weights.fetch(network)
    finally:
        if has_weights():
            progress("Learning everybody again")
            household.change(Tune(best_recipe=True, liveness=household.first.liveness))
