"""How a picture darkens towards its edges, as under a lamp beside the lens."""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box, Image
from edgeface.vision.colour import BURNT_OUT, miniature
from edgeface.vision.ranks import median

TOO_DARK = 6  # grey levels
NEAR_THE_AIM = 0.3  # there, a slope says little of how narrow the beam is
MAX_NARROWNESS, MAX_AIM, MAX_GAIN = 2.5, 0.5, 8.0
ROUNDS = 3


class Falloff:
    """The light at a distance r from the lamp's aim is exp(-narrowness * r ** 2).

    Places are complex numbers, from the picture's middle and with 1 at its sides. Things in the
    scene make as many slopes one way as the other, so the median slopes are the lamp's.
    """

    def __init__(self, scene: Frame) -> None:
        self._scene, self._narrowness, self._aim = scene.box, 0.0, 0j
        grey = cv2.cvtColor(miniature(scene), cv2.COLOR_BGR2GRAY)
        shades, per_place = np.log(grey.astype(np.float32) + 1), max(grey.shape) / 2
        across, down = (cv2.Sobel(shades, -1, *way, scale=1 / 8) for way in ((1, 0), (0, 1)))
        is_lit = cv2.inRange(grey, np.array(TOO_DARK), np.array(BURNT_OUT))
        usable = cv2.erode(is_lit, np.ones((3, 3), np.uint8))[::2, ::2] > 0
        slopes = per_place * (across + 1j * down)[::2, ::2][usable]
        places = self._places(scene.box, grey)[::2, ::2][usable]
        for _ in range(ROUNDS):
            self._fit(slopes, places)

    def evened(self, crop: Image, part: Box) -> Image:
        """`crop` shows that part of the scene. Its middle stays as bright as it is."""
        losses = self._narrowness * np.abs(self._places(part, crop) - self._aim) ** 2
        gains = np.exp(losses - losses[len(crop) // 2, crop.shape[1] // 2])
        return cv2.multiply(crop, cv2.merge([np.minimum(gains, MAX_GAIN)] * 3), dtype=cv2.CV_8U)

    def _fit(self, slopes: Array, places: Array) -> None:
        if not (far := np.abs(places - self._aim) > NEAR_THE_AIM).any():
            return
        outwards = median((slopes[far] / (places[far] - self._aim)).real)
        self._narrowness = min(max(-outwards / 2, 0), MAX_NARROWNESS)
        if self._narrowness:
            aims = places + slopes / (2 * self._narrowness)
            self._aim = complex(*np.clip([median(aims.real), median(aims.imag)], -MAX_AIM, MAX_AIM))

    def _places(self, part: Box, image: Image) -> Array:
        """Of the pixels in an image of that part."""
        (x, y), (height, width) = self._scene.centre, image.shape[:2]
        across = part.x - x + (np.arange(width) + 0.5) * part.width / width
        down = part.y - y + (np.arange(height) + 0.5) * part.height / height
        return np.asarray((across + 1j * down[:, None]) * 2 / max(self._scene), np.complex64)
