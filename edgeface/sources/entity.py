"""A camera entity of Home Assistant: its stream if it has one, and else its single pictures."""

import io
import re
import time
from collections.abc import Generator, Iterator
from contextlib import suppress

import av

from edgeface import supervisor
from edgeface.errors import EdgefaceError
from edgeface.media.decoder import Coded, Packet
from edgeface.media.frame import Frame
from edgeface.media.video import Clock, Video
from edgeface.sources.live import Picture
from edgeface.sources.opening import OPTIONS
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault, Flow
from edgeface.sources.stream import MAX_FAILED_POLLS, MAX_POLLS_PER_S, Stream

HAS_A_STREAM = 2  # among an entity's supported features
PACE = 0.9  # of a frame's duration, so that a delay is made up for
STILL_FORMATS = {"format_whitelist": "jpeg_pipe,mjpeg,png_pipe,webp_pipe"}
DECLINED: dict[object, str] = {
    404: "is not among its entities",
    500: "gives no picture",
    503: "is turned off",
}


class Parts:
    """Home Assistant's low-latency HLS as one endless MP4, about a second behind the camera.

    FFmpeg's own client would wait for whole segments, of 6 s.
    """

    def __init__(self, entity: str) -> None:
        master = supervisor.command("camera/stream", entity_id=entity)["url"]
        self._folder, self._next = f"/core{master.rpartition('/')[0]}", (0, 0)
        self._listed()  # these may be left from before the camera failed
        parts = self._listed(since=(0, 0))
        keys = [part for part, is_key in parts.items() if is_key]
        self.waiting = [part for part in parts if not keys or part >= keys[-1]]
        self._unread = io.BytesIO(supervisor.get(f"{self._folder}/init.mp4"))

    def read(self, size: int = -1) -> bytes:
        content = b""
        with suppress(EdgefaceError):
            while not (content := self._unread.read(size)):
                self.waiting = self.waiting or list(self._listed())
                segment, part = self.waiting.pop(0)
                self._unread = io.BytesIO(
                    supervisor.get(f"{self._folder}/segment/{segment}.{part}.m4s")
                )
        return content

    def _listed(self, since: tuple[int, int] | None = None) -> dict[tuple[int, int], bool]:
        """Waits for the next part. For each new one, whether it has a key frame."""
        query = "_HLS_msn={}&_HLS_part={}".format(*self._next)
        playlist = supervisor.get(f"{self._folder}/playlist.m3u8?{query}")
        found = re.findall(rb'#EXT-X-PART:.*/(\d+)\.(\d+)\.m4s"(,INDEPENDENT)?', playlist)
        parts = {(int(segment), int(part)): bool(is_key) for segment, part, is_key in found}
        if not (new := {k: v for k, v in parts.items() if k >= (since or self._next)}):
            raise EdgefaceError("The stream has no parts.")
        self._next = max(new)[0], max(new)[1] + 1
        return new


class PacedVideo(Video):
    """A second's pictures come at once, and the door times them by their arrival."""

    def __init__(self, parts: Parts, name: str) -> None:
        super().__init__(av.open(parts, "r", "mp4", container_options=OPTIONS), name)
        self._parts = parts

    def pictures(self, clock: Clock) -> Iterator[Frame | Coded]:
        def paced(packet: Packet) -> tuple[float, float]:
            if not self._parts.waiting:
                time.sleep(min(1, PACE * float((packet.duration or 0) * packet.time_base)))
            return clock(packet)

        return super().pictures(paced)


class EntityCamera(Stream):
    def __init__(self, source: str, camera: CameraSettings) -> None:
        super().__init__(source, camera)
        self._entity = source.partition(":")[2]
        self._name = self._opener.name = f"Home Assistant's {self._entity}"

    def pictures(self) -> Generator[Picture | None, None, None]:
        self.flow = Flow()
        try:
            video = self._video()
            yield from self._decoded(video) if video else self._changed_stills()
        except supervisor.Declined as error:
            cause = DECLINED.get(error.code, f"is out of reach: {error}")
            raise CameraFault("missing", f"{self._name} {cause.rstrip('.')}.") from None
        except CameraFault:
            raise
        except EdgefaceError as error:
            raise CameraFault("missing", str(error)) from None
        except av.FFmpegError:
            raise CameraFault("damaged", f"{self._name} gives no usable picture.") from None

    def _video(self) -> Video | None:
        state = supervisor.get_json(f"/core/api/states/{self._entity}")
        if state["attributes"].get("supported_features", 0) & HAS_A_STREAM:
            with suppress(EdgefaceError, av.FFmpegError):  # as when it is only for WebRTC
                return PacedVideo(Parts(self._entity), self._name)
        return None

    def _changed_stills(self) -> Iterator[Picture | None]:
        """Some makes answer with a picture of the last visitor. Only a change shows the present."""
        poll_s, failures, last = 1 / min(self._camera.fps, MAX_POLLS_PER_S), 0, b""
        asked_s, changed_s = 0.0, time.monotonic()
        while not self._camera.frozen_s or asked_s < changed_s + self._camera.frozen_s:
            time.sleep(max(0, asked_s + poll_s - time.monotonic()))
            asked_s = time.monotonic()
            try:
                still, failures = supervisor.get(f"/core/api/camera_proxy/{self._entity}"), 0
            except supervisor.Declined:  # a busy camera misses one now and then
                if (failures := failures + 1) >= MAX_FAILED_POLLS or not last:
                    raise
                continue
            if last and still != last:
                changed_s = asked_s
                container = av.open(io.BytesIO(still), "r", container_options=STILL_FORMATS)
                yield from self._stills(Video(container, self._name))
            yield None
            last = still
        raise CameraFault(
            "frozen", f"{self._name} gives the same picture over and over, and no live one."
        )
