"""The times that follow from a ring: when it must be answered, and how long the camera is on."""

import math
from collections.abc import Callable

ANSWER_S = 2.8  # which leaves a look time to end within 3 s
REPLAY_S = 1.5  # by then any frame is new, even if its time stamp lags
SLACK_S = 0.3  # a frame from this much before the ring still shows who rang


class Doorbell:
    def __init__(self, watch_s: float | None, clock: Callable[[], float]) -> None:
        self._watch_s, self._clock = watch_s, clock
        self.answer_by_s = math.inf
        self._rang_s, self._watch_until_s = math.inf, -math.inf

    @property
    def is_ringing(self) -> bool:
        return self.answer_by_s < math.inf

    @property
    def wants_camera(self) -> bool:
        return self._watch_s is None or self._clock() < self._watch_until_s

    def ring(self) -> None:
        """A second press before the answer is the same ring, and only keeps the camera on."""
        self._watch_until_s = self._clock() + (self._watch_s or ANSWER_S)
        if not self.is_ringing:
            self._rang_s, self.answer_by_s = self._clock(), self._watch_until_s

    def first_shown_by(self, taken_s: float) -> bool:
        """True once a ring. A stream that wakes replays its last seconds, which do not count."""
        if (
            is_first := taken_s >= self._rang_s - SLACK_S
            or self._clock() >= self._rang_s + REPLAY_S
        ):
            self._rang_s = math.inf
        return is_first

    def answered(self) -> None:
        self.answer_by_s = self._rang_s = math.inf

    def stop_watching(self) -> None:
        self._watch_until_s = -math.inf
