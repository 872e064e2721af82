"""The visits of people who show no face. A body never gives a name, and never keeps one."""

from dataclasses import replace

from edgeface.door.body import Body
from edgeface.door.events import Event
from edgeface.door.track import Track
from edgeface.door.visit import Visit
from edgeface.door.visits import WAITING_S, Visits
from edgeface.vision.face import Face
from edgeface.vision.quality import Quality

NO_FACE = "no face seen"
TURNING_S = 1.0  # a body that is found this soon where a face was, is that face's


class Faceless:
    """Each body has a visit: that of a face just lost, or else one that is `faceless`."""

    def __init__(self, visits: Visits) -> None:
        self._visits = visits
        self._of: dict[Body, Visit] = {}
        self._last_faces: list[Visit] = []
        self._looked_s = 0.0

    @property
    def in_view(self) -> dict[Body, Visit]:
        return {body: each for body, each in self._of.items() if body.seen_s == self._visits.now_s}

    @property
    def present(self) -> list[Visit]:
        """Those that no face stands for. A passer-by is not counted."""
        own = ((body, visit) for body, visit in self._of.items() if visit.faceless)
        return [
            visit
            for body, visit in own
            if visit.confirmed or (visit.had_an_alert and body.has_stood)
        ]

    def hold(self, now_s: float) -> None:
        """An undecided visit whose face has gone lasts as long as its body. Its scores do not."""
        visits = self._visits
        for visit in self._of.values():
            is_gone = visit not in visits.in_view and now_s - visit.track.seen_s > visits.reset_s
            if visit in visits.open and is_gone and not visit.is_settled:
                visits.open.remove(visit)
                visit.faceless = True

    def sight(self, bodies: list[Body]) -> list[Event]:
        """Take the bodies of the look whose faces the visits have just been given."""
        visits = self._visits
        faces = [visit for visit in visits.in_view if visit.shows_somebody]
        events = self.end([body for body in self._of if not (body in bodies and body.has_come)])
        since_s, self._looked_s = min(visits.now_s - TURNING_S, self._looked_s), visits.now_s
        self._last_faces = [each for each in self._last_faces if each.track.seen_s >= since_s]
        for body in bodies:
            earlier = self._of.get(body)
            within = [visit for visit in faces if body.holds(visit.track.face.box)]
            if earlier and earlier.faceless and (earlier.rings or not earlier.had_an_alert):
                within = [visit for visit in within if not visit.announced]  # the rest pass by
            if within or earlier in faces:
                body.has_face = True
                self._of.pop(body, None)
                if earlier and earlier not in faces:
                    events += self._hand_over(body, earlier, within[0])
            elif visit := self._visit_of(body):
                self._of[body] = visit
        self._last_faces = faces + [visit for visit in self._last_faces if visit not in faces]
        return events

    def decide(self) -> list[Event]:
        events = []
        for body, visit in self.in_view.items():
            is_overdue = self._visits.now_s - visit.started_s >= WAITING_S
            if is_overdue and body.has_stood and not (visit.announced or visit.had_an_alert):
                if not visit.frames:
                    visit.best_quality = Quality(0.0, NO_FACE)
                events.append(self._visits.announce(visit, "waiting"))
        return events

    def end(self, bodies: list[Body]) -> list[Event]:
        return [event for body in bodies for event in self._end(body, self._of.pop(body))]

    def end_all(self) -> list[Event]:
        self._last_faces = []
        return self.end(list(self._of))

    def _end(self, body: Body, visit: Visit) -> list[Event]:
        if not visit.faceless:  # it ends with its face
            return []
        visit.track = replace(visit.track, seen_s=body.seen_s)
        return self._visits.end([visit])

    def _visit_of(self, body: Body) -> Visit | None:
        visits = self._visits
        free = [
            each for each in self._last_faces if each not in [*self._of.values(), *visits.in_view]
        ]
        turned = (each for each in free if body.is_near(each.track.face.box))
        earlier = self._of.get(body) or next(turned, None)
        body.has_come |= earlier is not None
        if earlier and (earlier.faceless or earlier in visits.open):
            return earlier
        if not body.has_come:
            return None
        visit = visits.new(Track(Face(body.box, None, confidence=0.0), visits.now_s))
        visit.faceless, visit.best_quality = True, Quality(0.0, NO_FACE)
        visit.had_an_alert = bool(earlier and (earlier.announced or earlier.had_an_alert))
        return visit

    def _hand_over(self, body: Body, earlier: Visit, visit: Visit) -> list[Event]:
        """A face has appeared on the body."""
        visits = self._visits
        if earlier.is_settled or visit.announced:
            visit.had_an_alert = True
        elif visits.now_s - body.missed_s > visits.reset_s:  # or this may be the next caller
            if earlier in visits.open:
                visits.open.remove(earlier)
            visit.had_an_alert = earlier.had_an_alert
            if earlier.confirmed:  # but walking up is no time spent waiting for a decision
                visit.go_on_from(earlier)
            return []
        else:
            visit.had_an_alert = earlier.had_an_alert
        return self._end(body, earlier)
