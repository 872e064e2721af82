"""Are these the same pixels as before? Nobody stands as still as a picture hangs."""

from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box
from edgeface.vision.ranks import median

CELLS, CELL_PX = 6, 8  # an eye fills a cell, so a blink shows
PATCH_PX = CELLS * CELL_PX
MAX_CHANGE = 0.45  # of the contrast; noise and compression stay below it
MIN_UNCHANGED = 0.35  # of a picture that somebody is passing in front of


class Comparison(NamedTuple):
    unchanged: float  # the share of cells
    shift: float  # of those cells, in sides of the box. 1 if they are too few


def detail(frame: Frame, square: Box) -> Array:
    """Without the shading, which moves with the sun, or the noise. Its contrast is 1."""
    colour = frame.crop(square, PATCH_PX / square.width)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY).astype(np.float32)
    band = cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 3)
    return band / max(float(cv2.meanStdDev(band)[1][0, 0]), 0.01)


def compare(before: Array, after: Array) -> Comparison:
    energy = _cell_means(before * before)
    # Something in front of a part changes the contrast of the whole, but not the median cell's.
    gain = median(energy / (_cell_means(after * after) + 1e-6)) ** 0.5
    change = after * gain - before
    same = _cell_means(change * change) < MAX_CHANGE**2 * np.maximum(energy, 0.5)
    if (unchanged := float(same.mean())) < MIN_UNCHANGED:
        return Comparison(unchanged, 1.0)
    # One step of Lucas and Kanade's method finds a shift of a fraction of a pixel.
    counted = same.repeat(CELL_PX, axis=0).repeat(CELL_PX, axis=1)
    slopes = np.array(np.gradient(before))[:, counted]
    shift_px = np.linalg.solve(slopes @ slopes.T + 1e-3 * np.eye(2), slopes @ change[counted])
    return Comparison(unchanged, float(np.hypot(*shift_px)) / PATCH_PX)


def _cell_means(values: Array) -> Array:
    return cv2.resize(values, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
