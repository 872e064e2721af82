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
STILL_PX, STILL_S = 5, 0.9  # so much of a hedge or a shadow never keeps still for so long
WIDE = 90  # levels of brightness; with its slack, such a range holds nearly any face
LEARNT_PER_S = 4.0  # levels; so somebody who stays is unusual for many seconds
LONGEST_STEP_S = 0.5
MAX_EXPOSURE_STEP = 2.0  # beyond this a lamp has been switched, and the scene is another
FORGET_S = 60.0  # longer than the lull between two gusts
CALM_LOOK_S = 10.0  # so that the wind is forgotten once it has dropped


class UsualShades:
    """For each pixel of a thumbnail, the range that its brightness and colour have lately had."""

    def __init__(self, thumbnail: Image, time_s: float) -> None:
        self._last = self._low = self._high = _shades(thumbnail)
        self._last_s = self._seen_s = time_s
        self._was_unusual = False

    def wants_a_look(self, now_s: float) -> bool:
        """Even if nothing has changed."""
        return self._was_unusual or now_s - self._seen_s >= CALM_LOOK_S

    def could_hide_a_face(self) -> Array:
        """The pixels in and around every patch whose range is too wide to tell, as a flag's is."""
        widths = self._high[..., 0] - self._low[..., 0]
        return _patches(cv2.inRange(widths, WIDE, np.inf), PATCH_PX, PATCH_SHARE).view(bool)

    def unusual(self, thumbnail: Image, time_s: float, learn: bool) -> Array:
        """The pixels in and around every patch that has left its range."""
        shades, sample = _shades(thumbnail), np.s_[::3, ::3, 0]
        exposure = median(2 * shades[sample] / (self._low[sample] + self._high[sample]))
        if 1 / MAX_EXPOSURE_STEP < exposure < MAX_EXPOSURE_STEP:
            self._low, self._high = exposure * self._low, exposure * self._high
            nearest = cv2.min(cv2.max(shades, self._low), self._high)
            beyond = cv2.absdiff(shades, nearest) - SLACK_SHARE * (self._high - self._low)
            unusual = _patches(~_is_slight(beyond), PATCH_PX, PATCH_SHARE)
            if learn:
                self._learn(shades, nearest, unusual, time_s - self._seen_s)
            if learn and time_s - self._last_s >= STILL_S:
                self._settle(shades, unusual)
        else:
            self._low = self._high = shades
            unusual = np.ones(shades.shape[:2], np.uint8)
        if time_s - self._last_s >= STILL_S:
            self._last, self._last_s = shades, time_s
        self._seen_s, self._was_unusual = time_s, bool(unusual.any())
        return unusual.view(bool)

    def _learn(self, shades: Array, nearest: Array, unusual: Array, waited_s: float) -> None:
        step = LEARNT_PER_S * min(waited_s, LONGEST_STEP_S)
        learnt = cv2.copyTo(
            nearest + np.clip(shades - nearest, -step, step), unusual, shades.copy()
        )
        for bound, widest in ((self._low, cv2.min), (self._high, cv2.max)):
            cv2.accumulateWeighted(learnt, bound, min(1, waited_s / FORGET_S))
            widest(bound, learnt, bound)

    def _settle(self, shades: Array, unusual: Array) -> None:
        """What changed once and then keeps still is new scenery. Whoever left may come back."""
        still = _patches(_is_slight(cv2.absdiff(shades, self._last)) * unusual, STILL_PX, 0.99)
        for bound in (self._low, self._high):
            cv2.copyTo(shades, still, bound)


def _is_slight(change: Array) -> Array:
    """255 where it is so in every channel, and else 0."""
    return cv2.inRange(change, (-np.inf,) * 3, (SLACK,) * 3)


def _patches(marks: Array, side_px: int, share: float) -> Array:
    """1 in and around each square that has more than this share of marks."""
    centres = cv2.blur(marks, (side_px, side_px)) > 255 * share
    return cv2.dilate(centres.view(np.uint8), np.ones((side_px + 2,) * 2, np.uint8))


def _shades(thumbnail: Image) -> Array:
    return cv2.transform(cv2.medianBlur(thumbnail, MEDIAN_PX).astype(np.float32) + 1, SHADES)
