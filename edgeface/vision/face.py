"""A detected face."""

from dataclasses import dataclass, replace

from edgeface.media.types import Array, Box


@dataclass(frozen=True, eq=False)
class Face:
    """A detection, in the pixels of the full frame."""

    box: Box
    # Rows of (x, y), left to right in the picture: both eyes, then, from detectors that find
    # them, the nose and both corners of the mouth. None when no eyes were found.
    landmarks: Array | None
    confidence: float = 1.0
    # Degrees clockwise that would set the face upright: 0, 90, 180 or 270. The landmarks' order and
    # the box's width and height are those of the upright face.
    turn: int = 0
    is_refined: bool = False

    def scaled(self, factor: float) -> "Face":
        landmarks = None if self.landmarks is None else self.landmarks * factor
        return replace(self, box=self.box.scaled(factor), landmarks=landmarks)
