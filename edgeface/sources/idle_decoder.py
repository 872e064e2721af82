"""Decodes compressed video only while something happens in it.

While the scene is still, the packets since the last key frame are kept. They are decoded after all
when a substream shows a change or, without one, when a key frame or a packet's size does.
"""

from collections import deque
from collections.abc import Callable, Iterator
from statistics import median
from time import monotonic

from edgeface.media.decoder import Coded, Decoder
from edgeface.media.frame import Frame
from edgeface.sources.changes import COMPARE_S, NEVER, PacketSizes, Stillness, Surges
from edgeface.sources.kept import KeptPackets
from edgeface.sources.meter import Meter
from edgeface.sources.movement import SKEW_S, Movement
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import Flow

AWAKE_S = 1.0  # of frames shown after the last change; the decoder holds some back
STALE_S = 3.0  # an older picture is never shown: the visit in it may be over
CATCH_UP_S = 2.0  # of work, at most, is put off where key frames are rare
MAX_LAG_S = 1.5  # when not catching up, if a key frame to skip to will soon come
FRESH_S = 0.75
CALM_S = 0.25  # without a reason to decode, before a comparison is worth its cost
REMINDER_S = 60.0  # the door gets a picture this often, or it would forget its scenery


class IdleDecoder:
    """With a `clock`, the video is live, and decoding skips ahead when it falls behind.

    `movement` tells what this video's substream sees. A substream itself is decoded whole: only its
    smallest changes tell a still scene from a frozen picture.
    """

    def __init__(
        self,
        decoder: Decoder,
        camera: CameraSettings,
        clock: Callable[[], float] | None,
        movement: Movement | None = None,
        is_substream: bool = False,
    ) -> None:
        self.may_idle = False
        self.replaying = False  # the frame just given was kept from before a change was noticed
        self._decoder, self._clock = decoder, clock
        self._movement, self._is_substream = movement, is_substream
        self._stillness, self._sizes, self._meter = Stillness(camera), PacketSizes(), Meter()
        self._kept, self._surges = KeptPackets(), Surges()
        self._waiting: deque[Coded] = deque()  # what the decoder has yet to be given
        self._shown_s = self._compared_s = self._changed_s = self._woken_s = self._newest_s = NEVER
        self._catching_up = self._skipping = self._substream_tells = False
        self._costs_s: deque[float] = deque(maxlen=30)  # of decoding the last packets

    @property
    def flow(self) -> Flow:
        return self._meter.flow()

    @property
    def is_idle(self) -> bool:
        return (
            self.may_idle
            and self._compared_s > self._woken_s
            and self._shown_s - self._changed_s > AWAKE_S
            and bool(self._kept.latest)
            and not self._kept.is_full
            and self._decoder.can_start_at_keys
        )

    def take(self, coded: Coded) -> Iterator[Frame]:
        """The frames to show, now that this packet has come."""
        was_idle, keys_told, group = self.is_idle, self._keys_tell, self._kept.latest
        self._newest_s = coded.time_s
        self._meter.count(coded, self._decoder.damaged)
        if keys_told and not self._keys_tell:  # the key frame that was counted on is late
            self._woken_s = coded.time_s
        self._ask_substream(coded.time_s)
        if coded.packet.is_keyframe and not (group and coded.time_s - group[0].time_s < COMPARE_S):
            yield from self._take_key(coded, was_idle)
        elif not self._skipping:
            if self.may_idle and self._size_tells(group, coded):
                self._woken_s = coded.time_s
            self._waiting.append(coded)
            self._kept.add(coded)
        if not self.is_idle:
            yield from self._decode_waiting()
        elif not self._meter.keys_are_frequent and self._work_s(len(self._waiting)) > CATCH_UP_S:
            yield from self._work_ahead()
        elif self._kept.forget_before(coded.time_s - SKEW_S):
            yield from self._remind()
        if self._kept.is_full:
            self._kept.clear()

    def finish(self) -> Iterator[Frame]:
        """The rest of a recording: no key frame will tell whether somebody came in it."""
        self._ask_substream(self._newest_s)
        if not (self._substream_tells and self.is_idle):
            yield from self._decode_waiting()
        yield from self._show(self._decoder.decode(None))

    @property
    def _keys_tell(self) -> bool:
        """Whether the key frames alone would show every visit."""
        return self._meter.keys_are_frequent and not (self._is_substream or self._substream_tells)

    def _ask_substream(self, now_s: float) -> None:
        if self._movement:
            told, self._substream_tells = self._substream_tells, self._movement.is_watching(now_s)
            if (told or self._substream_tells) and not self._movement.is_calm(now_s):
                self._woken_s = now_s  # it has seen something, or can no longer say

    def _size_tells(self, group: list[Coded], coded: Coded) -> bool:
        if not group or coded.packet.is_keyframe:
            return False
        if self._movement and self._substream_tells:  # but it may have frozen unnoticed
            self._surges.add(coded)
            return self._surges.has_surged and not self._movement.has_stirred(coded.time_s)
        if self._keys_tell and self._meter.key_count > 1:
            return self.is_idle and self._sizes.jumps(len(group), coded)
        return self._sizes.has_room_for_a_face(group[0], coded) or (
            self._sizes.has_learnt and self._sizes.jumps(len(group), coded)
        )

    def _take_key(self, key: Coded, was_idle: bool) -> Iterator[Frame]:
        if was_idle and self._substream_tells:
            self._kept.begin_group(key)
            self._start_at([key])
            return
        still = self._glance(key) if self.is_idle and self._waiting else None
        group = self._kept.latest
        if group and self._changed_s <= group[0].time_s and not self._substream_tells:
            self._sizes.learn(group)
        self._kept.clear()
        self._kept.begin_group(key)
        if still:
            self.replaying = False
            yield from self._show([still])
            return
        if not self._skipping:
            self._waiting.append(key)
            yield from self._decode_waiting()
        if self._skipping:
            self._kept.clear()
        if self._skipping and self._age_s(key) < FRESH_S:
            self._skipping, self._waiting = False, deque([key])
            self._kept.begin_group(key)
            yield from self._decode_waiting()

    def _glance(self, key: Coded) -> Frame | None:
        """Its picture if nothing has changed. Or else, go back to the oldest key frame kept."""
        frame = self._decoder.decode_alone(key)
        if frame is None:
            self._woken_s = key.time_s
        elif not self._compare(frame):
            self._waiting = deque([key] if self._decoder.needs_a_key else [])
            return frame
        self._start_at(self._kept.all())
        return None

    def _look_back(self) -> Iterator[Frame]:
        """A substream that is late may tell of a visit that began before the last key frame."""
        key, *rest = self._kept.latest
        can_afford = self._work_s(len(self._kept.all())) <= CATCH_UP_S
        still = self._glance(key) if can_afford else None
        self._kept.forget_before(key.time_s)
        if still:
            self._waiting.extend(rest)
            self.replaying = True
            yield from self._show([still])

    def _remind(self) -> Iterator[Frame]:
        """This key frame is old enough for the substream to have vouched for it."""
        if (key := self._kept.oldest_key).time_s - self._shown_s < REMINDER_S:
            return
        frame = self._decoder.decode_alone(key)
        self._start_at(self._kept.latest)
        if frame is None:
            self._woken_s = key.time_s
            return
        self._stillness.changed(frame)  # only to remember it: the light changes in so long a time
        self._compared_s = self._shown_s = frame.time_s
        self.replaying = False
        yield frame

    def _work_ahead(self) -> Iterator[Frame]:
        """A visit that began now would otherwise be stale before it was decoded."""
        if self._decoder.use_cores():
            self._start_at(self._kept.latest)
        yield from self._decode_waiting()

    def _start_at(self, packets: list[Coded]) -> None:
        self._decoder.restart()
        self._waiting = deque(packets)

    def _work_s(self, count: int) -> float:
        return count * median(self._costs_s or [0]) if self._clock else 0.0

    def _decode_waiting(self) -> Iterator[Frame]:
        if self._kept.has_earlier:
            yield from self._look_back()
        if len(self._waiting) > 1:
            self._catching_up = True
            if self._work_s(len(self._waiting)) > STALE_S:
                self._skip()  # at once, rather than spend seconds on the oldest pictures
        while self._waiting:
            age_s, coded = self._age_s(self._waiting[-1]), self._waiting.popleft()
            self.replaying = bool(self._waiting)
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
        self._skipping, self._catching_up = True, False
        self._kept.clear()
        self._start_at([])
        if not self._decoder.use_cores():  # with more, it may never happen again
            self._meter.skipped()

    def _show(self, frames: list[Frame]) -> Iterator[Frame]:
        for frame in frames:
            if frame.time_s > self._shown_s and self._age_s(frame) <= STALE_S:
                if self._shown_s == NEVER:  # somebody may be standing there already
                    self._changed_s = frame.time_s - AWAKE_S / 2
                self._shown_s = frame.time_s
                is_calm = self.may_idle and frame.time_s - self._woken_s > CALM_S
                if (self._keys_tell or is_calm) and frame.time_s - self._compared_s >= COMPARE_S:
                    self._compare(frame)
                yield frame

    def _compare(self, frame: Frame) -> bool:
        self._compared_s = frame.time_s
        if changed := self._stillness.changed(frame):
            self._changed_s = frame.time_s
        return changed

    def _age_s(self, picture: Coded | Frame) -> float:
        return (self._clock() if self._clock else self._newest_s) - picture.time_s
