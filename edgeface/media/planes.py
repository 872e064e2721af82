"""A decoded video picture. Only the pixels that are looked at are given colour."""

from functools import cache

import av
import cv2
import numpy as np

from edgeface.media.frame import Frame, warp_from_level
from edgeface.media.types import Array, Image

PLANAR_FORMATS = {f"yuv{j}{sampling}p" for j in ("", "j") for sampling in (420, 422, 444)}
FULL_RANGE, BT709 = 2, 1  # FFmpeg's numbers
NO_COLOUR = 128


def frame_of(picture: av.VideoFrame, time_s: float) -> Frame:
    if picture.format.name in PLANAR_FORMATS:
        return PlanarFrame(picture, time_s)

    def decode(_reduction: int) -> Image:
        image = picture.to_ndarray(format="bgr24", threads=1)
        return _without_combing(image) if picture.interlaced_frame else image

    return Frame(decode, (picture.width, picture.height), time_s)


class PlanarFrame(Frame):
    """Brightness and two planes of colour, each reduced and warped by itself."""

    converts_parts = True

    def __init__(self, picture: av.VideoFrame, time_s: float) -> None:
        full_range = picture.color_range == FULL_RANGE or "j" in picture.format.name
        self._outside = (0 if full_range else 16), NO_COLOUR, NO_COLOUR
        # `decode` must not refer to self: in a cycle, megabytes would wait for the collector.
        self._to_colour = to_colour = _to_colour(full_range, picture.colorspace == BT709)
        self._planes = planes = [_plane(picture, index) for index in range(3)]

        def decode(reduction: int) -> Image:
            brightness, *colours = (plane.image(reduction) for plane in planes)
            colours = [cv2.resize(colour, brightness.shape[::-1]) for colour in colours]
            return cv2.transform(cv2.merge([brightness, *colours]), to_colour)

        super().__init__(decode, (picture.width, picture.height), time_s)

    def brightness(self, reduction: int) -> Image:
        """From 0 to 255, for a fraction of what the picture in colour costs."""
        gain, offset = self._to_colour[1, 0], self._outside[0]
        image = self._planes[0].image(reduction)
        return cv2.convertScaleAbs(image, alpha=gain, beta=-gain * offset)

    def checksum(self) -> int:
        return self._planes[0].checksum()

    def warp(self, matrix: Array, size: tuple[int, int]) -> Image:
        planes = zip(self._planes, self._outside, strict=True)
        parts = [warp_from_level(plane, matrix, size, outside) for plane, outside in planes]
        return cv2.transform(cv2.merge(parts), self._to_colour)


def _plane(picture: av.VideoFrame, index: int) -> Frame:
    def view(_reduction: int) -> Image:
        plane = picture.planes[index]
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(plane.height, -1)[
            :, : plane.width
        ]
        return _without_combing(rows) if picture.interlaced_frame else rows

    return Frame(view, (picture.width, picture.height))


def _without_combing(image: Image) -> Image:
    """Odd rows were taken a moment later. Each is held between the rows above and below it."""
    image = image.copy()
    above, odd, below = image[:-2:2], image[1:-1:2], image[2::2]
    np.clip(odd, np.minimum(above, below), np.maximum(above, below), out=odd)
    return image


@cache
def _to_colour(full_range: bool, is_bt709: bool) -> Array:
    """The matrix from Y, Cb, Cr and 1 to blue, green and red."""
    red, blue = (0.2126, 0.0722) if is_bt709 else (0.299, 0.114)
    brightness = np.array([blue, 1 - red - blue, red])
    to_planes = np.array(
        [
            brightness,
            ((1, 0, 0) - brightness) / (2 - 2 * blue),
            ((0, 0, 1) - brightness) / (2 - 2 * red),
        ]
    )
    gains = (1, 1, 1) if full_range else (255 / 219, 255 / 224, 255 / 224)
    matrix = np.linalg.inv(to_planes) * gains
    black = (0 if full_range else 16), NO_COLOUR, NO_COLOUR
    return np.column_stack([matrix, -matrix @ black])
