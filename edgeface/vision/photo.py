"""Photos as phones, cameras and editors save them."""

from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import pillow_heif

from edgeface.errors import EdgefaceError
from edgeface.vision.frame import Frame

FORMATS = ("AVIF", "BMP", "HEIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")
PHOTO_SUFFIXES = {
    *(".avif", ".bmp", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg"),
    *(".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"),
}
MAX_MEGAPIXELS = 210  # phones reach 200
WORKING_PX = 1500  # larger photos are halved for as long as they stay above this

pillow_heif.register_heif_opener()
PIL.Image.MAX_IMAGE_PIXELS = None  # our own limit comes with a clearer message


def read_photo(path: Path) -> Frame:
    """The photo upright. The frame has the photo's full size, even when fewer pixels are kept."""
    try:
        with PIL.Image.open(path, formats=FORMATS) as photo:
            return _upright(photo, path)
    except PIL.UnidentifiedImageError:
        raise EdgefaceError(f"{path} is damaged or is not a photo.") from None
    except FileNotFoundError:
        raise EdgefaceError(f"{path} does not exist.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise EdgefaceError(f"{path} cannot be read: {str(error).strip()}.") from None


def _upright(photo: PIL.Image.Image, path: Path) -> Frame:
    width, height = photo.size
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise EdgefaceError(f"{path} has more than {MAX_MEGAPIXELS} megapixels. Scale it down.")
    reduction = 2 ** max(0, int(np.log2(max(width, height) / WORKING_PX)))
    photo.draft(None, (max(1, width // reduction), max(1, height // reduction)))
    PIL.ImageOps.exif_transpose(photo, in_place=True)
    if (photo.width > photo.height) != (width > height):
        width, height = height, width
    if photo.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        photo = PIL.Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    if photo.has_transparency_data:
        backdrop = PIL.Image.new("RGBA", photo.size, "grey")
        photo = PIL.Image.alpha_composite(backdrop, photo.convert("RGBA"))
    colour = photo.convert("RGB").reduce(max(1, max(photo.size) * reduction // max(width, height)))
    image = cv2.cvtColor(np.asarray(colour), cv2.COLOR_RGB2BGR)
    return Frame(lambda _: image, (width, height))
