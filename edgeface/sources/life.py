"""Whether a picture in which nothing moves is live. An encoder runs on when its input freezes."""

import cv2
import numpy as np

from edgeface.media.types import Array
from edgeface.sources.changes import CLOCK_BAND, NEVER

PAUSE_S = 1.5  # for which a picture may stay the same, whatever its habit
USUAL_PAUSES, HABIT_S = 3, 300.0  # so many in this time are a habit; a freeze can begin with two
# Key frames of one frozen picture differ in this share of pixels, and disturb so many looks.
KEY_SHARE, KEY_CHANGES = 0.1, 2
TICK_MARGIN, TICK_LEVELS = 8, (16, 32)  # beyond what compression does elsewhere; least and most
SECOND_S, CLOCK_TICKS = (0.7, 1.3), 6  # so many changes in a row, this far apart, are a clock
STOPPED_S = 2.3  # one digit may be too like the last


class SignsOfLife:
    """Noise changes a live picture a little, and a printed clock changes it every second."""

    def __init__(self) -> None:
        self._last: Array | None = None
        self._taken_s = self._lively_s = self._ticked_s = NEVER
        self._changed_s = NEVER  # if only by a key frame
        # Start and end. The list is replaced and never changed, since other threads read it.
        self._pauses_s: list[tuple[float, float]] = []
        self._ticks = self._changes = 0  # in a row

    def take(self, picture: Array, now_s: float) -> None:
        last, self._last = self._last, picture
        last_s, self._taken_s = self._taken_s, now_s
        if last is None or last.shape != picture.shape or now_s - last_s > PAUSE_S:
            self._lively_s = self._changed_s = self._ticked_s = now_s
            return
        change = cv2.absdiff(last, picture)
        if has_ticked := _is_a_tick(change):
            if self._ticks < CLOCK_TICKS:
                is_regular = SECOND_S[0] < now_s - self._ticked_s < SECOND_S[1]
                has_rested = last_s > self._ticked_s  # which leaves and people do not
                self._ticks = self._ticks + 1 if is_regular and has_rested else 1
            self._ticked_s = now_s
        share = cv2.countNonZero(change) / change.size
        self._changes = self._changes + 1 if share else 0
        is_lively = has_ticked or self._changes > KEY_CHANGES
        if is_lively or share > KEY_SHARE:
            if now_s - self._lively_s > PAUSE_S:
                self._pauses_s = [*self._pauses_s, (self._changed_s, now_s)][-USUAL_PAUSES:]
            self._changed_s = now_s
            self._lively_s = now_s if is_lively else self._lively_s

    def moved(self, now_s: float) -> None:
        """Movement proves life, so a clock that has stopped was turned off."""
        if self.clock_stopped_for_s(now_s) > STOPPED_S:
            self._ticks = 0

    def clock_stopped_for_s(self, now_s: float) -> float:
        return now_s - self._ticked_s if self._ticks == CLOCK_TICKS else 0.0

    def have_ceased(self, now_s: float) -> bool:
        return self.clock_stopped_for_s(now_s) > STOPPED_S or (
            now_s - self._lively_s > PAUSE_S
            and now_s - self._changed_s >= 2 * self._usual_pause_s(now_s)
        )

    def _usual_pause_s(self, now_s: float) -> float:
        """Where compression drops all the noise, only the key frames differ."""
        lately_s = [end_s - start_s for start_s, end_s in self._pauses_s if now_s - end_s < HABIT_S]
        return max(lately_s) if len(lately_s) == USUAL_PAUSES else 0.0


def _is_a_tick(change: Array) -> bool:
    band, (least, most) = max(1, round(CLOCK_BAND * len(change))), TICK_LEVELS
    top, middle, bottom = (int(rows.max(initial=0)) for rows in np.split(change, [band, -band]))
    return max(top, bottom) > min(max(middle + TICK_MARGIN, least), most)
