"""A video doorbell's streams: 2560x1920 H.264, and a substream of 640x480.

Encoding is slow, so a few seconds are encoded once, and the quiet ones are repeated.
"""

import math
import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import av

from edgeface.media.types import Image
from lab import needs
from lab.rig import clips
from lab.rig.cameras import http_camera

SIZE = (2560, 1920)
CLIP_S = 120
VISIT_AT_S = 60  # a key frame
ARRIVAL_S = 0.6  # after it
VISIT_S = 5.8  # at least, with the empty moments that follow
GRAINS_PX = {"fine": 1, "coarse": 4}  # the finer the noise, the more of the rate goes to key frames
CONSTANT = "-preset superfast -b:v {0}k -minrate {0}k -maxrate {0}k -bufsize {1}k"
VARIABLE = "-preset veryfast -crf 23"
FLOOD_BYTES_PER_S, CHUNK_BYTES = 10_000_000, 50_000  # twenty times the clip's rate


class Camera(NamedTuple):
    noise: str
    noise_levels: float = 3
    key_s: int = 2
    encoding: str = CONSTANT.format(4000, 8000)
    arrival_s: float = ARRIVAL_S

    @property
    def parts_s(self) -> list[int]:
        """Thrown away, since the rate control begins far from its habit; quiet; with the visit."""
        spans_s = 4, 8, self.arrival_s + VISIT_S
        return [math.ceil(span_s / self.key_s) * self.key_s for span_s in spans_s]

    def substream(self, kbit_per_s: int | None) -> "Camera":
        rate = VARIABLE
        if kbit_per_s and self.encoding != VARIABLE:
            rate = CONSTANT.format(kbit_per_s, 2 * kbit_per_s)
        return self._replace(encoding=f"{rate} -vf scale=640:480")


def encode(path: Path, background: Image, visit: Iterable[Image], fps: int, camera: Camera) -> None:
    """Some quiet seconds, then the visit."""
    images = [background] * round((sum(camera.parts_s[:2]) + camera.arrival_s) * fps)
    images += visit
    images += [background] * (sum(camera.parts_s) * fps - len(images))
    noise = camera.noise_levels, GRAINS_PX[camera.noise]
    filmed = clips.through_a_doorbell(images, SIZE, fps, *noise)
    clips.encode(path.absolute(), filmed, f"-g {camera.key_s * fps} {camera.encoding}", fps)


def repeat(encoded: Path, path: Path, fps: int, camera: Camera, with_visit: bool) -> None:
    settling, _, visiting = (span_s * fps for span_s in camera.parts_s)
    with av.open(encoded) as source, av.open(path, "w") as clip:
        stream = clip.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(each), each.is_keyframe) for each in source.demux() if each.size]
        quiet, visit = packets[settling:-visiting], packets[-visiting:]
        chosen = list(islice(cycle(quiet), CLIP_S * fps))
        if with_visit:
            chosen[VISIT_AT_S * fps : VISIT_AT_S * fps + visiting] = visit
        for number, (data, is_key) in enumerate(chosen):
            packet = av.Packet(data)
            packet.stream, packet.is_keyframe = stream, is_key
            packet.time_base, packet.pts, packet.dts = Fraction(1, fps), number, number
            clip.mux(packet)


def too_fast(clip: Path) -> AbstractContextManager[str]:
    """The address of a camera that sends the clip over and over, faster than it can be decoded."""
    command = [needs.program("ffmpeg"), "-i", clip, "-c", "copy", "-f", "mpegts", "-"]
    stream = subprocess.run(command, capture_output=True, check=True).stdout

    def chunks() -> Iterator[bytes]:
        for start in cycle(range(0, len(stream), CHUNK_BYTES)):
            time.sleep(CHUNK_BYTES / FLOOD_BYTES_PER_S)
            yield stream[start : start + CHUNK_BYTES]

    return http_camera("video/mp2t", chunks)
