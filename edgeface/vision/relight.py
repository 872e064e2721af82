"""Puts a face and its surroundings into one standard light, for the liveness networks.

Left alone, they take warm light for life, and take grey, blur and black borders for a print.
Colours are factors for blue, green and red.
"""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.types import Array, Box, Image

Colour = tuple[float, float, float]

WHITE_NORM = 6  # the light's colour is this norm of each channel (Finlayson and Trezzi 2004)
WHITE_LEVEL, MAX_GAIN = 150, 4.0  # a darker picture is brightened to this
WARMEST_SKIN = np.array([0.88, 0.96, 1.16])
SKIN_PATCH = 0.6  # face sizes across
SATURATION = 0.5  # with less of it, coloured walls and lamps count for less
OVAL_DROP, OVAL_EDGE = 0.05, 0.08  # in face sizes
SURROUND_OVAL, SURROUND_EDGE, MAX_SURROUND_GAIN = 1.5, 0.4, 1.2
BLACK = 0.08  # of the picture's white
HEAD_OVAL = 1.3  # black within this is hair or shadow
SCENE_SLACK_PX = 9  # the scene before is known only coarsely
FILL_BLUR_PX = 0.8  # a ragged seam would pass for a live face's fine detail


class Paint(NamedTuple):
    """A grey surround looks like paper to the networks, and so does a face of its colour."""

    skin: Colour
    surround: Colour
    oval: float  # where the one ends and the other begins, in face sizes
    sharpening: float
    gamma: float = 1.0
    mirrored: bool = False


FOR_COLOUR = Paint((1, 1, 1), (1, 1.08, 0.92), oval=1.1, sharpening=0.5)
# Not lifelike, on purpose: painted like skin, a good print passes with the people.
# Grey leaves little to go by, and two looks even out some of the networks' whims.
FOR_GREY = (
    Paint((1.05, 1, 0.93), (0.97, 1.24, 0.86), oval=0.8, sharpening=0.15, gamma=1.3),
    Paint((1, 1, 0.91), (1.07, 1.21, 0.9), oval=0.58, sharpening=0.1, gamma=1.3, mirrored=True),
)
LIFELIKE = FOR_COLOUR._replace(skin=(0.92, 1, 1.08))


def relit(image: Image, face: Box, paint: Paint) -> Image:
    desaturate = SATURATION * np.eye(3) + (1 - SATURATION) / 3
    even = cv2.transform(image.astype(np.float32), desaturate * _gains(image, face))
    if paint.gamma != 1:
        white = float(_white(even).mean())
        even = cv2.pow(even, paint.gamma) * white ** (1 - paint.gamma)
    blurred = cv2.GaussianBlur(even, (5, 5), 1)
    sharp = cv2.addWeighted(even, 1 + paint.sharpening, blurred, -paint.sharpening, 0)
    in_face = 0.5 + 0.5 * np.tanh((1 - _radii(image, face) / paint.oval) / OVAL_EDGE)
    colours = np.column_stack([paint.skin, paint.surround])
    factors = cv2.transform(cv2.merge([in_face, 1 - in_face]), colours)
    return cv2.multiply(sharp, factors, dtype=cv2.CV_8U)[:, :: -1 if paint.mirrored else 1]


def without_black(image: Image, face: Box, before: Callable[[], Image] | None) -> Image:
    """Fills a lens's rim, a privacy mask or bars with what lies beside them.

    Black that was not there `before` stays: it may be the bezel of a screen.
    """
    darkest = (0,) * 3, (BLACK * _white(image).max(),) * 3
    black: Array = cv2.erode(cv2.inRange(image, *darkest), _square(3))
    if before and black.any():
        black &= cv2.dilate(cv2.inRange(before(), *darkest), _square(SCENE_SLACK_PX))
    if not black.any():
        return image
    black = cv2.dilate(black, _square(7)) * (_radii(image, face) > HEAD_OVAL)  # with its fringe
    if black.all():
        return image
    _, labels = cv2.distanceTransformWithLabels(
        black, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    nearest = image[black == 0].take(labels.astype(int) - 1, axis=0)
    return np.where(black[..., None], cv2.GaussianBlur(nearest, (0, 0), FILL_BLUR_PX), image)


def grey_and_lit_all_round(image: Image, face: Box) -> Image:
    """At night a lamp lights only what is near, and the dark would hide a print's edge."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    radii, powers = _radii(grey, face), (grey.astype(np.float32) + 1) ** WHITE_NORM
    inner, outer = powers[radii < 1], powers[radii > SURROUND_OVAL + SURROUND_EDGE]
    ratio = inner.mean() / outer.mean() if inner.size and outer.size else 1
    gain = np.clip(ratio ** (1 / WHITE_NORM), 1, MAX_SURROUND_GAIN)
    outside = np.clip(0.5 + (radii - SURROUND_OVAL) / SURROUND_EDGE, 0, 1)
    return cv2.merge([cv2.divide(grey, 1 - outside + outside / gain, dtype=cv2.CV_8U)] * 3)


def _square(side_px: int) -> Array:
    return np.ones((side_px, side_px), np.uint8)


def _radii(image: Image, face: Box) -> Array:
    """Each pixel's distance from the middle of the face, where 1 is the edge of its box."""
    (x, y), (height, width) = face.centre, image.shape[:2]
    across = (np.arange(width, dtype=np.float32) + 0.5 - x) / face.width
    down = (np.arange(height, dtype=np.float32) + 0.5 - y) / face.height - OVAL_DROP
    return 2 * np.sqrt(across**2 + down[:, None] ** 2)


def _white(image: Image) -> Array:
    powers = cv2.pow(image[::2, ::2].astype(np.float32) + 1, WHITE_NORM)
    return np.array(cv2.mean(powers)[:3]) ** (1 / WHITE_NORM)


def _gains(image: Image, face: Box) -> Array:
    """They make the light white, unless a blue wall or a tinted print would leave the face warm."""
    white = _white(image)
    side = max(1, round(SKIN_PATCH * face.side))
    centre = np.clip(face.centre, 0, len(image) - 1).tolist()
    skin = np.array(cv2.mean(cv2.getRectSubPix(image, (side, side), centre))[:3]) + 1
    balances = white.mean() / white, WARMEST_SKIN * skin.mean() / skin
    coolest = min(balances, key=lambda gains: gains[2] / gains[0])
    return coolest * np.clip(WHITE_LEVEL / white.mean(), 1, MAX_GAIN)
