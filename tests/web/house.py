"""A door as its owner has it: a camera, a broker, the daemon and the page, all real."""

import shutil
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from itertools import count

import cv2

from edgeface.control import channel
from edgeface.history.history import History
from edgeface.history.stored import StoredVisit
from edgeface.model.manifest import read_manifest
from edgeface.settings.schema import load_settings
from edgeface.sources.fake import FakeCamera
from lab.rig import scenes
from lab.rig.cameras import mjpeg_camera
from lab.rig.mosquitto import Mosquitto, wait_for
from lab.rig.page import PASSWORD, Client, Page
from lab.rig.running import Running

NEWCOMER = 3  # in the scenes: the household's first stranger
SETTINGS = """\
# Our door
model: model.edgeface   # beside this file
source: '{source}'
mqtt:
  # the hub in the cellar
  url: {broker}
visits:
  enabled: true
"""


def jpeg(image):
    return cv2.imencode(".jpg", image)[1].tobytes()


def photos_of(person):
    """Pairs of a name and a JPEG, from the door's own camera, which suits either recipe."""
    places = (320,) if scenes.WITH_LFW else (318, 320, 323)
    views = {
        f"{photo}-{x}.jpg": scenes.scene((scenes.portrait(person, photo), x), seed=x)
        for photo in range(5 if scenes.WITH_LFW else 6)
        for x in places
    }
    return [(name, jpeg(view[100:380, 200:440])) for name, view in views.items()]


def crops_of(person):
    return [content for _, content in photos_of(person)]


def upload(pairs, field="photos"):
    return [(field, pair) for pair in pairs]


class House(ExitStack):
    def __init__(self, folder, household):
        super().__init__()
        self.folder, self._household = folder, household
        self.config, self.gallery = folder / "config.yaml", folder / "gallery"
        self.model, self.history = folder / "model.edgeface", History(folder / "visits")
        self.env = {"EDGEFACE_WEIGHTS": str(household.weights), "XDG_CACHE_HOME": str(folder)}
        self.config.write_text("model: model.edgeface\nvisits: {enabled: true}\n")
        self._numbers = count(1)

    def move_in(self, with_photos=False):
        shutil.copyfile(self._household.model, self.model)
        if with_photos:
            shutil.copytree(self._household.gallery, self.gallery)
        return self

    def plug_in(self, users=None):
        self.camera = FakeCamera(scenes.empty_room())
        self.source = self.enter_context(mjpeg_camera(self.camera))
        self.broker = self.enter_context(Mosquitto(self.folder, users))
        self.heard = self.broker.subscriber()
        self.config.write_text(SETTINGS.format(source=self.source, broker=self.broker.url))
        return self

    def start_door(self, config=None):
        config = config or self.config
        (logs := self.folder / f"run-{config.stem}").mkdir()
        self.door = self.enter_context(Running(logs, "--config", config, service=False))
        wait_for(lambda: self.status(config))
        return self

    def start_page(self, password=PASSWORD):
        self.page = self.enter_context(Page(self.config, self.env, password))
        return self.enter_context(Client(self.page.url, password))

    def status(self, config=None):
        answer = channel.ask(config or self.config, channel.Question(ask="status"))
        return answer and answer.status

    @property
    def settings(self):
        return load_settings(self.config)

    @property
    def known(self):
        manifest = read_manifest(self.model)
        return sorted(person.name for person in manifest.people) if manifest else []

    def held(self):
        """The uploads, and all that is made of them, until it is learnt."""
        return [path for path in self.folder.glob("web/scratch/**/*") if path.is_file()]

    def files(self):
        found = (path for path in self.gallery.rglob("*") if path.is_file())
        return {str(path.relative_to(self.gallery)): path.read_bytes() for path in found}

    def come(self, person):
        self.camera.show(scenes.standing((scenes.portrait(person), 320)))

    def greets(self, name):
        """As Home Assistant hears it."""
        return wait_for(lambda: [e for e in self.heard.json("event") if e["name"] == name])

    def store(self, jpegs, days_ago=0, **facts):
        number = next(self._numbers)
        when = datetime.now(UTC) - timedelta(days_ago, 60 - number)
        facts = {"outcome": "stranger", "device": "front-door"} | facts
        self.history.add([(StoredVisit(id=f"run-v{number}", time=when, **facts), jpegs)])
        return f"run-v{number}"
