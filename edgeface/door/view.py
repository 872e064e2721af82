"""One scored look at one face."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from edgeface.media.types import Array
from edgeface.model.decision import Verdict
from edgeface.model.model import Model
from edgeface.vision.features import unit
from edgeface.vision.liveness import Liveness
from edgeface.vision.quality import Quality


@dataclass(frozen=True, eq=False)
class Signature:
    """Alike for the same face within minutes."""

    vector: Array  # of unit length
    discount: float = 0.0  # small children are all alike, so their cosines count for less

    def likeness(self, other: "Signature") -> float:
        return float(self.vector @ other.vector) - self.discount - other.discount


@dataclass(frozen=True, eq=False)
class View:
    time_s: float
    quality: Quality
    scores: Array
    crowding: float
    verdict: Verdict  # on these scores alone
    signature: Signature
    lenience: float  # see SameVisitor
    liveness: Liveness | None = None  # only where it bears on a name, and the model can tell

    def likeness(self, others: Iterable["View"]) -> float:
        """How alike this is to the closest of `others`, with an allowance for poor quality."""
        return max(
            (
                self.signature.likeness(other.signature)
                + self.lenience * (1 - min(other.quality.weight, self.quality.weight))
                for other in others
            ),
            default=-1.0,
        )


def scored(model: Model, time_s: float, quality: Quality, features: Array, look: Array) -> View:
    """`look` is the vector that tells visitors apart, which for most recipes is `features`."""
    scores, crowding = model.scores(features), model.crowding(features)
    scale = model.recipe.scale
    discount = scale.per_crowding * max(0, crowding - scale.adult_crowding) if scale else 0.0
    verdict = model.calibration.verdict(scores, crowding)
    lenience = model.recipe.embedder.same_visitor.lenience
    return View(time_s, quality, scores, crowding, verdict, Signature(look, discount), lenience)


def mean_signature(views: Sequence[View]) -> Signature:
    weights = np.array([view.quality.weight for view in views], np.float32)
    vector = unit(weights @ np.array([view.signature.vector for view in views]))
    return Signature(vector, max(view.signature.discount for view in views))
