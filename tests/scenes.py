"""Door scenes made of real faces from LFW, pasted into an empty room."""

import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from tests import needs

FPS = 15
SIZE = (640, 480)


@cache
def empty_room():
    _, frame = cv2.VideoCapture(
        str(needs.shared() / "video/one-by-one-person-detection.mp4")
    ).read()
    return cv2.resize(frame, SIZE)


@cache
def regulars():
    """The third of LFW's regulars that thresholds were tuned on. No figure is reported on them."""
    return sorted((needs.shared() / "faces/lfw/regulars").iterdir())[::3]


def photos(person):
    """Of the regular with this index."""
    return sorted(regulars()[person].iterdir())


@cache
def portrait(person, photo=5):
    """The central face alone. Photos 0-4 are for enrolling."""
    return cv2.imread(str(photos(person)[photo]))[35:215, 50:200]


def scene(*placed, seed=0):
    """Each of `placed` is (picture, x of its centre) or (picture, x, scale)."""
    image = empty_room().copy()
    for picture, x, *scale in placed:
        zoom = scale[0] if scale else 1.0
        height, width = picture.shape[:2]
        place = np.array([[zoom, 0, x - zoom * width / 2], [0, zoom, 240 - zoom * height / 2]])
        cv2.warpAffine(picture, place, SIZE, image, borderMode=cv2.BORDER_TRANSPARENT)
    return cv2.add(image, _grain(seed % 7))


@cache
def _grain(seed):
    return np.random.default_rng(seed).integers(0, 6, (*SIZE[::-1], 3), np.uint8)


def standing(*placed, seconds=2.0):
    """Frames of people who sway a little."""
    return [
        scene(*((p, x + 6 * np.sin(index / 4), *rest) for p, x, *rest in placed), seed=index)
        for index in range(round(seconds * FPS))
    ]


def write_gallery(folder, people):
    """`people` maps a folder's name to a regular's index."""
    for name, person in people.items():
        (folder / name).mkdir(parents=True)
        for photo in photos(person)[:5]:
            shutil.copyfile(photo, folder / name / photo.name)
    return folder


@dataclass(frozen=True)
class Household:
    model: Path
    gallery: Path
    weights: Path
    members = ("ada", "ben", "zoe-muller")
    names = ("Ada", "Ben", "Zoë Müller")
    strangers = ("first-stranger", "second-stranger", "third-stranger")

    @property
    def empty(self):
        return empty_room()

    def portrait(self, person, photo=5):
        return portrait((self.members + self.strangers).index(person), photo)

    def frames(self, person):
        return standing((self.portrait(person), 320))
