"""Rates with their uncertainty, and the curves that a moving threshold draws."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from edgeface.media.types import Array

Z_95 = 1.959964
NEVER = float("-inf")  # the score of an attempt that no threshold accepts


class Rate(NamedTuple):
    hits: int
    total: int
    independent: float  # how many unrelated tries the total is worth

    @property
    def value(self) -> float:
        return self.hits / self.total

    @property
    def interval(self) -> tuple[float, float]:
        return wilson(self.value, self.independent)


def rate(hits: Iterable[bool], sources: Sequence[Hashable]) -> Rate:
    """Tries that share a source, such as the frames of one video, are taken to say one thing."""
    sizes = np.array(list(Counter(sources).values()), float)
    return Rate(int(sum(hits)), len(sources), float(sizes.sum() ** 2 / np.square(sizes).sum()))


def wilson(share: float, tries: float) -> tuple[float, float]:
    """The 95% score interval, which stays honest at 0 and at 1."""
    prior = Z_95**2 / tries
    reach = Z_95 * (share * (1 - share) / tries + prior / (4 * tries)) ** 0.5
    low, high = ((share + prior / 2 + side * reach) / (1 + prior) for side in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


class Point(NamedTuple):
    """The two errors at one threshold."""

    far: float
    missed: float  # FRR + FCR


def crossing(strict: Point, loose: Point) -> float:
    """Where the line between two neighbouring points has equal errors."""
    above, below = strict.missed - strict.far, loose.far - loose.missed
    return strict.far + (loose.far - strict.far) * above / (above + below)


@dataclass(frozen=True, eq=False)
class Roc:
    thresholds: Array  # falling, from one that accepts nothing
    far: Array
    ccr: Array

    @classmethod
    def of(cls, genuine: Sequence[float] | Array, impostor: Sequence[float] | Array) -> "Roc":
        scores = np.concatenate([genuine, impostor, [np.inf]])
        thresholds = np.unique(scores[scores > NEVER])[::-1]
        return cls(thresholds, _accepted(impostor, thresholds), _accepted(genuine, thresholds))

    @property
    def eer(self) -> float:
        """If more is missed than falsely accepted at any threshold, the least that is missed."""
        index = self._first_loose()
        if index is None:
            return float(1 - self.ccr[-1])
        strict, loose = (Point(self.far[at], 1 - self.ccr[at]) for at in (index - 1, index))
        return float(crossing(strict, loose))

    @property
    def eer_threshold(self) -> float:
        """In the middle of the gap between two scores, where new scores are least likely."""
        index = self._first_loose() or len(self.thresholds) - 1
        gaps = np.abs(self.far + self.ccr - 1)
        index -= int(index > 1 and gaps[index - 1] < gaps[index])
        return float(self.thresholds[index : index + 2].mean())

    def _first_loose(self) -> int | None:
        loose = np.flatnonzero(self.far + self.ccr >= 1 - 1e-12)
        return int(loose[0]) if len(loose) else None


def _accepted(scores: Sequence[float] | Array, thresholds: Array) -> Array:
    return (len(scores) - np.searchsorted(np.sort(scores), thresholds)) / len(scores)


def ranks_of_truth(scores: Array, truths: Array) -> Array:
    """1 where the right column scores highest. A tie counts against it; no face ranks nowhere."""
    own = scores[range(len(scores)), truths]
    return np.where(own > NEVER, (scores >= own[:, None]).sum(axis=1), np.inf)
