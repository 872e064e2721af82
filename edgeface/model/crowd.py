"""The built-in crowd: strangers of every age, against whom a match must stand out.

SFace finds all toddlers alike. A face's `crowding` is how well the strangers who are most like it
match it, so a match to such a face has to be that much better. The crowd is from FairFace
(Kärkkäinen and Joo 2021, CC BY 4.0), and is made by lab/build_crowd.py.
"""

from functools import cache
from pathlib import Path

import numpy as np

from edgeface.media.types import Array

FILE = Path(__file__).with_name("crowd.npz")
NEAREST = 12


def crowding(vectors: Array) -> Array:
    """Of one SFace vector of unit length, or of each row."""
    cosines = vectors @ _arrays()["centres"].T  # each centre is the mean of five faces
    return np.partition(cosines, -NEAREST)[..., -NEAREST:].mean(axis=-1)


def sunglasses(vectors: Array) -> Array:
    """About 0 for a bare face, and 1 for one that has moved as far as sunglasses move the crowd."""
    return (vectors - _arrays()["mean"]) @ _arrays()["sunglasses"]


@cache
def _arrays() -> dict[str, Array]:
    with np.load(FILE) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}
