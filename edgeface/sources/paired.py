"""A network camera's two streams as one source. If either fails, the other carries on."""

import time

from edgeface.address import shown
from edgeface.media.frame import Frame
from edgeface.sources.live import LiveSource, Picture
from edgeface.sources.movement import Movement
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault, Flow, Source
from edgeface.sources.stream import Stream

STAND_IN_S = 2.0  # of a main stream's silence, before it counts as a fault
KEY_WAIT_S = 10.0
TURN_S = 0.25  # the longest wait for one stream, before the other is asked
LOGIN_PAUSE_S = 1800.0  # with the main stream's three, four refusals in half an hour


class _Substream(LiveSource):
    """Its pictures go to `movement`, and to the reader only while it stands in."""

    stands_in = False

    def __init__(self, url: str, camera: CameraSettings, movement: Movement) -> None:
        super().__init__(Stream(url, camera, movement, is_substream=True), shown(url), camera)
        self._movement = movement

    def _pass_on(self, picture: Picture | None) -> None:
        if picture:
            self._movement.take(picture.frame, time.monotonic())
        super()._pass_on(picture if self.stands_in else None)

    def _login_pause_s(self) -> float:
        return LOGIN_PAUSE_S


class PairedSource(Source):
    live = True

    def __init__(self, main_url: str, substream_url: str, camera: CameraSettings) -> None:
        self._movement = Movement(camera)
        self._main_stream = Stream(main_url, camera, self._movement)
        self._main = LiveSource(self._main_stream, shown(main_url), camera)
        self._substream = _Substream(substream_url, camera, self._movement)
        self._substream.started_s = self._main.started_s
        self._main_fault: CameraFault | None = None
        self._main_shape: float | None = None  # its width over its height, once it has been seen
        self._shown_s = 0.0
        # Without `connect`, the reader only tries the addresses, and waits for the main stream.
        self._connected_s = float("inf")

    @property
    def flow(self) -> Flow:
        if not (self._main_fault or (self._substream.stands_in and self._main_is_overdue)):
            return self._movement.added_to(self._main.flow)
        problem = (
            "The main stream has failed, so the substream is watched alone, in which faces are"
            f" smaller. {self._main_fault or 'It sends no pictures.'}"
        )
        return self._substream.flow._replace(trouble=CameraFault("degraded", problem))

    def read(self, timeout_s: float) -> Frame | None:
        deadline_s = time.monotonic() + timeout_s
        while True:
            frame = self._read_both(min(TURN_S, max(0, deadline_s - time.monotonic())))
            if frame and frame.time_s >= self._shown_s:  # the other may have been further on
                self._shown_s = frame.time_s
                return frame
            if time.monotonic() >= deadline_s:
                return None

    def disconnect(self) -> None:
        super().disconnect()
        self._main.disconnect()
        self._substream.disconnect()
        self._main_fault = self._movement.fault = None

    def connect(self) -> None:
        super().connect()
        self._connected_s = time.monotonic()
        self._main.connect()
        self._substream.connect()

    def retry(self) -> None:
        self._main.retry()
        self._substream.retry()

    def close(self) -> None:
        self.disconnect()
        self._main.close()
        self._substream.close()

    @property
    def _main_is_overdue(self) -> bool:
        """While its packets come, it may only be waiting for a key frame."""
        now_s = time.monotonic()
        patience_s = KEY_WAIT_S if now_s - self._main_stream.arrived_s < STAND_IN_S else STAND_IN_S
        return now_s - max(self._main.seen_s, self._connected_s) > patience_s

    def _read_both(self, timeout_s: float) -> Frame | None:
        seen_s = self._main.seen_s if self._main_shape else self._connected_s
        is_silent = time.monotonic() - seen_s > STAND_IN_S
        # A short visit would be over by then. One that is under way is better left to wait.
        is_urgent = self._substream.stands_in or (self.may_idle and self._movement.has_same_view)
        has_halted = is_urgent and self._main_stream.has_halted
        stands_in = self._substream.stands_in = bool(self._main_fault or is_silent or has_halted)
        self._main.may_idle = self.may_idle and not self._main_fault
        self._substream.may_idle = self.may_idle or not stands_in
        if stands_in:
            return self._read_main(0) or self._read_substream(timeout_s)
        self._read_substream(0)
        return self._read_main(timeout_s)

    def _read_main(self, timeout_s: float) -> Frame | None:
        try:
            frame = self._main.read(timeout_s)
        except CameraFault as fault:
            # At the start there is no visit to end, and whoever tries an address must be told.
            is_first = not (self._main_shape or self._main_fault or self._shown_s)
            self._main_fault = fault
            if is_first or self._movement.fault:
                raise
            return None
        if frame:
            self._main_fault, self._main_shape = None, frame.size[0] / frame.size[1]
            self._movement.check_view(frame, time.monotonic())
        return frame

    def _read_substream(self, timeout_s: float) -> Frame | None:
        try:
            frame = self._substream.read(timeout_s)
        except CameraFault as fault:
            self._movement.fault = fault
            if self._main_fault:
                raise self._main_fault from None
            return None
        if frame and self._main_shape and self._movement.has_same_view:  # it may come squeezed
            return frame.stretched(self._main_shape * frame.size[1] / frame.size[0])
        return frame
