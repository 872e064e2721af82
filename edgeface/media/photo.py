"""Photos as phones, cameras and editors save them."""

import re
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import pi_heif
import PIL.Image
from PIL.ExifTags import Base
from PIL.Image import Transpose

from edgeface.errors import EdgefaceError
from edgeface.media.frame import Frame
from edgeface.media.video import VIDEO_SUFFIXES

FORMATS = ("AVIF", "BMP", "GIF", "HEIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
PHOTO_SUFFIXES = {
    *(".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".mpo"),
    *(".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}
# Whole photos that no decoder here reads, by their first bytes.
UNSUPPORTED = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "JPEG XR": rb"II\xbc",
    "Photoshop": rb"8BPS",
    "PDF": rb"%PDF-",
    "camera raw": rb"FUJIFILMCCD-RAW|IIRO|IIU\0|....ftypcrx ",
}
MAX_MEGAPIXELS = 210  # phones reach 200
WORKING_PX = 1500  # larger photos are halved for as long as they stay above this
# Pillow's exif_transpose also writes the tags back, and fails on those that cameras get wrong.
ORIENTATIONS = {
    2: Transpose.FLIP_LEFT_RIGHT,
    3: Transpose.ROTATE_180,
    4: Transpose.FLIP_TOP_BOTTOM,
    5: Transpose.TRANSPOSE,
    6: Transpose.ROTATE_270,
    7: Transpose.TRANSVERSE,
    8: Transpose.ROTATE_90,
}

pi_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = None  # our own limit comes with a clearer message
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")  # about odd metadata


def read_photo(path: Path) -> Frame:
    """The photo upright. The frame has the photo's full size, even when fewer pixels are kept."""
    try:
        with PIL.Image.open(path, formats=FORMATS) as photo:
            if photo.width * photo.height <= MAX_MEGAPIXELS * 1e6:
                return _decode(photo)
        problem = f"has more than {MAX_MEGAPIXELS} megapixels. Scale it down"
    except PIL.UnidentifiedImageError:
        problem = _why_unknown(path)
    except FileNotFoundError:
        problem = "does not exist"
    except Exception as error:  # the decoders' errors share no base class
        problem = "is damaged or cut short. Copy or export it again"
        if isinstance(error, OSError) and error.strerror:
            problem = f"cannot be read: {error.strerror}"
    raise EdgefaceError(f"{path} {problem}.")


def _why_unknown(path: Path) -> str:
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return "is not a photo. Give a video to `edgeface run --source`"
    with path.open("rb") as file:
        head = file.read(16)
    for kind, signature in UNSUPPORTED.items():
        if re.match(signature, head, re.DOTALL):
            return f"is in an unsupported format, {kind}. Export it as JPEG"
    return "is damaged or is not a photo" if head else "is empty"


def _decode(photo: PIL.Image.Image) -> Frame:
    width, height = photo.size
    reduction = 2 ** max(0, int(np.log2(max(width, height) / WORKING_PX)))
    photo.draft(None, (max(1, width // reduction), max(1, height // reduction)))
    photo.load()  # before the tags are read: a TIFF turns itself now, and drops its tag
    orientation = 1
    with suppress(SyntaxError, ValueError, struct.error):  # unreadable tags are no tags
        orientation = photo.getexif().get(Base.Orientation, 1)
    photo = _as_rgb(photo, max(1, max(photo.size) * reduction // max(width, height)))
    if orientation in ORIENTATIONS:
        photo = photo.transpose(ORIENTATIONS[orientation])
        width, height = (height, width) if orientation > 4 else (width, height)
    image = cv2.cvtColor(np.asarray(photo), cv2.COLOR_RGB2BGR)
    return Frame(lambda _: image, (width, height))


def _as_rgb(photo: PIL.Image.Image, reduction: int) -> PIL.Image.Image:
    if photo.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    mode = "RGBA" if photo.has_transparency_data else "RGB"
    photo = (photo if photo.mode == mode else photo.convert(mode)).reduce(reduction)
    if mode == "RGBA":
        photo = PIL.Image.alpha_composite(PIL.Image.new(mode, photo.size, "grey"), photo)
    return photo.convert("RGB")
