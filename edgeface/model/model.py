"""A trained model: everything that the device needs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from edgeface.media.types import Array
from edgeface.model.crowd import crowding, sunglasses
from edgeface.model.decision import STRANGER, UNSURE, Calibration, Verdict
from edgeface.model.examples import Examples
from edgeface.model.guard import SUNGLASSES_RANGE, one_person
from edgeface.model.manifest import Concern
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import Recipe, Strictness
from edgeface.model.verifiers import Correlation, Scorer, Svm
from edgeface.vision.quality import Quality


@dataclass(frozen=True, eq=False)
class Model:
    pipeline: Pipeline
    people: tuple[Person, ...]
    scorer: Scorer
    calibration: Calibration
    strictness: Strictness
    face_counts: tuple[int, ...]  # how many faces each person was trained on
    id: str = ""  # the start of its file's checksum, once it has been in a file
    # For each member, then each known stranger. Empty if the model does not keep them.
    examples: tuple[Examples, ...] = ()

    @classmethod
    def of_nobody(cls, pipeline: Pipeline, strictness: Strictness) -> "Model":
        """What is left when the last member has gone. It still lends its networks."""
        scorer = Scorer(Correlation(np.zeros((0, pipeline.recipe.embedder.length), np.float32)))
        return cls(pipeline, (), scorer, Calibration(*np.zeros((4, 0))), strictness, ())

    @property
    def recipe(self) -> Recipe:
        return self.pipeline.recipe

    @property
    def templates(self) -> Array | None:
        """Each member's mean face, if the scores are plain cosines."""
        verifier = self.scorer.verifier
        if self.recipe.scale and isinstance(verifier, Correlation):
            return verifier.templates[: len(self.people)]
        return None

    @cached_property
    def doubles(self) -> list[tuple[Person, Person]]:
        """Pairs of members who are one person. Neither is ever named."""
        verifier, templates = self.scorer.verifier, self.templates
        if templates is not None and self.recipe.scale:
            same = one_person(templates, self.recipe.scale)
        elif isinstance(verifier, Svm):  # training gave them one verifier
            kinds = np.unique(verifier.coefficients, axis=1, return_inverse=True)[1].ravel()
            same = kinds[:, None] == kinds
        else:
            return []
        pairs = np.argwhere(np.triu(same, k=1))
        return [(self.people[one], self.people[other]) for one, other in pairs]

    def concern(self, member: int) -> Concern | None:
        """Why the door may seldom name this member, however well their photos agree."""
        if any(self.people[member] in pair for pair in self.doubles):
            return "double"
        if (templates := self.templates) is None or not (scale := self.recipe.scale):
            return None
        if self.crowding(templates[member]) >= scale.infant_crowding:
            return "infant"
        return "sunglasses" if sunglasses(templates[member]) >= SUNGLASSES_RANGE[1] else None

    def plain_thresholds(self, crowding: float) -> Array:
        """The scores that would name each member, had no look-alike raised them."""
        calibration = self.calibration
        if scale := self.recipe.scale:
            accept = np.full_like(calibration.accept, scale.accept[self.strictness])
            calibration = replace(calibration, accept=accept)
        return calibration.needed(crowding)[: len(self.people)]

    def with_only(self, members: list[int]) -> "Model":
        """For a model with fitted verifiers, which go on as they were fitted."""
        scorer = replace(self.scorer, verifier=self.scorer.verifier.with_only(members))
        old = self.calibration
        calibration = Calibration(
            old.mean[members], old.deviation[members], old.accept[members], old.reject[members]
        )
        people = tuple(self.people[each] for each in members)
        counts = tuple(self.face_counts[each] for each in members)
        return Model(self.pipeline, people, scorer, calibration, self.strictness, counts)

    def usual_threshold(self, member: int) -> float:
        """The score that names this member when the face is as crowded as their own."""
        own = 0.0 if (templates := self.templates) is None else self.crowding(templates[member])
        return float(self.calibration.needed(own)[member])

    def scores(self, features: Array) -> Array:
        return self.scorer.scores(features[None])[0]

    def crowding(self, features: Array) -> float:
        """How well other people match this face. Only plain cosines need to know."""
        return float(crowding(features)) if self.recipe.scale else 0.0

    def verdict(self, features: Array, quality: Quality) -> Verdict:
        """On one view alone. Only a good view can make somebody a stranger."""
        verdict = self.calibration.verdict(self.scores(features), self.crowding(features))
        return UNSURE if verdict == STRANGER and not quality.good else verdict

    def person(self, verdict: Verdict) -> Person | None:
        return None if verdict.member is None else self.people[verdict.member]

    def closest(self, scores: Array) -> int:
        return int(self.calibration.standardise(scores)[: len(self.people)].argmax())

    def best_score(self, scores: Array) -> float:
        return float(scores[self.closest(scores)]) if self.people else 0.0
