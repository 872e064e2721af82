"""The SFace embedding (Zhong et al. 2021): 128 values of unit length."""

import cv2
import numpy as np

from edgeface.vision.features import unit
from edgeface.vision.frame import Frame
from edgeface.vision.register import register_by_five_points
from edgeface.vision.types import Array, Image


class SFace:
    def __init__(self, weights: bytes) -> None:
        self._network = cv2.dnn.readNetFromONNX(np.frombuffer(weights, np.uint8))

    def register(self, frame: Frame, landmarks: Array) -> Image:
        return register_by_five_points(frame, landmarks)

    def extract(self, registered: Image) -> Array:
        self._network.setInput(cv2.dnn.blobFromImage(registered, swapRB=True))
        return unit(self._network.forward().ravel())
