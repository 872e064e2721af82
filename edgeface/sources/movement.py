"""What a camera's substream tells about its main stream: whether anything moves."""

from contextlib import suppress

import cv2
import numpy as np

from edgeface.media.frame import DamagedFrame, Frame
from edgeface.media.planes import PlanarFrame
from edgeface.media.types import Array
from edgeface.sources.changes import CLOCK_BAND, COMPARE_S, NEVER, Stillness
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
RECHECK_S = 10.0  # of stillness, after which a view that was the same is compared again
COLOUR_S = 2.0  # between checks for a switch to or from night mode
ALONE = "so the main stream is watched alone, at more cost."


class Movement:
    """One thread gives it the substream. Others ask, with times on the same clock."""

    def __init__(self, camera: CameraSettings) -> None:
        self.fault: CameraFault | None = None  # why the substream gives no pictures
        self.has_same_view: bool | None = None  # as the main stream, once that is known
        self._stillness, self._rotation = Stillness(camera, MIN_LEVELS), camera.rotation
        self._picture: Array | None = None
        self._size = (0, 0)
        self._heard_s = self._looked_s = self._remembered_s = NEVER
        self._moved_s = self._began_s = self._checked_s = self._colour_s = NEVER
        self._is_day: bool | None = None

    def is_watching(self, now_s: float) -> bool:
        return bool(self.has_same_view) and now_s - self._heard_s <= SILENT_S

    def is_recent(self, now_s: float) -> bool:
        """Whether the main stream may be showing the last movement now, or has yet to."""
        return now_s - self._moved_s <= SKEW_S + 2 * LOOK_S

    def is_calm(self, now_s: float) -> bool:
        return self.is_watching(now_s) and not self.is_recent(now_s)

    def wants_a_look(self, frame_s: float) -> bool:
        return frame_s - self._looked_s >= LOOK_S

    def take(self, frame: Frame | None, now_s: float) -> None:
        """A frame of the substream, or None for a packet that is known to show nothing new."""
        with suppress(DamagedFrame):
            if frame and self.wants_a_look(frame.time_s):
                self._look(frame, now_s)
            self._heard_s, self.fault = now_s, None

    def check_view(self, main: Frame, now_s: float) -> None:
        """A substream that is cropped, or another camera's, would hide visitors.

        `main` is turned as the owner has set. A difference counts only in a scene that is still.
        """
        still_s = now_s - max(self._moved_s, self._began_s)
        if self._picture is None or now_s - self._heard_s > SILENT_S:
            return
        if self.has_same_view and min(still_s, now_s - self._checked_s) < RECHECK_S:
            return
        if now_s - self._checked_s < COMPARE_S:
            return
        with suppress(DamagedFrame):
            self._checked_s = now_s
            if _are_alike(np.rot90(_thumbnail(main), self._rotation // 90), self._picture):
                self.has_same_view = True
            elif still_s > 2 * SKEW_S:
                self.has_same_view = False

    def added_to(self, main: Flow) -> Flow:
        if self.fault:
            problem = f"The substream has failed, {ALONE} {self.fault}"
        elif self.has_same_view is False:
            problem = (
                f"The substream shows another view, or only a part of this one, {ALONE} Give it"
                " the main stream's shape in the camera's settings, or check camera.substream."
            )
        else:
            return main._replace(substream_size=self._size if self.has_same_view else None)
        return main._replace(trouble=main.trouble or CameraFault("degraded", problem))

    def _look(self, frame: Frame, now_s: float) -> None:
        remember = frame.time_s - self._remembered_s >= REMEMBER_S
        if remember or not self.is_recent(now_s):
            picture = _thumbnail(frame)
            if self._stillness.differs(picture, remember) or self._day_or_night_falls(frame):
                self._moved_s = now_s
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


def _are_alike(one: Array, other: Array) -> bool:
    """Whatever their shapes and their contrast, and without the rows where a clock may be."""
    band = round(CLOCK_BAND * VIEW_SIZE[1])
    small = (cv2.resize(each, VIEW_SIZE, interpolation=cv2.INTER_AREA) for each in (one, other))
    views = [each[band:-band].astype(np.float32) for each in small]
    contrast = max(float(view.std()) for view in views)
    first, second = ((view - view.mean()) / (view.std() + 1e-3) for view in views)
    unlike = float((first - second).std())
    return unlike <= MAX_UNLIKE_SHARE or unlike * contrast <= MAX_UNLIKE_LEVELS
