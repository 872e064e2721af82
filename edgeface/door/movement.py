"""Which movement is worth a search. Leaves and rain move all day, and never hold anybody."""

import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.motion import MIN_PIXELS, MotionGate
from edgeface.vision.restless import UsualShades

BURST = 6  # searches in a row, so that in a calm scene every change gets one


class Ration:
    """One turn every `interval_s`, of which `burst` can be saved up."""

    def __init__(self, interval_s: float, burst: int) -> None:
        self._interval_s, self._burst = interval_s, burst
        self.refill()

    def refill(self) -> None:
        self._due_s = float("-inf")

    def allows(self, now_s: float) -> bool:
        return now_s >= self._due_s

    def spend(self, now_s: float) -> None:
        saved_s = (self._burst - 1) * self._interval_s
        self._due_s = max(self._due_s, now_s - saved_s) + self._interval_s


class WatchedArea:
    """An unusual change is searched at once, and a usual one every `usual_search_s`."""

    def __init__(self, gate: MotionGate, usual_search_s: float) -> None:
        self.gate = gate
        self.change = 0  # at the last look, in pixels of the thumbnail, if it is worth a search
        self.unusual_part: Box | None = None  # of that change
        self._ration = Ration(usual_search_s, BURST)
        self._usual: UsualShades | None = None
        self._has_passed_over = False

    def is_owed_a_search(self, now_s: float) -> bool:
        """For a usual change that had to wait."""
        return self._has_passed_over and self._ration.allows(now_s)

    def look(self, frame: Frame, occupied: bool) -> None:
        """While the door is `occupied`, every change counts, and none is learnt."""
        self.change, self.unusual_part = self.gate.change(frame), None
        if self._usual and (self.change or self._usual.wants_a_look(frame.time_s)):
            thumbnail = self.gate.thumbnail(frame)
            unusual = self._usual.unusual(thumbnail, frame.time_s, not occupied) & self.gate.changed
            if np.count_nonzero(unusual) >= MIN_PIXELS:
                self.unusual_part = self.gate.around(unusual)
            if (self._usual.could_hide_a_face() & self.gate.changed).any():
                self._ration.refill()
        if occupied:
            self._ration.refill()
        if self.change and not (self.unusual_part or self._ration.allows(frame.time_s)):
            self.change, self._has_passed_over = 0, True

    def searched(self, frame: Frame) -> None:
        self.gate.remember(frame)
        self._has_passed_over = False
        self._usual = self._usual or UsualShades(self.gate.thumbnail(frame), frame.time_s)
        if self.change and not self.unusual_part:
            self._ration.spend(frame.time_s)
