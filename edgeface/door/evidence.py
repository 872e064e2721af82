"""Fusion: adding up the views of one face until they are enough for a verdict."""

from abc import ABC, abstractmethod
from collections import Counter, deque

import numpy as np

from edgeface.media.types import Array
from edgeface.model.decision import LEAD, STRANGER, UNSURE, Calibration, Verdict
from edgeface.model.model import Model
from edgeface.vision.quality import GOOD

RUN_EXTRA_DEVIATIONS = 1.0


class WeightedMean:
    def __init__(self) -> None:
        self.count, self.weight = 0, 0.0
        self.span_s = self._first_s = 0.0
        self.value: Array = np.zeros(1)

    def add(self, value: Array, weight: float, time_s: float) -> None:
        self._first_s = self._first_s if self.count else time_s
        self.span_s = time_s - self._first_s
        self.count, self.weight = self.count + 1, self.weight + weight
        self.value = self.value + (value - self.value) * (weight / self.weight)


class Evidence(ABC):
    """Subclasses say when somebody is named. All agree on what makes a stranger."""

    view_interval_s: float  # between views, while nothing suggests a name
    eager_views: int  # that an undecided visit gets at the full rate
    stranger_views: int
    stranger_span_s: float  # the first moments of a visit are its worst
    run_views: int  # clear matches in a row that outweigh everything before them
    max_doubt: float  # good views that fail to earn a name before it is withdrawn

    def __init__(self, calibration: Calibration) -> None:
        self.calibration = calibration
        self.scores = WeightedMean()
        self.crowding = 0.0  # its weighted mean
        self.highest = np.full(len(calibration.accept), -np.inf)
        self.latest = UNSURE  # the verdict on the last view alone
        self._good_scores = WeightedMean()
        self._run: deque[Verdict] = deque(maxlen=self.run_views)

    def add(self, scores: Array, weight: float, time_s: float, crowding: float = 0.0) -> None:
        self.scores.add(scores, weight, time_s)
        self.crowding += (crowding - self.crowding) * weight / self.scores.weight
        self.highest = np.maximum(self.highest, scores)
        self.latest = self.calibration.verdict(scores, crowding)
        self._run.append(self.calibration.verdict(scores, crowding, RUN_EXTRA_DEVIATIONS))
        if weight >= GOOD:
            self._good_scores.add(scores, weight, time_s)
        self._accumulate(scores, weight)

    def verdict(self) -> Verdict:
        if self._run.count(self.latest) == self.run_views and self.latest.member is not None:
            return self.latest  # sunglasses came off
        if (member := self._named()) is not None:
            return Verdict("recognized", member)
        if (
            self._good_scores.count >= self.stranger_views
            and self._good_scores.span_s >= self.stranger_span_s
            and self.latest.member is None
            and self.calibration.verdict(self._good_scores.value, self.crowding) == STRANGER
        ):
            return STRANGER
        return UNSURE

    @abstractmethod
    def _accumulate(self, scores: Array, weight: float) -> None: ...

    @abstractmethod
    def _named(self) -> int | None: ...


class MeanScores(Evidence):
    """Names the member whom several views and the mean of all views agree on."""

    view_interval_s = 0.4
    eager_views = 12
    stranger_views = 3
    stranger_span_s = 0.75
    run_views = 3
    max_doubt = 6
    MIN_VOTES = 2
    MIN_WEIGHT = 0.8
    # The views of one instant repeat one another's errors, so a narrow match waits for more.
    SETTLED_S = 0.6
    EARLY_EXTRA_DEVIATIONS = 0.5

    def __init__(self, calibration: Calibration) -> None:
        super().__init__(calibration)
        self._votes: Counter[int | None] = Counter()

    def _accumulate(self, scores: Array, weight: float) -> None:
        self._votes[self.latest.member] += 1

    def _named(self) -> int | None:
        if self.scores.weight < self.MIN_WEIGHT:
            return None
        extra = self.EARLY_EXTRA_DEVIATIONS if self.scores.span_s < self.SETTLED_S else 0.0
        member = self.calibration.verdict(self.scores.value, self.crowding, extra).member
        return member if self._votes[member] >= self.MIN_VOTES else None


class ThreeBest(Evidence):
    """The progressive scores of Szasz-Toth 2008. A view that nobody accepts counts against all."""

    view_interval_s = 0.0
    eager_views = 24
    stranger_views = 10
    stranger_span_s = 2.0
    run_views = 12
    max_doubt = 12
    MIN_TOTAL = 4.5  # over half a second of views: those of one instant repeat one another's errors
    MIN_SHARE = 0.4

    def __init__(self, calibration: Calibration) -> None:
        super().__init__(calibration)
        self.totals = np.zeros(len(calibration.reject))

    def _accumulate(self, scores: Array, weight: float) -> None:
        ranks = self.calibration.standardise(scores)
        accepting = np.flatnonzero(scores >= self.calibration.accept)
        best = accepting[np.argsort(-ranks[accepting])[:3]]
        if len(best):
            shares = ranks[best] - ranks[best].min()  # min-max; its divisor cancels below
            if len(best) > 1 and shares[0] - shares[1] < LEAD:
                shares[1] = shares[0]  # min-max would turn the narrowest lead into a whole point
            self.totals[best] += weight * (shares / shares.sum() if shares.any() else 1 / len(best))

    def _named(self) -> int | None:
        if not self.totals.size:
            return None
        leader = int(self.totals.argmax())
        total = self.totals[leader]
        clear = total >= self.MIN_TOTAL and total > self.MIN_SHARE * self.scores.weight
        ahead = total - np.delete(self.totals, leader).max(initial=0) >= self.MIN_TOTAL
        return leader if clear and ahead else None


def new_evidence(model: Model) -> Evidence:
    return (MeanScores if model.recipe.fusion == "mean" else ThreeBest)(model.calibration)
