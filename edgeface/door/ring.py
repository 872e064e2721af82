"""Who is there when the bell rings: never somebody who just was, nor one who comes later."""

from collections.abc import Sequence

from edgeface.door.events import Event, Presence
from edgeface.door.visit import Visit
from edgeface.door.visits import Visits
from edgeface.media.types import Image

NOT_LOOKED, NOBODY = "the camera gave no picture", "nobody in view"
GATHER_S = 1.0  # after the first caller is seen, by when all who are with them have been
LOOK_FOR_S = 3.0  # for a caller who is not in view, or is no longer
NO_VISIT = 0


class Ring:
    def __init__(self) -> None:
        self.is_decided = False
        self._token = object()  # each caller's visit holds it, also when that goes on as another
        self._first_look_s = self._first_seen_s = self._last_seen_s = float("inf")
        self._there: list[Presence] = []
        self._picture: Image | None = None

    def look(
        self, visits: Visits, faceless: Sequence[Visit], has_shape: bool, picture: Image | None
    ) -> None:
        """`has_shape` if a body is in view that cannot be told from a coat."""
        now_s = visits.now_s
        self._first_look_s = min(self._first_look_s, now_s)
        faces = [visit for visit in visits.in_view if not visit.is_worn]
        in_view = [*(visit for visit in faces if visit.shows_somebody), *faceless]
        if is_gathering := now_s - self._first_seen_s <= GATHER_S:
            for visit in in_view:
                visit.rings.add(self._token)
        if callers := [visit for visit in in_view if self._token in visit.rings]:
            self._first_seen_s, self._last_seen_s = min(self._first_seen_s, now_s), now_s
            self._there = [_presence(visit, visit in faces) for visit in callers]
            self._picture = picture
            awaited = callers + faces * is_gathering
            self.is_decided = all(visit in faces and self._is_sure(visit) for visit in awaited)
        elif self._last_seen_s < now_s:
            self.forget_names()
            self.is_decided = now_s - self._last_seen_s >= LOOK_FOR_S
        else:
            self._there = [Presence(NO_VISIT, "unsure", None)] * has_shape
            self._picture, self.is_decided = picture, now_s - self._first_look_s >= LOOK_FOR_S

    def forget_names(self) -> None:
        """The callers are out of sight. They still count, since they rang."""
        self._there = [Presence(each.visit, "unsure", None) for each in self._there]

    def answer(self, now_s: float) -> Event:
        reason = NOT_LOOKED if self._first_look_s > now_s else None if self._there else NOBODY
        return rang(now_s, reason, self._there, self._picture)

    def _is_sure(self, visit: Visit) -> bool:
        if not (kept := visit.kept_name):
            return visit.is_settled
        return kept.earned_s >= self._first_look_s and kept.doubted_s is None


def rang(
    now_s: float, reason: str | None, present: Sequence[Presence] = (), picture: Image | None = None
) -> Event:
    there = tuple(present)
    return Event(
        "rang", NO_VISIT, now_s, None, None, 0, reason=reason, present=there, scene=picture
    )


def _presence(visit: Visit, shows_face: bool) -> Presence:
    """A face that is too poor to judge just now keeps its name if nothing could hide a swap."""
    kept = visit.kept_name
    if not shows_face or (kept and (kept.doubted_s is not None or visit.track.broken)):
        return Presence(visit.number, "unsure", None)
    return Presence(visit.number, visit.outcome, visit.person)
