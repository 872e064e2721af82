"""A door camera's view, simulated: real photos that walk up to a drawn porch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from edgeface.demo.orl import orl_photo
from edgeface.errors import EdgefaceError
from edgeface.media.types import Image

SIZE = (640, 480)
FPS = 15
VISIT_S = 4.0
HEAD_SCALES = (1.1, 1.9)  # on arrival and on leaving
# The right half of a coat, in the photo's pixels from the centre of the face.
SHOULDER = np.array([(26, 52), (40, 63), (72, 73), (86, 83), (95, 100), (101, 135), (106, 260)])
NOISE_LEVELS = 3.0
NOISE_PATTERNS = 23


@dataclass(frozen=True)
class Walk:
    """Somebody who really comes to the door, whatever visits the door makes of it."""

    person: int  # in ORL
    name: str | None  # None is a stranger
    photos: Sequence[int]  # shown one after another
    start_s: float

    @property
    def end_s(self) -> float:
        return self.start_s + VISIT_S


def door_view(visits: Iterable[Walk], time_s: float) -> Image:
    image = _porch().copy()
    for visit in visits:
        if visit.start_s <= time_s < visit.end_s:
            _draw_visitor(image, visit, (time_s - visit.start_s) / VISIT_S)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)


def write_door_clip(path: Path, visits: Sequence[Walk], seconds: float) -> None:
    views = (door_view(visits, index / FPS) for index in range(round(seconds * FPS)))
    write_mjpeg(path, through_a_sensor(views))


def through_a_sensor(images: Iterable[Image], fps: float = FPS) -> Iterator[Image]:
    """Add noise and a slowly drifting exposure, the same in every run."""
    random, grain = np.random.default_rng(0), list[Image]()
    for index, image in enumerate(images):
        if index < NOISE_PATTERNS:
            grain.append(np.rint(random.normal(0, NOISE_LEVELS, image.shape)).astype(np.int8))
        exposure = 1 + 0.05 * np.sin(index / fps / 7)
        yield cv2.addWeighted(image, exposure, grain[index % NOISE_PATTERNS], 1, 0, dtype=cv2.CV_8U)


def write_mjpeg(path: Path, images: Iterator[Image], fps: float = FPS) -> None:
    """The format that USB webcams send."""
    first, codec = next(images), cv2.VideoWriter.fourcc(*"MJPG")
    size = first.shape[1], first.shape[0]
    writer = cv2.VideoWriter(str(path.absolute()), cv2.CAP_FFMPEG, codec, fps, size)
    if not writer.isOpened():
        raise EdgefaceError(f"Cannot write {path}. Choose another folder.")
    for image in chain([first], images):
        writer.write(image)
    writer.release()


@cache
def _porch() -> Image:
    width, height = SIZE
    image = np.repeat(np.linspace(200, 150, height).astype(np.uint8)[:, None], width, axis=1)
    cv2.rectangle(image, (0, 250), (width, height), 125, cv2.FILLED)  # the lawn
    cv2.fillPoly(image, [np.array([(285, 250), (355, 250), (520, 480), (120, 480)])], 175)
    for x in (*range(70, 270, 18), *range(372, 580, 18)):  # the fence
        cv2.rectangle(image, (x, 205), (x + 10, 256), 225, cv2.FILLED)
    for x in (0, width - 56):  # the posts
        cv2.rectangle(image, (x, 0), (x + 56, height), 80, cv2.FILLED)
    cv2.rectangle(image, (0, 0), (width, 30), 62, cv2.FILLED)
    return cv2.GaussianBlur(image, (0, 0), 2.5)


def _draw_visitor(image: Image, visit: Walk, progress: float) -> None:
    number = visit.photos[int(progress * len(visit.photos))]
    photo = orl_photo(visit.person, number, margin_px=0)[..., 0]
    height, width = photo.shape
    scale = float(np.interp(progress, (0, 1), HEAD_SCALES))
    x, y = SIZE[0] / 2 + 16 * np.sin(progress * 9), 205 + 4 * np.sin(progress * 25)

    def oval(on: Image, below: float, across: float, down: float, shade: int) -> None:
        centre, axes = (x, y + below * scale), (2 * across * scale, 2 * down * scale)
        cv2.ellipse(on, (centre, axes, 0), shade, cv2.FILLED, cv2.LINE_AA)

    coat = 45 + visit.person * 17 % 50
    shoulders = np.vstack([SHOULDER * (-1, 1), SHOULDER[::-1]]) * scale + (x, y)
    cv2.fillPoly(image, [shoulders.round().astype(np.int32)], coat, cv2.LINE_AA)
    oval(image, 48, 24, 24, 110)  # the neck
    outline = np.zeros_like(image)
    oval(outline, 0, 0.48 * width, 0.51 * height, 255)
    place = np.array([[scale, 0, x - scale * width / 2], [0, scale, y - scale * height / 2]])
    head = cv2.warpAffine(photo, place, SIZE, borderMode=cv2.BORDER_REPLICATE)
    share = cv2.blur(outline, (5, 5)).astype(np.float32) / 255
    image[:] = cv2.blendLinear(head, image, share, 1 - share)
