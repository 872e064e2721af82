"""What a JPEG picture's header says of its shape. Any library would decode it, or load slowly."""

import struct
from fractions import Fraction

STARTS_OF_FRAME = (0xC0, 0xC1, 0xC2)


def jpeg_size(data: memoryview) -> tuple[int, int] | None:
    at = 2
    while at + 9 <= len(data) and data[at] == 0xFF:
        marker, length, _, height, width = struct.unpack_from(">xBHBHH", data, at)
        if marker in STARTS_OF_FRAME:
            return (width, height) if width and height else None
        at += 1 if marker == 0xFF else 2 + length
    return None


def jpeg_pixel_aspect(data: memoryview) -> Fraction | None:
    if len(data) < 18 or bytes(data[6:11]) != b"JFIF\0":
        return None
    across, down = struct.unpack_from(">HH", data, 14)
    return Fraction(across, down) if down else None
