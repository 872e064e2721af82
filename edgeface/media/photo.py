"""Photos as phones, cameras and editors save them."""

import re
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.media.frame import Frame
from edgeface.media.kinds import is_video
from edgeface.media.limits import MAX_FILE_BYTES, UnusablePhoto, room_for_file
from edgeface.media.raster import raster_frame

HEIF = rb"(?s)....ftyp(hei[cxms]|hev[cx]|mif[12]|msf1|avi[fs])"
# Whole photos that no decoder here reads, by their first bytes.
UNSUPPORTED = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG 2000": rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  ",
    "JPEG XR": rb"II\xbc",
    "Photoshop": rb"8BPS",
    "PDF": rb"%PDF-",
    "camera raw": rb"FUJIFILMCCD-RAW|IIRO|IIU\0|....ftypcrx ",
}


def read_photo(path: Path) -> Frame:
    """The photo upright. The frame has the photo's full size, even when fewer pixels are kept."""
    try:
        with room_for_file(path.stat().st_size):
            return _frame(_content(path))
    except UnusablePhoto as refusal:
        problem = str(refusal)
        if is_video(path):
            problem = "is not a photo. Give a video to `edgeface run --source`"
    except FileNotFoundError:
        problem = "does not exist"
    except Exception as error:  # the decoders' errors share no base class
        problem = "is damaged or cut short. Copy or export it again"
        if isinstance(error, OSError) and error.filename == str(path):
            problem = f"cannot be read: {error.strerror}"
    raise EdgefaceError(f"{path} {problem}.")


def _frame(content: bytes) -> Frame:
    if re.match(HEIF, content):
        from edgeface.media.heif import heif_frame  # FFmpeg is slow to load

        return heif_frame(content)
    return raster_frame(content)


def _content(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UnusablePhoto(f"is larger than {MAX_FILE_BYTES / 1e6:.0f} MB. Export it as JPEG")
    with path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES)  # a pipe or a device states no size
    for kind, signature in UNSUPPORTED.items():
        if re.match(signature, content, re.DOTALL):
            raise UnusablePhoto(f"is in an unsupported format, {kind}. Export it as JPEG")
    if not content:
        raise UnusablePhoto("is empty")
    return content
