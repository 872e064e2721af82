"""The door clips, each made hard in one way.

A frame is drawn only when the door looks at it, and is then kept as a JPEG for the next run.
"""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from edgeface.demo.clip import FPS, SIZE, write_mjpeg
from edgeface.media.frame import Frame
from edgeface.media.types import Image
from edgeface.media.video import read_video
from lab import door_clip
from lab.door_clip import Visit, draw, film, room
from lab.files import kept

CONDITIONS = ("plain", "monochrome", "dark", "backlit", "blurred", "half-size", "3-fps")
GRAIN_SEED = 0  # for every household, so that they share the frames of the empty room


def frames(work: Path, seed: int, condition: str) -> Iterator[Frame]:
    if condition in ("plain", "3-fps"):
        write = partial(write_mjpeg, images=door_clip.images(seed))
        clip = read_video(kept(work / str(seed) / "door.avi", write))
        yield from islice(clip, 0, None, FPS // 3 if condition == "3-fps" else 1)
        return
    visits = door_clip.visits_of(seed)
    for index in range(door_clip.CLIP_S * FPS):
        there = door_clip.present(visits, index / FPS)
        path = work / (str(seed) if there else "empty") / condition / f"{index}.jpg"
        yield _lazily(path, partial(render, there, condition, index), index / FPS)


def render(visits: list[Visit], condition: str, index: int) -> Image:
    before = partial(draw, visits=visits, time_s=index / FPS)
    filmed = partial(film, index=index, seed=GRAIN_SEED)
    match condition:
        case "monochrome":
            return cv2.cvtColor(filmed(before(room())), cv2.COLOR_BGR2GRAY)
        case "dark":
            return filmed(before(room()), light=1 / 4, noise=8 / 3)
        case "backlit":  # a quarter of the light, with glare, before a burnt-out room
            people = np.float32(before(np.zeros_like(room())))
            behind = (before(np.full_like(room(), 255)) - people) / 255
            return filmed(people / 4 + behind * room() * 2 + 25)
        case "blurred":
            return filmed(cv2.blur(before(room()), (13, 1)))
        case "half-size":
            return filmed(before(room(), size=0.5))
    raise ValueError(condition)


def _lazily(path: Path, make_image, time_s: float) -> Frame:
    @cache
    def stored() -> Frame:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imencode(".jpg", make_image())[1].tofile(draft := path.with_suffix(".draft"))
            draft.replace(path)
        return Frame.of_jpeg(np.fromfile(path, np.uint8), SIZE, time_s)

    return Frame(lambda reduction: stored().image(reduction), SIZE, time_s)
