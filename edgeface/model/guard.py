"""What the crowd adds to a model's own thresholds.

This needs only the templates, and is done whenever a model is opened. So a model file from before
there was a crowd is guarded like a new one.
"""

from dataclasses import replace

import numpy as np

from edgeface.media.types import Array
from edgeface.model.crowd import crowding, sunglasses
from edgeface.model.decision import NEVER_NAMED, Calibration
from edgeface.model.recipes import Recipe, Strictness
from edgeface.model.verifiers import Correlation, Scorer
from edgeface.vision.embedders import CosineScale

SUNGLASSES_RANGE = (0.3, 0.8)  # bare faces hardly reach the first; the second is surely sunglasses


def guarded(
    calibration: Calibration, scorer: Scorer, recipe: Recipe, strictness: Strictness
) -> Calibration:
    if not (scale := recipe.scale) or not len(calibration.reject):
        return calibration
    assert isinstance(scorer.verifier, Correlation)
    templates, members = scorer.verifier.templates, len(calibration.reject)
    # Faces in sunglasses are alike in a way that the crowd's nearest faces do not show.
    extra = np.interp(sunglasses(templates), SUNGLASSES_RANGE, (0, scale.sunglasses_extra))
    accept = np.maximum(calibration.accept, scale.accept[strictness] + extra)
    accept[:members][one_person(templates[:members], scale).any(axis=1)] = NEVER_NAMED
    margin = scale.over_crowd[strictness] + scale.per_tenfold_members * np.log10(members)
    crowded = crowding(templates)
    youth = crowded[:members] - scale.adult_crowding  # a child outgrows their photos
    return replace(
        calibration,
        accept=accept,
        reject=scale.stranger_below - np.clip(youth, 0, scale.children_fall_further),
        crowded=margin + scale.per_crowding * crowded,
        per_crowding=scale.per_crowding,
    )


def one_person(templates: Array, scale: CosineScale) -> Array:
    """For each pair of different rows, whether they are too alike to be two people."""
    alike = margins_over_crowd(templates, templates, scale) >= scale.one_person_over_crowd
    np.fill_diagonal(alike, False)
    return alike


def margins_over_crowd(rows: Array, columns: Array, scale: CosineScale) -> Array:
    """The cosines of each pair, less what faces as crowded as theirs reach by chance."""
    left, right = (np.maximum(crowding(each), scale.adult_crowding) for each in (rows, columns))
    return rows @ columns.T - scale.per_crowding * (left[:, None] + right)
