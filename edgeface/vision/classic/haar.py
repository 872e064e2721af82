"""Haar cascades for the face and the eyes, as in Szasz-Toth 2008."""

import threading
from pathlib import Path

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box, Image
from edgeface.vision.detector import distance, distinct, in_same_place
from edgeface.vision.face import Face

CASCADES = Path(cv2.__file__).parent / "data"
SEARCH_PX = 320
FOLLOW_PX = 96
WINDOW = 2.0  # face sizes across
EYE_SEARCH_PX = 160  # the eye cascade misses half of all eyes unless the face is enlarged first
# Positions below are in fractions of the face box.
USUAL_EYES = np.array([[0.31, 0.39], [0.69, 0.39]])
EYE_QUARTERS = (Box(0.05, 0.15, 0.5, 0.45), Box(0.45, 0.15, 0.5, 0.45))
MAX_EYE_OFFSET = 0.14
EYE_SPANS = (0.28, 0.52)
MAX_EYE_SLOPE = 0.4
INFERRED_EYE_CONFIDENCE = 0.8


class Haar:
    def __init__(self) -> None:
        self._faces = cv2.CascadeClassifier(str(CASCADES / "haarcascade_frontalface_alt2.xml"))
        self._eyes = cv2.CascadeClassifier(str(CASCADES / "haarcascade_eye.xml"))
        self._turn = threading.Lock()  # a cascade keeps the picture that it works on

    def search(self, frame: Frame, area: Box, side_px: int | None = None) -> list[Face]:
        boxes = self.boxes(frame, area, side_px or SEARCH_PX, smallest_px=24)
        return distinct(self._with_eyes(frame, box, None) for box in boxes)

    def follow(self, frame: Frame, last: Face, closely: bool = False) -> Face | None:
        boxes = self.boxes(frame, last.box.square(WINDOW), FOLLOW_PX, smallest_px=30)
        near = [box for box in boxes if in_same_place(box, last.box)]
        if not near:
            return None
        largest_nearest = max(near, key=lambda box: box.side - distance(box, last.box))
        return self._with_eyes(frame, largest_nearest, last)

    def refine(self, frame: Frame, face: Face) -> Face:
        return face

    def boxes(self, frame: Frame, area: Box, side_px: int, smallest_px: int) -> list[Box]:
        """Largest first."""
        scale = side_px / max(area.width, area.height)
        grey = cv2.cvtColor(frame.crop(area, scale), cv2.COLOR_BGR2GRAY)
        with self._turn:
            hits = self._faces.detectMultiScale(grey, 1.1, 3, minSize=(smallest_px, smallest_px))
        boxes = (np.reshape(hits, (-1, 4)) / scale + (area.x, area.y, 0, 0)).tolist()
        return sorted((Box(*box) for box in boxes), key=lambda box: (-box.side, box))

    def _with_eyes(self, frame: Frame, box: Box, last: Face | None) -> Face:
        earlier = None
        if last is not None and last.landmarks is not None:
            earlier = (last.landmarks[:2] - last.box[:2]) / last.box.width
        expected = USUAL_EYES if earlier is None else earlier
        grey = cv2.cvtColor(frame.crop(box, EYE_SEARCH_PX / box.width), cv2.COLOR_BGR2GRAY)
        found = [self._eye(grey, side, expected[side]) for side in (0, 1)]
        eyes = complete_eyes(found, earlier)
        if eyes is None:
            return Face(box, None)
        inferred = sum(eye is None for eye in found)
        return Face(box, eyes * box.width + box[:2], INFERRED_EYE_CONFIDENCE**inferred)

    def _eye(self, face: Image, side: int, expected: Array) -> Array | None:
        x, y, width, height = (round(value * EYE_SEARCH_PX) for value in EYE_QUARTERS[side])
        quarter = face[y : y + height, x : x + width]
        with self._turn:
            hits = self._eyes.detectMultiScale(quarter, 1.1, 2, minSize=(24, 24), maxSize=(56, 56))
        boxes = np.reshape(hits, (-1, 4))
        centres = (boxes[:, :2] + boxes[:, 2:] / 2 + (x, y)) / EYE_SEARCH_PX
        plausible = [c for c in centres if np.linalg.norm(c - USUAL_EYES[side]) <= MAX_EYE_OFFSET]
        return min(plausible, key=lambda c: float(np.linalg.norm(c - expected)), default=None)


def complete_eyes(found: list[Array | None], earlier: Array | None) -> Array | None:
    """Infer the eyes that were missed, in fractions of the face box. None if implausible."""
    left, right = found
    if left is None and right is None:
        return earlier
    expected = USUAL_EYES if earlier is None else earlier
    gap = expected[1] - expected[0]
    eyes = np.array([right - gap if left is None else left, left + gap if right is None else right])
    span, rise = eyes[1] - eyes[0]
    plausible = EYE_SPANS[0] <= span <= EYE_SPANS[1] and abs(rise) <= MAX_EYE_SLOPE * span
    return eyes if plausible else None
