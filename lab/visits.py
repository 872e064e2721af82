"""Real pictures as whole visits to the real door, each after some seconds of an empty scene."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from edgeface.door.door import Door
from edgeface.door.events import Event
from edgeface.gallery.samples import Sample, Samples
from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.training.train import fit_model
from edgeface.vision.networks import Networks
from edgeface.vision.pinned import NETWORKS
from lab import door_clip, needs
from lab.lights import AS_FILMED, Light, jpeg

FPS, EMPTY_S, STAY_S = 5, 3, 5
POSES = [(0, 0), (0, 15), (0, -15), (15, 0), (-15, 0)]
CAMERA = jpeg(90)
Picture = Callable[[], Image]  # drawn only if the door looks at it


@cache
def pipeline() -> Pipeline:
    folder = needs.shared() / "weights"
    weights = {name: (folder / each.file_name).read_bytes() for name, each in NETWORKS.items()}
    return Pipeline(recipe_named("sface", liveness=True), Networks(weights))


def household(**galleries: Iterable[Image]) -> Model:
    def samples(images):
        for frame in map(Frame.of_image, images):
            for face in pipeline().faces_in_photo(frame)[:1]:
                if weight := pipeline().quality(frame, face).weight:
                    yield Sample(pipeline().features(frame, face)[None], weight=weight)

    members = {Person(name, name): list(samples(images)) for name, images in galleries.items()}
    return fit_model(pipeline(), Samples(members))[0]


def read(path: Path) -> Image:
    return cv2.imread(str(path))


def pointing(person: int, series: int) -> list[Image]:
    """Without their black edges."""
    folder = needs.shared() / f"faces/pointing04/person{person:02}/series{series}"
    return [read(folder / f"tilt{tilt:+d}_pan{pan:+d}.jpg")[4:-8, 12:-12] for tilt, pan in POSES]


def swaying(images: Sequence[Image], seconds: float = STAY_S) -> list[Image]:
    """Photos as the camera's whole picture. Nothing is pasted, so liveness can stay on."""
    shifts = (abs(index % 10 - 5) for index in range(round(seconds * FPS)))
    return [images[n // 2 % len(images)][:, x : x - 6] for n, x in enumerate(shifts)]


def empty_scene(like: Image, seconds: float = EMPTY_S) -> list[Image]:
    return [cv2.resize(door_clip.room(), like.shape[1::-1])] * round(seconds * FPS)


class Shot:
    """Pictures from one camera, and the place of the face in each, for the lights that need it."""

    def __init__(self, images: Sequence[Image]) -> None:
        self.images, self._faces = images, []
        for frame in map(Frame.of_image, images):
            found = [face.box for face in pipeline().detector.search(frame, frame.box)]
            last = self._faces[-1] if self._faces else frame.box.square(0.3)
            self._faces.append(max(found, key=lambda box: box.side, default=last))

    def before(self, light: Light) -> list[Picture]:
        scene = empty_scene(self.images[0])
        return [cache(partial(_filmed, light, scene[0], self._faces[0]))] * len(scene)

    def under(self, light: Light) -> list[Picture]:
        return [
            partial(_filmed, light, *each) for each in zip(self.images, self._faces, strict=True)
        ]

    def visit(self, model: Model, light: Light = AS_FILMED) -> list[Event]:
        return watch(Door(model), self.before(light) + self.under(light))


def watch(door: Door, pictures: Sequence[Picture]) -> list[Event]:
    size = pictures[0]().shape[1::-1]
    frames = (Frame(lambda _, p=p: p(), size, n / FPS) for n, p in enumerate(pictures))
    return [event for frame in frames for event in door.step(frame)] + door.close()


def told(events: Iterable[Event]) -> list[str]:
    """Names, and the other announcements."""
    return [e.person.id if e.person else e.event_type for e in events if e.event_type != "left"]


def _filmed(light: Light, image: Image, face: Box) -> Image:
    return CAMERA(np.ascontiguousarray(light(image, face)), face)
