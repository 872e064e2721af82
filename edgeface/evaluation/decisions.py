"""What the door would have said to each test picture, and to each test recording."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from edgeface.door.evidence import new_evidence
from edgeface.door.naming import announcement
from edgeface.door.schedule import LOOK_S
from edgeface.evaluation.dataset import Subject
from edgeface.evaluation.metrics import NEVER
from edgeface.evaluation.splits import Round
from edgeface.gallery.extract import Shot
from edgeface.gallery.reader import Take
from edgeface.media.types import Array
from edgeface.model.decision import STRANGER, UNSURE, Verdict
from edgeface.model.model import Model
from edgeface.model.person import Person

MIN_VISIT_FRAMES = 3  # fewer are photos, not a visit: the door never decides on so little

Answer = Literal["right name", "wrong name", "stranger", "unsure", "no usable face"]


@dataclass(frozen=True)
class Decision:
    person: Person
    member: bool  # of the model that decided
    recording: Path
    answer: Answer
    # Of a single picture only. Margins are in impostors' deviations above the threshold.
    shot: Shot | None = None
    closest: Person | None = None
    margin: float = NEVER  # the closest member's
    nameable: bool = False  # whether the margin alone decides, with no rival in the way

    @property
    def roc_score(self) -> float:
        """The highest threshold at which this counts towards the CCR, or towards the FAR."""
        counts = self.nameable and (not self.member or self.closest == self.person)
        return self.margin if counts else NEVER


@dataclass(frozen=True, eq=False)
class Trial:
    """One test recording, scored by a model that has not seen it."""

    subject: Subject
    member: bool
    take: Take
    model: Model | None
    scores: list[Array | None]  # for each shot

    @property
    def is_visit(self) -> bool:
        return len(self.scores) >= MIN_VISIT_FRAMES

    def frames(self) -> list[Decision]:
        return [self._frame(*each) for each in zip(self.take.shots, self.scores, strict=True)]

    def progressive(self, extra_deviations: float = 0.0) -> list[Decision]:
        """What the door has announced by each frame. A recording is one person, so a name stays."""
        if self.model is None:
            return self.frames()
        evidence = new_evidence(
            replace(self.model, calibration=self.model.calibration.raised(extra_deviations))
        )
        announced, decision, decisions = UNSURE, self.decision(None), []
        for index, (shot, scores) in enumerate(zip(self.take.shots, self.scores, strict=True)):
            if scores is not None and shot.features is not None and announced.member is None:
                time_s, crowding = shot.time_s or index * LOOK_S, self.model.crowding(shot.features)
                evidence.add(scores, shot.quality.weight, time_s, crowding)
                announced = announcement(evidence, announced.outcome) or announced
                decision = self.decision(announced)
            decisions.append(decision)
        return decisions

    def decision(self, verdict: Verdict | None) -> Decision:
        answer: Answer = "no usable face"
        if verdict and self.model and (named := self.model.person(verdict)):
            answer = "right name" if named == self.subject.person else "wrong name"
        elif verdict:
            answer = "stranger" if verdict == STRANGER else "unsure"
        return Decision(self.subject.person, self.member, self.take.path, answer)

    def _frame(self, shot: Shot, scores: Array | None) -> Decision:
        if self.model is None or scores is None or shot.features is None:
            return replace(self.decision(None if shot.features is None else UNSURE), shot=shot)
        calibration = self.model.calibration
        needed = calibration.needed(self.model.crowding(shot.features))
        closest = int(calibration.standardise(scores)[: len(self.model.people)].argmax())
        return replace(
            self.decision(self.model.verdict(shot.features, shot.quality)),
            shot=shot,
            closest=self.model.people[closest],
            margin=float(((scores - needed) / calibration.deviation)[closest]),
            nameable=calibration.verdict(scores, extra_deviations=NEVER).member is not None,
        )


def trials_of(split: Round, model: Model | None) -> list[Trial]:
    def scores(shot: Shot) -> Array | None:
        return None if model is None or shot.features is None else model.scores(shot.features)

    return [
        Trial(subject, subject in split.members, take, model, list(map(scores, take.shots)))
        for subject, takes in split.tests.items()
        for take in takes
    ]
