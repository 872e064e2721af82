"""Cheap signs that something has happened in a compressed video."""

from collections import deque
from itertools import zip_longest

import cv2
import numpy as np

from edgeface.media.decoder import Coded
from edgeface.media.frame import Frame
from edgeface.media.types import Array
from edgeface.sources.settings import CameraSettings
from edgeface.vision.motion import (
    MAX_REDUCTION,
    PATCH_NOISE,
    PATCH_PX,
    difference,
    patch_means,
    patch_noise,
    reduction_for,
    thumbnail,
)

NEVER = float("-inf")
COMPARE_S = 0.45  # a picture is remembered no more often, or a clock would seem to tick too seldom
CLOCK_BAND = 0.12  # of the height; cameras print the time along the top or the bottom
STROKE_MULTIPLE = 3  # of a patch's noise, in one pixel: a small digit does not fill a patch
TICK, LEARNT, MAX_TICKS = 3, 4, 18  # a comparison without a tick takes 1 away
QUIET_GROUPS = 15  # with fewer, an erratic encoder would often pass for a visitor
REGULAR_GROUPS = 4  # are enough where sizes repeat from key to key
NEIGHBOURS = 3  # packets to compare with on either side, where they do not
REGULAR_SHARE = 0.9
SIZE_JUMP, MIN_JUMP_BYTES = 1.5, 100
# The smallest face adds about this much to a packet: a share of its key frame, up to a size.
FACE_SHARE, MAX_FACE_BYTES = 0.01, 1000
MAX_STEADY_FACES = 4  # in the bytes that every packet has; from more, an encoder could save a face
SURGE, SURGE_PACKETS = 1.1, 8
SURGE_HISTORY = (40, 450)  # runs to compare with, least and most; sizes rise after a key frame


class Stillness:
    """Compares each picture with the one before, where the door looks."""

    def __init__(self, camera: CameraSettings, min_levels: float = PATCH_NOISE[0]) -> None:
        self._camera, self._min_levels = camera, min_levels
        self._last: Array | None = None
        self.is_plainly_still = True  # at the last comparison, also where the door does not look

    def changed(self, frame: Frame) -> bool:
        reduction = min(reduction_for(max(frame.size)), MAX_REDUCTION)
        return self.differs(thumbnail(frame, frame.box, reduction), remember=True)

    def differs(self, now: Array, remember: bool) -> bool:
        """Whether a grey thumbnail differs from the last one that was remembered."""
        then = self._last
        if then is None or then.shape != now.shape:
            self._last, self._watched = now, self._watched_pixels(now)
            self._ticks = _near_the_edge(np.full(len(now), LEARNT + TICK))  # most have a clock
            return then is not None
        if remember:
            self._last = now
        self.is_plainly_still = self._is_plainly_the_same(then, now)
        if not self._watched.any() or (self.is_plainly_still and not remember):
            return False
        change = difference(np.asarray(then, np.float32), np.asarray(now, np.float32))
        change *= self._watched
        patches = patch_means(change)
        noise = patch_noise(patches[self._watched])
        ticks = self._ticks_after(change, patches, noise)
        if remember:
            self._ticks = ticks
        change[ticks >= LEARNT] = 0
        return bool(patch_means(change).max() > max(noise, self._min_levels))

    def _is_plainly_the_same(self, then: Array, now: Array) -> bool:
        """For a tenth of the work."""
        change = cv2.absdiff(then, now)
        change[self._ticks >= LEARNT] = 0
        return bool(patch_means(change).max() < self._min_levels)

    def _ticks_after(self, change: Array, patches: Array, noise: float) -> Array:
        """Rows near the edge that change time after time are a clock."""
        strokes = np.convolve(change.max(axis=1) > STROKE_MULTIPLE * noise, np.ones(PATCH_PX))
        near_a_stroke = strokes[PATCH_PX // 2 :][: len(change)] > 0
        ticked = near_a_stroke | (patches.max(axis=1) > noise)
        return _near_the_edge(np.clip(self._ticks + np.where(ticked, TICK, -1), 0, MAX_TICKS))

    def _watched_pixels(self, picture: Array) -> Array:
        watched = np.zeros(picture.shape, bool)
        turned = np.rot90(watched, -self._camera.rotation // 90)  # a view, as the owner sees it
        size = turned.shape[::-1]
        ignored = [(rectangle, False) for rectangle in self._camera.ignore]
        for rectangle, value in [(self._camera.zone, True), *ignored]:
            left, top, right, bottom = np.rint(np.multiply(rectangle, size * 2))
            turned[int(top) : int(bottom), int(left) : int(right)] = value
        return watched


class PacketSizes:
    """A picture in which something new appears takes more bytes than those of a quiet scene."""

    def __init__(self) -> None:
        self._quiet: deque[list[int]] = deque(maxlen=QUIET_GROUPS)
        self._learnt = 0
        self._usual_bytes = [0]  # the most at each place after a key frame
        self._recent_bytes: deque[int] = deque(maxlen=30)

    @property
    def has_learnt(self) -> bool:
        return self._learnt > 0

    def learn(self, group: list[Coded]) -> None:
        """A key frame and what followed it, in which nothing changed."""
        self._learnt += 1
        if self._learnt == 2:  # an encoder's first packets are large, and would hide a visitor
            self._quiet.clear()
        self._quiet.append([_size(coded) for coded in group[1:]])
        last = list(self._quiet)[-REGULAR_GROUPS:]
        alike = [not _is_jump(min(sizes), max(sizes)) for sizes in zip(*last, strict=False)]
        is_regular = len(last) > 2 and sum(alike) > REGULAR_SHARE * len(alike)
        groups, reach = (last, 0) if is_regular else (self._quiet, NEIGHBOURS)
        most = [max(sizes) for sizes in zip_longest(*groups, fillvalue=0)] or [0]
        self._usual_bytes = [max(most[max(0, n - reach) : n + reach + 1]) for n in range(len(most))]

    def jumps(self, place: int, coded: Coded) -> bool:
        """`place` counts from the key frame, after which sizes often rise or fall by habit."""
        return _is_jump(self._usual_bytes[min(place, len(self._usual_bytes)) - 1], _size(coded))

    def has_room_for_a_face(self, key: Coded, coded: Coded) -> bool:
        """A packet that spends bytes on noise can hold a visitor and be no larger than usual."""
        face_bytes, size_bytes = min(FACE_SHARE * key.packet.size, MAX_FACE_BYTES), _size(coded)
        steady_bytes = min(min(self._recent_bytes, default=0), MAX_STEADY_FACES * face_bytes)
        self._recent_bytes.append(size_bytes)
        return size_bytes > steady_bytes + face_bytes


class Surges:
    """Somebody who fills much of the picture makes a run of packets larger, even through noise."""

    def __init__(self) -> None:
        self._sizes: deque[int] = deque(maxlen=SURGE_PACKETS)
        self._latest_runs: deque[int] = deque(maxlen=3 * SURGE_PACKETS)
        self._earlier_runs: deque[int] = deque(maxlen=SURGE_HISTORY[1])

    def add(self, coded: Coded) -> None:
        if len(self._latest_runs) == self._latest_runs.maxlen:
            self._earlier_runs.append(self._latest_runs[0])
        self._sizes.append(_size(coded))
        self._latest_runs.append(sum(self._sizes))

    @property
    def has_surged(self) -> bool:
        """A few packets ago, so that a substream has had the time to show why."""
        if len(self._earlier_runs) < SURGE_HISTORY[0]:
            return False
        run_bytes = self._latest_runs[-SURGE_PACKETS]
        return all(run_bytes > SURGE * usual + MIN_JUMP_BYTES for usual in self._earlier_runs)


def _near_the_edge(ticks: Array) -> Array:
    band = round(CLOCK_BAND * len(ticks)) + PATCH_PX // 2
    ticks[band : len(ticks) - band] = 0
    return ticks


def _is_jump(usual_bytes: int, size_bytes: int) -> bool:
    return size_bytes > SIZE_JUMP * usual_bytes + MIN_JUMP_BYTES


def _size(coded: Coded) -> int:
    """Without the filler with which a camera pads a packet to a constant rate."""
    return len(bytes(coded.packet).removesuffix(b"\x80").rstrip(b"\xff"))
