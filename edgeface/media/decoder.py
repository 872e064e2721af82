"""Packets of compressed video to frames, upright and with square pixels."""

import os
from fractions import Fraction
from typing import NamedTuple, TypeAlias, cast

import av
from av.video.frame import PictureType

from edgeface.media.frame import Frame
from edgeface.media.planes import frame_of

MAX_PIXELS = 8192 * 4320
MAX_STRETCH = 4  # a stated pixel aspect beyond this is damage
MAX_THREADS = 4
LARGE_PIXELS, LARGE_THREADS = 3_000_000, 2  # each thread holds about 3 bytes a pixel
CAMERA_CODECS = ("h264", "hevc")
TICKS_PER_S = 1_000_000

Packet: TypeAlias = "av.Packet[av.VideoStream]"


class Coded(NamedTuple):
    """One picture, not yet decoded."""

    packet: Packet
    time_s: float

    @classmethod
    def of(cls, packet: Packet, time_s: float, shown_s: float) -> "Coded":
        """Pictures can be shown in another order than they come, so that time rides along."""
        packet.pts, packet.dts = round(shown_s * TICKS_PER_S), None
        return cls(packet, time_s)


class Decoder:
    def __init__(self, stream: av.VideoStream) -> None:
        self._codec = stream.codec_context
        self._codec.thread_count = 1  # each further one costs memory and holds a frame back
        self._codec.options = {"max_pixels": str(MAX_PIXELS)}
        # A container may overrule its codec's pixel aspect, but knows only how the video began.
        self._began, self.stated_aspect = self._coded_shape(), stream.sample_aspect_ratio
        self._aspects: dict[tuple[int, int], Fraction | None] = {}
        self.rotation = 0
        self._threads: int | None = None
        self._pixels = 0
        self._key_stamp: int | None = None
        self._keys_are_whole = False
        self._shown_s = float("-inf")
        self.needs_a_key = True  # as against going on from the last packet
        self.damaged = 0  # pictures that were lost or patched up so far

    @property
    def can_start_at_keys(self) -> bool:
        """Not so where a camera renews its picture strip by strip, and still flags key frames."""
        return self._keys_are_whole and self._codec.name in CAMERA_CODECS

    def decode(self, coded: Coded | None) -> list[Frame]:
        """None asks for the frames that are still held back, and starts afresh."""
        if coded and coded.packet.is_keyframe:
            self._key_stamp, self.needs_a_key = coded.packet.pts, False
        try:
            pictures = self._codec.decode(coded.packet if coded else None)
        except av.FFmpegError:
            pictures, self.damaged = [], self.damaged + 1
        frames = [self._frame(picture) for picture in pictures]
        if coded is None:
            self.restart()
        return frames

    def decode_alone(self, key: Coded) -> Frame | None:
        self.restart()
        damaged, frames = self.damaged, self.decode(key) or self.decode(None)
        return frames[0] if frames and self.damaged == damaged else None

    def restart(self) -> None:
        """Forget earlier pictures. The next packet must be a key frame."""
        self._codec.flush_buffers()
        self._shown_s, self.needs_a_key = float("-inf"), True

    def use_cores(self, count: int = MAX_THREADS) -> bool:
        """Change to a codec of our own, and return whether that gained any cores.

        A key frame must follow. The container's codec would keep its memory when replaced later.
        """
        self._pixels = self._codec.width * self._codec.height or self._pixels  # a new codec has 0
        if self._pixels > LARGE_PIXELS:
            count = min(count, LARGE_THREADS)
        threads, before = min(os.cpu_count() or 1, count), self._threads or 1
        if self._codec.name in CAMERA_CODECS and threads != self._threads:
            codec = cast(av.VideoCodecContext, av.CodecContext.create(self._codec.name, "r"))
            codec.extradata, codec.options = self._codec.extradata, {"max_pixels": str(MAX_PIXELS)}
            codec.thread_count, codec.thread_type = threads, av.codec.context.ThreadType.FRAME
            self._codec, self._threads = codec, threads
        return (self._threads or 1) > before

    def _frame(self, picture: av.VideoFrame) -> Frame:
        self.damaged += picture.is_corrupt
        if picture.pts == self._key_stamp:
            self._keys_are_whole = picture.pict_type == PictureType.I
        self.rotation = -round(picture.rotation / 90) * 90 % 360 or self.rotation
        self._shown_s = max((picture.pts or 0) / TICKS_PER_S, self._shown_s + 1e-3)
        frame = frame_of(picture, self._shown_s)
        return with_square_pixels(frame, self._aspect(frame.size)).rotated(self.rotation)

    def _aspect(self, size: tuple[int, int]) -> Fraction | None:
        """The codec speaks of the last packet, which can be ahead of a picture of the old size."""
        shape = coded_size, aspect = self._coded_shape()
        self._aspects = {
            size: self._aspects.get(size),
            coded_size: self.stated_aspect if shape == self._began else aspect,
        }
        return self._aspects[size]

    def _coded_shape(self) -> tuple[tuple[int, int], Fraction | None]:
        return (self._codec.width, self._codec.height), self._codec.sample_aspect_ratio


def with_square_pixels(frame: Frame, pixel_aspect: Fraction | None) -> Frame:
    if pixel_aspect and 1 / MAX_STRETCH <= pixel_aspect <= MAX_STRETCH:
        return frame.stretched(float(pixel_aspect))
    return frame
