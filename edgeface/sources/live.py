"""What all cameras share: only the newest frame, noticing faults, and reopening."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator
from contextlib import closing
from typing import NamedTuple

import cv2

from edgeface.errors import EdgefaceError
from edgeface.media.frame import Frame
from edgeface.media.types import Array, Image
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import (
    CameraFault,
    Disconnected,
    Flow,
    LoginRefused,
    Source,
    as_mounted,
)

STALL_S = 5.0  # this long without a picture is a fault
HUNG_S = 60.0  # a driver that ignores its own timeouts is cured only by a new process
MAX_AGE_S = 1.0  # unread for longer, a frame is dropped
REPLAY_AGE_S = 2.5  # until it is this old, a replayed frame waits for its reader
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 5.0
WAKING_S = 10.0  # after `connect`, the pauses do not grow: a camera on a battery is starting up
# Some makes lock an account for half an hour after about five refusals. These make three.
LOGIN_PAUSES_S = (60.0, 900.0)
LONGEST_FROZEN_S = 300.0
MIN_REPEATS = 3  # key frames alone can be alike by chance


class Picture(NamedTuple):
    frame: Frame
    arrived_s: float  # on the monotonic clock
    replayed: bool = False  # from before a change was noticed, so not to be skipped for a newer one

    @classmethod
    def of_jpeg(cls, data: Array, size: tuple[int, int]) -> "Picture":
        return cls(Frame.of_jpeg(data, size), time.monotonic())

    @classmethod
    def of_image(cls, image: Image) -> "Picture":
        return cls(Frame.of_image(image), time.monotonic())


class Driver(ABC):
    may_idle = False  # these three as of a Source
    connected = True
    flow = Flow()
    is_idle = False  # what it leaves undecoded now is known to show nothing new

    @abstractmethod
    def pictures(self) -> Generator[Picture | None, None, None]:
        """Open the camera and read until it fails. Closing the generator releases it.

        None stands for a picture that came and was not decoded.
        """


class Repeats:
    """Notices a camera that sends the same picture over and over."""

    def __init__(self, frozen_s: float) -> None:
        self._frozen_s = frozen_s
        self._checksum: int | None = None
        self._moved_s: float | None = None
        self._patience_s = frozen_s
        self.count = 0
        self.frozen = False

    def reopened(self) -> None:
        self._moved_s = None

    def freezes(self, checksum: int, now_s: float, key_interval_s: float) -> bool:
        """Whether it is time to reopen the camera. In a still scene, only key frames may differ."""
        self.count += bool(self._frozen_s)
        if checksum != self._checksum:
            self._checksum, self._moved_s, self._patience_s = checksum, now_s, self._frozen_s
            self.count, self.frozen = 0, False
        self._moved_s = self._moved_s or now_s
        patience_s = max(self._patience_s, key_interval_s)
        if self.count < MIN_REPEATS or now_s - self._moved_s <= patience_s:
            return False
        # A pitch-dark hall looks the same, so keep watching and reopen ever more rarely.
        self._patience_s, self.frozen = min(2 * self._patience_s, LONGEST_FROZEN_S), True
        return True


class LiveSource(Source):
    """Drains the camera on a thread, so that no buffer fills while the reader is busy."""

    live = True

    def __init__(self, driver: Driver, name: str, camera: CameraSettings) -> None:
        self._driver, self._name, self._camera = driver, name, camera
        self.started_s = self._heard_s = self._offered_s = self._shown_s = time.monotonic()
        self.seen_s = float("-inf")  # when the scene was last seen, or known to be unchanged
        self._changed = threading.Condition()
        self._newest: Frame | None = None
        self._fault: Exception | None = None
        self._flowing = self._closed = False
        self._repeats = Repeats(camera.frozen_s)
        self._refusal: LoginRefused | None = None  # if that is how the last attempt ended
        self._refusals = 0
        self._due_s = self._connected_s = float("-inf")  # of the next attempt, and of `connect`
        self._thread = threading.Thread(target=self._keep_reading, name="camera", daemon=True)

    @property
    def flow(self) -> Flow:
        return self._driver.flow

    def read(self, timeout_s: float) -> Frame | None:
        with self._changed:
            self._start()
            self._changed.wait_for(lambda: self._newest or self._fault, timeout_s)
            now_s = time.monotonic()
            if self._fault:
                fault, self._fault = self._fault, None
                raise fault
            # The driver may take longer to notice.
            if self._flowing and now_s - self._heard_s > STALL_S:
                self._flowing = False
                raise self._stalled()
            if self.connected and now_s - max(self._heard_s, self._due_s) > HUNG_S:
                raise EdgefaceError(f"The driver of the camera {self._name} hangs. Restart.")
            frame, self._newest = self._newest, None
            self._changed.notify_all()
            if frame is None or now_s - self._offered_s >= MAX_AGE_S:
                return None
        return as_mounted(frame, self._camera)

    def disconnect(self) -> None:
        with self._changed:
            self.connected = self._driver.connected = self._flowing = False
            self._newest = self._fault = None
            self._changed.notify_all()

    def connect(self) -> None:
        with self._changed:
            self._connected_s = now_s = time.monotonic()
            if self._refusal and now_s < self._due_s:
                self._fault = self._refusal  # or the reader would not learn why nothing comes
            else:
                self._due_s = now_s
            self.connected = self._driver.connected = True
            self._start()
            self._changed.notify_all()

    def retry(self) -> None:
        with self._changed:
            self._due_s = min(self._due_s, time.monotonic())
            self._changed.notify_all()

    def close(self) -> None:
        self._closed = True
        self.disconnect()
        if self._thread.ident:
            self._thread.join(timeout=2.0)

    def _start(self) -> None:
        if self.connected and not self._thread.ident:
            self._heard_s = time.monotonic()
            self._thread.start()

    def _keep_reading(self) -> None:
        pause_s = FIRST_PAUSE_S
        while self._wait_until_due():
            opened_s = self._heard_s = time.monotonic()
            try:
                with closing(self._driver.pictures()) as pictures:
                    self._relay(pictures)
            except Disconnected:
                continue
            except CameraFault as error:
                fault = error
            except (cv2.error, OSError):  # their text can hold the stream's URL
                fault = CameraFault("missing", f"The camera {self._name} failed while reading.")
            except Exception as bug:
                with self._changed:
                    self._fault = bug
                    self._changed.notify_all()
                return
            now_s = time.monotonic()
            has_waited = fault.state == "frozen" or now_s - opened_s > 2 * LONGEST_PAUSE_S
            if has_waited or now_s - self._connected_s < WAKING_S:
                pause_s = FIRST_PAUSE_S
            self._fail(fault, pause_s)
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def _wait_until_due(self) -> bool:
        """False once the source is closed."""
        with self._changed:
            while not self._closed:
                early_s = self._due_s - time.monotonic()
                if self.connected and early_s <= 0:
                    return True
                self._changed.wait(early_s if self.connected else None)
        return False

    def _relay(self, pictures: Generator[Picture | None, None, None]) -> None:
        self._repeats.reopened()
        for number, picture in enumerate(pictures):
            now_s = time.monotonic()
            if not self.connected:
                raise Disconnected
            if number and now_s - self._heard_s > STALL_S:
                raise self._stalled()  # what comes now was buffered before the gap
            self._heard_s, self._refusals = now_s, 0
            key_interval_s = self.flow.key_interval_s or 0.0
            if picture and self._repeats.freezes(picture.frame.checksum(), now_s, key_interval_s):
                raise CameraFault("frozen", f"The camera {self._name} repeats the same picture.")
            if (picture or self._driver.is_idle) and not self._repeats.frozen:
                self._pass_on(picture)
            # After a repeat, only the frames between the key frames can tell still from frozen.
            self._driver.may_idle = self.may_idle and not self._repeats.count
        if time.monotonic() - self._heard_s > 0.9 * STALL_S:
            raise self._stalled()
        raise CameraFault("missing", f"The camera {self._name} was disconnected.")

    def _pass_on(self, picture: Picture | None) -> None:
        self.seen_s = time.monotonic()
        if picture:
            self._offer(picture)

    def _offer(self, picture: Picture) -> None:
        self._shown_s = max(self._shown_s, picture.arrived_s)
        picture.frame.time_s = self._shown_s - self.started_s
        with self._changed:
            if not self.connected:
                return
            self._newest, self._flowing, self._offered_s = picture.frame, True, time.monotonic()
            self._changed.notify_all()
            if picture.replayed:
                patience_s = picture.arrived_s + REPLAY_AGE_S - time.monotonic()
                self._changed.wait_for(lambda: self._newest is None, patience_s)
                self._heard_s = time.monotonic()

    def _stalled(self) -> CameraFault:
        return CameraFault("stalled", f"The camera {self._name} has stopped sending pictures.")

    def _fail(self, fault: CameraFault, pause_s: float) -> None:
        fault = fault.with_traceback(None)  # which would keep the decoder and its packets in memory
        with self._changed:
            self._refusal = fault if isinstance(fault, LoginRefused) else None
            if self._refusal:
                pause_s = self._login_pause_s()
                self._refusals += 1
            self._due_s = time.monotonic() + pause_s
            self._newest, self._flowing = None, False
            self._fault = fault if self.connected else None
            self._changed.notify_all()

    def _login_pause_s(self) -> float:
        return LOGIN_PAUSES_S[min(self._refusals, len(LOGIN_PAUSES_S) - 1)]
