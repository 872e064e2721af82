"""Build a labelled two-minute door clip: python -m lab.door_clip FOLDER [--seed N]

Writes door.avi (640x480 MJPEG), gallery/ and truth.json. The faces are those of Pointing'04
(Gourier, Hall and Crowley 2004, INRIA): series 1 is enrolled, and series 2 comes to the door.
The walk is simulated, by photos that grow and sway in an empty room. The seed picks the household.
"""

import argparse
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import product
from pathlib import Path

import cv2
import numpy as np

from edgeface.demo.clip import FPS, NOISE_LEVELS, NOISE_PATTERNS, SIZE, write_mjpeg
from edgeface.media.types import Array, Image
from lab import needs

CLIP_S, VISIT_S = 120, 4.0
PEOPLE, MEMBERS = 15, 5
# Poses are (tilt, pan), in degrees.
ENROLLED_POSES = list(product((-15, 0, 15), (-30, -15, 0, 15, 30)))
WALK_POSES = [(-15, 45), (-15, 30), (0, 30), (0, 15), (0, 0), (15, 0), (0, -15), (0, -30)]
PHOTO_HEIGHTS_PX = np.array([170, 330])  # on arrival and on leaving
LEFT, MIDDLE, RIGHT = 170, 320, 470
# Who comes when, and where. Of the shuffled people, the first five are the members.
TIMETABLE = [
    *((0, 8, MIDDLE), (5, 25, MIDDLE), (1, 42, MIDDLE)),
    *((2, 59, LEFT), (6, 59, RIGHT)),  # a stranger beside a member
    *((3, 76, MIDDLE), (7, 80, MIDDLE)),  # a stranger in a member's place, with no gap
    *((4, 96, MIDDLE), (8, 110, MIDDLE)),
]


@dataclass(frozen=True)
class Visit:
    person: str
    is_member: bool
    start_s: float
    x: int

    def progress(self, time_s: float) -> float:
        """From 0 on arrival to 1 on leaving."""
        return (time_s - self.start_s) / VISIT_S


def visits_of(seed: int) -> list[Visit]:
    numbers = np.random.default_rng(seed).permutation(PEOPLE) + 1
    return [Visit(f"person{numbers[who]:02}", who < MEMBERS, *place) for who, *place in TIMETABLE]


def present(visits: Iterable[Visit], time_s: float) -> list[Visit]:
    return [visit for visit in visits if 0 <= visit.progress(time_s) < 1]


@cache
def room() -> Image:
    """The first frame of a sample video of Intel's IoT DevKit (CC BY 4.0)."""
    video = cv2.VideoCapture(str(needs.shared() / "video/one-by-one-person-detection.mp4"))
    return cv2.resize(video.read()[1], SIZE)


def draw(backdrop: Image, visits: Iterable[Visit], time_s: float, size: float = 1.0) -> Image:
    """The visitors of this moment, `size` times as large as usual."""
    for visit in present(visits, time_s):
        progress = visit.progress(time_s)
        photo, outline = _head(_photo(visit.person, 2, WALK_POSES[int(progress * len(WALK_POSES))]))
        height = np.interp(progress, (0, 1), size * PHOTO_HEIGHTS_PX)
        zoom = height / photo.shape[0]
        sway, bob = 18 * np.sin(9 * progress), 5 * np.sin(25 * progress)
        corner = visit.x + sway - zoom * photo.shape[1] / 2, (SIZE[1] - height) / 2 + bob
        place = np.column_stack([zoom * np.eye(2), corner])
        head = cv2.warpAffine(photo, place, SIZE, borderMode=cv2.BORDER_REPLICATE)
        share = np.float32(cv2.blur(cv2.warpAffine(outline, place, SIZE), (9, 9))) / 255
        backdrop = cv2.blendLinear(head, backdrop, share, 1 - share)
    return backdrop


def film(image: Array, index: int, seed: int, light: float = 1, noise: float = 1) -> Image:
    """Through a sensor whose exposure drifts. `light` and `noise` are multiples of the usual."""
    exposure = light * (1 + 0.05 * np.sin(index / FPS / 7))
    grain = _grain(seed)[index % NOISE_PATTERNS]
    return cv2.addWeighted(image, exposure, grain, noise, 0, dtype=cv2.CV_8U)


def images(seed: int) -> Iterator[Image]:
    visits = visits_of(seed)
    return (film(draw(room(), visits, index / FPS), index, seed) for index in range(CLIP_S * FPS))


def write_gallery(gallery: Path, seed: int) -> None:
    for person in (visit.person for visit in visits_of(seed) if visit.is_member):
        (gallery / person).mkdir(parents=True, exist_ok=True)
        for photo in (_photo(person, 1, pose) for pose in ENROLLED_POSES):
            shutil.copyfile(photo, gallery / person / photo.name)


def truth(seed: int) -> list[dict]:
    """Who was there, and when. A stranger's `person` is None."""
    return [
        {
            "person": visit.person if visit.is_member else None,
            "start_s": visit.start_s,
            "end_s": visit.start_s + VISIT_S,
        }
        for visit in visits_of(seed)
    ]


def build(folder: Path, seed: int = 0) -> None:
    write_gallery(folder / "gallery", seed)
    write_mjpeg(folder / "door.avi", images(seed))
    (folder / "truth.json").write_text(json.dumps(truth(seed), indent=1) + "\n")


def _photo(person: str, series: int, pose: tuple[int, int]) -> Path:
    name = "tilt{:+d}_pan{:+d}.jpg".format(*pose)
    return needs.shared() / "faces/pointing04" / person / f"series{series}" / name


@lru_cache(2)
def _head(path: Path) -> tuple[Image, Image]:
    """A photo, and the oval of it that is shown."""
    photo = cv2.imread(str(path))
    height, width = photo.shape[:2]
    centre, axes = (width // 2, height // 2), (int(0.45 * height), height // 2)
    return photo, cv2.ellipse(np.zeros((height, width), np.uint8), centre, axes, 0, 0, 360, 255, -1)


@lru_cache(1)
def _grain(seed: int) -> Array:
    random, shape = np.random.default_rng(seed), (*SIZE[::-1], 3)
    return [np.float32(random.normal(0, NOISE_LEVELS, shape)) for _ in range(NOISE_PATTERNS)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m lab.door_clip", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    build(**vars(parser.parse_args()))
