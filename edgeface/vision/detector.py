"""What the pipeline asks of a face detector."""

from collections.abc import Iterable
from typing import Protocol

from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.face import Face

# A face may move by this much of its own size between two looks and still be the same one.
SAME_PLACE = 0.75
SAME_SIZE = 1.6
# YuNet also finds faces that are upside down, with useless landmarks, but is never this sure.
SURELY_UPRIGHT = 0.92
TURNED_LEAD = 0.02  # in confidence, by which another way up must be better


class Detector(Protocol):
    def search(self, frame: Frame, area: Box, side_px: int | None = None) -> list[Face]:
        """The faces in `area`, seen at `side_px` across. The default is as small as will do."""

    def follow(self, frame: Frame, last: Face, closely: bool = False) -> Face | None:
        """A quick look for one face where it was last seen. `closely` may save refining it."""

    def refine(self, frame: Frame, face: Face) -> Face:
        """The same face with the best landmarks that the detector can give."""


def in_same_place(one: Box, other: Box) -> bool:
    small, large = sorted((one.side, other.side))
    return large <= SAME_SIZE * small and distance(one, other) <= SAME_PLACE * large


def distance(one: Box, other: Box) -> float:
    return abs(complex(*one.centre) - complex(*other.centre))


def nearest(faces: Iterable[Face], box: Box) -> Face | None:
    near = (face for face in faces if in_same_place(face.box, box))
    return min(near, key=lambda face: distance(face.box, box), default=None)


def overlap(one: Box, other: Box) -> bool:
    """Whether two detections are of the same face."""
    return one.contains(*other.centre) or other.contains(*one.centre)


def distinct(faces: Iterable[Face]) -> list[Face]:
    """The first detection of each face."""
    kept: list[Face] = []
    for face in faces:
        if not any(overlap(face.box, other.box) for other in kept):
            kept.append(face)
    return kept
