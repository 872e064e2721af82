"""Has the scene changed enough to be worth searching for faces?"""

import cv2
import numpy as np

from edgeface.vision.frame import Frame
from edgeface.vision.types import Array, Box

THUMBNAIL_PX = 64  # at least; this small, sensor noise has mostly averaged out
MIN_CHANGE = 6  # grey levels
NOISE_MULTIPLE = 6
MIN_PIXELS = 4


class MotionGate:
    """Compares with the scene as last searched, so that even the slowest change adds up."""

    def __init__(self) -> None:
        self._searched: Array | None = None

    def remember(self, frame: Frame, area: Box) -> None:
        self._searched = thumbnail(frame, area)

    def changed(self, frame: Frame, area: Box) -> bool:
        now, then = thumbnail(frame, area), self._searched
        if then is None or then.shape != now.shape:
            return True
        exposure = np.median((now[::3, ::3] + 1) / (then[::3, ::3] + 1))
        change = np.abs(now - np.minimum(then * exposure, 255))
        limit = max(MIN_CHANGE, NOISE_MULTIPLE * float(np.median(change[::3, ::3])))
        return int(np.count_nonzero(change > min(limit, 4 * MIN_CHANGE))) >= MIN_PIXELS


def thumbnail(frame: Frame, area: Box) -> Array:
    reduction = 2 ** max(0, int(np.log2(max(area.width, area.height) / THUMBNAIL_PX)))
    x, y, width, height = (int(value / reduction) for value in area)
    part = frame.image(reduction)[y : y + height + 1, x : x + width + 1]
    return cv2.cvtColor(part, cv2.COLOR_BGR2GRAY).astype(np.float32)
