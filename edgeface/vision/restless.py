"""What a restless scene usually shows, so that a person stands out from leaves and rain."""

import cv2
import numpy as np

from edgeface.media.types import Array, Image
from edgeface.vision.ranks import median

# Blue, green and red to brightness and two differences of colour, which vary far less in a hedge.
SHADES = np.array([[0.114, 0.587, 0.299], [0.75, -0.75, 0], [0, -1, 1]], np.float32)
MEDIAN_PX = 3  # leaves and snowflakes change single pixels much, but their median little
SLACK, SLACK_SHARE = 4, 0.3  # beyond a range, in levels and as a share of its width
PATCH_PX, PATCH_SHARE = 3, 0.7  # a head fills a patch, while rain and leaves only speckle it
LEARNT_PER_S = 4.0  # levels; so somebody who stays is unusual for many seconds
LONGEST_STEP_S = 0.5
MAX_EXPOSURE_STEP = 2.0  # beyond this a lamp has been switched, and the scene is another
FORGET_S = 60.0  # longer than the lull between two gusts


class UsualShades:
    """For each pixel of a thumbnail, the range that its brightness and colour have lately had."""

    def __init__(self, thumbnail: Image, time_s: float) -> None:
        self._begin(_shades(thumbnail), time_s)

    def unusual(self, thumbnail: Image, time_s: float, learn: bool) -> Array:
        """The pixels in and around every patch that has left its range."""
        shades = _shades(thumbnail)
        sample = np.s_[::3, ::3, 0]
        exposure = median(2 * shades[sample] / (self._low[sample] + self._high[sample]))
        if not 1 / MAX_EXPOSURE_STEP < exposure < MAX_EXPOSURE_STEP:
            self._begin(shades, time_s)
            return np.ones(shades.shape[:2], bool)
        self._low, self._high = exposure * self._low, exposure * self._high
        nearest = cv2.min(cv2.max(shades, self._low), self._high)
        beyond = cv2.absdiff(shades, nearest) - SLACK_SHARE * (self._high - self._low)
        inside = cv2.inRange(beyond, (-np.inf,) * 3, (SLACK,) * 3)
        patches = cv2.blur(inside, (PATCH_PX,) * 2) < 255 * (1 - PATCH_SHARE)
        unusual = cv2.dilate(patches.view(np.uint8), np.ones((PATCH_PX + 2,) * 2, np.uint8))
        if learn:
            self._learn(shades, nearest, unusual, time_s - self.seen_s)
        self.seen_s = time_s
        return unusual.view(bool)

    def _begin(self, shades: Array, time_s: float) -> None:
        self._low, self._high, self.seen_s = shades, shades, time_s

    def _learn(self, shades: Array, nearest: Array, unusual: Array, waited_s: float) -> None:
        step = LEARNT_PER_S * min(waited_s, LONGEST_STEP_S)
        cv2.copyTo(nearest + np.clip(shades - nearest, -step, step), unusual, shades)
        for bound, widest in ((self._low, cv2.min), (self._high, cv2.max)):
            cv2.accumulateWeighted(shades, bound, min(1, waited_s / FORGET_S))
            widest(bound, shades, bound)


def _shades(thumbnail: Image) -> Array:
    return cv2.transform(cv2.medianBlur(thumbnail, MEDIAN_PX).astype(np.float32) + 1, SHADES)
