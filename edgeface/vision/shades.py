"""The shades of a head, band by band from the hair down to the collar.

They say little about who somebody is. But within one visit they stay the same when the head
turns, which is when DCT features do not.
"""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box
from edgeface.vision.features import unit

HEAD_HEIGHT, HEAD_WIDTH = 1.8, 1.08  # in face sizes
HEAD_PX = 48  # high
BANDS = 8
LEVELS = np.linspace(0, 255, 16, dtype=np.float32)


def shades(frame: Frame, face: Box) -> Array:
    """Of unit length: the roots of a histogram for each band."""
    (x, y), width, height = face.centre, HEAD_WIDTH * face.side, HEAD_HEIGHT * face.side
    head = frame.crop(Box(x - width / 2, y - height / 2, width, height), HEAD_PX / height)
    bands = cv2.cvtColor(head, cv2.COLOR_BGR2GRAY).reshape(BANDS, -1, 1)
    # A pixel is shared between two levels, so that a drift of the exposure changes little.
    nearness = np.maximum(0, 1 - np.abs(bands - LEVELS) / LEVELS[1])
    return unit(np.sqrt(nearness.mean(axis=1)).ravel())


def with_shades(features: Array, frame: Frame, face: Box, share: float) -> Array:
    """One vector of unit length. The shades make up `share` of the cosine between two of them."""
    return np.concatenate([(1 - share) ** 0.5 * features, share**0.5 * shades(frame, face)])
