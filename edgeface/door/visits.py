"""The open visits: who has which track, and who gets which name. No pixels."""

from dataclasses import replace
from itertools import count

from edgeface.door.association import Whose, associate
from edgeface.door.events import Announcement, Event
from edgeface.door.naming import announcement, is_spoof
from edgeface.door.recent import Recent
from edgeface.door.track import MAX_FACES, Track, assign
from edgeface.door.view import View
from edgeface.door.visit import Visit
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.vision.face import Face

SLOWEST_LOOK_S = 5.0
WAITING_S = 3.0
AWAY_S = 2.0  # out of view for longer, a member goes on with their visit only by earning the name


class Visits:
    def __init__(self, model: Model, reset_s: float) -> None:
        self.model, self.reset_s = model, reset_s
        self.open: list[Visit] = []
        self.now_s = self._last_look_s = 0.0
        self._numbers = count(1)
        self._recent = Recent()

    @property
    def in_view(self) -> list[Visit]:
        return [visit for visit in self.open if visit.track.seen_s == self.now_s]

    @property
    def disputes(self) -> list[tuple[Visit, Visit]]:
        """Pairs in view: one that holds a name, and one that would otherwise be given it."""
        claims = [(visit, self._claim(visit)) for visit in self.in_view]
        holders = {visit.person: visit for visit in self.in_view if visit.person}
        return [(holders[name], visit) for visit, name in claims if name in holders]

    @property
    def _at_hand(self) -> list[Visit]:
        """The visits that a face may join by its place or its look. See `_name` for the rest."""
        since_s = min(self.now_s - AWAY_S, self._last_look_s)
        return [visit for visit in self.open if not visit.person or visit.track.seen_s >= since_s]

    def sight(self, faces: list[Face], now_s: float) -> list[Event]:
        """Take the faces of a new look. Returns the ends of visits that have been gone too long."""
        # A slow board can take longer than the reset time over one look. That is no absence.
        slow = self.in_view if now_s - self.now_s <= SLOWEST_LOOK_S else []
        self._last_look_s, self.now_s = self.now_s, now_s
        gone = [visit for visit in self.open if now_s - visit.track.seen_s > self.reset_s]
        events = self.end([visit for visit in gone if visit not in slow])
        self._recent.forget_before(now_s)
        for face in assign([visit.track for visit in self._at_hand], faces, now_s):
            if len(self.open) < 2 * MAX_FACES:  # those in view, and as many just lost
                self._begin(Track(face, now_s))
        return events

    def observe(self, visit: Visit, view: View) -> Visit | None:
        """Give a view from `visit`'s track to the visit that it belongs to, if that is clear."""
        others, in_view = [other for other in self._at_hand if other is not visit], self.in_view
        unplaced = [other for other in others if other.challenger or other not in in_view]
        match associate(view, visit, unplaced, self.model):
            case Whose.UNCLEAR:
                visit.challenge(view)
                return None
            case Whose.FALSE_START:
                visit.use(self.model)
                visit.portraits.clear()
            case Whose.NEWCOMER:
                assert visit.challenger
                visit = self._split(visit, visit.challenger.time_s)
            case Visit() as other:
                self._hand_over(visit, other)
                visit = other
        return visit if visit.add(view) else None

    def decide(self) -> list[Event]:
        events = []
        for visit in sorted(self.in_view, key=lambda visit: -(visit.score or 0)):
            events += self._review(visit) if visit.kept_name else self._judge(visit)
        return events

    def end(self, visits: list[Visit]) -> list[Event]:
        self.open = [visit for visit in self.open if visit not in visits]
        for visit in visits:
            self._recent.remember(visit)
        return [visit.end(self.now_s) for visit in visits if visit.confirmed]

    def end_all(self) -> list[Event]:
        """There may be no next look to forget by, so nobody is remembered."""
        events = self.end(self.open)
        self._recent = Recent()
        return events

    def replace_model(self, model: Model) -> list[Event]:
        old, self.model = self.model.recipe, model
        events = self.end([v for v in self.open if v.person and v.person not in model.people])
        same_signatures = old.features == model.recipe.features
        for visit in self.open:
            views = visit.views
            visit.use(model)
            visit.track.tried_s = float("-inf")  # a name must be earned under this model too
            if same_signatures:
                visit.views = views
        if not same_signatures:
            self._recent = Recent()
        return events

    def _judge(self, visit: Visit) -> list[Event]:
        if visit.is_worn:  # unless it is a photo that is held there
            is_new = not visit.announced and is_spoof(visit.evidence, visit.liveness)
            return [self.announce(visit, "spoof")] if is_new else []
        if (person := self._claim(visit)) and (events := self._name(visit, person)) is not None:
            return events
        if "spoof" in visit.announced:
            return []
        if self._was_just_viewed(visit):
            if is_spoof(visit.evidence, visit.liveness):
                return [self.announce(visit, "spoof")]
            verdict = announcement(visit.evidence, visit.outcome, visit.liveness)
            if verdict and verdict.member is None and not visit.was_covered:
                return [self.announce(visit, "stranger")]
        overdue = visit.confirmed and self.now_s - visit.started_s >= WAITING_S
        tried = visit.track.tried_s >= visit.started_s  # so it has a reason, and a picture
        if overdue and tried and not (visit.announced or visit.had_an_alert):
            return [self.announce(visit, "waiting")]
        return []

    def _was_just_viewed(self, visit: Visit) -> bool:
        """Any later, the face may be somebody else's."""
        return bool(visit.views) and visit.views[-1].time_s == self.now_s

    def _claim(self, visit: Visit) -> Person | None:
        if visit.is_worn or not self._was_just_viewed(visit):
            return None
        verdict = announcement(visit.evidence, visit.outcome, visit.liveness)
        return self.model.person(verdict) if verdict else None

    def _name(self, visit: Visit, person: Person) -> list[Event] | None:
        """None if another face in view has that name."""
        holder = next((other for other in self.open if other.person == person), None)
        if holder in self.in_view:
            return None
        if holder and not visit.announced:  # the member was lost for a moment: one stay
            self.open.remove(visit)
            holder.track, holder.rings = visit.track, holder.rings | visit.rings
            holder.add(visit.views[-1])
            return []
        return [*self.end([holder] if holder else []), self.announce(visit, "recognized", person)]

    def _review(self, visit: Visit) -> list[Event]:
        """End a named visit whose face has stopped earning the name, and start that face's own."""
        kept, broken = visit.kept_name, visit.track.broken
        assert kept
        kept.follow(self.now_s, broken)
        if not kept.has_lapsed(self.now_s, broken, visit.evidence.max_doubt):
            return []
        newcomer = self._split(visit, kept.vouched_s if kept.doubted_s is None else kept.doubted_s)
        newcomer.track.tried_s = float("-inf")
        return self.end([visit])

    def announce(self, visit: Visit, kind: Announcement, person: Person | None = None) -> Event:
        event = visit.announce(kind, self.now_s, person)
        alike = self.model.recipe.embedder.same_visitor.elsewhere
        return replace(event, repeat=self._recent.has_seen(visit, kind, alike))

    def new(self, track: Track) -> Visit:
        return Visit(next(self._numbers), track, self.model)

    def _begin(self, track: Track) -> Visit:
        self.open.append(self.new(track))
        return self.open[-1]

    def _hand_over(self, visit: Visit, other: Visit) -> None:
        """The face on `visit`'s track is `other`'s: they came back, or two people crossed."""
        track = visit.track
        if not visit.views and not visit.announced:
            self.open.remove(visit)
            other.rings |= visit.rings
        elif other.challenger:
            visit.track, visit.challenger = other.track, None
            visit.track.broken = True
        else:
            self._lose(visit, visit.challenger.time_s if visit.challenger else self.now_s)
        other.track, track.broken = track, True

    def _split(self, visit: Visit, since_s: float) -> Visit:
        """Somebody else has stood in this visit's place since then. Returns their new visit."""
        newcomer = self._begin(visit.track)
        newcomer.started_s = since_s
        self._lose(visit, since_s)
        return newcomer

    def _lose(self, visit: Visit, since_s: float) -> None:
        seen_s = max(since_s - 1e-3, visit.started_s)
        visit.track, visit.challenger = replace(visit.track, seen_s=seen_s, broken=True), None
