"""A video doorbell's stream: 2560x1920 H.264 at a constant rate, with a key frame every 2 s.

Encoding it is slow, so a few seconds are encoded once, and the quiet ones are repeated.
"""

import subprocess
import time
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av

from edgeface.media.types import Image
from lab import needs
from lab.rig import clips
from lab.rig.cameras import http_camera

SIZE = (2560, 1920)
CLIP_S, KEY_S = 120, 2
SETTLING_S = 4  # are encoded and thrown away: the rate control begins far from its habit
QUIET_S, VISIT_S = 8, 8
VISIT_AT_S = 60
ARRIVAL_S = 0.6  # after a key frame
NOISE_LEVELS = 3
GRAINS_PX = {"fine": 1, "coarse": 4}  # the finer the noise, the more of the rate goes to key frames
ENCODING = "-preset superfast -b:v 4M -minrate 4M -maxrate 4M -bufsize 8M"
FLOOD_BYTES_PER_S, CHUNK_BYTES = 10_000_000, 50_000  # twenty times the clip's rate


def encode(path: Path, background: Image, visit: Iterable[Image], fps: int, noise: str) -> None:
    """Some quiet seconds, then the visit."""
    images = [background] * round((SETTLING_S + QUIET_S + ARRIVAL_S) * fps)
    images += islice(visit, round((VISIT_S - ARRIVAL_S - 1) * fps))
    images += [background] * ((SETTLING_S + QUIET_S + VISIT_S) * fps - len(images))
    filmed = clips.through_a_doorbell(images, SIZE, fps, NOISE_LEVELS, GRAINS_PX[noise])
    clips.encode(path.absolute(), filmed, f"-g {KEY_S * fps} {ENCODING}", fps)


def repeat(encoded: Path, path: Path, fps: int, with_visit: bool) -> None:
    with av.open(encoded) as source, av.open(path, "w") as clip:
        stream = clip.add_stream_from_template(source.streams.video[0])
        packets = [(bytes(each), each.is_keyframe) for each in source.demux() if each.size]
        quiet, visit = packets[SETTLING_S * fps : -VISIT_S * fps], packets[-VISIT_S * fps :]
        chosen = list(islice(cycle(quiet), CLIP_S * fps))
        if with_visit:
            chosen[VISIT_AT_S * fps : (VISIT_AT_S + VISIT_S) * fps] = visit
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
