"""Who in one model is who in another: by inner id, else by face, else by name."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from edgeface.media.types import Array
from edgeface.model.guard import margins_over_crowd
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.verifiers import Correlation, Euclidean, NearestNeighbour, Svm
from edgeface.vision.features import unit

MAX_EXAMPLES = 8
SAME_NAME_BONUS = 0.05  # settles it between twins


@dataclass(frozen=True, eq=False)
class Likeness:
    """Enough of a member to find them in another model."""

    person: Person
    kind: str  # only features of one kind can be compared
    examples: Array  # a row of features each


def likenesses(model: Model | None) -> list[Likeness]:
    return [
        Likeness(person, feature_kind(model), _examples(model, member))
        for member, person in enumerate(model.people if model else ())
        if model
    ]


def successors(before: Sequence[Likeness], after: Model) -> list[Person | None]:
    """For each of `before`, who they are in `after`. Only a merged person can be several."""
    by_key = {key: each for each in after.people for key in (*each.merged_keys, each.key) if key}
    found = [by_key.get(old.person.key) for old in before]
    same_face, other_face = compare(before, after)
    pairs = product(before, after.people)
    same_name = np.array([a.person.id == b.id for a, b in pairs], bool).reshape(same_face.shape)
    ranks = np.where(same_face > 0, 1 + same_face + SAME_NAME_BONUS * same_name, 0.0)
    ranks = np.maximum(ranks, same_name & ~other_face)
    for row, column in sorted(np.argwhere(ranks).tolist(), key=lambda at: -ranks[at[0], at[1]]):
        new = after.people[column]
        if found[row] is None and (new not in found or new.merged_keys):
            found[row] = new
    return found


def with_keys_of(earlier: Model | None, model: Model) -> Model:
    """A model that was trained afresh, with the inner ids that its people already had."""
    before = likenesses(earlier)
    keys = {new: old.person.key for old, new in zip(before, successors(before, model), strict=True)}
    people = tuple(replace(each, key=keys.get(each, each.key)) for each in model.people)
    return replace(model, people=people) if len({p.key for p in people}) == len(people) else model


def feature_kind(model: Model) -> str:
    return f"{model.recipe.features}/{model.recipe.normalisation}"


def compare(before: Sequence[Likeness], after: Model) -> tuple[Array, Array]:
    """For each pair: by how much it is surely one face, if above 0, and whether surely two."""
    same = np.zeros((len(before), len(after.people)))
    other = same.astype(bool)
    scale, templates = after.recipe.scale, after.templates
    for row, old in enumerate(before):
        if old.kind != feature_kind(after) or not len(old.examples):
            continue
        if scale and templates is not None:
            mean = unit(old.examples.mean(axis=0))[None]
            same[row] = margins_over_crowd(mean, templates, scale) - scale.one_person_over_crowd
            # A laptop's namesake must not be taken for somebody who was added at the door.
            is_new = [old.person.added_here != each.added_here for each in after.people]
            bars = np.where(is_new, scale.stranger_below, scale.somebody_else)
            other[row] = templates @ mean[0] < bars
        else:
            named = [after.calibration.verdict(after.scores(each)).member for each in old.examples]
            same[row] = [named.count(column) / len(named) - 0.5 for column in range(same.shape[1])]
    return same, other


def _examples(model: Model, member: int) -> Array:
    match model.scorer.verifier:
        case Correlation(templates=means) | Euclidean(means=means):
            rows = means[[member]]
        case NearestNeighbour(samples=samples, starts=starts):
            rows = np.split(samples, starts[1:])[member]
        case Svm(support=support, coefficients=coefficients):
            rows = support[coefficients[:, member] > 0]
        case other:
            raise TypeError(other)
    rows = rows[:: max(1, len(rows) // MAX_EXAMPLES)][:MAX_EXAMPLES]
    if projection := model.scorer.projection:
        rows = rows @ np.linalg.pinv(projection.axes) + projection.mean
    return rows.astype(np.float32)
