"""What a JPEG picture's header says of its shape. Any library would decode it, or load slowly."""

import struct
from collections.abc import Iterator
from fractions import Fraction

STARTS_OF_FRAME = (0xC0, 0xC1, 0xC2)
START_OF_SCAN = 0xDA


def jpeg_size(data: memoryview) -> tuple[int, int] | None:
    for marker, at in _segments(data):
        if marker in STARTS_OF_FRAME:
            height, width = struct.unpack_from(">HH", data, at + 1)
            return (width, height) if width and height else None
    return None


def jpeg_channels_in_first_scan(data: memoryview) -> int:
    return next((data[at] for marker, at in _segments(data) if marker == START_OF_SCAN), 0)


def jpeg_pixel_aspect(data: memoryview) -> Fraction | None:
    if len(data) < 18 or bytes(data[6:11]) != b"JFIF\0":
        return None
    across, down = struct.unpack_from(">HH", data, 14)
    return Fraction(across, down) if down else None


def _segments(data: memoryview) -> Iterator[tuple[int, int]]:
    """Each one's marker, and where its content begins."""
    at = 2
    while at + 9 <= len(data) and data[at] == 0xFF:
        marker, length = struct.unpack_from(">xBH", data, at)
        yield marker, at + 4
        at += 1 if marker == 0xFF else 2 + length
