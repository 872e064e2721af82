"""When to look at the picture, and when to spend a costly view on a face."""

from edgeface.door.kept_name import TRUSTED_S
from edgeface.door.visit import Visit

LOOK_S = 0.3
EAGER_LOOK_S = 0.12  # while a decision may be near
VIEWS_PER_LOOK = 4  # a crowd takes turns, so that no single look takes long
HURRIED_VIEWS = 12  # that may give a name follow one another without a pause
EAGER_TRIES = 40  # at a face that is too poor to score: about the time that walking up takes
DOUBTED_VIEW_S = 0.35  # while a name is in doubt
POOR_FACE_S = 0.55  # between tries at a face that stays too poor to score
SLOW_VIEW_S = 1.25
RECHECK_S = TRUSTED_S  # a decided visit whose face has shown no break


def look_interval_s(in_view: list[Visit], looked_s: float) -> float:
    """Near a decision, the looks are spread evenly until the next view."""
    waits_s = [view_due_s(visit) - looked_s for visit in in_view if _decision_is_near(visit)]
    if not waits_s:
        return LOOK_S
    wait_s = min(waits_s)
    return max(EAGER_LOOK_S, wait_s if wait_s <= LOOK_S else min(wait_s / 2, LOOK_S))


def view_due_s(visit: Visit) -> float:
    return visit.track.tried_s + _wait_s(visit)


def _wait_s(visit: Visit) -> float:
    if visit.track.poor_tries:
        return 0.0 if visit.track.poor_tries < EAGER_TRIES else POOR_FACE_S
    if not visit.views or visit.challenger:
        return 0.0
    if visit.kept_name and visit.kept_name.doubt:
        return DOUBTED_VIEW_S
    interval_s = visit.evidence.view_interval_s
    if _decision_is_near(visit):
        return 0.0 if _promising(visit) and visit.frames < HURRIED_VIEWS else interval_s
    if not visit.undecided:
        return SLOW_VIEW_S if visit.track.broken else RECHECK_S
    return SLOW_VIEW_S if interval_s else 0.0  # a recipe with no interval has cheap views


def _decision_is_near(visit: Visit) -> bool:
    if visit.track.poor_tries >= EAGER_TRIES:
        return False
    if visit.challenger:
        return True
    if visit.kept_name:
        return visit.kept_name.doubt > 0
    wanted_views = visit.evidence.eager_views if visit.undecided else 1
    return _promising(visit) or visit.evidence.scores.count < wanted_views


def _promising(visit: Visit) -> bool:
    refused = visit.liveness and visit.liveness.has_failed
    return visit.evidence.latest.member is not None and not refused
