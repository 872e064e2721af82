"""One picture, decoded only if somebody looks, and no larger than they need."""

import math
import zlib
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from edgeface.errors import EdgefaceError
from edgeface.media.types import Array, Box, Image

JPEG_REDUCTIONS = {
    1: cv2.IMREAD_COLOR,
    2: cv2.IMREAD_REDUCED_COLOR_2,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    8: cv2.IMREAD_REDUCED_COLOR_8,
}
JPEG_END = b"\xff\xd9"
TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}


class DamagedFrame(EdgefaceError):
    """Raised on the first look at a frame that does not decode."""


class Frame:
    """`decode(n)` returns the picture, reduced by any power of two up to `n`."""

    converts_parts = False  # whether a look at a part costs much less than the whole picture

    def __init__(
        self, decode: Callable[[int], Image], size: tuple[int, int], time_s: float = 0.0
    ) -> None:
        self.size = size  # width, height
        self.time_s = time_s  # on the source's own clock, which never runs backwards
        self._decode = decode
        self._levels: dict[int, Image] = {}
        self._jpeg: Array | None = None

    @classmethod
    def of_image(cls, image: Image, time_s: float = 0.0) -> "Frame":
        colour = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image
        return cls(lambda _: colour, (image.shape[1], image.shape[0]), time_s)

    @classmethod
    def of_jpeg(
        cls, data: bytes | memoryview | Array, size: tuple[int, int], time_s: float = 0.0
    ) -> "Frame":
        content = np.frombuffer(data, np.uint8)

        def decode(reduction: int) -> Image:
            flags = JPEG_REDUCTIONS[min(reduction, 8)] | cv2.IMREAD_IGNORE_ORIENTATION
            if content.size and (image := cv2.imdecode(content, flags)) is not None:
                return image
            # Some cameras leave out the end marker. If more is missing, the rest comes out grey.
            image = cv2.imdecode(np.frombuffer(content.tobytes() + JPEG_END, np.uint8), flags)
            if image is None or (image[-1, -1] == 128).all():
                raise DamagedFrame(f"The frame at {time_s:.1f} s is not a valid JPEG picture.")
            return image

        frame = cls(decode, size, time_s)
        frame._jpeg = content
        return frame

    @property
    def box(self) -> Box:
        return Box(0, 0, *self.size)

    def checksum(self) -> int:
        """Tells a repeated picture, at little cost."""
        return zlib.crc32(self.image()[::8].tobytes() if self._jpeg is None else self._jpeg.data)

    def rotated(self, clockwise_degrees: int) -> "Frame":
        if clockwise_degrees == 0:
            return self
        (width, height), turn = self.size, TURNS[clockwise_degrees]
        matrix = {
            90: [[0, -1, height - 1], [1, 0, 0]],
            180: [[-1, 0, width - 1], [0, -1, height - 1]],
            270: [[0, 1, 0], [-1, 0, width - 1]],
        }[clockwise_degrees]
        size = self.size if clockwise_degrees == 180 else (height, width)

        def decode(reduction: int) -> Image:
            return cv2.rotate(self.image(reduction), turn)

        if self.converts_parts:
            return _Reshaped(self, decode, size, matrix)
        return Frame(decode, size, self.time_s)  # exactly as if it had been taken upright

    def stretched(self, pixel_aspect: float) -> "Frame":
        """With square pixels, in place of ones that are this many times as wide as high."""
        width, height = self.size
        size = round(width * max(1, pixel_aspect)), round(height / min(1, pixel_aspect))
        if size == self.size:
            return self

        def decode(reduction: int) -> Image:
            return cv2.resize(self.image(reduction), [max(1, side // reduction) for side in size])

        return _Reshaped(self, decode, size, _scaling(size[0] / width, size[1] / height)[:2])

    def image(self, reduction: int = 1) -> Image:
        """The whole picture, reduced by a power of two."""
        if reduction not in self._levels:
            finer = [level for level in self._levels if level < reduction]
            image = self._levels[max(finer)] if finer else self._decode(reduction)
            level = max(1, min(reduction, round(max(self.size) / max(image.shape[:2]))))
            # JPEG rounds a reduced size up. A level must have one size however it was made.
            image = image[: max(1, self.size[1] // level), : max(1, self.size[0] // level)]
            self._levels[level] = image
            while level < reduction:  # halving is the one ratio that OpenCV averages quickly
                half = (max(1, image.shape[1] // 2), max(1, image.shape[0] // 2))
                image, level = cv2.resize(image, half), level * 2
                self._levels[level] = image
            self._levels[reduction] = image
        return self._levels[reduction]

    def warp(self, matrix: Array, size: tuple[int, int]) -> Image:
        """Apply an affine transform given in full-size pixels. Outside the picture is black."""
        return warp_from_level(self, matrix, size, outside=0)

    def crop(self, box: Box, scale: float = 1.0) -> Image:
        """The part inside `box`, resized by `scale`."""
        edge = (scale - 1) / 2  # pixel centres lie half a pixel inside the box
        matrix = np.array([[scale, 0, edge - box.x * scale], [0, scale, edge - box.y * scale]])
        size = max(1, round(box.width * scale)), max(1, round(box.height * scale))
        return self.warp(matrix, size)


class _Reshaped(Frame):
    """A frame turned or stretched by `matrix`. A look at a part of it reshapes only that part."""

    def __init__(
        self,
        original: Frame,
        decode: Callable[[int], Image],
        size: tuple[int, int],
        matrix: ArrayLike,
    ) -> None:
        super().__init__(decode, size, original.time_s)
        self._original, self._matrix = original, np.vstack([matrix, (0, 0, 1)])
        self.converts_parts = original.converts_parts

    def checksum(self) -> int:
        return self._original.checksum()

    def warp(self, matrix: Array, size: tuple[int, int]) -> Image:
        return self._original.warp(matrix @ self._matrix, size)


def have_one_shape(size: Sequence[int], other: Sequence[int]) -> bool:
    """As the pictures of a camera's two streams have, but for rounding."""
    return math.isclose(size[0] * other[1], size[1] * other[0], rel_tol=0.03)


def warp_from_level(frame: Frame, matrix: Array, size: tuple[int, int], outside: int) -> Image:
    """Warp the most reduced picture that still has the detail asked for."""
    shrink = 1 / float(np.hypot(matrix[0, :2], matrix[1, :2]).max())
    image = frame.image(2 ** max(0, int(np.log2(shrink) + 1e-6)))
    to_full = _scaling(frame.size[0] / image.shape[1], frame.size[1] / image.shape[0])
    return cv2.warpAffine(image, matrix @ to_full, size, borderValue=(outside,) * 3)


def _scaling(across: float, down: float) -> Array:
    return np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
