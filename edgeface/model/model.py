"""A trained model: everything that the device needs."""

from dataclasses import dataclass

from edgeface.model.decision import STRANGER, UNSURE, Calibration, Verdict
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import Recipe, Strictness
from edgeface.model.verifiers import Scorer
from edgeface.vision.quality import Quality
from edgeface.vision.types import Array


@dataclass(frozen=True, eq=False)
class Model:
    pipeline: Pipeline
    people: tuple[Person, ...]
    scorer: Scorer
    calibration: Calibration
    strictness: Strictness
    face_counts: tuple[int, ...]  # how many faces each person was trained on
    id: str = ""  # the start of its file's checksum, once it has been in a file

    @property
    def recipe(self) -> Recipe:
        return self.pipeline.recipe

    def scores(self, features: Array) -> Array:
        return self.scorer.scores(features[None])[0]

    def verdict(self, scores: Array, quality: Quality) -> Verdict:
        """On one view alone. Only a good view can make somebody a stranger."""
        verdict = self.calibration.verdict(scores)
        return UNSURE if verdict == STRANGER and not quality.good else verdict

    def person(self, verdict: Verdict) -> Person | None:
        return None if verdict.member is None else self.people[verdict.member]

    def best_score(self, scores: Array) -> float:
        """The score of the member who comes closest."""
        return float(scores[self.calibration.standardise(scores)[: len(self.people)].argmax()])
