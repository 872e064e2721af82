"""Is this a person, or a picture of one? Minivision's pair of MiniFASNets."""

from functools import partial
from statistics import fmean
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.vision.colour import is_day, is_grey, is_monochrome, miniature
from edgeface.vision.face import Face
from edgeface.vision.falloff import TOO_DARK, Falloff
from edgeface.vision.relight import (
    FOR_COLOUR,
    FOR_GREY,
    LIFELIKE,
    Paint,
    grey_and_lit_all_round,
    relit,
    without_black,
)
from edgeface.vision.runtime.network import Network

INPUT_PX = 80
CONTEXTS = (2.7, 4.0)  # face sizes across, for V2 and V1SE: they look for edges and hands too
LIVE_CLASS = 1
LIVE, PICTURE = 0.5, 0.15  # scores. Between the two, the networks cannot tell
GREY_DOUBT = 0.05  # off a monochrome score, since a good print in a dark porch just reaches LIVE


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
        found = self._judge(frame, face, before, lit := _lit_part(frame, face, before))
        if found.looks_like_a_picture and lit != frame.box:  # or so little room makes it seem so
            at_best = max(found.at_best, self._judge(frame, face, before, frame.box).at_best)
            return found._replace(at_best=at_best)
        return found

    def _judge(self, frame: Frame, face: Face, before: Frame | None, part: Box) -> Liveness:
        lamp = Falloff(frame)
        squares = [_inside(face.box.square(context), part) for context in CONTEXTS]
        crops = [_surroundings(frame, face, square, before, lamp) for square in squares]
        if not is_monochrome(frame):
            score = self._score(crops, FOR_COLOUR)
            return Liveness(score, score, monochrome=is_grey(frame, face.box))
        crops = [(grey_and_lit_all_round(*crop), crop[1]) for crop in crops]
        score = fmean(self._score(crops, paint) for paint in FOR_GREY)
        # A low score may be due only to the colour that had to be guessed.
        at_best = max(score, self._score(crops, LIFELIKE)) if score < PICTURE else score
        score = max(0, score - GREY_DOUBT)
        return Liveness(score, at_best, True, grey_by_day=bool(before and is_day(before)))

    def _score(self, crops: list[tuple[Image, Box]], paint: Paint) -> float:
        pairs = zip(self._networks, crops, strict=True)
        odds = [np.exp(net.vector(relit(*crop, paint)).astype(float)) for net, crop in pairs]
        return fmean(each[LIVE_CLASS] / each.sum() for each in odds)


def _surroundings(
    frame: Frame, face: Face, square: Box, before: Frame | None, lamp: Falloff
) -> tuple[Image, Box]:
    """That square of the picture, upright, and where the face is in it."""
    scale = INPUT_PX / square.width

    def cut(picture: Frame) -> Image:
        crop = lamp.evened(picture.crop(square, scale), square)
        return Frame.of_image(crop).rotated(face.turn).image()

    off_centre = (complex(*face.box.centre) - complex(*square.centre)) * 1j ** (face.turn // 90)
    corner = scale * (off_centre - complex(*face.box[2:]) / 2) + complex(INPUT_PX, INPUT_PX) / 2
    place = Box(corner.real, corner.imag, scale * face.box.width, scale * face.box.height)
    return without_black(cut(frame), place, partial(cut, before) if before else None), place


def _lit_part(frame: Frame, face: Face, before: Frame | None) -> Box:
    """Without bars or a privacy mask along a side. Filled in, they could hide a screen's edge."""
    small = miniature(frame)
    small = cv2.max(small, cv2.resize(miniature(before or frame), small.shape[1::-1]))
    is_black = cv2.inRange(small, (0,) * 3, (TOO_DARK,) * 3)
    is_lit = cv2.erode(cv2.bitwise_not(is_black), np.ones((3, 3), np.uint8))
    lit = Box(*cv2.boundingRect(is_lit)).scaled(frame.size[0] / small.shape[1])
    return lit if not is_lit.all() and min(lit.width, lit.height) > face.box.side else frame.box


def _inside(square: Box, part: Box) -> Box:
    """Shrunk and shifted to fit, since the networks never saw a black border."""
    (x, y), side = square.centre, min(square.width, part.width - 1, part.height - 1)
    left = min(max(x - side / 2, part.x), part.x + part.width - side)
    top = min(max(y - side / 2, part.y), part.y + part.height - side)
    return Box(left, top, side, side)
