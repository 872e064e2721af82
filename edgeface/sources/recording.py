"""A video file or a folder of frames, in its own time."""

import logging
import os
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from edgeface.errors import EdgefaceError
from edgeface.media.frame import Frame
from edgeface.media.kinds import is_photo
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import Flow, Source, as_mounted

if TYPE_CHECKING:
    from edgeface.sources.idle_decoder import IdleDecoder
    from edgeface.sources.movement import Movement

MAX_LATE_S = 0.1


class RecordedSource(Source):
    """Gives every frame at once or, in real time, only those that a camera would have."""

    live = False

    def __init__(self, path: Path, camera: CameraSettings, realtime: bool) -> None:
        if not os.path.exists(path):  # noqa: PTH110 (Path's own errors quote the path)
            # It may be a camera's address without its scheme, and with its password.
            raise EdgefaceError(
                "The source does not exist. Give a camera's number or path, picamera,"
                " an rtsp:// or http:// URL, a video file or a folder of frames."
            )
        self._camera, self._realtime = camera, realtime
        self._idle_decoder: IdleDecoder | None = None
        self._movement: Movement | None = None
        self._started_s: float | None = None
        self._connected_s = float("-inf")
        self._frames = self._photos(path) if path.is_dir() else self._video(path)
        self._first = next(filter(None, self._frames), None)  # to refuse a bad file at once
        if self._first is None:
            raise EdgefaceError(f"{path} has no frames in it.")

    @property
    def flow(self) -> Flow:
        flow = self._idle_decoder.flow if self._idle_decoder else Flow()
        return self._movement.added_to(flow) if self._movement else flow

    def read(self, timeout_s: float) -> Frame | None:
        if not (self.connected or self._realtime):
            time.sleep(timeout_s)  # its clock stands still
            return None
        deadline_s = time.monotonic() + timeout_s
        while frame := self._next(deadline_s - time.monotonic()):
            if self._movement:
                self._movement.check_view(frame, frame.time_s)
            if self.connected and frame.time_s >= self._connected_s:
                return frame
            if time.monotonic() >= deadline_s:
                break
        return None

    def connect(self) -> None:
        if not self.connected:
            self._connected_s = self._now_s()
        super().connect()

    def close(self) -> None:
        self._frames.close()

    def _next(self, timeout_s: float) -> Frame | None:
        if self._first:
            frame, self._first = self._first, None
            self._started_s = time.monotonic() - frame.time_s if self._realtime else None
            return as_mounted(frame, self._camera)
        began_s = time.monotonic()
        patience_s = MAX_LATE_S if self._idle_decoder else timeout_s  # video is slow to pass over
        for picture in self._frames:
            waited_s = time.monotonic() - began_s
            if picture and (waited_s >= patience_s or not self._was_missed(picture)):
                return as_mounted(picture, self._camera)
            if waited_s >= timeout_s:
                return None
        raise EOFError

    def _now_s(self) -> float:
        """On the recording's clock, which stands still unless it is being played in real time."""
        return time.monotonic() - self._started_s if self._started_s else float("-inf")

    def _was_missed(self, frame: Frame) -> bool:
        replayed = self._idle_decoder and self._idle_decoder.replaying
        return not replayed and self._now_s() - frame.time_s > MAX_LATE_S

    def _wait_until(self, time_s: float) -> Iterator[None]:
        while self._started_s and (early_s := time_s - self._now_s()) > 0:
            time.sleep(min(early_s, MAX_LATE_S))
            yield None

    def _photos(self, folder: Path) -> Generator[Frame | None, None, None]:
        for photo in _folder(folder, self._camera.fps):
            yield from self._wait_until(photo.time_s)
            yield photo

    def _video(self, path: Path) -> Generator[Frame | None, None, None]:
        """None stands for a moment without a frame."""
        # FFmpeg takes memory that a webcam need not pay.
        from edgeface.media.video import Stamps, open_video
        from edgeface.sources.idle_decoder import IdleDecoder
        from edgeface.sources.movement import SKEW_S
        from edgeface.sources.recorded_substream import RecordedSubstream

        with open_video(path) as video, closing(RecordedSubstream(self._camera)) as substream:
            clock, self._movement = self._now_s if self._realtime else None, substream.movement
            idle_decoder, time_s = (
                IdleDecoder(video.decoder, self._camera, clock, self._movement),
                0.0,
            )
            for picture in video.pictures(Stamps(video)):
                yield from self._wait_until(time_s := picture.time_s)
                substream.play_until(time_s)
                if isinstance(picture, Frame):
                    yield picture
                else:
                    self._idle_decoder, idle_decoder.may_idle = idle_decoder, self.may_idle
                    yield from idle_decoder.take(picture)
                    yield None
            substream.play_until(time_s + SKEW_S)
            yield from idle_decoder.finish()


def _folder(folder: Path, fps: float) -> Generator[Frame, None, None]:
    from edgeface.media.photo import read_photo  # Pillow is slow to load

    names = [file.name for file in folder.iterdir() if is_photo(file)]
    names = sorted((name for name in names if not name.startswith(".")), key=_counting_order)
    for number, name in enumerate(names):
        try:
            photo = read_photo(folder / name)
        except EdgefaceError as error:
            logging.getLogger(__name__).warning("Skipped: %s", error)
        else:
            photo.time_s = number / fps
            yield photo


def _counting_order(name: str) -> list[int | str]:
    """Puts 9.jpg before 10.jpg."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
