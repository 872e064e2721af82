"""Has the scene changed enough to be worth searching for faces?"""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box, Image
from edgeface.vision.ranks import median, percentile

THUMBNAIL_PX = 64  # at least; this small, sensor noise has mostly averaged out
MAX_REDUCTION = 8  # the smallest face still covers several pixels
MIN_CHANGE = 6  # grey levels
NOISE_MULTIPLE = 6
MIN_PIXELS = 4
PATCH_PX = 5  # at MAX_REDUCTION, the smallest face in a large picture fills this
PATCH_NOISE_MULTIPLE, PATCH_PERCENTILE = 3, 75  # high, since compression disturbs detail most
PATCH_NOISE = (5, 12)  # grey levels: the least and the most that is put down to noise


class MotionGate:
    """Compares with the scene as last searched, so that even the slowest change adds up."""

    def __init__(self, area: Box) -> None:
        self._area = area
        self._reduction = reduction_for(max(area.width, area.height))
        self._searched: Array | None = None
        self.changed: Array = np.ones((1, 1), bool)  # the pixels that `change` last found
        self.changed_part = area  # holds them all

    def thumbnail(self, frame: Frame) -> Image:
        """In colour."""
        return _part(frame, self._area, self._reduction)

    def remember(self, frame: Frame) -> None:
        self._searched = thumbnail(frame, self._area, self._reduction)

    def change(self, frame: Frame) -> int:
        """How many pixels of the thumbnail differ, or 0 if they are too few to matter."""
        now, then = thumbnail(frame, self._area, self._reduction), self._searched
        if then is None:
            self.changed_part = self._area
            return now.size
        self.changed = self._beyond_noise(difference(then, now))
        self.changed_part = self.around(self.changed)
        count = int(np.count_nonzero(self.changed))
        return count if count >= MIN_PIXELS else 0

    def around(self, pixels: Array) -> Box:
        """The part of the picture that holds these pixels of the thumbnail."""
        x, y, width, height = (self._reduction * n for n in cv2.boundingRect(pixels.view(np.uint8)))
        return Box(self._area.x + x, self._area.y + y, width, height)

    def _beyond_noise(self, change: Array) -> Array:
        limit = max(MIN_CHANGE, NOISE_MULTIPLE * median(change[::3, ::3]))
        return change > min(limit, 4 * MIN_CHANGE)


class FineGate(MotionGate):
    """For the small faces in a large picture, where noise always changes a few single pixels."""

    def __init__(self, area: Box) -> None:
        super().__init__(area)
        self._reduction = MAX_REDUCTION

    def _beyond_noise(self, change: Array) -> Array:
        patches = patch_means(change)
        return patches > patch_noise(patches)


def reduction_for(longest_px: float) -> int:
    return 2 ** max(0, int(np.log2(longest_px / THUMBNAIL_PX)))


def thumbnail(frame: Frame, area: Box, reduction: int) -> Array:
    return cv2.cvtColor(_part(frame, area, reduction), cv2.COLOR_BGR2GRAY).astype(np.float32)


def _part(frame: Frame, area: Box, reduction: int) -> Image:
    """Always of one shape, however the frame was decoded, turned or stretched."""
    size = max(1, frame.size[0] // reduction), max(1, frame.size[1] // reduction)
    image = frame.image(reduction)
    image = image if image.shape[1::-1] == size else cv2.resize(image, size)
    x, y, width, height = (int(value / reduction) for value in area)
    x, y = min(x, image.shape[1] - 1), min(y, image.shape[0] - 1)
    return image[y : y + height + 1, x : x + width + 1]


def difference(then: Array, now: Array) -> Array:
    """In grey levels, beyond what a change of exposure explains."""
    exposure = median((now[::3, ::3] + 1) / (then[::3, ::3] + 1))
    return np.abs(now - np.minimum(then * exposure, 255))


def patch_means(change: Array) -> Array:
    return cv2.blur(change, (PATCH_PX, PATCH_PX))


def patch_noise(patches: Array) -> float:
    """The most that noise may change a patch, judged by what it does to these."""
    usual = percentile(patches.ravel()[::7], PATCH_PERCENTILE)
    return min(max(PATCH_NOISE_MULTIPLE * usual, PATCH_NOISE[0]), PATCH_NOISE[1])
