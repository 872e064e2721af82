"""What the broker is handed for real faces: each announcement behind its own picture."""

import json

import cv2
import numpy as np
import pytest

from edgeface.mqtt.pictures import TURNS
from edgeface.service.commands import Commands, Pause
from edgeface.service.daemon import Daemon
from edgeface.service.model_watch import ModelWatch
from edgeface.service.sinks.broker import Broker
from edgeface.settings.schema import Settings
from lab.rig import scenes
from tests.service.test_daemon import Recorder, Script, jpegs


class InOrder(Recorder):
    def __init__(self):
        self.sent = []

    def send(self, name, payload, retain=False):
        self.sent.append((name, payload))

    update = send

    def json(self, name):
        return [json.loads(payload) for topic, payload in self.sent if topic == name]


def play(household, steps, commands=None, **home_assistant):
    settings = Settings(model=household.model, home_assistant=home_assistant)
    source, publisher = Script(steps), InOrder()
    sinks, models = [Broker(publisher, settings.home_assistant)], ModelWatch(household.model)
    Daemon(settings, source, models, sinks, commands or Commands(), lambda: source.now_s).run()
    return publisher


@pytest.mark.parametrize("snapshot", ["face", "scene"])
def test_each_announcement_comes_behind_its_own_picture(household, snapshot):
    ada, ben = (household.portrait("ada"), 160), (household.portrait("ben"), 480)
    blurred = cv2.GaussianBlur(household.portrait("first-stranger"), (0, 0), 5)
    images = scenes.standing(ada, ben) + [household.empty] * 45
    images += scenes.standing((blurred, 320), seconds=4.5)
    publisher = play(household, jpegs(images), snapshot=snapshot)

    events = publisher.json("event")
    assert [(each["event_type"], each["follows"]) for each in events] == [
        *[("recognized", None)] * 2,
        *[("left", "recognized")] * 2,
        ("waiting", None),
        ("left", "waiting"),
    ]
    pictures = [payload for name, payload in publisher.sent if name == "snapshot"]
    assert [each for each in publisher.sent if each[0] in TURNS] == [*zip(TURNS, pictures)]  # noqa: B905
    order = [name for name, _ in publisher.sent if name in ("snapshot", "event")]
    assert order == ["snapshot", "event"] * 2 + ["event"] * 2 + ["snapshot", "event", "event"]
    for event, jpeg in zip([*events[:2], events[4]], pictures, strict=True):
        assert json.dumps(event["event_id"]).encode() in jpeg
        image = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
        assert (image.shape[1::-1] == scenes.SIZE) == (snapshot == "scene")


def test_a_pause_needs_no_switch_and_makes_the_door_forget(household):
    commands, ada = Commands(), jpegs(household.frames("ada"))

    def steps():
        yield from ada
        commands.put(Pause(on=True))
        yield from jpegs(household.frames("ben"))
        commands.put(Pause(on=False))
        yield from ada

    publisher = play(household, steps(), commands)
    assert [(e["event_type"], e["person"], e.get("repeat")) for e in publisher.json("event")] == [
        ("recognized", "ada", False),
        ("left", "ada", None),
    ] * 2
    assert True in [health["paused"] for health in publisher.json("health")]
    assert {name for name, _ in publisher.sent} == {"event", "presence", "health", "seen"}
