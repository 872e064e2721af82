"""Whether a mask or sunglasses hide a face, in colour or without."""

from functools import cache
from importlib import resources
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Image
from edgeface.vision.ranks import median, percentile
from edgeface.vision.register import FIVE_POINTS, similarity

FACE_PX = 56
BELOW_THE_BROWS, CELLS = np.s_[20:52, 12:44], 8
COVERED_ODDS, BARE_ODDS = 1.0, 4.0  # of a bare face, as logarithms. In between, shades decide
MIN_BARE_SHARE = 0.4
SKIN_TOLERANCE = 0.7  # of the skin's own colourfulness
LIGHT_CLOTH = 1.5  # times the skin's brightness. Dark cloth looks too much like a beard
DARK_LENSES = 0.35  # of the forehead's brightness
# Rows and columns of a registered face at half of FACE_PX.
FOREHEAD, BETWEEN_THE_EYES = np.s_[5:9, 10:18], np.s_[8:14, 12:16]
EYES, NOSE_AND_MOUTH = np.s_[11:15, np.r_[7:12, 16:21]], np.s_[17:24, 9:19]
# Gradients across and down, to four directions and their opposites.
DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.arange(8) * np.pi / 4], np.float32)


class Cover(NamedTuple):
    mask: bool
    sunglasses: bool
    close_call: bool = False


def cover_of(frame: Frame, landmarks: Array) -> Cover:
    face = registered(frame, landmarks)
    small = cv2.resize(face, (FACE_PX // 2, FACE_PX // 2))
    if percentile(small[EYES], 75) < DARK_LENSES * median(small[FOREHEAD]):
        return Cover(_lacks_skin(small, FOREHEAD), sunglasses=True)  # their edges would mislead
    odds = float(edges(cv2.cvtColor(face, cv2.COLOR_BGR2GRAY)) @ _bare_face())
    if not COVERED_ODDS <= odds < BARE_ODDS:
        return Cover(odds < COVERED_ODDS, sunglasses=False)
    light_cloth = median(small[NOSE_AND_MOUTH]) > LIGHT_CLOTH * median(small[BETWEEN_THE_EYES])
    return Cover(light_cloth or _lacks_skin(small, BETWEEN_THE_EYES), False, close_call=True)


def registered(frame: Frame, landmarks: Array) -> Image:
    return frame.warp(similarity(landmarks, FIVE_POINTS / 2), (FACE_PX, FACE_PX))


def edges(grey: Array) -> Array:
    """Their strength in each direction and cell, whatever the exposure, and then a 1."""
    shades = np.log(grey.astype(np.float32) + 12)
    slopes = cv2.merge([cv2.Sobel(shades, -1, 1, 0), cv2.Sobel(shades, -1, 0, 1)])
    strengths = np.maximum(slopes[BELOW_THE_BROWS] @ DIRECTIONS.T, 0)
    cells = cv2.resize(strengths, (CELLS, CELLS), interpolation=cv2.INTER_AREA)
    return np.append(np.sqrt(cells / (cells.mean() + 1e-3)), np.float32(1))


@cache
def _bare_face() -> Array:
    """The weights of `edges` that tell a nose and a mouth from cloth. See lab/build_cover.py."""
    with resources.files(__package__).joinpath("bare_face.npy").open("rb") as file:
        return np.load(file)


def _lacks_skin(face: Image, bare_part: tuple[slice, slice]) -> bool:
    # Ratios between the channels, which shade leaves alone.
    colours = np.diff(np.log(face.astype(np.float32) + 12), axis=2)
    skin = [median(ratios) for ratios in colours[bare_part].T]
    distances = np.linalg.norm(colours[NOSE_AND_MOUTH] - skin, axis=2)
    tolerance = max(0.05, SKIN_TOLERANCE * float(np.linalg.norm(skin)))
    return bool(np.mean(distances < tolerance) < MIN_BARE_SHARE)
