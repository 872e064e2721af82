"""What a model is fitted on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np

from edgeface.media.types import Array
from edgeface.model.person import Person

MAX_REFERENCES = 200

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Sample:
    """One usable face."""

    variants: Array  # a row of features, then any rows from augmentation
    file: Path = Path()
    recording: Path = Path()
    weight: float = 1.0
    digest: str = ""  # of the file

    @property
    def features(self) -> Array:
        return self.variants[0]


@dataclass
class Samples:
    members: dict[Person, list[Sample]]
    strangers: list[list[Sample]] = field(default_factory=list)  # a list for each


def matrix(samples: Sequence[Sample]) -> Array:
    return np.array([sample.features for sample in samples])


def every_nth(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit` items, evenly spread. A limit of 0 keeps all."""
    if not 0 < limit < len(items):
        return list(items)
    return [items[index * len(items) // limit] for index in range(limit)]


def votes(samples: list[Sample]) -> Array:
    """Each sample's say in whose folder this is.

    A video has one vote however long it is, and n files of one recording have the root of n.
    """
    frames = Counter(sample.file for sample in samples)
    files = Counter({sample.file: sample.recording for sample in samples}.values())
    return np.array([1 / frames[s.file] / max(1, files[s.recording]) ** 0.5 for s in samples])


def representatives(samples: list[Sample]) -> list[Sample]:
    """At most MAX_REFERENCES, so chosen that no long video crowds out the photos."""
    if len(samples) <= MAX_REFERENCES:
        return samples
    totals = votes(samples).cumsum()
    marks = (np.arange(MAX_REFERENCES) + 0.5) * totals[-1] / MAX_REFERENCES
    return [samples[index] for index in np.unique(np.searchsorted(totals, marks))]
