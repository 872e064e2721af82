"""The scene before a visitor came. What a visitor holds up cannot pass for a part of it."""

from collections import deque

from edgeface.media.frame import Frame
from edgeface.vision.colour import miniature

LOOKS_BACK = 6  # nearly two seconds: a print may cover the lens before its face is found
STALE_S = 300.0  # night can fall during a pause, or while somebody stays in view


class EmptyScene:
    def __init__(self) -> None:
        self._looks: deque[Frame] = deque(maxlen=LOOKS_BACK)

    def note(self, frame: Frame) -> None:
        """Give this each look that shows nobody. Only a miniature is kept."""
        small = miniature(frame)
        self._looks.append(Frame(lambda _: small, frame.size, frame.time_s))

    def before(self, frame: Frame) -> Frame | None:
        """None if the camera has only just begun to send, as when it wakes for a ring."""
        recent = (look for look in self._looks if 0 <= frame.time_s - look.time_s <= STALE_S)
        return next((look for look in recent if look.size == frame.size), None)
