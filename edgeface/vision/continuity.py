"""A nearly free check that a followed face has not been swapped for another."""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box

GLIMPSE_PX = 40
HEAD = 1.5  # face sizes across; hair and outline tell people apart at this size
SLACK_PX = 5  # the detector's box wobbles
CONTINUOUS = 0.72  # over 99% of pairs of different people in ORL correlate less


def glimpse(frame: Frame, face: Box) -> Array:
    box = face.square(HEAD)
    grey = cv2.cvtColor(frame.crop(box, GLIMPSE_PX / box.width), cv2.COLOR_BGR2GRAY)
    values = grey.astype(np.float32)
    return cv2.GaussianBlur(values, (0, 0), 0.6) - cv2.GaussianBlur(values, (0, 0), 3)


def continuous(before: Array, after: Array) -> bool:
    middle = before[SLACK_PX:-SLACK_PX, SLACK_PX:-SLACK_PX]
    return bool(cv2.matchTemplate(after, middle, cv2.TM_CCOEFF_NORMED).max() >= CONTINUOUS)
