"""Whom a new model adds, removes and renames. A renamed person is known by their features."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from edgeface.media.types import Array
from edgeface.model.guard import one_person
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.verifiers import Correlation, Euclidean, NearestNeighbour, Svm
from edgeface.vision.features import unit

MAX_EXAMPLES = 8


@dataclass(frozen=True, eq=False)
class Likeness:
    """Enough of a member to find them in another model."""

    person: Person
    kind: str  # only features of one kind can be compared
    examples: Array  # a row of features each


@dataclass(frozen=True)
class Changes:
    added: tuple[Person, ...]
    removed: tuple[Person, ...]
    renamed: dict[Person, Person]
    removes_everybody: bool

    def __str__(self) -> str:
        parts = {
            "Added": names(self.added),
            "Removed": names(self.removed),
            "Renamed": ", ".join(f"{old.name} to {new.name}" for old, new in self.renamed.items()),
        }
        return " ".join(f"{title}: {text}." for title, text in parts.items() if text)


def names(people: Iterable[Person]) -> str:
    return ", ".join(person.name for person in people)


def likenesses(model: Model) -> list[Likeness]:
    return [
        Likeness(person, _kind(model), _examples(model, member))
        for member, person in enumerate(model.people)
    ]


def changes(before: Sequence[Likeness], after: Model) -> Changes:
    by_id = {person.id: person for person in after.people}
    known = {each.person.id for each in before}
    # Only a newcomer can be the new name, or a removed member would pass for their brother.
    newcomers = [each for each in likenesses(after) if each.person.id not in known]
    successors = {
        old.person: by_id.get(old.person.id)
        or next((new.person for new in newcomers if _is_same(old, new, after)), None)
        for old in before
    }
    return Changes(
        added=tuple(person for person in after.people if person not in successors.values()),
        removed=tuple(old for old, new in successors.items() if new is None),
        renamed={old: new for old, new in successors.items() if new and new != old},
        removes_everybody=bool(before) and not any(successors.values()),
    )


def describe_changes(before: Model | None, after: Model) -> str:
    return str(changes(likenesses(before) if before else [], after))


def _is_same(old: Likeness, new: Likeness, model: Model) -> bool:
    if old.kind != new.kind:
        return False
    if scale := model.recipe.scale:
        means = unit(np.stack([old.examples.mean(axis=0), new.examples.mean(axis=0)]))
        return bool(one_person(means, scale).any())
    named = [model.person(model.calibration.verdict(model.scores(row))) for row in old.examples]
    return named.count(new.person) > len(named) / 2


def _kind(model: Model) -> str:
    return f"{model.recipe.features}/{model.recipe.normalisation}"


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
