"""One picture, decoded only if somebody looks, and no larger than they need."""

from collections.abc import Callable

import cv2
import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.vision.types import Array, Box, Image

JPEG_REDUCTIONS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class DamagedFrame(EdgefaceError):
    """Raised on the first look at a frame that does not decode."""


class Frame:
    """`decode(n)` returns the picture, reduced by any power of two up to `n`."""

    def __init__(
        self, decode: Callable[[int], Image], size: tuple[int, int], time_s: float = 0.0
    ) -> None:
        self.size = size  # width, height
        self.time_s = time_s  # on the source's own clock, which never runs backwards
        self._decode = decode
        self._levels: dict[int, Image] = {}

    @classmethod
    def of_image(cls, image: Image, time_s: float = 0.0) -> "Frame":
        colour = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        return cls(lambda _: colour, (image.shape[1], image.shape[0]), time_s)

    @classmethod
    def of_jpeg(cls, data: bytes | Array, size: tuple[int, int], time_s: float = 0.0) -> "Frame":
        def decode(reduction: int) -> Image:
            flags = JPEG_REDUCTIONS[min(reduction, 8)] | cv2.IMREAD_IGNORE_ORIENTATION
            image = cv2.imdecode(np.frombuffer(data, np.uint8), flags) if len(data) else None
            if image is None:
                raise DamagedFrame(f"The frame at {time_s:.1f} s is not a valid JPEG picture.")
            return image

        return cls(decode, size, time_s)

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size)

    def rotated(self, clockwise_degrees: int) -> "Frame":
        if clockwise_degrees == 0:
            return self
        size = self.size if clockwise_degrees == 180 else (self.size[1], self.size[0])
        turn = TURNS[clockwise_degrees]
        return Frame(lambda n: cv2.rotate(self.image(n), turn), size, self.time_s)

    def image(self, reduction: int = 1) -> Image:
        """The whole picture, reduced by a power of two."""
        if reduction not in self._levels:
            finer = [level for level in self._levels if level < reduction]
            image = self._levels[max(finer)] if finer else self._decode(reduction)
            level = max(1, min(reduction, round(max(self.size) / max(image.shape[:2]))))
            self._levels[level] = image
            while level < reduction:  # halving is the one ratio that OpenCV averages quickly
                half = (max(1, image.shape[1] // 2), max(1, image.shape[0] // 2))
                image, level = cv2.resize(image, half), level * 2
                self._levels[level] = image
            self._levels[reduction] = image
        return self._levels[reduction]

    def warp(self, matrix: Array, size: tuple[int, int]) -> Image:
        """Apply a similarity transform given in full-size pixels. Outside the picture is black."""
        shrink = 1 / float(np.hypot(matrix[0, 0], matrix[0, 1]))
        image = self.image(2 ** max(0, int(np.log2(shrink) + 1e-6)))
        across, down = self.size[0] / image.shape[1], self.size[1] / image.shape[0]
        to_full = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return cv2.warpAffine(image, matrix @ to_full, size)

    def crop(self, box: Box, scale: float = 1.0) -> Image:
        """The part inside `box`, resized by `scale`."""
        edge = (scale - 1) / 2  # pixel centres lie half a pixel inside the box
        matrix = np.array([[scale, 0, edge - box.x * scale], [0, scale, edge - box.y * scale]])
        size = max(1, round(box.width * scale)), max(1, round(box.height * scale))
        return self.warp(matrix, size)
