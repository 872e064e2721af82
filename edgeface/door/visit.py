"""One person's stay in front of the camera."""

from collections import deque
from dataclasses import replace
from typing import Literal

from edgeface.door.events import Announcement, Event, Guess, Outcome
from edgeface.door.evidence import new_evidence
from edgeface.door.kept_name import KeptName
from edgeface.door.liveness import LiveEvidence
from edgeface.door.portraits import Portrait
from edgeface.door.track import Track
from edgeface.door.view import View, mean_signature
from edgeface.media.types import Array
from edgeface.model.identify import NAME_TAKEN, TOO_CLOSE
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.vision.liveness import LIVE
from edgeface.vision.quality import COVERED, Quality

VIEWS_KEPT = 8
MIN_CONFIDENCE = 0.8  # a face must reach this once, and be seen twice, to count as a visit
KNOWN_ALREADY = 0.1
UNLIKE_DEVIATIONS = 2.0  # above the strangers' mean: a lower score suggests nobody
A_PICTURE = "looks like a photo or a screen"
MAYBE_A_PICTURE = "not clearly a person or a picture"
GREY_BY_DAY = "the picture lost its colour as the face came"
TOO_FEW = "too few good views"


class Visit:
    def __init__(self, number: int, track: Track, model: Model) -> None:
        self.number, self.track = number, track
        self.started_s = track.seen_s
        self.outcome: Outcome = "unsure"
        self.announced: set[Announcement] = set()
        self.person: Person | None = None
        self.kept_name: KeptName | None = None  # with the name
        self.frames = 0
        self.score: float | None = None
        self.best_quality = Quality(0.0, "seen too briefly")
        self.portraits: list[Portrait] = []
        self.rings: set[object] = set()
        self.had_an_alert = False  # in the visit before, which this body goes on from
        self.faceless = False  # only a body keeps it going
        self.is_worn = self.is_own_face = False  # see worn.py
        self.first_nose: Array | None = None
        self._bare_views_due = 0
        self.use(model)

    def use(self, model: Model) -> None:
        """Scores mean nothing to another model, so the evidence starts again."""
        self._model = model
        self.evidence = new_evidence(model)
        self.liveness = LiveEvidence() if model.recipe.liveness else None
        self.views: deque[View] = deque(maxlen=VIEWS_KEPT)
        self.challenger: View | None = None  # the last view, if it showed some other face

    @property
    def undecided(self) -> bool:
        return self.outcome == "unsure"

    @property
    def is_settled(self) -> bool:
        return not self.undecided or "spoof" in self.announced

    @property
    def was_covered(self) -> bool:
        """And has not been plainly bare since. Views that miss the mask make no stranger."""
        return self._bare_views_due > 0

    @property
    def confirmed(self) -> bool:
        """Whether this is somebody, rather than a flicker of the detector."""
        sure = self.track.best_confidence >= MIN_CONFIDENCE and self.track.sightings > 1
        return (sure and not self.is_worn) or bool(self.announced or self.rings)

    @property
    def shows_somebody(self) -> bool:
        """True before anything is announced of a face."""
        return self.confirmed or (bool(self.views) and not self.is_worn)

    @property
    def reason(self) -> str | None:
        """Why it is unsure."""
        if not self.undecided:
            return None
        if "spoof" in self.announced:
            return A_PICTURE
        if self.evidence.verdict().member is not None:
            if self.liveness and not self.liveness.is_person:
                if any(view.grey_by_day for view in self.liveness.views):
                    return GREY_BY_DAY
                return (
                    TOO_FEW if all(v.looks_live for v in self.liveness.views) else MAYBE_A_PICTURE
                )
            return TOO_CLOSE if self.evidence.latest.member is None else NAME_TAKEN
        if self.best_quality.problem:
            return self.best_quality.problem
        if self.was_covered:
            return COVERED
        return TOO_CLOSE if self.frames > self.evidence.stranger_views else TOO_FEW

    def add(self, view: View) -> bool:
        """Returns whether it was kept: a named visit keeps only views that earn the name."""
        self.frames += 1
        self.challenger = None
        if self.kept_name:
            if self._model.person(view.verdict) != self.person or not self._stays_live(view):
                self.kept_name.question(view, self.track.broken)
                return False
            self.kept_name.earn(view.time_s)
        self.views.append(view)
        if view.quality.seems_covered:
            self._bare_views_due = VIEWS_KEPT
        elif not view.quality.maybe_covered:
            self._bare_views_due -= 1
        self.evidence.add(view.scores, view.quality.weight, view.time_s, view.crowding)
        if self.liveness and view.liveness:
            self.liveness.add(view.liveness, view.time_s)
        self.track.broken = False
        self.note(view.quality)
        if not self.person:
            self.score = self._model.best_score(self.evidence.scores.value)
        return True

    def _stays_live(self, view: View) -> bool:
        if not (view.liveness and self.liveness):
            return True
        # If the colour went while the face was followed with no break, the camera has switched.
        was_grey = any(each.grey_by_day for each in self.liveness.views)
        swapped = view.liveness.grey_by_day and self.track.broken and not was_grey
        return view.liveness.score >= LIVE and not swapped

    def go_on_from(self, earlier: "Visit") -> None:
        """Only a body joins the two, so nothing that was seen of the earlier face counts."""
        self.number, self.started_s = earlier.number, earlier.started_s
        self.announced, self.rings = earlier.announced, earlier.rings | self.rings
        self.track.best_confidence = max(self.track.best_confidence, earlier.track.best_confidence)
        self.track.sightings += earlier.track.sightings
        self.portraits += [each._replace(weight=min(0, each.weight)) for each in earlier.portraits]

    def challenge(self, view: View) -> None:
        self.challenger = view
        if self.kept_name:
            self.kept_name.question(view, self.track.broken)

    def note(self, quality: Quality) -> None:
        if quality.weight >= self.best_quality.weight:
            self.best_quality = quality

    def announce(self, kind: Announcement, now_s: float, person: Person | None = None) -> Event:
        self.announced.add(kind)
        if person:
            self.outcome, self.person, self.kept_name = "recognized", person, KeptName(now_s, now_s)
            self.score = float(self.evidence.highest[self._model.people.index(person)])
        else:  # a photo that first passed for a stranger is none
            self.outcome = "stranger" if kind == "stranger" else "unsure"
        live = self.liveness.shown if person and self.liveness else None
        return replace(self._event(kind, now_s), live=live)

    def end(self, now_s: float) -> Event:
        until_s = (
            min(self.kept_name.vouched_s, self.track.seen_s)
            if self.kept_name
            else self.track.seen_s
        )
        return replace(
            self._event("left", now_s),
            outcome=self.outcome,
            duration_s=max(0, until_s - self.started_s),
            announced=bool(self.announced or self.had_an_alert or self.rings),
            rings=len(self.rings),
            guess=None if self.is_settled else self._guess(),
        )

    def _guess(self) -> Guess | None:
        model, evidence = self._model, self.evidence
        if not (model.people and evidence.scores.count):
            return None
        member = model.closest(evidence.scores.value)
        score, calibration = evidence.scores.value[member], model.calibration
        needed = calibration.needed(evidence.crowding)[member]
        unlike = calibration.mean[member] + UNLIKE_DEVIATIONS * calibration.deviation[member]
        # A near miss is likely the member, and new to the model. A match has little to teach.
        is_doubted = self.liveness and not all(each.looks_live for each in self.liveness.views)
        news = KNOWN_ALREADY if score >= needed else (score - unlike) / max(needed - unlike, 1e-6)
        usefulness = 0 if is_doubted else max(0, news) * self.best_quality.weight
        return Guess(model.people[member], float(needed), float(usefulness))

    def _event(self, kind: Announcement | Literal["left"], now_s: float) -> Event:
        with_features = self.portraits and self.views and self._model.recipe.embedder.scale
        return Event(
            kind,
            self.number,
            now_s,
            self.person,
            self.score,
            self.frames,
            reason=self.reason,
            portraits=tuple(portrait.image for portrait in self.portraits),
            features=mean_signature(self.views).vector if with_features else None,
        )
