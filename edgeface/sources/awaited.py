"""For the service, a recording that cannot be opened is a missing camera like any other."""

import time
from collections.abc import Callable

from edgeface.errors import EdgefaceError
from edgeface.media.frame import Frame
from edgeface.sources.source import CameraFault, Flow, Source

RETRY_S = 2.0


class Awaited(Source):
    live = True  # until it is open

    def __init__(self, opener: Callable[[], Source]) -> None:
        self._opener = opener
        self._source: Source | None = None
        self._retry_s = 0.0

    @property
    def flow(self) -> Flow:
        return self._source.flow if self._source else Flow()

    def read(self, timeout_s: float) -> Frame | None:
        if self._source:
            self._source.may_idle = self.may_idle
            return self._source.read(timeout_s)
        if not self.connected or time.monotonic() < self._retry_s:
            time.sleep(timeout_s)
            return None
        try:
            self._source = self._opener()
        except (EdgefaceError, OSError) as error:
            self._retry_s = time.monotonic() + RETRY_S
            raise CameraFault("missing", str(error)) from None
        self.live = self._source.live
        self._source.connect()
        return None

    def disconnect(self) -> None:
        super().disconnect()
        if self._source:
            self._source.disconnect()

    def connect(self) -> None:
        super().connect()
        self._retry_s = 0.0
        if self._source:
            self._source.connect()

    def retry(self) -> None:
        self._retry_s = 0.0
        if self._source:
            self._source.retry()

    def close(self) -> None:
        if self._source:
            self._source.close()
