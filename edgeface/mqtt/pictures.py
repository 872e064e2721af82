"""Pictures that say which event they belong to, so that no order of arrival can mix them up."""

import json
import struct

import cv2

from edgeface.media.types import Image

# Home Assistant holds one picture a topic, and needs a moment to save it. So they take turns.
TURNS = tuple(f"picture_{number}" for number in range(1, 5))

JFIF_BYTES = 20  # the header that must come first
COMMENT = 0xFE
# The same comment, as Home Assistant reads it. Its length, which counts itself, fits one byte.
LABEL_TEMPLATE = (
    f"{{% set rest = value[{JFIF_BYTES}:300] %}}"
    f"{{{{ rest[4:2 + rest[3]].decode() if rest[4:] and rest[1] == {COMMENT} else '{{}}' }}}}"
)


def labelled_jpeg(image: Image, event_id: str, visit_id: str) -> bytes:
    jpeg = cv2.imencode(".jpg", image)[1].tobytes()
    label = json.dumps({"event_id": event_id, "visit_id": visit_id}).encode()
    comment = struct.pack(">BBH", 0xFF, COMMENT, len(label) + 2) + label
    return jpeg[:JFIF_BYTES] + comment + jpeg[JFIF_BYTES:]
