"""Is this a person, or a picture of one? Minivision's pair of MiniFASNets."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.runtime.network import Network

INPUT_PX = 80
CONTEXTS = (2.7, 4.0)  # face sizes across, for V2 and V1SE: they look for edges and hands too
LIVE_CLASS = 1
THUMBNAIL_PX = 64  # at least
MIN_COLOUR = 2.5  # grey levels
COLOURED_SHARE = 0.02  # a clock or a logo in the corner does not make it day
LIVE_IN_COLOUR = 0.35  # as a mean. Prints score about 0, but screens score higher
LIVE_IN_MONOCHROME = 0.12  # in any one view, since real people's scores come and go there


class Liveness(NamedTuple):
    score: float  # from 0, a picture, to 1
    monochrome: bool

    @property
    def needed(self) -> float:
        return LIVE_IN_MONOCHROME if self.monochrome else LIVE_IN_COLOUR

    @property
    def looks_live(self) -> bool:
        return self.score >= self.needed


class MiniFasNets:
    def __init__(self, v2: bytes, v1se: bytes) -> None:
        self._networks = Network(v2), Network(v1se)

    def judge(self, frame: Frame, face: Box) -> Liveness:
        return Liveness(sum(self._shares(frame, face)), is_monochrome(frame))

    def objection(self, frame: Frame, face: Box) -> Liveness | None:
        """The same, but only if it counts against a name already given. That takes less work."""
        if is_monochrome(frame):
            return None
        score = 0.0
        for share in self._shares(frame, face):
            if (score := score + share) >= LIVE_IN_COLOUR:
                return None
        return Liveness(score, monochrome=False)

    def _shares(self, frame: Frame, face: Box) -> Iterator[float]:
        """What each network adds to the mean."""
        for network, context in zip(self._networks, CONTEXTS, strict=True):
            box = _inside(face.square(context), frame)
            odds = np.exp(network.vector(frame.crop(box, INPUT_PX / box.width)).astype(float))
            yield float(odds[LIVE_CLASS] / odds.sum()) / len(CONTEXTS)


def is_monochrome(frame: Frame) -> bool:
    """The whole picture counts, so a grey print in a coloured scene is not. A tint is no colour."""
    small = frame.image(2 ** max(0, int(np.log2(max(frame.size) / THUMBNAIL_PX))))
    planes = np.array(cv2.split(cv2.blur(small, (3, 3))), np.float32).reshape(3, -1)
    grey = planes.mean(axis=0)
    tint = planes.sum(axis=1, keepdims=True) / max(float(grey.sum()), 1)
    return bool(np.mean(np.abs(planes - grey * tint).max(axis=0) > MIN_COLOUR) < COLOURED_SHARE)


def _inside(square: Box, frame: Frame) -> Box:
    """Shrunk and shifted to fit, since the networks never saw a black border."""
    (x, y), (width, height) = square.centre, frame.size
    side = min(square.width, width - 1, height - 1)
    left, top = min(max(x - side / 2, 0), width - side), min(max(y - side / 2, 0), height - side)
    return Box(left, top, side, side)
