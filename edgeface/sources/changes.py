"""Two cheap signs that something has happened in a compressed video."""

from collections import deque
from itertools import zip_longest

import numpy as np

from edgeface.media.decoder import Coded
from edgeface.media.frame import Frame
from edgeface.media.types import Array
from edgeface.sources.settings import CameraSettings
from edgeface.vision.motion import (
    MAX_REDUCTION,
    PATCH_PX,
    difference,
    patch_means,
    patch_noise,
    reduction_for,
    thumbnail,
)

CLOCK_BAND = 0.12  # of the height; cameras print the time along the top or the bottom
STROKE_MULTIPLE = 3  # of a patch's noise, in one pixel: a small digit does not fill a patch
TICK, LEARNT, MAX_TICKS = 3, 4, 18  # a comparison without a tick takes 1 away
QUIET_GROUPS = 15  # with fewer, an erratic encoder would often pass for a visitor
REGULAR_GROUPS = 4  # are enough where sizes repeat from key to key
NEIGHBOURS = 3  # packets to compare with on either side, where they do not
REGULAR_SHARE = 0.9
SIZE_JUMP, MIN_JUMP_BYTES = 1.5, 100


class Stillness:
    """Compares each picture with the one before, where the door looks."""

    def __init__(self, camera: CameraSettings) -> None:
        self._camera = camera
        self._last: Array | None = None

    def changed(self, frame: Frame) -> bool:
        reduction = min(reduction_for(max(frame.size)), MAX_REDUCTION)
        then = self._last
        now = self._last = thumbnail(frame, frame.box, reduction)
        if then is None or then.shape != now.shape:
            self._watched = self._watched_pixels(now)
            self._ticks = np.full(len(now), LEARNT + TICK)  # most cameras have a clock
            return then is not None
        if not self._watched.any():
            return False
        change = difference(then, now) * self._watched
        patches = patch_means(change)
        noise = patch_noise(patches[self._watched])
        change[self._clock_rows(change, patches, noise)] = 0
        return bool(patch_means(change).max() > noise)

    def _clock_rows(self, change: Array, patches: Array, noise: float) -> Array:
        """Rows near the edge that change time after time."""
        strokes = np.convolve(change.max(axis=1) > STROKE_MULTIPLE * noise, np.ones(PATCH_PX))
        near_a_stroke = strokes[PATCH_PX // 2 :][: len(change)] > 0
        ticked = near_a_stroke | (patches.max(axis=1) > noise)
        band = round(CLOCK_BAND * len(ticked)) + PATCH_PX // 2
        self._ticks = np.clip(self._ticks + np.where(ticked, TICK, -1), 0, MAX_TICKS)
        self._ticks[band : len(ticked) - band] = 0
        return self._ticks >= LEARNT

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


def _is_jump(usual_bytes: int, size_bytes: int) -> bool:
    return size_bytes > SIZE_JUMP * usual_bytes + MIN_JUMP_BYTES


def _size(coded: Coded) -> int:
    """Without the filler with which a camera pads a packet to a constant rate."""
    return len(bytes(coded.packet).removesuffix(b"\x80").rstrip(b"\xff"))
