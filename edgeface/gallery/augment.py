"""Eye-jitter augmentation and its L1 clustering (Szasz-Toth 2008)."""

from itertools import product

import numpy as np

from edgeface.media.types import Array

# Frames are clustered with their neighbours only, which keeps the cost linear in their number.
BATCH_FRAMES = 32
MAX_ROUNDS = 10


def jittered(landmarks: Array, radius_px: int, pixel: float = 1.0) -> list[Array]:
    """Each eye moved over its 4-neighbourhood: 25 variants at radius 1, 81 at 2. Original first."""
    directions = ((1, 0), (-1, 0), (0, 1), (0, -1))
    steps = [(0, 0), *(np.multiply(way, n + 1) for n in range(radius_px) for way in directions)]
    still = [(0, 0)] * (len(landmarks) - 2)
    return [landmarks + pixel * np.array([*eyes, *still]) for eyes in product(steps, steps)]


def cluster_variants(variants: list[Array]) -> Array:
    """From each frame's variants back to one vector a frame."""
    starts = range(0, len(variants), BATCH_FRAMES)
    return np.vstack([_k_medians(variants[start : start + BATCH_FRAMES]) for start in starts])


def _k_medians(variants: list[Array]) -> Array:
    centres = np.array([frame[0] for frame in variants])
    points = np.vstack(variants)
    if len(points) == len(centres):
        return centres
    from scipy.spatial.distance import cdist  # slow to load, and `sface` makes no variants

    owners = np.full(len(points), -1)
    for _ in range(MAX_ROUNDS):
        previous, owners = owners, cdist(points, centres, "cityblock").argmin(axis=1)
        moved = previous != owners
        if not moved.any():
            break
        for index in np.intersect1d(owners, [owners[moved], previous[moved]]):
            centres[index] = np.median(points[owners == index], axis=0)
    return centres
