"""Registered grey pixels as features, under the normalisations of Jonsson et al. 2000."""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Image
from edgeface.vision.features import unit
from edgeface.vision.register import register_by_eyes


class Pixels:
    def __init__(self, normalisation: str) -> None:
        self._normalisation = normalisation

    def register(self, frame: Frame, landmarks: Array) -> Image:
        return register_by_eyes(frame, landmarks)

    def extract(self, registered: Image) -> Array:
        if self._normalisation == "histogram":
            registered = cv2.equalizeHist(registered)
        values = registered.ravel().astype(np.float32) / 255
        if self._normalisation == "zero-mean":
            return unit(values - values.mean()) * values.size**0.5
        return values
