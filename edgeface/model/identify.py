"""Who is in one photo."""

from dataclasses import dataclass, replace

from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.model.decision import Outcome
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.upright import find_upright, turned_back
from edgeface.vision.face import Face

TOO_CLOSE = "neither a clear match nor clearly a stranger"
NAME_TAKEN = "another face has that name"


@dataclass(frozen=True)
class Identity:
    box: Box
    outcome: Outcome
    person: Person | None = None
    score: float | None = None
    reason: str | None = None  # why `unsure`

    def as_json(self) -> dict[str, object]:
        return {
            "box": [round(value) for value in self.box],
            "outcome": self.outcome,
            "person": self.person and self.person.id,
            "name": self.person and self.person.name,
            "score": self.score and round(self.score, 4),
            "reason": self.reason,
        }

    def __str__(self) -> str:
        who = self.person.name if self.person else self.outcome
        return f"{who} ({self.reason or f'score {self.score:.2f}'})"


def identify(model: Model, frame: Frame) -> list[Identity]:
    """Largest face first. A name goes to the one face that matches it best."""
    degrees, faces = find_upright(model.pipeline, frame)
    turned = frame.rotated(degrees)
    found = [
        replace(_identify_face(model, turned, face), box=turned_back(face.box, turned, degrees))
        for face in faces
    ]
    owners = {each.person: each for each in sorted(found, key=lambda each: each.score or 0)}
    return [
        each
        if each.person is None or owners[each.person] is each
        else replace(each, outcome="unsure", person=None, reason=NAME_TAKEN)
        for each in found
    ]


def _identify_face(model: Model, frame: Frame, face: Face) -> Identity:
    face = model.pipeline.right_way_up(frame, face)
    quality = model.pipeline.quality(frame, face)
    if not quality.weight:
        return Identity(face.box, "unsure", reason=quality.problem)
    features = model.pipeline.features(frame, face)
    verdict = model.verdict(features, quality)
    reason = (quality.problem or TOO_CLOSE) if verdict.outcome == "unsure" else None
    person, score = model.person(verdict), model.best_score(model.scores(features))
    return Identity(face.box, verdict.outcome, person, score, reason)
