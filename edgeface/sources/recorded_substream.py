"""A video file as the substream of another. Each counts its time from its own first picture."""

import logging
from collections.abc import Generator
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.media.video import Stamps, open_video
from edgeface.sources.movement import SILENT_S, SKEW_S, Movement
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault


class RecordedSubstream:
    """Without `camera.substream`, it has no `movement` and does nothing."""

    def __init__(self, camera: CameraSettings) -> None:
        self.movement = Movement(camera) if camera.substream else None
        self._steps, self._next_s = self._play(camera), 0.0

    def play_until(self, time_s: float) -> None:
        while self._next_s <= time_s:
            self._next_s = next(self._steps, float("inf"))

    def close(self) -> None:
        self._steps.close()

    def _play(self, camera: CameraSettings) -> Generator[float, None, None]:
        """Yields the time of each step before it takes it."""
        if not (self.movement and camera.substream):
            return
        time_s = 0.0
        try:
            with open_video(Path(camera.substream)) as video:
                for picture in video.pictures(Stamps(video)):
                    yield (time_s := picture.time_s)
                    for frame in video.frames(picture):
                        self.movement.take(frame, time_s)
            yield time_s + SKEW_S + SILENT_S
            problem = "camera.substream has ended before the source."
        except EdgefaceError as error:
            # What names no file may be an address without its scheme, and with its password.
            problem = str(error).replace(str(Path(camera.substream)), "camera.substream")
        self.movement.fault = CameraFault("missing", problem)
        # A recording can be over before anybody asks for its health.
        logging.getLogger(__name__).warning("The substream is not used. %s", problem)
