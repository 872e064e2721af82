"""Network cameras: RTSP, video over HTTP, and addresses that give one JPEG a request."""

import queue
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress

import av

from edgeface.media.decoder import Coded
from edgeface.media.video import Video
from edgeface.sources.idle_decoder import IdleDecoder
from edgeface.sources.live import STALL_S, Driver, Picture
from edgeface.sources.movement import Movement
from edgeface.sources.opening import Opener
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault, Flow, LoginRefused

UNDECODABLE_S = 30.0  # longer than any camera's wait for a key frame
MAX_POLLS_PER_S = 6.0  # a camera makes each snapshot on demand, and slowly
MAX_FAILED_POLLS = 3  # in a row
MAX_QUEUED = 256  # packets
HOLD_S, FULL_S = 0.5, 0.05  # the longest wait of a packet; between looks for room
HITCH_S, HITCH_FRAMES = 0.6, 3  # without a packet for longer than both, a stream has halted


class Stream(Driver):
    """Pictures are timed by their arrival. A camera's own stamps can run at any speed.

    `movement` is what the camera's substream sees, whether this is that stream or the main one.
    """

    def __init__(
        self,
        url: str,
        camera: CameraSettings,
        movement: Movement | None = None,
        is_substream: bool = False,
    ) -> None:
        self._movement, self._is_substream = movement, is_substream
        self._opener, self._camera = Opener(url, lambda: self.connected), camera
        self.arrived_s = float("-inf")  # of the last packet

    @property
    def has_halted(self) -> bool:
        """As against being slow to decode. This tells long before it is a fault."""
        fps, silent_s = self.flow.fps, time.monotonic() - self.arrived_s
        return bool(fps and silent_s > max(HITCH_S, HITCH_FRAMES / fps))

    def pictures(self) -> Generator[Picture | None, None, None]:
        self.flow = Flow()
        video = self._opener.open()
        container_format = video.container.format.name
        if not (video.is_jpeg or container_format.endswith("_pipe")):  # such as png_pipe
            try:
                yield from self._decoded(video)
            finally:
                self._opener.ended(on_purpose=not self.connected)
            return
        count = 0
        for picture in self._stills(video):
            count += 1
            yield picture
        if count == 1 and self._opener.is_http:
            yield from self._polled(container_format)

    def _stills(self, video: Video) -> Iterator[Picture]:
        with video.container, suppress(av.FFmpegError):  # an answer of no stated length ends so
            for picture in video.pictures(_arrival):
                yield from (Picture(frame, frame.time_s) for frame in video.frames(picture))

    def _polled(self, container_format: str) -> Iterator[Picture]:
        poll_s, failures = 1 / min(self._camera.fps, MAX_POLLS_PER_S), 0
        asked_s = time.monotonic()
        while failures < MAX_FAILED_POLLS:
            time.sleep(max(0, asked_s + poll_s - time.monotonic()))
            asked_s, failures = time.monotonic(), failures + 1
            try:
                if failures > 1:  # the password may have been changed
                    self._opener.check_login()
                for picture in self._stills(self._opener.open_again(container_format)):
                    failures = 0
                    yield picture
            except LoginRefused:
                raise
            except CameraFault:  # a busy camera misses one now and then
                if time.monotonic() - asked_s > 0.9 * STALL_S:
                    return

    def _decoded(self, video: Video) -> Iterator[Picture | None]:
        video.decoder.use_cores(1)
        movement = None if self._is_substream else self._movement
        idle_decoder = IdleDecoder(
            video.decoder, self._camera, time.monotonic, movement, self._is_substream
        )
        frame_s, due_s, decoded_s = 1 / self._camera.fps, 0.0, time.monotonic()
        with closing(_received(video, self._arrived)) as packets:
            for coded in packets:
                idle_decoder.may_idle = self.may_idle and not self._is_substream
                for frame in idle_decoder.take(coded):
                    decoded_s = time.monotonic()
                    if frame.time_s >= due_s:
                        due_s = max(due_s + frame_s, frame.time_s - frame_s)
                        yield Picture(frame, frame.time_s, idle_decoder.replaying)
                self.flow, self.is_idle = idle_decoder.flow, idle_decoder.is_idle
                if self.is_idle:
                    decoded_s = time.monotonic()
                elif time.monotonic() - decoded_s > UNDECODABLE_S:
                    raise self.flow.trouble or CameraFault(
                        "damaged",
                        f"{self._opener.name} sends video that cannot be decoded. Set it to"
                        " plain H.264, without encryption, and with a key frame every 2 s.",
                    )
                yield None

    def _arrived(self, now_s: float) -> bool:
        """Notes a packet. Returns whether it can wait: nothing would be seen any sooner for it."""
        self.arrived_s = now_s
        if not (self._movement and self.may_idle and self._movement.is_calm(now_s)):
            return False
        return not self._movement.wants_a_look(now_s) if self._is_substream else self.is_idle


def _received(video: Video, can_wait: Callable[[float], bool]) -> Generator[Coded, None, None]:
    """Read on a thread, so that a packet's time is that of its arrival however slow decoding is.

    Those that can wait are fetched together, since waking for each costs more than its work.
    """
    packets: deque[Coded | None] = deque()
    calls: queue.SimpleQueue[None] = queue.SimpleQueue()  # costs less than an Event
    unwanted = threading.Event()

    def receive() -> None:
        last_s = float("inf")
        try:
            with video.container, suppress(av.FFmpegError):
                for picture in video.pictures(_arrival):
                    # When FFmpeg gives up on a stream, it first hands over an old picture.
                    if unwanted.is_set() or picture.time_s - last_s >= STALL_S:
                        return
                    assert isinstance(picture, Coded)
                    packets.append(picture)
                    if not can_wait(last_s := picture.time_s) and calls.empty():
                        calls.put(None)
                    while len(packets) >= MAX_QUEUED and not unwanted.wait(FULL_S):
                        last_s = time.monotonic()
        finally:
            packets.append(None)
            calls.put(None)

    threading.Thread(target=receive, name="camera", daemon=True).start()
    try:
        while True:
            with suppress(queue.Empty):
                calls.get(timeout=HOLD_S)  # in a stall, no next packet would end the wait
            while packets:
                if (coded := packets.popleft()) is None:
                    return
                yield coded
    finally:
        unwanted.set()
        packets.clear()


def _arrival(_packet: object) -> tuple[float, float]:
    now_s = time.monotonic()
    return now_s, now_s
