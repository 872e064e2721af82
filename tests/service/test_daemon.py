"""The loop on its own, with a scripted camera and clock."""

import errno
import json
import threading
from dataclasses import replace

import cv2
import pytest

from edgeface.errors import EdgefaceError
from edgeface.history.settings import VisitSettings
from edgeface.media.frame import Frame
from edgeface.model.person import Person
from edgeface.mqtt.publisher import Link
from edgeface.service.commands import Commands, Pause, Rang, SettingsChecked, Stop, Switch
from edgeface.service.daemon import Daemon
from edgeface.service.model_watch import ModelWatch
from edgeface.service.sinks import Sink
from edgeface.service.sinks.broker import Broker
from edgeface.service.sinks.visits import VisitStore
from edgeface.service.snapshot import Phase
from edgeface.settings.schema import Settings
from edgeface.sources import CameraFault, Source
from edgeface.sources.source import Flow
from lab.rig import scenes
from tests.history.doors import Door


class Script(Source):
    """Plays JPEGs and faults. Time passes only with them."""

    live, now_s = True, 0.0

    def __init__(self, steps):
        self._steps = iter(steps)

    def read(self, timeout_s):
        step = next(self._steps, EOFError())
        self.now_s += 1 / scenes.FPS
        if isinstance(step, Exception):
            raise step
        return Frame.of_jpeg(step, scenes.SIZE, self.now_s)

    def close(self):
        pass


class Recorder:
    link, alive = Link("connected"), True

    def __init__(self):
        self.said = {"event": [], "health": [], "presence": [], "seen": []}

    def send(self, name, payload, retain=False):
        self.said[name].append(json.loads(payload))

    update = send

    def introduce(self, people):
        pass

    def is_alive(self):
        return self.alive


def jpegs(images):
    return [cv2.imencode(".jpg", image)[1] for image in images]


@pytest.fixture
def play(household):
    def play(steps, publisher=None, store=None, models=None):
        settings = Settings(model=household.model, visits=VisitSettings(enabled=bool(store)))
        source, publisher = Script(steps), publisher or Recorder()
        kept = [VisitStore(store, keeps=True)] if store else []
        sinks = [Broker(publisher, settings.home_assistant), *kept]
        models = models or ModelWatch(household.model)
        Daemon(settings, source, models, sinks, Commands(), lambda: source.now_s).run()
        for sink in kept:
            sink.close()
        return publisher.said

    return play


def test_nothing_of_a_visit_outlives_a_camera_fault(play, household):
    member, stranger = jpegs(household.frames("ada")), jpegs(household.frames("first-stranger"))
    said = play([*member, CameraFault("missing", "Unplugged."), *stranger])
    assert [(event["event_type"], event["person"]) for event in said["event"]] == [
        ("recognized", "ada"),
        ("left", "ada"),
        ("stranger", None),
        ("left", None),
    ]


def test_a_steady_idle_door_has_nothing_to_say(play, household):
    empty = jpegs([household.empty])
    assert play(empty * 100) == play(empty * 1500)


def test_a_failed_stream_is_told_from_the_first_picture_and_between_rings(household):
    class OneStream(Script):
        flow = Flow(trouble=CameraFault("degraded", "The main stream has failed."))

    settings = Settings(model=household.model, ring={"enabled": True, "watch_s": 6})
    source, health = OneStream(jpegs([household.empty]) * 8 * scenes.FPS), Recorder()
    source.read = lambda timeout_s: [Script.read(source, timeout_s), None][not source.connected]
    (commands := Commands()).put(Rang())
    sinks = [Broker(health, settings.home_assistant)]
    models = ModelWatch(household.model)
    Daemon(settings, source, models, sinks, commands, lambda: source.now_s).run()
    errors = {each["camera"]: each["camera_error"] for each in health.said["health"]}
    assert "ok" not in errors
    assert errors["degraded"] == errors["standby"] == "The main stream has failed."


def test_damaged_frames_are_logged_once_and_reported_only_when_there_are_many(
    play, household, caplog
):
    good, bad = jpegs([household.empty]), [b"not a JPEG"]
    assert "damaged" not in str(play((good * 40 + bad) * 5)["health"])
    caplog.clear()
    states = [health["camera"] for health in play(bad * 150 + good * 250)["health"]]
    assert states[-3:] == ["damaged", "ok", "ended"]
    assert caplog.text.count("being skipped") == 1


def test_a_full_disk_does_not_stop_the_door(play, household, caplog, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("edgeface.history.stored.write_visit", full)
    said = play(jpegs(household.frames("ada")), store=Door(tmp_path).recorder)
    assert [event["event_type"] for event in said["event"]] == ["recognized", "left"]
    assert caplog.text.count("No space left") == 1


def test_a_visit_that_a_new_model_cuts_short_is_kept_under_the_new_name(play, household, tmp_path):
    models = ModelWatch(household.model)
    people = (Person("eve", "Eve"), *models.model.people[1:])

    def steps():
        yield from jpegs(household.frames("ada"))
        models.model = replace(models.model, people=people, id="without-ada")
        yield from jpegs([household.empty]) * 20

    said = play(steps(), store=Door(tmp_path).recorder, models=models)
    assert [event["person"] for event in said["event"]] == ["ada", "ada"]
    assert Door(tmp_path).names() == ["Eve"]


def test_the_door_does_not_go_on_with_nobody_to_publish(play, household):
    publisher = Recorder()
    publisher.alive = False
    with pytest.raises(EdgefaceError, match="Publishing has stopped"):
        play(jpegs([household.empty]) * 30, publisher)


def test_a_disk_that_hangs_does_not_hold_up_the_door(play, household, caplog):
    thawed = threading.Event()

    class HungStore:
        def __getattr__(self, _name):
            return lambda *_, **__: thawed.wait(120)

    ada = jpegs(household.frames("ada"))
    said = play([*ada, CameraFault("missing", "Unplugged."), *ada], store=HungStore())
    thawed.set()
    assert [event["event_type"] for event in said["event"]] == ["recognized", "left"] * 2
    assert "did not take the last visits" in caplog.text


@pytest.mark.parametrize("ending", [Phase.STOPPING, Phase.SWITCHING])
def test_commands_are_obeyed_in_order_and_each_snapshot_stays_as_it_was(household, ending):
    settings, models = Settings(model=household.model), ModelWatch(household.model)
    last = Switch(settings, models) if ending is Phase.SWITCHING else Stop()
    commands, seen = Commands(), []

    class Watcher(Sink):
        show = seen.append

        def event(self, report):
            commands.put(SettingsChecked("Line 3 is wrong."))
            commands.put(last)

    source = Script(jpegs(household.frames("ada")) * 5)
    daemon = Daemon(settings, source, models, [Watcher()], commands, lambda: source.now_s)
    assert daemon.run() is (last if ending is Phase.SWITCHING else None)
    phases = list(dict.fromkeys(snapshot.phase for snapshot in seen))
    assert phases == [Phase.STARTING, Phase.RUNNING, ending]
    assert "ada" in [visit.person.id for each in seen for visit in each.present if visit.person]
    assert seen[0].status.settings_error is None
    assert daemon.snapshot.status.settings_error == "Line 3 is wrong."
    assert not daemon.snapshot.present


def test_frames_that_a_stream_replays_from_a_pause_are_not_looked_at(household):
    commands, publisher, settings = Commands(), Recorder(), Settings(model=household.model)
    member, stranger = jpegs(household.frames("ada")), jpegs(household.frames("first-stranger"))

    def steps():
        commands.put(Pause(on=True))
        yield from jpegs([household.empty]) * 3
        source.behind_s = len(member) / scenes.FPS + 0.5  # it was idle while Ada came
        commands.put(Pause(on=False))
        yield from jpegs([household.empty])
        for jpeg in member:
            source.behind_s -= 1 / scenes.FPS
            yield jpeg
        yield from stranger

    (source := Script(steps())).behind_s = 0.0
    sinks, models = [Broker(publisher, settings.home_assistant)], ModelWatch(household.model)
    Daemon(settings, source, models, sinks, commands, lambda: source.now_s + source.behind_s).run()
    assert [event["event_type"] for event in publisher.said["event"]] == ["stranger", "left"]
