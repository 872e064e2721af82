"""Whether a picture has colour of its own, or only a tint, as a camera in night mode gives."""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.vision.motion import reduction_for
from edgeface.vision.ranks import percentile

MIN_COLOUR = 2.5  # grey levels
DAY_COLOUR = 2 * MIN_COLOUR  # a visitor may hide the little colour that dusk has left
SAMPLE_PX = 16
COLOURED_PERCENT = 2  # a clock or a logo in the corner does not make it day
BURNT_OUT = 240  # a channel that can rise no further changes the tint
TINT_ERROR, MAX_TINT_ERROR = 0.4, 2.5  # compression makes a tint uneven: a share, and grey levels


def is_monochrome(frame: Frame) -> bool:
    """The whole picture counts, so a grey print in a coloured scene is not."""
    return colourfulness(miniature(frame)) < MIN_COLOUR


def is_grey(frame: Frame, part: Box) -> bool:
    """As a face is at night, even if a large clock or a lit window gives the picture colour."""
    return float(np.ptp(frame.crop(part, SAMPLE_PX / part.side), axis=2).mean()) < MIN_COLOUR / 2


def is_day(scene: Frame) -> bool:
    return colourfulness(miniature(scene)) >= DAY_COLOUR


def miniature(frame: Frame) -> Image:
    return frame.image(reduction_for(max(frame.size)))


def colourfulness(image: Image) -> float:
    """In grey levels: how far its most coloured parts are from the tint of the whole.

    A tint may grow with the brightness, and with the distance from the middle of the lens.
    """
    usable = cv2.dilate(image, np.ones((3, 3), np.uint8))[::2, ::2].max(axis=2) < BURNT_OUT
    if not usable.any():
        return 0.0
    pixels = cv2.blur(image, (3, 3))[::2, ::2][usable].astype(float)
    grey = pixels @ np.full(3, 1 / 3)
    outwards = np.square(np.argwhere(usable) - np.divide(usable.shape, 2)).sum(axis=1) / usable.size
    causes = np.column_stack([np.ones_like(grey), grey, grey * outwards])
    tint = causes @ np.linalg.lstsq(causes, pixels, rcond=None)[0]
    error = min(TINT_ERROR * float(np.ptp(tint.mean(axis=0))), MAX_TINT_ERROR)
    return percentile(np.abs(pixels - tint).max(axis=1), 100 - COLOURED_PERCENT) - error
