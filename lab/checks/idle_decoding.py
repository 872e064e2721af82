"""Does a stream idle whatever its noise and its encoder, and still wake for the smallest face?

Each clip is an empty porch under a printed clock and a drifting exposure. Near its end a face of
about 55 px, with no body, stays for 2 s. With --rare-keys, it comes and goes between two key
frames that are 5 s apart, and each clip is also watched with a substream, and with one that
freezes halfway. Needs ffmpeg.
"""

import argparse
import re
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.types import Image
from edgeface.model.weights import cache_folder
from edgeface.sources import open_source
from edgeface.sources.settings import CameraSettings
from lab.files import kept
from lab.rig import clips, scenes

FPS, CLIP_S = 15, 60
QUIET_S, VISIT_S = (4, 54), (56.6, 58.6)
HEAD_PX = (80, 96)
RARE_KEYS = f"-g {5 * FPS} -force_key_frames {CLIP_S - 1}"  # the end of a file is always decoded
FREEZING = f"loop=start={FPS * CLIP_S // 2}:size=1:loop={FPS * CLIP_S // 2}"


class Picture(NamedTuple):
    noise_levels: float
    grain_px: int = 1
    light: float = 1.0
    has_bricks: bool = False


PICTURES = {
    "clean": Picture(0),
    "fine noise": Picture(3),
    "coarse noise": Picture(2, grain_px=4),
    "bricks": Picture(3, grain_px=2, has_bricks=True),
    "night": Picture(6, grain_px=3, light=0.25),
}
ENCODINGS = {
    "good quality": "-preset veryfast -crf 23",
    "poor quality": "-preset veryfast -crf 34",
    "constant 4M": "-preset veryfast -b:v 4M -minrate 4M -maxrate 4M -bufsize 4M -nal-hrd cbr",
    "constant 1M": "-preset superfast -b:v 1M -minrate 1M -maxrate 1M -bufsize 2M",
    "B-frames": "-preset veryfast -bf 2 -b:v 4M",
    "H.265": "-c:v libx265 -b:v 2M",
}


def porch(picture: Picture, size: tuple[int, int], seed: int) -> Iterator[Image]:
    random, (width, height) = np.random.default_rng(seed), size
    room = cv2.resize(scenes.empty_room(), size)
    if picture.has_bricks:
        shades = random.integers(110, 256, (height // 14, width // 45), np.uint8)
        wall = cv2.resize(cv2.merge([shades] * 3), size, interpolation=cv2.INTER_NEAREST)
        room = cv2.multiply(room, wall, scale=1 / 255)
    head = cv2.resize(scenes.portrait(seed), HEAD_PX, interpolation=cv2.INTER_AREA)
    x, y = np.int32(random.uniform(0.15, 0.7, 2) * size)
    for time_s in np.arange(CLIP_S * FPS) / FPS:
        image = room.copy()
        if VISIT_S[0] <= time_s < VISIT_S[1]:
            image[y:, x:][: HEAD_PX[1], : HEAD_PX[0]] = head
        yield cv2.convertScaleAbs(image, alpha=picture.light * (1 + 0.05 * np.sin(time_s / 7)))


def film(path: Path, picture: Picture, encoding: str, size: tuple[int, int], seed: int) -> None:
    scene = porch(picture, size, seed)
    images = clips.through_a_doorbell(
        scene, size, FPS, picture.noise_levels, picture.grain_px, seed
    )
    clips.encode(path, images, f"-g {2 * FPS} {encoding}", FPS)


def for_a_substream(encoding: str) -> str:
    """A sixteenth of the pixels, at an eighth of the rate."""
    slower = re.sub(r"(\d)M", lambda rate: f"{int(rate[1]) * 125}k", encoding)
    return f"{slower} -vf scale=iw/4:ih/4"


def shares_given(clip: Path, substream: Path | None = None) -> list[float]:
    """Of the quiet frames, and of the visit's."""
    numbers = []
    with open_source(str(clip), CameraSettings(substream=substream and str(substream))) as source:
        for frame in source:
            numbers.append(round(frame.time_s * FPS))
            source.may_idle = not VISIT_S[0] <= frame.time_s < VISIT_S[1]
    spans = (range(round(start * FPS), round(end * FPS)) for start, end in (QUIET_S, VISIT_S))
    return [len(set(span) & set(numbers)) / len(span) for span in spans]


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.checks.idle_decoding", description=__doc__)
    parser.add_argument("--size", type=int, nargs=2, default=(2560, 1920), metavar="PX")
    parser.add_argument(
        "--seed", type=int, default=0, help="picks the noise, the face and its place"
    )
    parser.add_argument("--rare-keys", action="store_true")
    parser.add_argument("--sample", type=int, metavar="N", help="only so many of the cameras")
    parser.add_argument("--work", type=Path, default=cache_folder() / "idle-decoding")
    options = parser.parse_args()
    size, seed = tuple(options.size), options.seed
    columns = ["Picture", "Encoding", "Quiet frames decoded", "The visit's"]
    columns += ["Quiet, with a substream", "The visit's", "If it freezes"] * options.rare_keys
    print("|", " | ".join(columns), "|\n" + "|---" * len(columns) + "|")

    def clip(picture: str, name: str, encoding: str) -> Path:
        path = options.work.absolute() / f"{size[0]}x{size[1]} {seed} {picture} {name}.mp4"
        camera = {"picture": PICTURES[picture], "encoding": encoding}
        return kept(path, partial(film, **camera, size=size, seed=seed))

    cameras = list(product(PICTURES, ENCODINGS.items()))
    for picture, (name, encoding) in sorted(
        Random(seed).sample(cameras, options.sample or len(cameras))
    ):
        if options.rare_keys:
            main = clip(picture, f"{name} rare", encoding := f"{encoding} {RARE_KEYS}")
            small = clip(picture, f"{name} small", for_a_substream(encoding))
            frozen = clip(picture, f"{name} frozen", f"{for_a_substream(encoding)},{FREEZING}")
            shares = shares_given(main) + shares_given(main, small) + shares_given(main, frozen)[1:]
        else:
            shares = shares_given(clip(picture, name, encoding))
        print("|", " | ".join([picture, name, *(f"{s:.0%}" for s in shares)]), "|", flush=True)


if __name__ == "__main__":
    main()
