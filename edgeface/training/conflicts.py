"""One face under two names, where the two are not alike enough for the door to refuse both."""

import numpy as np

from edgeface.gallery.folders import Note
from edgeface.gallery.samples import Samples, matrix
from edgeface.media.types import Array
from edgeface.model.model import Model
from edgeface.model.person import Person


def resembled(model: Model, member: int | None, vectors: Array) -> Person | None:
    """The other member whose name half of these faces would get, if they had no other."""
    doubles = [
        pair for pair in model.doubles if member is not None and model.people[member] in pair
    ]
    for pair in doubles:
        return next(each for each in pair if model.people.index(each) != member)
    shares = _excesses(model, member, vectors) >= 0
    if not shares.size or shares.mean(axis=0).max() < 0.5:
        return None
    return model.people[int(shares.mean(axis=0).argmax())]


def second_names(model: Model, samples: Samples) -> list[Note]:
    """For each member who resembles another, the photo or visit that does so most."""
    notes = []
    for member, own in enumerate(samples.members.values()):
        if model.concern(member) != "double" and (other := resembled(model, member, matrix(own))):
            closest = _excesses(model, member, matrix(own))[:, model.people.index(other)].argmax()
            reason = (
                f"{model.people[member].name} looks like {other.name} here, so the door may confuse"
                " them. If they are one person, merge the two folders"
            )
            notes.append(Note(own[closest].file, reason))
    return notes


def _excesses(model: Model, member: int | None, vectors: Array) -> Array:
    """A row for each face, and a column for each member but their own."""
    count = len(model.people)
    bars = np.array([model.plain_thresholds(model.crowding(each)) for each in vectors])
    excesses = model.scorer.scores(vectors)[:, :count] - bars
    return np.where(np.arange(count) == member, -np.inf, excesses)
