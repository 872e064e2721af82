"""A camera that a program directs: what it shows, and how it fails."""

import itertools
import time
from collections.abc import Generator, Sequence
from typing import Literal

from edgeface.media.types import Image
from edgeface.sources import live
from edgeface.sources.live import Driver, LiveSource, Picture
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault, Source

FPS = 15


class FakeCamera(Driver):
    """Shows `empty` until told otherwise. Set `fault` to break it, and to None to mend it."""

    def __init__(self, empty: Image) -> None:
        self.empty = self._last = empty
        self.size = empty.shape[1], empty.shape[0]
        self.fault: Literal["cut", "stalled", "frozen"] | None = None
        self.opened = self.closed = 0
        # Stands in for a sensor's. Of two levels, each of two viewers would get only one.
        self._noise = itertools.cycle((100, 103, 101))
        self.clear()

    def open(self, camera: CameraSettings | None = None) -> Source:
        return LiveSource(self, "fake", camera or CameraSettings())

    def show(self, images: Sequence[Image]) -> None:
        """Played to and fro, so that a visitor stays for as long as a busy machine needs."""
        self._images = itertools.cycle([*images, *images[::-1]])

    def clear(self) -> None:
        self.show([self.empty])

    def pictures(self) -> Generator[Picture, None, None]:
        if self.fault == "cut":
            raise CameraFault("missing", "The fake camera is unplugged.")
        self.opened += 1
        try:
            while (image := self.image_within(live.STALL_S)) is not None:
                yield Picture.of_image(image)
        finally:
            self.closed += 1

    def image(self) -> Image | None:
        """The next picture, at a camera's pace. None after a moment, if there is none."""
        time.sleep(1 / FPS)
        if self.fault is None:
            image = next(self._images).copy()
            image[-16:, -16:] = next(self._noise)
            self._last = image
        return None if self.fault in ("cut", "stalled") else self._last

    def image_within(self, timeout_s: float) -> Image | None:
        deadline_s = time.monotonic() + timeout_s
        while (image := self.image()) is None:
            if self.fault == "cut" or time.monotonic() > deadline_s:
                break
        return image
