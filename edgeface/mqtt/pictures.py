"""Pictures that say which event they belong to, so that no order of arrival can mix them up."""

import json
import struct

import cv2
import numpy as np

from edgeface.media.types import Image

# Home Assistant holds one picture a topic, and needs a moment to save it. So they take turns.
TURNS = tuple(f"picture_{number}" for number in range(1, 5))

LOWER_QUALITY, MIN_SIDE_PX = 75, 48  # of a picture that is too large for the broker
JFIF_BYTES = 20  # the header that must come first
COMMENT = 0xFE
# The same comment, as Home Assistant reads it. Its length, which counts itself, fits one byte.
LABEL_TEMPLATE = (
    f"{{% set rest = value[{JFIF_BYTES}:300] %}}"
    f"{{{{ rest[4:2 + rest[3]].decode() if rest[4:] and rest[1] == {COMMENT} else '{{}}' }}}}"
)


def is_picture(topic: str) -> bool:
    return topic.rpartition("/")[2] in ("snapshot", *TURNS)


def labelled_jpeg(image: Image, event_id: str, visit_id: str) -> bytes:
    label = json.dumps({"event_id": event_id, "visit_id": visit_id}).encode()
    return _encoded(image, struct.pack(">BBH", 0xFF, COMMENT, len(label) + 2) + label)


def shrunk(jpeg: bytes, most_bytes: int) -> bytes | None:
    """With the same label. It loses quality first, and then size."""
    (length,) = struct.unpack_from(">H", jpeg, JFIF_BYTES + 2)
    comment = jpeg[JFIF_BYTES : JFIF_BYTES + 2 + length]
    image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    while image is not None and min(image.shape[:2]) >= MIN_SIDE_PX:
        jpeg = _encoded(image, comment, cv2.IMWRITE_JPEG_QUALITY, LOWER_QUALITY)
        if len(jpeg) <= most_bytes:
            return jpeg
        image = cv2.resize(image, None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    return None


def _encoded(image: Image, comment: bytes, *options: int) -> bytes:
    jpeg = cv2.imencode(".jpg", image, options)[1].tobytes()
    return jpeg[:JFIF_BYTES] + comment + jpeg[JFIF_BYTES:]
