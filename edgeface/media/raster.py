"""The photos that Pillow decodes: JPEG, PNG and all others but HEIF."""

import io
import struct
import warnings
from contextlib import suppress
from typing import Any

import cv2
import numpy as np
import PIL.Image
import PIL.PngImagePlugin
from PIL.ExifTags import Base
from PIL.ImageFile import ImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.TiffImagePlugin import TiffImageFile

from edgeface.media.frame import Frame
from edgeface.media.jpeg import jpeg_channels_in_first_scan
from edgeface.media.limits import (
    LARGE_FILE_BYTES,
    MAX_MEGAPIXELS,
    TOO_MANY_PIXELS,
    UnusablePhoto,
    reduction_for,
    room_for,
)
from edgeface.media.types import Image

FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP")
# For each EXIF orientation: whether to mirror the picture, and then the clockwise turn. Pillow's
# exif_transpose also writes the tags back, and fails on those that cameras get wrong.
ORIENTATIONS = {
    2: (True, 0),
    3: (False, 180),
    4: (True, 180),
    5: (True, 270),
    6: (False, 90),
    7: (True, 90),
    8: (False, 270),
}
BAND_PIXELS = 250_000  # are converted at a time, so that the whole picture is never copied
MAX_JPEG_REDUCTION = 8
COPIES = 4  # of the picture, in the decoders that do not go row by row

PIL.Image.MAX_IMAGE_PIXELS = MAX_MEGAPIXELS * 1_000_000 // 2  # it refuses twice as many
# Photoshop's notes in a PNG can unpack to more than the 1 MB that Pillow allows.
PIL.PngImagePlugin.MAX_TEXT_CHUNK = PIL.PngImagePlugin.MAX_TEXT_MEMORY = 16_000_000
warnings.filterwarnings("ignore", category=PIL.Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # about odd metadata


def raster_frame(content: bytes) -> Frame:
    try:
        photo = PIL.Image.open(io.BytesIO(content), formats=FORMATS)
    except PIL.UnidentifiedImageError:
        raise UnusablePhoto("is damaged or is not a photo") from None
    except PIL.Image.DecompressionBombError:
        raise UnusablePhoto(TOO_MANY_PIXELS) from None
    size, finest = photo.size, reduction_for(photo.size)
    # A search for faces needs half of that, and so does every face that is not small. Only a JPEG
    # is quicker to decode so. If a small face turns up, the JPEG is decoded again.
    may_be_kept = len(content) <= LARGE_FILE_BYTES
    starts_coarse = may_be_kept and 1 < finest < MAX_JPEG_REDUCTION and _is_one_scan(photo, content)
    first = 2 * finest if starts_coarse else finest
    image, orientation = _decode(photo, content, first)
    mirrored, turn = ORIENTATIONS.get(orientation, (False, 0))
    kept = content if starts_coarse else None

    def decode(reduction: int) -> Image:
        found = image
        if kept and reduction < first:
            found, _ = _decode(PIL.Image.open(io.BytesIO(kept), formats=FORMATS), kept, finest)
        return cv2.flip(found, 1) if mirrored else found

    return Frame(decode, size).rotated(turn)


def _decode(photo: ImageFile, content: bytes, reduction: int) -> tuple[Image, int]:
    """The picture as it is stored, and its orientation."""
    size = width, height = photo.size
    photo.draft(None, (max(1, width // reduction), max(1, height // reduction)))
    kept_bytes = 3 * width * height / reduction**2
    with room_for(_decoding_bytes(photo, content, size) + kept_bytes + len(content), size):
        try:
            photo.load()  # before the tags are read: a TIFF turns itself now, and drops its tag
            orientation = 1
            with suppress(SyntaxError, ValueError, struct.error):  # unreadable tags are no tags
                orientation = photo.getexif().get(Base.Orientation, 1)
            return _as_image(photo, max(1, max(photo.size) * reduction // max(size))), orientation
        finally:
            photo.close()


def _is_one_scan(photo: PIL.Image.Image, content: bytes) -> bool:
    """Whether it is a JPEG that can be decoded from the top down."""
    return (
        isinstance(photo, JpegImageFile)
        and not photo.info.get("progressive")
        and jpeg_channels_in_first_scan(memoryview(content)) == len(photo.getbands())
    )


def _decoding_bytes(photo: ImageFile, content: bytes, size: tuple[int, int]) -> float:
    depth = 1 if photo.mode in ("1", "L", "P") else 2 if photo.mode.startswith("I;16") else 4
    picture = photo.width * photo.height * depth  # of a JPEG, already reduced
    if photo.format == "PNG" or _is_one_scan(photo, content):
        return picture
    if isinstance(photo, JpegImageFile):  # all its coefficients wait, at two bytes each
        blocks = [across * down for _, across, down, _ in photo.layer]
        return picture + 2 * size[0] * size[1] * sum(blocks) / max(blocks)
    if isinstance(photo, TiffImageFile):
        tags: Any = photo.tag_v2
        rows = tags.get(Base.TileLength) or min(tags.get(Base.RowsPerStrip, max(size)), max(size))
        strip_bits = (
            rows * tags.get(Base.TileWidth, max(size)) * sum(tags.get(Base.BitsPerSample, [1]))
        )
        is_turned = tags.get(Base.Orientation, 1) != 1
        return picture * (1 + is_turned) + (strip_bits / 8 if photo.use_load_libtiff else 0)
    if photo.tile and photo.tile[0][0] == "raw":
        return picture
    return COPIES * 4 * size[0] * size[1] + len(content)


def _as_image(photo: PIL.Image.Image, reduction: int) -> Image:
    width, height = photo.size
    image = np.empty((-(-height // reduction), -(-width // reduction), 3), np.uint8)
    rows = max(1, BAND_PIXELS // (width * reduction))
    for top in range(0, len(image), rows):
        band = photo.crop((0, top * reduction, width, min((top + rows) * reduction, height)))
        band_rgb = np.asarray(_as_rgb(band, reduction))
        cv2.cvtColor(band_rgb, cv2.COLOR_RGB2BGR, image[top : top + rows])
    return image


def _as_rgb(photo: PIL.Image.Image, reduction: int) -> PIL.Image.Image:
    if photo.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    mode = "RGBA" if photo.has_transparency_data else "RGB"
    photo = (photo if photo.mode == mode else photo.convert(mode)).reduce(reduction)
    if mode == "RGB":
        return photo
    return PIL.Image.alpha_composite(PIL.Image.new(mode, photo.size, "grey"), photo).convert("RGB")
