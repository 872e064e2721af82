"""Videos and streams, taken apart into pictures that are not yet decoded."""

import itertools
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.format import Flags

from edgeface.errors import EdgefaceError
from edgeface.media.decoder import MAX_PIXELS, Coded, Decoder, Packet, with_square_pixels
from edgeface.media.frame import Frame
from edgeface.media.jpeg import jpeg_pixel_aspect, jpeg_size

MAX_UNREADABLE = 1000  # packets in a row, before the rest is given up
MAX_REORDERED = 16  # frames
MAX_STEP_S = 10.0  # in formats whose clock may jump, such as MPEG-TS, a longer step is a jump


Clock = Callable[[Packet], tuple[float, float]]  # when a packet comes, and when it is shown


class Video:
    """The pictures of an open container. JPEG ones are frames at once, since each stands alone."""

    def __init__(self, container: InputContainer, name: str) -> None:
        # FFmpeg takes the cover of a song, and a text file, for video.
        covers = av.stream.Disposition.attached_pic
        streams = [each for each in container.streams.video if not each.disposition & covers]
        if not streams or streams[0].codec_context is None or container.format.name == "tty":
            raise EdgefaceError(f"{name} is damaged or is not a video.")
        self.container, self.stream = container, streams[0]
        self._size = self.stream.codec_context.width, self.stream.codec_context.height
        if self._size[0] * self._size[1] > MAX_PIXELS:
            raise EdgefaceError(f"{name} is larger than 8K. Use a lower resolution.")
        self.is_jpeg = self.stream.codec_context.name == "mjpeg"
        self.decoder = Decoder(self.stream)

    def pictures(self, clock: Clock) -> Iterator[Frame | Coded]:
        packets = self._packets()
        if (first := next(packets, None)) is None:
            return
        rotation = self._jpeg_rotation(first) if self.is_jpeg else None
        for packet in itertools.chain([first], packets):
            time_s, shown_s = clock(packet)
            if rotation is None:
                yield Coded.of(packet, time_s, shown_s)
            else:
                yield self._jpeg_frame(memoryview(packet), time_s).rotated(rotation)

    def frames(self, picture: Frame | Coded) -> list[Frame]:
        return self.decoder.decode(picture) if isinstance(picture, Coded) else [picture]

    def _packets(self) -> Iterator[Packet]:
        unreadable = 0
        while unreadable < MAX_UNREADABLE:
            try:
                for packet in self.container.demux(self.stream):
                    if packet.size:
                        unreadable = 0
                        yield packet
                return
            except av.InvalidDataError:
                unreadable += 1

    def _jpeg_rotation(self, first: Packet) -> int | None:
        """None for an interlaced video, with two half pictures to a packet: FFmpeg decodes it."""
        if jpeg_size(memoryview(first)) == (self._size[0], self._size[1] // 2):
            return None
        if "mov" in self.container.format.name or "matroska" in self.container.format.name:
            self.decoder.decode_alone(Coded(first, 0.0))  # only a decoded picture tells
        return self.decoder.rotation

    def _jpeg_frame(self, data: memoryview, time_s: float) -> Frame:
        size = jpeg_size(data)
        if size is None or size[0] * size[1] > MAX_PIXELS:
            return Frame.of_jpeg(b"", (self._size[0] or 1, self._size[1] or 1), time_s)
        aspect = self.decoder.stated_aspect if size == self._size else jpeg_pixel_aspect(data)
        return with_square_pixels(Frame.of_jpeg(data, size, time_s), aspect)


class Stamps:
    """A file's own times, from 0. Where they are missing or jump back, the frame rate fills in."""

    def __init__(self, video: Video) -> None:
        stream = video.stream
        self._tick_s, self._start = float(stream.time_base or 0), stream.start_time
        self._frame_s = 1 / float(stream.guessed_rate or stream.average_rate or 25)
        reorders = stream.codec_context.has_b_frames
        self._earliest_s = -MAX_REORDERED * self._frame_s if reorders else 0.0
        may_jump = Flags.ts_discont in Flags(video.container.format.flags)
        self._latest_s = MAX_STEP_S if may_jump else float("inf")
        self._time_s: float | None = None
        self._dts: int | None = None
        self._offset_s = 0.0

    def __call__(self, packet: Packet) -> tuple[float, float]:
        stamp = packet.dts if packet.pts is None else packet.pts
        self._start = (stamp or 0) if self._start is None else self._start
        shown_s = ((stamp or 0) - self._start) * self._tick_s + self._offset_s
        if self._time_s is None:
            self._time_s = shown_s
        elif self._jumps(packet, shown_s - self._time_s):
            self._offset_s += self._time_s + self._frame_s - shown_s
            shown_s = self._time_s + self._frame_s
        self._dts = packet.dts
        self._time_s = max(self._time_s, shown_s)
        return self._time_s, shown_s

    def _jumps(self, packet: Packet, step_s: float) -> bool:
        """Pictures may be shown out of order, but they are never decoded so."""
        goes_back = packet.dts is not None and self._dts is not None and packet.dts < self._dts
        return goes_back or step_s == 0 or not self._earliest_s < step_s < self._latest_s


@contextmanager
def open_video(path: Path) -> Iterator[Video]:
    try:
        # With a protocol named, FFmpeg cannot take "12:30.mov" for an address.
        with av.open(f"file:{path}", metadata_errors="ignore") as container:
            yield Video(container, str(path))
    except av.FFmpegError as error:
        if isinstance(error, PermissionError):
            raise EdgefaceError(f"{path} may not be read by this user.") from None
        cause = "is damaged or is not a video" if path.exists() else "does not exist"
        raise EdgefaceError(f"{path} {cause}.") from None


def read_video(path: Path, max_duration_s: float = float("inf")) -> Generator[Frame, None, None]:
    """Every frame that decodes, in its own time. MJPEG frames are decoded only if looked at."""
    too_long = EdgefaceError(f"{path} is longer than {max_duration_s / 60:g} minutes. Trim it.")
    with open_video(path) as video:
        if (video.container.duration or 0) / av.time_base > max_duration_s:
            raise too_long
        for picture in video.pictures(Stamps(video)):
            if picture.time_s > max_duration_s:  # some containers do not state their length
                raise too_long
            yield from video.frames(picture)
        yield from video.decoder.decode(None)
