"""Whose face does a view show? A track only says where to look. Nothing is changed here."""

from enum import Enum, auto

from edgeface.door.view import View
from edgeface.door.visit import Visit
from edgeface.model.decision import UNSURE
from edgeface.model.model import Model
from edgeface.vision.quality import GOOD


class Whose(Enum):
    OWN = auto()  # of the visit whose track it was taken on
    UNCLEAR = auto()  # one odd view proves nothing
    FALSE_START = auto()  # its own after all: a poor first view is unlike even its own face
    NEWCOMER = auto()  # somebody else stands where the visit's face was


def associate(view: View, visit: Visit, unplaced: list[Visit], model: Model) -> Whose | Visit:
    """The answer is one of the `unplaced` visits if its face came back, or two people crossed."""
    if _could_be_own(view, visit, model):
        return Whose.OWN
    elsewhere = model.recipe.embedder.same_visitor.elsewhere
    needed = elsewhere + (1 - view.quality.weight) * view.lenience
    for other in sorted(unplaced, key=lambda other: -view.likeness(other.views)):
        if view.likeness(other.views) >= needed and not _is_ruled_out(view, other, model):
            return other
    if not visit.views and not visit.person:
        return Whose.OWN
    if not visit.challenger:
        return Whose.UNCLEAR
    if visit.undecided and visit.evidence.scores.weight < GOOD:
        return Whose.FALSE_START
    return Whose.NEWCOMER


def _could_be_own(view: View, visit: Visit, model: Model) -> bool:
    """That does not keep a name: see `KeptName`."""
    if visit.person and model.person(view.verdict) == visit.person:
        return True
    limits = model.recipe.embedder.same_visitor
    needed = limits.broken if visit.track.broken else limits.unbroken
    if visit.person:
        needed = limits.broken + limits.named_extra
    return view.likeness(visit.views) >= needed and not _is_ruled_out(view, visit, model)


def _is_ruled_out(view: View, visit: Visit, model: Model) -> bool:
    """However like the earlier views it is, the model says that it is not this member."""
    if not visit.person or view.verdict == UNSURE:
        return False
    named = model.person(view.verdict)
    return named != visit.person if named else view.quality.good
