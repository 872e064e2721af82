"""What the owner should hear before the door learns a face."""

import numpy as np

from edgeface.household.draft import Draft
from edgeface.household.members import Member, vectors_of
from edgeface.household.photos import STRANGERS
from edgeface.media.types import Array
from edgeface.model.examples import Example
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.training.conflicts import resembled


def before_learning(draft: Draft, member: Member, new: list[Example]) -> None:
    if member.person == STRANGERS:
        return
    name = member.person.name
    if is_unlike(draft.members.base, member, vectors_of(new)):
        text = (
            f"These do not look like {name}. Learn them as {name} all the same? If this is somebody"
            " else, give them a name of their own."
        )
        draft.doubt("unlike", text, member.person)
    if same := draft.members.strangers_like(Member(member.person, new)):  # it would never be named
        text = (
            f"This face is among the known strangers. Take it out of them, and learn it as {name}?"
        )
        draft.doubt("was-a-stranger", text, member.person)
        draft.untrain(draft.members.strangers, same)


def is_unlike(model: Model, member: Member, vectors: Array) -> bool:
    """Whether most of these faces would be a stranger's, if the model knew only this member."""
    keys = [person.key for person in model.people]
    if member.person.key not in keys:
        return False
    row = keys.index(member.person.key)
    return bool(np.median(model.scorer.scores(vectors)[:, row]) < model.calibration.reject[row])


def after_learning(draft: Draft, model: Model) -> None:
    for member, vectors in draft.taught:
        row = model.people.index(member.person) if member.person in model.people else None
        if other := resembled(model, row, vectors):
            _ask_about(
                draft, member.person, other, {member.person, other} in map(set, model.doubles)
            )
        if row is not None:
            scores, crowding = model.scorer.scores(vectors), map(model.crowding, vectors)
            named = [each.member for each in map(model.calibration.verdict, scores, crowding)]
            draft.effects.still_missed |= 2 * named.count(row) < len(named)


def _ask_about(draft: Draft, person: Person, other: Person, is_double: bool) -> None:
    text = f"These look like {other.name}."
    if person == STRANGERS:
        text += f" If they count as a stranger's, the door may stop naming {other.name}."
        draft.doubt("hides-a-member", text, person, other)
    else:
        text += " Under two names, the door would name neither." * is_double
        text += f" Add them to {other.name}, or is this somebody else?"
        draft.doubt("looks-like", text, person, other)
