"""The loop: frame, detect, track, register, features, verify, accumulate, event."""

from collections.abc import Sequence
from dataclasses import replace

from edgeface.door import schedule
from edgeface.door.body import Body
from edgeface.door.events import Event, FaceInView, Presence
from edgeface.door.faceless import Faceless
from edgeface.door.finder import Zone
from edgeface.door.observer import Observer, PixelObserver, zone_box
from edgeface.door.orientation import Orientation
from edgeface.door.portraits import OF_A_BODY, Portrait, best_portraits
from edgeface.door.ring import Ring
from edgeface.door.visit import Visit
from edgeface.door.visits import Visits
from edgeface.door.worn import note_worn
from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.model.model import Model

WHOLE_PICTURE: Zone = (0.0, 0.0, 1.0, 1.0)
SCENE_PX, BODY_PX = 1280, 480  # at most


class Door:
    def __init__(
        self,
        model: Model,
        zone: Zone = WHOLE_PICTURE,
        reset_s: float = 2.0,
        portraits: int = 0,
        scenes: bool = False,
        ignore: Sequence[Zone] = (),
        observer: Observer | None = None,
    ) -> None:
        """Events carry up to `portraits` pictures of the face and, with `scenes`, all the rest."""
        self._observer = observer or PixelObserver(zone, ignore, reset_s)
        self._observer.use(model)
        self._visits = Visits(model, reset_s)
        self._faceless = Faceless(self._visits)
        self._ring: Ring | None = None
        self._zone = zone
        self._portraits, self._scenes = portraits, scenes
        self._looked_s = float("-inf")
        self._orientation = Orientation()

    @property
    def turn(self) -> int:
        """Degrees clockwise by which the picture needs turning, to judge by the latest faces."""
        return self._orientation.turn

    @property
    def present(self) -> tuple[Presence, ...]:
        there = [visit for visit in self._visits.open if visit.confirmed] + self._faceless.present
        return tuple(Presence(visit.number, visit.outcome, visit.person) for visit in there)

    @property
    def is_idle(self) -> bool:
        return not (self._ring or self._faceless.in_view or self.present)

    @property
    def faces(self) -> tuple[FaceInView, ...]:
        """As of the last look."""
        seen = (visit for visit in self._visits.in_view if not visit.is_worn)
        return tuple(FaceInView(v.track.face.box, v.outcome, v.person, v.reason) for v in seen)

    def step(self, frame: Frame) -> list[Event]:
        """Give this every frame. Those that it does not need are never decoded."""
        visits = self._visits
        if frame.time_s - self._looked_s < schedule.look_interval_s(visits.in_view, self._looked_s):
            return []
        next_up = sorted(visits.in_view, key=schedule.view_due_s)[: schedule.VIEWS_PER_LOOK]
        for each in visits.open:
            each.track.wants_a_view = each in next_up and schedule.view_due_s(each) <= frame.time_s
        faces = self._observer.faces(frame, [visit.track for visit in visits.open])
        self._looked_s = frame.time_s
        self._faceless.hold(frame.time_s)
        events = visits.sight(faces, frame.time_s)
        for track in (visit.track for visit in visits.in_view):
            track.broken |= self._observer.looks_changed(frame, track)
        views_left = schedule.VIEWS_PER_LOOK
        for visit in sorted(visits.in_view, key=schedule.view_due_s):
            if (
                views_left
                and visit in visits.in_view
                and schedule.view_due_s(visit) <= frame.time_s
            ):
                views_left -= self._score(visit, frame)
        self._orientation.note([visit.track for visit in visits.in_view], frame.time_s)
        for holder, claimant in visits.disputes:
            if holder in visits.open and self._observer.unmask(
                holder.track.face, claimant.track.face
            ):
                events += visits.end([holder])
        bodies = self._bodies(frame)
        events += self._faceless.sight(bodies)
        self._portray_bodies(frame)
        decisions = visits.decide() + self._faceless.decide()
        events += [self._illustrated(event, frame) for event in decisions]
        if self._ring:
            picture = _picture(frame, zone_box(self._zone, frame)) if self._portraits else None
            has_shape = any(body.seen_s == frame.time_s for body in bodies)
            self._ring.look(visits, list(self._faceless.in_view.values()), has_shape, picture)
            events += self.answer_ring() if self._ring.is_decided else []
        return events

    def ring(self) -> None:
        """The next looks bring `rang`, once everybody in view is decided."""
        self._ring, self._looked_s = Ring(), float("-inf")
        for visit in self._visits.in_view:
            visit.track.tried_s = float("-inf")  # a name must be earned now

    def answer_ring(self) -> list[Event]:
        """With what is known so far."""
        ring, self._ring = self._ring, None
        return [ring.answer(self._visits.now_s)] if ring else []

    def close(self) -> list[Event]:
        """End every visit, as when the source ends. The next frame may be from a new source."""
        self._observer.lose_sight()
        self._looked_s = float("-inf")
        if self._ring:
            self._ring.forget_names()
        return self._faceless.end_all() + self._visits.end_all()

    def replace_model(self, model: Model) -> list[Event]:
        """Visits go on if the new model knows their people, who must earn their names again."""
        self._observer.use(model)
        if self._ring:
            self._ring.forget_names()
        return self._visits.replace_model(model)

    def _score(self, visit: Visit, frame: Frame) -> bool:
        """Returns whether the face was good enough to spend a view on."""
        face, quality = self._observer.inspect(frame, visit.track.face)
        if face.turn != visit.track.face.turn:
            visit.track.face = face  # so that it is followed this way up
        visit.track.tried(frame.time_s, scorable=quality.weight > 0)
        if quality.weight:
            view = self._observer.view(frame, face, quality)
            owner = self._visits.observe(visit, view)
        else:
            visit.note(quality)
            owner = None if visit.views else visit
        if owner and self._portraits:
            portrait = Portrait(quality.weight, frame.time_s, self._observer.portrait(frame, face))
            owner.portraits = best_portraits([*owner.portraits, portrait], self._portraits)
        return quality.weight > 0

    def _bodies(self, frame: Frame) -> list[Body]:
        if not self._visits.model.recipe.bodies:
            return []
        in_view = self._visits.in_view
        note_worn(in_view, bodies=[])
        faces = [visit.track.face.box for visit in in_view if visit.shows_somebody]
        urgent = self._ring is not None or any(visit.is_worn for visit in in_view)
        bodies = self._observer.bodies(frame, faces, urgent)
        note_worn(in_view, [body for body in bodies if body.seen_s == frame.time_s])
        return bodies

    def _portray_bodies(self, frame: Frame) -> None:
        for body, visit in self._faceless.in_view.items():
            has_a_face = any(each.weight > 0 for each in visit.portraits)
            # The last of these is the picture at the time of the alert.
            if self._portraits and not (has_a_face or visit.announced):
                image = _picture(frame, body.box.grown(0.1 * body.box.height), BODY_PX)
                visit.portraits = [Portrait(OF_A_BODY, frame.time_s, image)]

    def _illustrated(self, event: Event, frame: Frame) -> Event:
        if not self._scenes or event.event_type == "left":
            return event
        return replace(event, scene=_picture(frame, frame.box))


def _picture(frame: Frame, part: Box, most_px: int = SCENE_PX) -> Image:
    return frame.crop(part, min(1, most_px / max(part.width, part.height)))
