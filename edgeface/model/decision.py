"""From one row of scores to a verdict."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from edgeface.media.types import Array
from edgeface.model.person import Outcome as Outcome

LEAD = 1.0  # deviations by which a winner must beat the runner-up
NEVER_NAMED = 2.0  # a cosine that no face reaches


class Verdict(NamedTuple):
    outcome: Outcome
    member: int | None = None  # an index into the model's people


STRANGER, UNSURE = Verdict("stranger"), Verdict("unsure")


@dataclass(frozen=True, eq=False)
class Calibration:
    """A column for each member, then one for each known stranger, if the recipe keeps those."""

    mean: Array  # of impostors' scores
    deviation: Array
    accept: Array  # a score that names this person
    reject: Array  # members only: a score below which it is surely somebody else
    # A second score to reach, which grows with the face's crowding. See guard.py.
    crowded: Array | float = -np.inf
    per_crowding: float = 0.0

    def needed(self, crowding: float | Array) -> Array:
        """The score that names each person, for a face of this crowding."""
        return np.maximum(self.accept, self.crowded + self.per_crowding * crowding)

    def raised(self, deviations: float) -> "Calibration":
        extra = deviations * self.deviation
        return replace(self, accept=self.accept + extra, crowded=self.crowded + extra)

    def standardise(self, scores: Array) -> Array:
        """In deviations above the impostors' mean, which makes people comparable."""
        return (scores - self.mean) / self.deviation

    def verdict(
        self, scores: Array, crowding: float = 0.0, extra_deviations: float = 0.0
    ) -> Verdict:
        if not (members := len(self.reject)):
            return STRANGER
        ranks = self.standardise(scores)
        best = int(ranks.argmax())
        needed = self.needed(crowding)[best] + extra_deviations * self.deviation[best]
        rivals = np.delete(ranks, best) if best < members else ranks[:members]
        if scores[best] >= needed and ranks[best] - rivals.max(initial=-np.inf) >= LEAD:
            return Verdict("recognized", best) if best < members else STRANGER
        return STRANGER if (scores[:members] < self.reject).all() else UNSURE
