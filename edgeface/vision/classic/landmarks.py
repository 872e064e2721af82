"""Five landmarks in a Haar box, with no network: three rounds of linear regression on gradients.

This is the supervised descent method (Xiong and De la Torre 2013). The eye cascade is often a
tenth of the eyes' distance out, and knows nothing of the nose or the mouth.
"""

from dataclasses import replace
from importlib import resources

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box
from edgeface.vision.classic.haar import Haar
from edgeface.vision.face import Face
from edgeface.vision.register import USUAL_LANDMARKS, similarity

PATCH_PX = 64
PATCH_LANDMARKS = (USUAL_LANDMARKS - 0.5) * 58 + (31.5, 29)
GRADIENTS = cv2.HOGDescriptor(
    (PATCH_PX, PATCH_PX), (16, 16), (8, 8), (8, 8), 12, _gammaCorrection=True, _signedGradient=True
)


def first_guess(box: Box) -> Array:
    return USUAL_LANDMARKS * box.width + box[:2]


def describe(frame: Frame, guess: Array) -> tuple[Array, Array]:
    """The gradients of the patch that `guess` cuts out, and the turn and scale into that patch."""
    matrix = similarity(guess, PATCH_LANDMARKS)
    patch = cv2.cvtColor(frame.warp(matrix, (PATCH_PX, PATCH_PX)), cv2.COLOR_BGR2GRAY)
    return np.append(GRADIENTS.compute(patch), np.float32(1)), matrix[:, :2]


def improve(frame: Frame, guess: Array, regression: Array) -> Array:
    gradients, to_patch = describe(frame, guess)
    return guess + (gradients @ regression).reshape(-1, 2) @ np.linalg.inv(to_patch).T


class FivePointHaar:
    """The cascades still find the face and vouch for it. `refine` places the landmarks."""

    def __init__(self, haar: Haar) -> None:
        self.search, self.follow = haar.search, haar.follow
        with (resources.files("edgeface.vision.classic") / "landmarks.npy").open("rb") as file:
            self._rounds = np.load(file).astype(np.float32)  # from lab/build_dct.py

    def refine(self, frame: Frame, face: Face) -> Face:
        if face.landmarks is None:
            return face
        landmarks = first_guess(face.box)
        for regression in self._rounds:
            landmarks = improve(frame, landmarks, regression)
        # An eye that the cascade missed is no longer a guess, so it costs half as much.
        return replace(face, landmarks=landmarks, confidence=face.confidence**0.5)
