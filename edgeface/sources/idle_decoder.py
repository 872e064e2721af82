"""Decodes compressed video only while something happens in it.

While the scene is still, only key frames are decoded, and the packets since the last one are kept.
When a key frame or a packet's size shows a change, the kept packets are decoded after all.
"""

from collections import deque
from collections.abc import Callable, Iterator
from statistics import median
from time import monotonic

from edgeface.media.decoder import Coded, Decoder
from edgeface.media.frame import Frame
from edgeface.sources.changes import PacketSizes, Stillness
from edgeface.sources.meter import Meter
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import Flow

COMPARE_S = 0.45  # pictures are compared no more often
AWAKE_S = 1.0  # of frames shown after the last change; the decoder holds some back
MAX_KEPT = 512  # packets
STALE_S = 3.0  # an older picture is never shown: the visit in it may be over
MAX_LAG_S = 1.5  # when not catching up, if a key frame to skip to will soon come
FRESH_S = 0.75
NEVER = float("-inf")


class IdleDecoder:
    """With a `clock`, the video is live, and decoding skips ahead when it falls behind."""

    def __init__(
        self, decoder: Decoder, camera: CameraSettings, clock: Callable[[], float] | None
    ) -> None:
        self.may_idle = False
        self.replaying = False  # the frame just given was kept from before a change was noticed
        self._decoder, self._clock = decoder, clock
        self._stillness, self._sizes, self._meter = Stillness(camera), PacketSizes(), Meter()
        self._kept: list[Coded] = []  # a key frame and all that followed, or else nothing
        self._waiting: deque[Coded] = deque()  # what the decoder has yet to be given
        self._shown_s = self._compared_s = self._changed_s = self._woken_s = NEVER
        self._catching_up = self._skipping = False
        self._costs_s: deque[float] = deque(maxlen=30)  # of decoding the last packets

    @property
    def flow(self) -> Flow:
        return self._meter.flow()

    def take(self, coded: Coded) -> Iterator[Frame]:
        """The frames to show, now that this packet has come."""
        idle, is_key = self._is_idle(), coded.packet.is_keyframe
        self._meter.count(coded, self._decoder.damaged)
        if is_key and not (self._kept and coded.time_s - self._kept[0].time_s < COMPARE_S):
            yield from self._take_key(coded, idle)
        elif not self._skipping:
            if idle and not is_key and self._sizes.jumps(len(self._kept), coded):
                self._woken_s = coded.time_s
            self._waiting.append(coded)
            if self._kept:
                self._kept.append(coded)
            if not self._is_idle():
                yield from self._decode_waiting()
            if len(self._kept) > MAX_KEPT or (self._kept and not self._meter.keys_are_frequent):
                self._kept = []

    def finish(self) -> Iterator[Frame]:
        """The rest of a recording: no key frame will tell whether somebody came in it."""
        yield from self._decode_waiting()
        yield from self._show(self._decoder.decode(None))

    def _is_idle(self) -> bool:
        return (
            self.may_idle
            and 0 < len(self._kept) <= MAX_KEPT
            and self._meter.keys_are_frequent
            and self._meter.key_count > 1
            and self._decoder.can_start_at_keys
            and self._compared_s > self._woken_s
            and self._shown_s - self._changed_s > AWAKE_S
        )

    def _take_key(self, key: Coded, idle: bool) -> Iterator[Frame]:
        still = self._glance(key) if idle and self._waiting else None
        if self._kept and self._changed_s < self._kept[0].time_s:
            self._sizes.learn(self._kept)
        self._kept = [key]
        if still:
            self._waiting = deque([key] if self._decoder.needs_a_key else [])
            self.replaying = False
            yield from self._show([still])
            return
        if not self._skipping:
            self._waiting.append(key)
            yield from self._decode_waiting()
        if self._skipping and self._age_s(key) < FRESH_S:
            self._skipping, self._kept, self._waiting = False, [key], deque([key])
            yield from self._decode_waiting()
        elif self._skipping:
            self._kept = []

    def _glance(self, key: Coded) -> Frame | None:
        """Its picture if nothing has changed. Or else, go back to the key frame before."""
        frame = self._decoder.decode_alone(key)
        if frame is None:
            self._woken_s = key.time_s
        elif not self._compare(frame):
            return frame
        self._decoder.restart()
        self._waiting = deque(self._kept)
        return None

    def _decode_waiting(self) -> Iterator[Frame]:
        if len(self._waiting) > 1:
            self._catching_up = True
            if self._clock and len(self._waiting) * median(self._costs_s or [0]) > STALE_S:
                self._skip()  # at once, rather than spend seconds on the oldest pictures
        while self._waiting:
            coded = self._waiting.popleft()
            self.replaying, age_s = bool(self._waiting), self._age_s(coded)
            self._catching_up &= self.replaying or age_s > FRESH_S
            is_patient = self._catching_up or not self._meter.keys_are_frequent
            if age_s > (STALE_S if is_patient else MAX_LAG_S):
                self._skip()
                return
            # Kept in a variable, these frames would stay in memory while the next are decoded.
            yield from self._show(self._decode(coded))

    def _decode(self, coded: Coded) -> list[Frame]:
        began_s = monotonic()
        frames = self._decoder.decode(coded)
        self._costs_s.append(monotonic() - began_s)
        return frames

    def _skip(self) -> None:
        """Give up on everything before the next fresh key frame."""
        self._skipping, self._catching_up, self._kept = True, False, []
        self._waiting.clear()
        self._decoder.restart()
        if not self._decoder.use_cores():  # with more, it may never happen again
            self._meter.skipped()

    def _show(self, frames: list[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if frame.time_s > self._shown_s and self._age_s(frame) <= STALE_S:
                self._shown_s = frame.time_s
                if self._meter.keys_are_frequent and frame.time_s - self._compared_s >= COMPARE_S:
                    self._compare(frame)
                yield frame

    def _compare(self, frame: Frame) -> bool:
        self._compared_s = frame.time_s
        if changed := self._stillness.changed(frame):
            self._changed_s = frame.time_s
        return changed

    def _age_s(self, picture: Coded | Frame) -> float:
        return self._clock() - picture.time_s if self._clock else 0.0
