"""A door's side of the history: it keeps each visit that ends, and applies the limits."""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import cv2

from edgeface.door.events import Event
from edgeface.door.faceless import NO_FACE
from edgeface.history import clock, members
from edgeface.history.drift import note_baseline
from edgeface.history.index import Index
from edgeface.history.retention import DAY_S, apply_limits
from edgeface.history.session import Session
from edgeface.history.settings import VisitSettings
from edgeface.history.stored import Closest, StoredVisit, Visitor
from edgeface.history.visitors import Visitors, packed
from edgeface.model.model import Model

log = logging.getLogger(__name__)

TIDY_S = 60.0
RECOUNT_S = 3600.0
MAX_COMPANY = 16


class Recorder:
    """All but `visitor` are for one thread: they wait for the disk, and raise EdgefaceError."""

    def __init__(
        self,
        folder: Path,
        settings: VisitSettings,
        device: str,
        now: Callable[[], clock.Moment] = clock.now,
    ) -> None:
        self._index, self._settings, self._device = Index(folder, now), settings, device
        self._now = now
        self._model: Model | None = None
        self._followed: Model | None = None
        self._revision: object = None
        self._tidy_s, self._recount_s = -1.0, now().uptime_s + RECOUNT_S
        self._visitors = Visitors()
        self._ended: deque[tuple[str, float]] = deque(maxlen=MAX_COMPANY)  # visitor, source time
        self._announced: deque[tuple[str, datetime]] = deque(maxlen=MAX_COMPANY)  # by visit id

    def visitor(self, event: Event, visit_id: str, time: datetime) -> Visitor | None:
        """Who this stranger is, counting the present visit. None if the model cannot tell."""
        if event.features is None:
            return None
        self._announced.append((visit_id, time))
        if known := self._visitors.match(event.features):
            return replace(known, visits=known.visits + 1, last_seen=time)
        return Visitor(visit_id, 1, time, time)

    def use(self, model: Model) -> None:
        self._model = model
        self._change()

    def keep(self, event: Event, visit_id: str, time: datetime) -> None:
        """Store a `left` or a `rang` event. Any other event is ignored."""
        if event.event_type not in ("left", "rang"):
            return
        pictures = event.portraits if event.scene is None else [event.scene]
        jpegs = [cv2.imencode(".jpg", picture)[1].tobytes() for picture in pictures]
        guess = event.guess

        def add(session: Session) -> None:
            features = event.features if event.outcome == "stranger" else None
            visit = StoredVisit(
                id=visit_id,
                time=time,
                outcome=event.outcome or "unsure",
                person=event.person.id if event.person else None,
                name=event.person.name if event.person else None,
                score=event.score,
                reason=event.reason,
                device=self._device,
                duration_s=event.duration_s,
                time_is_sure=session.time_is_sure,
                visitor=None if features is None else self._group(session, event, visit_id),
                announced=dict(self._announced.copy()).get(visit_id),
                features=None if features is None else packed(features),
                faceless=event.event_type == "rang" or event.reason == NO_FACE,
                rings=event.rings + (event.event_type == "rang"),
                closest=Closest(
                    key=guess.person.key, needed=guess.needed, usefulness=guess.usefulness
                )
                if guess
                else None,
            )
            session.add(visit, jpegs)
            if visit.person:
                note_baseline(session.db, visit.person, self._device)

        self._change(add)

    def tidy(self) -> None:
        """Call this every second or so. It writes only when there is something to do."""
        if self._now().uptime_s >= self._tidy_s or self._index.revision() != self._revision:
            self._change()

    def _group(self, session: Session, event: Event, visit_id: str) -> str:
        """A new visitor takes the id of their first visit."""
        assert event.features is not None
        began_s = event.source_time_s - (event.duration_s or 0.0)
        # Two faces that were there at once are two people, however alike.
        company = {visitor for visitor, ended_s in self._ended if ended_s > began_s}
        known = Visitors.latest(session.db).match(event.features, apart_from=company)
        visitor = known.id if known else visit_id
        self._ended.append((visitor, event.source_time_s))
        return visitor

    def _change(self, add: Callable[[Session], None] | None = None) -> None:
        uptime_s = self._now().uptime_s
        self._tidy_s = uptime_s + min(TIDY_S, self._settings.max_age_days * DAY_S / 10)
        recount = uptime_s >= self._recount_s

        def job(session: Session) -> None:
            if add:
                add(session)
            elif recount and session.folder.exists():  # a stamp can miss a change by hand
                session.catch_up()
                self._recount_s = uptime_s + RECOUNT_S
            self._maintain(session)

        before, self._revision = self._revision, self._index.revision()  # no retry until it is due
        self._index.change(job, create=add is not None)
        self._followed, self._revision = self._model, self._index.revision()
        if add or self._revision != before:
            self._visitors = self._index.read(Visitors.latest)

    def _maintain(self, session: Session) -> None:
        db = session.db
        for number, line in db.execute("SELECT rowid, line FROM unlogged").fetchall():
            log.info("%s", line)
            db.execute("DELETE FROM unlogged WHERE rowid = ?", [number])
        is_new = not db.execute("SELECT 1 FROM members").fetchone()
        if self._model and (is_new or self._model is not self._followed):
            members.follow(session, self._model)
        changes = db.total_changes
        apply_limits(session, self._device, self._settings)
        if self._model and db.total_changes > changes:
            members.forget_absent(session, self._model)
