"""What every source of frames offers."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from edgeface.errors import EdgefaceError
from edgeface.sources.settings import CameraSettings

if TYPE_CHECKING:
    from edgeface.media.frame import Frame

# Key frames this close show every visit of 2 s. Single intervals have a network's jitter.
MAX_MEAN_KEY_INTERVAL_S, MAX_KEY_INTERVAL_S = 2.05, 2.3

FaultState = Literal["missing", "stalled", "frozen", "lagging", "damaged", "degraded"]


class CameraFault(EdgefaceError):
    """A camera gives no usable pictures for now. Its source goes on trying."""

    def __init__(self, state: FaultState, message: str) -> None:
        super().__init__(message)
        self.state = state


class LoginRefused(CameraFault):
    def __init__(self, message: str) -> None:
        super().__init__("missing", message)


class Disconnected(Exception):
    """A driver gives up, since its camera is to be left alone."""


class Flow(NamedTuple):
    """What is known of compressed video beyond its frames, not all of which are decoded."""

    fps: float | None = None  # as it arrives
    key_interval_s: float | None = None  # at least
    trouble: CameraFault | None = None  # frames are being lost, though others still come
    substream_size: tuple[int, int] | None = None  # once it is known to show the same view


class Source(ABC):
    """Frames whose times never run backwards. Each is valid until the next is read."""

    live: bool  # a camera or stream, as against a recording
    # The reader sets this while nobody is at the door. Compressed video then gives only its key
    # frames until something changes, and at that moment the frames that led up to the change.
    may_idle = False
    connected = True  # as the reader wishes it, whether or not the camera answers

    @property
    def flow(self) -> Flow:
        return Flow()

    @abstractmethod
    def read(self, timeout_s: float) -> Frame | None:
        """The next frame, which of a camera is the newest, or None if none comes in time.

        Raises CameraFault once for each failure, and EOFError at the end of a recording.
        """

    def disconnect(self) -> None:
        """Let go of the camera and leave it alone. Until `connect`, `read` only waits.

        Before the first `read`, this keeps the camera from being contacted at all.
        """
        self.connected = False

    def connect(self) -> None:
        """Open the camera now. Only the pause after a refused login is still kept."""
        self.connected = True

    def retry(self) -> None:  # noqa: B027
        """End the pause after any failure. This is for an owner to ask, who can lock an account."""

    @abstractmethod
    def close(self) -> None: ...

    def __iter__(self) -> Iterator[Frame]:
        while True:
            try:
                frame = self.read(timeout_s=1.0)
            except EOFError:
                return
            if frame is not None:
                yield frame

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def as_mounted(frame: Frame, camera: CameraSettings) -> Frame:
    """In the shape and the direction that the owner has set."""
    if camera.aspect:
        frame = frame.stretched(camera.aspect * frame.size[1] / frame.size[0])
    return frame.rotated(camera.rotation)
