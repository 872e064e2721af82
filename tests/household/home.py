"""A door's files, with a laptop that trains for it. People are numbers in the scenes."""

import itertools
import json
import os
import tempfile
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import cv2

from edgeface.control.board import household_of
from edgeface.door.events import Event
from edgeface.gallery.folders import scan_gallery
from edgeface.history.history import History
from edgeface.history.recorder import Recorder
from edgeface.household.edits import EVERY_DOUBT, Add, Install, Who
from edgeface.household.photos import folders_in
from edgeface.media.frame import Frame
from edgeface.model.file import load_model, model_bytes
from edgeface.model.identify import identify
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.settings.schema import load_settings
from edgeface.training.train import train
from edgeface.vision.networks import Networks
from edgeface.vision.pinned import NETWORKS
from lab import needs
from lab.rig import scenes

NUMBERS = itertools.count(1)


@cache
def pipeline(recipe="sface"):
    chosen, folder = recipe_named(recipe), needs.shared() / "weights"
    weights = {name: (folder / NETWORKS[name].file_name).read_bytes() for name in chosen.networks}
    return Pipeline(chosen, Networks(weights))


@cache
def _trained(people, recipe):
    with tempfile.TemporaryDirectory() as folder:
        scenes.write_gallery(Path(folder), dict(people))
        return model_bytes(train(scan_gallery(Path(folder)), pipeline(recipe)).model)


def laptop(recipe="sface", **people):
    """A model file's bytes, from photos 0 to 4 of each."""
    return _trained(tuple(people.items()), recipe)


def picture(person, photo):
    return scenes.scene((scenes.portrait(person, photo), 320))[100:380, 200:440]


@cache
def features(person, photo):
    frame = Frame.of_image(picture(person, photo))
    return pipeline().features(frame, pipeline().faces_in_photo(frame)[0])


class Home:
    def __init__(self, folder, name="config.yaml", **settings):
        self.folder, self.config, self.state = folder, folder / name, folder / "state"
        self.state.mkdir(parents=True, exist_ok=True)
        usual = {"model": "state/model.edgeface", "visits": {"enabled": True}}
        self.config.write_text(json.dumps(usual | {"source": "/dev/no-camera"} | settings))
        self.settings = load_settings(self.config)
        self.layout, self.history = self.settings.layout, History(self.settings.visits_folder)

    def change(self, *edits, agreed=(), **options):
        return household_of(self.config).change(*edits, agreed=agreed, **options)

    def sync(self, content, **options):
        return self.change(Install(content=content, origin="sent", **options), agreed=EVERY_DOUBT)

    def photos(self, person, numbers=(5, 6, 7)):
        (folder := self.folder / "phone").mkdir(exist_ok=True)
        files = [folder / f"IMG_{person}{number}.jpg" for number in numbers]
        for number, file in zip(numbers, files, strict=True):
            cv2.imwrite(str(file), picture(person, number))
        return files

    def add(self, name, person, numbers=(5, 6, 7), **options):
        return self.change(Add(who=Who(name=name), files=self.photos(person, numbers)), **options)

    def visit(self, person, photo=8):
        """As the door would store it."""
        model, image, number = self.model, picture(person, photo), next(NUMBERS)
        [seen] = identify(model, Frame.of_image(image))[:1]
        outcome = "recognized" if seen.person else "stranger"
        stored = {"portraits": (image,), "features": features(person, photo)}
        event = Event("left", number, 10 * number, seen.person, 0.5, 3, outcome, 2, **stored)
        recorder = Recorder(self.history.folder, self.settings.visits, self.settings.device)
        recorder.use(model)
        recorder.keep(event, f"run-v{number}", datetime.now(UTC))
        return f"run-v{number}"

    @property
    def model(self):
        return load_model(self.layout.model, pipeline().networks)

    def sees(self, person, photo=9):
        model, face = self.model, features(person, photo)
        named = model.person(model.calibration.verdict(model.scores(face), model.crowding(face)))
        return named and named.name

    def names(self):
        return sorted(person.name for person in self.model.people)

    def folders(self):
        return sorted(path.name for path in folders_in(self.layout.gallery).values())

    def visitors(self):
        return [visit.name for visit in reversed(self.history.visits(limit=None))]

    def stored(self):
        """The name and content of every file, but for the networks, whose noise spells anything."""
        files = [path for path in self.state.rglob("*") if path.is_file()]
        everything = b"\n".join(
            bytes(path.relative_to(self.state)) + path.read_bytes() for path in files
        )
        for weights in pipeline().networks.weights.values():
            everything = everything.replace(weights, b"")
        return everything


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps):
    """The process is dead from this many changes of the disk on, so it cleans nothing up either."""
    names = "replace", "rename", "unlink", "rmdir", "link", "mkdir", "fsync"
    real, left, died = {name: getattr(os, name) for name in names}, [steps], []

    def mortal(name):
        def call(*arguments, **options):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return real[name](*arguments, **options)

        return call

    for name in names:
        setattr(os, name, mortal(name))
    try:
        yield died
    except Killed:
        died.append(True)
    finally:
        for name in names:
            setattr(os, name, real[name])
