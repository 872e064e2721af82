"""What a camera's substream tells about its main stream: whether anything moves."""

import math
from contextlib import suppress

import cv2
import numpy as np

from edgeface.media.frame import DamagedFrame, Frame
from edgeface.media.planes import PlanarFrame
from edgeface.media.types import Array
from edgeface.sources.changes import CLOCK_BAND, COMPARE_S, NEVER, Stillness
from edgeface.sources.life import SignsOfLife
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault, Flow
from edgeface.vision.colour import DAY_COLOUR, MIN_COLOUR, colourfulness, miniature

SKEW_S = 2.0  # by which either stream may be later than the other
SILENT_S = 1.5  # with no picture for longer, the substream vouches for nothing
LOOK_S, REMEMBER_S = 0.15, 0.9  # pictures are compared with one that is up to this old
THUMBNAIL_PX = 320  # at least; the smallest face of a 5-megapixel picture then fills a patch
MIN_LEVELS = 8  # of change in a patch; in so small a picture, compression disturbs whole patches
VIEW_SIZE = (32, 24)
MAX_UNLIKE_SHARE, MAX_UNLIKE_LEVELS = 0.2, 3.0  # of a view's contrast; of a view that has none
SETTLED_S = 5.0  # after the substream's last movement, no picture of the main stream shows it
PLAIN_LEVELS = 3 * MIN_LEVELS  # a change in the main stream that no live substream would miss
LIGHT_LEVELS = 0.5  # of change in the mean brightness, which compression keeps
COLOUR_S = 2.0  # between checks for a switch to or from night mode
ALONE = "so the main stream is watched alone, at more cost."


class Movement:
    """One thread gives it the substream. Others ask, with times on the same clock."""

    def __init__(self, camera: CameraSettings) -> None:
        self.fault: CameraFault | None = None  # why the substream gives no pictures
        self.has_same_view: bool | None = None  # as the main stream, once that is known
        self._stillness, self._rotation = Stillness(camera, MIN_LEVELS), camera.rotation
        self._life, self._frozen_s = SignsOfLife(), camera.frozen_s or math.inf
        self._main_stillness, self._main_changes = Stillness(camera, PLAIN_LEVELS), 0
        self._missed_s = math.inf  # since when the substream owes a movement
        self._picture: Array | None = None
        self._size, self._level = (0, 0), 0.0
        self._heard_s = self._looked_s = self._remembered_s = self._stirred_s = NEVER
        self._moved_s = self._began_s = self._checked_s = self._alike_s = self._colour_s = NEVER
        self._is_day: bool | None = None

    def is_watching(self, now_s: float) -> bool:
        return (
            bool(self.has_same_view)
            and now_s - self._heard_s <= SILENT_S
            and now_s < self._missed_s
            and not self._life.have_ceased(now_s)
        )

    def is_recent(self, now_s: float) -> bool:
        """Whether the main stream may be showing the last movement now, or has yet to."""
        return now_s - self._moved_s <= SKEW_S + 2 * LOOK_S

    def is_calm(self, now_s: float) -> bool:
        """After a movement, the two views must be alike again: the picture may have gone."""
        is_over = self._alike_s > self._moved_s and not self.is_recent(now_s)
        return is_over and self.is_watching(now_s)

    def has_stirred(self, now_s: float) -> bool:
        """Whether anything has just changed, even the light or where the door does not look."""
        return now_s - self._stirred_s <= SKEW_S

    def wants_a_look(self, frame_s: float) -> bool:
        return frame_s - self._looked_s >= LOOK_S

    def take(self, frame: Frame, now_s: float) -> None:
        if now_s - self._heard_s > SILENT_S:  # it could not have shown what happened meanwhile
            self._missed_s = math.inf
        with suppress(DamagedFrame):
            if self.wants_a_look(frame.time_s):
                self._look(frame, now_s)
            self._heard_s, self.fault = now_s, None

    def check_view(self, main: Frame, now_s: float) -> None:
        """A substream that is cropped, frozen or another camera's would hide visitors.

        `main` is turned as the owner has set. A difference counts only in a scene that is still.
        """
        is_settled = now_s - max(self._moved_s, self._began_s) > SETTLED_S
        since_s = main.time_s - self._checked_s
        if self._picture is None or now_s - self._heard_s > SILENT_S:
            return
        if since_s < COMPARE_S or (self._alike_s > self._moved_s and not is_settled):
            return
        with suppress(DamagedFrame):
            self._checked_s = main.time_s
            picture = np.rot90(_thumbnail(main), self._rotation // 90)
            picture = cv2.resize(picture, self._picture.shape[::-1])
            if are_alike := _are_alike(picture, self._picture):
                self.has_same_view, self._alike_s = True, now_s
            elif is_settled and (self._is_frozen or not self.has_same_view):
                self.has_same_view = False
            if is_settled and (self._main_has_changed(picture, since_s) or not are_alike):
                self._missed_s = min(self._missed_s, now_s)

    def added_to(self, main: Flow) -> Flow:
        if self.fault:
            problem = f"The substream has failed, {ALONE} {self.fault}"
        elif self.has_same_view is False or self._is_frozen:
            problem = (
                "The substream is frozen or blank, or shows another view or a part of this one,"
                f" {ALONE} Restart the camera, give the substream the main stream's shape in its"
                " settings, or check camera.substream."
            )
        else:
            return main._replace(substream_size=self._size if self.has_same_view else None)
        return main._replace(trouble=main.trouble or CameraFault("degraded", problem))

    @property
    def _is_frozen(self) -> bool:
        return (
            self._heard_s - self._missed_s > SKEW_S + 2 * LOOK_S
            or self._life.clock_stopped_for_s(self._heard_s) > max(self._frozen_s, SETTLED_S)
        )

    def _main_has_changed(self, picture: Array, since_s: float) -> bool:
        """Suddenly, as the sun does not, and in two pictures running, as a moth does not."""
        differs = since_s < 2 * REMEMBER_S and self._main_stillness.differs(picture, remember=False)
        self._main_changes = self._main_changes + 1 if differs else 0
        if self._main_changes != 1:
            self._main_stillness.differs(picture, remember=True)
        return self._main_changes > 1

    def _look(self, frame: Frame, now_s: float) -> None:
        remember = frame.time_s - self._remembered_s >= REMEMBER_S
        if remember or not self.is_recent(now_s):
            picture = _thumbnail(frame)
            level = cv2.mean(_without_a_clock(picture))[0]
            goes_black = level + LIGHT_LEVELS < self._level / 2  # it would pass for a new exposure
            has_changed = self._stillness.differs(picture, remember) or goes_black
            if has_changed or self._day_or_night_falls(frame):
                self._moved_s, self._missed_s = now_s, math.inf
                self._life.moved(now_s)
            if not self._stillness.is_plainly_still or abs(level - self._level) > LIGHT_LEVELS:
                self._stirred_s, self._level = now_s, level
            self._life.take(picture, now_s)
            if self._picture is None:
                self._began_s = now_s
            self._picture, self._size, self._looked_s = picture, frame.size, frame.time_s
            self._remembered_s = frame.time_s if remember else self._remembered_s

    def _day_or_night_falls(self, frame: Frame) -> bool:
        """The brightness need not show it, and liveness goes by the scene before a visitor came."""
        if frame.time_s - self._colour_s < COLOUR_S:
            return False
        was_day, self._colour_s = self._is_day, frame.time_s
        self._is_day = colourfulness(miniature(frame)) >= (MIN_COLOUR if was_day else DAY_COLOUR)
        return was_day not in (None, self._is_day)


def _thumbnail(frame: Frame) -> Array:
    reduction = 2 ** max(0, int(np.log2(max(frame.size) / THUMBNAIL_PX)))
    if isinstance(frame, PlanarFrame):
        return frame.brightness(reduction)
    return cv2.cvtColor(frame.image(reduction), cv2.COLOR_BGR2GRAY)


def _without_a_clock(picture: Array) -> Array:
    band = round(CLOCK_BAND * len(picture))
    return picture[band : len(picture) - band]


def _are_alike(one: Array, other: Array) -> bool:
    """Whatever their shapes and their contrast."""
    small = (cv2.resize(each, VIEW_SIZE, interpolation=cv2.INTER_AREA) for each in (one, other))
    views = [_without_a_clock(each).astype(np.float32) for each in small]
    contrast = max(float(view.std()) for view in views)
    first, second = ((view - view.mean()) / (view.std() + 1e-3) for view in views)
    unlike = float((first - second).std())
    return unlike <= MAX_UNLIKE_SHARE or unlike * contrast <= MAX_UNLIKE_LEVELS
