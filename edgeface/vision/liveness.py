"""Is this a person, or a picture of one? Minivision's pair of MiniFASNets."""

from functools import partial
from statistics import fmean
from typing import NamedTuple

import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.vision.colour import is_day, is_monochrome
from edgeface.vision.face import Face
from edgeface.vision.falloff import Falloff
from edgeface.vision.relight import PALE_SKIN, ROSY_SKIN, Colour, relit, without_black
from edgeface.vision.runtime.network import Network

INPUT_PX = 80
CONTEXTS = (2.7, 4.0)  # face sizes across, for V2 and V1SE: they look for edges and hands too
LIVE_CLASS = 1
LIVE, PICTURE = 0.5, 0.15  # scores. Between the two, the networks cannot tell


class Liveness(NamedTuple):
    score: float  # from 0, a picture, to 1
    at_best: float  # with the benefit of the doubt about a monochrome face's colour
    monochrome: bool
    grey_by_day: bool = False  # the scene had colour until this face came, so a print may fill it

    @property
    def looks_live(self) -> bool:
        return self.score >= LIVE and not self.grey_by_day

    @property
    def looks_like_a_picture(self) -> bool:
        return self.at_best < PICTURE


class MiniFasNets:
    def __init__(self, v2: bytes, v1se: bytes) -> None:
        self._networks = Network(v2), Network(v1se)

    def judge(self, frame: Frame, face: Face, before: Frame | None = None) -> Liveness:
        """`before` is the scene as it was without this visitor, if that is known."""
        lamp = Falloff(frame)
        crops = [_surroundings(frame, face, context, before, lamp) for context in CONTEXTS]
        if not is_monochrome(frame):
            score = self._score(crops, None)
            return Liveness(score, score, monochrome=False)
        score = self._score(crops, PALE_SKIN)
        # A low score may be due only to the colour that had to be guessed.
        at_best = max(score, self._score(crops, ROSY_SKIN)) if score < PICTURE else score
        return Liveness(score, at_best, True, grey_by_day=bool(before and is_day(before)))

    def _score(self, crops: list[tuple[Image, Box]], skin: Colour | None) -> float:
        pairs = zip(self._networks, crops, strict=True)
        odds = [np.exp(net.vector(relit(*crop, skin)).astype(float)) for net, crop in pairs]
        return fmean(each[LIVE_CLASS] / each.sum() for each in odds)


def _surroundings(
    frame: Frame, face: Face, context: float, before: Frame | None, lamp: Falloff
) -> tuple[Image, Box]:
    """An upright square around the face, and where the face is in it."""
    square = _inside(face.box.square(context), frame)
    scale = INPUT_PX / square.width

    def cut(picture: Frame) -> Image:
        crop = lamp.evened(picture.crop(square, scale), square)
        return Frame.of_image(crop).rotated(face.turn).image()

    off_centre = (complex(*face.box.centre) - complex(*square.centre)) * 1j ** (face.turn // 90)
    corner = scale * (off_centre - complex(*face.box[2:]) / 2) + complex(INPUT_PX, INPUT_PX) / 2
    place = Box(corner.real, corner.imag, scale * face.box.width, scale * face.box.height)
    return without_black(cut(frame), place, partial(cut, before) if before else None), place


def _inside(square: Box, frame: Frame) -> Box:
    """Shrunk and shifted to fit, since the networks never saw a black border."""
    (x, y), (width, height) = square.centre, frame.size
    side = min(square.width, width - 1, height - 1)
    left, top = min(max(x - side / 2, 0), width - side), min(max(y - side / 2, 0), height - side)
    return Box(left, top, side, side)
