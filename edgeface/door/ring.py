"""Who is there when the bell rings: only those in view now, never somebody who just was."""

from collections.abc import Sequence

from edgeface.door.events import Event, Presence
from edgeface.door.visit import Visit
from edgeface.door.visits import Visits
from edgeface.media.types import Image

NOT_LOOKED, NOBODY = "the camera gave no picture", "nobody in view"


class Ring:
    def __init__(self) -> None:
        self.is_decided = False
        self._first_look_s: float | None = None
        self._there: dict[Visit, Presence] = {}
        self._picture: Image | None = None

    def look(self, visits: Visits, faceless: Sequence[Visit], picture: Image | None) -> None:
        self._first_look_s = visits.now_s if self._first_look_s is None else self._first_look_s
        faces = [visit for visit in visits.in_view if not visit.is_worn]
        self._there = {visit: self._presence(visit) for visit in faces if visit.shows_somebody}
        self._there |= {visit: Presence(visit.number, "unsure", None) for visit in faceless}
        undecided = [visit for visit in faces if not self._is_sure(visit)]
        self.is_decided = bool(faces) and not (undecided or faceless)
        self._picture = picture

    def answer(self, now_s: float) -> Event:
        for visit in self._there:
            visit.rings += 1
        present = tuple(self._there.values())
        reason = NOT_LOOKED if self._first_look_s is None else None if present else NOBODY
        return rang(now_s, reason, present, self._picture)

    def _is_sure(self, visit: Visit) -> bool:
        if not (kept := visit.kept_name):
            return visit.is_settled
        return kept.earned_s >= (self._first_look_s or 0) and kept.doubted_s is None

    def _presence(self, visit: Visit) -> Presence:
        """A face that is too poor to judge just now keeps its name if nothing could hide a swap."""
        kept = visit.kept_name
        if kept and (kept.doubted_s is not None or visit.track.broken):
            return Presence(visit.number, "unsure", None)
        return Presence(visit.number, visit.outcome, visit.person)


def rang(
    now_s: float, reason: str | None, present: Sequence[Presence] = (), picture: Image | None = None
) -> Event:
    return Event("rang", 0, now_s, None, None, 0, reason=reason, present=(*present,), scene=picture)
