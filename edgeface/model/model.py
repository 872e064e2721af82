"""A trained model: everything that the device needs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from edgeface.media.types import Array
from edgeface.model.crowd import crowding
from edgeface.model.decision import STRANGER, UNSURE, Calibration, Verdict
from edgeface.model.guard import one_person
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

    def best_score(self, scores: Array) -> float:
        """The score of the member who comes closest."""
        return float(scores[self.calibration.standardise(scores)[: len(self.people)].argmax()])
