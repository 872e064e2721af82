"""The rates of a compressed video's packets and key frames, and its recent losses."""

from collections import deque
from itertools import pairwise

from edgeface.media.decoder import Coded
from edgeface.sources.source import MAX_KEY_INTERVAL_S, MAX_MEAN_KEY_INTERVAL_S, CameraFault, Flow

TROUBLE_S = 10.0  # how long a loss is reported
MAX_DAMAGED = 5  # in that time


class Meter:
    def __init__(self) -> None:
        self.key_count = 0
        self.keys_are_frequent = True
        self._times_s: deque[float] = deque(maxlen=128)
        self._keys_s: deque[float] = deque(maxlen=6)
        self._damaged_s: deque[float] = deque(maxlen=MAX_DAMAGED + 1)
        self._damaged = 0
        self._skipped_s = float("-inf")
        self._key_interval_s = 0.0

    def count(self, coded: Coded, damaged_so_far: int) -> None:
        marks_s = [*self._keys_s, coded.time_s]
        self._key_interval_s = max((b - a for a, b in pairwise(marks_s)), default=0.0)
        self._times_s.append(coded.time_s)
        if coded.packet.is_keyframe or not self._keys_s:
            self._keys_s.append(coded.time_s)
        mean_s = (self._keys_s[-1] - self._keys_s[0]) / max(1, len(self._keys_s) - 1)
        self.keys_are_frequent = (
            self._key_interval_s <= MAX_KEY_INTERVAL_S and mean_s <= MAX_MEAN_KEY_INTERVAL_S
        )
        had_a_key = self.key_count > 0
        self.key_count += coded.packet.is_keyframe
        if damaged_so_far > self._damaged and had_a_key:  # before one, nothing can be decoded
            self._damaged_s.append(coded.time_s)
        self._damaged = damaged_so_far

    def skipped(self) -> None:
        self._skipped_s = self._times_s[-1]

    def flow(self) -> Flow:
        if not self._times_s:
            return Flow()
        span_s, lately_s = self._times_s[-1] - self._times_s[0], self._times_s[-1] - TROUBLE_S
        trouble = None
        if self._skipped_s > lately_s:
            trouble = CameraFault(
                "lagging",
                "The video has more pixels than this machine decodes, so stretches of it are"
                " skipped. Lower the camera's resolution or frame rate, or make its substream"
                " the source.",
            )
        elif len(self._damaged_s) > MAX_DAMAGED and self._damaged_s[0] > lately_s:
            trouble = CameraFault(
                "damaged", "Many frames arrive damaged. Check the camera's Wi-Fi or cable."
            )
        fps = (len(self._times_s) - 1) / span_s if span_s >= 1 else None
        return Flow(fps, self._key_interval_s, trouble)
