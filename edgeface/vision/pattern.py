"""Whether a part of the picture shows the same things as before, whatever the light."""

import cv2
import numpy as np

from edgeface.media.frame import Frame, have_one_shape
from edgeface.media.types import Array, Box
from edgeface.vision.motion import reduction_for

DARK = 16  # grey levels. Below this there is only noise to compare
SHIFT = 0.04  # of the part's height: things may sway by this much


class Pattern:
    """The edges in a small copy of a picture."""

    def __init__(self, frame: Frame) -> None:
        self._grey = cv2.cvtColor(
            frame.image(reduction_for(max(frame.size) / 2)), cv2.COLOR_BGR2GRAY
        )
        self._scale = self._grey.shape[1] / frame.size[0]
        self._edges = _edges(self._grey)

    def likeness(self, later: "Pattern", part: Box) -> float | None:
        """From -1 to 1, for a part of `later`. None if this picture is too dark there to say."""
        grey, edges, shape = self._grey, self._edges, later._grey.shape
        if grey.shape != shape and have_one_shape(grey.shape, shape):  # from the other stream
            edges = _edges(grey := cv2.resize(grey, shape[::-1], interpolation=cv2.INTER_AREA))
        inner, outer = later._cut(part), later._cut(part.grown(SHIFT * part.height))
        if grey.shape != shape or not grey[inner].size or grey[inner].mean() < DARK:
            return None
        matches = cv2.matchTemplate(later._edges[outer], edges[inner], cv2.TM_CCORR_NORMED)
        return float(matches.max())

    def _cut(self, part: Box) -> tuple[slice, slice]:
        left, top, right, bottom = (
            max(0, round(self._scale * each))
            for each in (part.x, part.y, part.x + part.width, part.y + part.height)
        )
        return np.s_[top:bottom, left:right]


def _edges(grey: Array) -> Array:
    shades = cv2.log(grey.astype(np.float32) + DARK)  # a lamp multiplies, and smoothly
    return cv2.blur(shades, (3, 3)) - cv2.blur(shades, (9, 9))
