"""Medians and percentiles of a few values. numpy's own take five times as long on so few."""

import numpy as np

from edgeface.media.types import Array


def median(values: Array) -> float:
    return percentile(values, 50)


def percentile(values: Array, percent: float) -> float:
    ordered = np.sort(values, axis=None)
    place, beyond = divmod((ordered.size - 1) * percent, 100)
    below, above = float(ordered[int(place)]), float(ordered[int(place) + (beyond > 0)])
    return below + (above - below) * beyond / 100
