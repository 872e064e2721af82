"""The scene before a visitor came. What a visitor holds up cannot pass for a part of it."""

from collections import deque

import cv2

from edgeface.media.frame import Frame, have_one_shape
from edgeface.vision.colour import miniature

LOOKS_BACK, BACK_S = 6, 1.5  # a print may cover the lens before its face is found
STALE_S = 300.0  # night can fall during a pause, or while somebody stays in view


class EmptyScene:
    def __init__(self) -> None:
        self._looks: deque[Frame] = deque(maxlen=LOOKS_BACK)

    def note(self, frame: Frame) -> None:
        """Give this each look that shows nobody. Only a miniature is kept."""
        small = miniature(frame)
        self._looks.append(Frame(lambda _: small, frame.size, frame.time_s))
        # An idle stream gives few looks, and the sixth from last may be from before nightfall.
        while len(self._looks) > 1 and frame.time_s - self._looks[1].time_s >= BACK_S:
            self._looks.popleft()

    def before(self, frame: Frame) -> Frame | None:
        """None if the camera has only just begun to send, as when it wakes for a ring."""
        recent = (look for look in self._looks if 0 <= frame.time_s - look.time_s <= STALE_S)
        look = next((look for look in recent if have_one_shape(look.size, frame.size)), None)
        if look is None or look.size == frame.size:
            return look
        small = cv2.resize(miniature(look), miniature(frame).shape[1::-1])  # of the other stream
        return Frame(lambda _: small, frame.size, look.time_s)
