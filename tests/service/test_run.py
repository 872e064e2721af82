"""`edgeface run` as a person at a terminal meets it."""

import contextlib
import json
import re
import signal
import subprocess
import sys
from datetime import UTC, datetime

import cv2
import numpy as np
import psutil
import pytest

from edgeface.door.events import Event
from edgeface.model.person import Person
from edgeface.mqtt.messages import event_record, to_json
from edgeface.mqtt.publisher import MqttPublisher
from edgeface.settings.mqtt import MqttSettings
from edgeface.settings.schema import Settings
from lab import needs
from lab.rig import scenes
from lab.rig.mosquitto import HOST, Mosquitto, wait_for
from lab.rig.running import Running

KEYS = (
    "event_type event_id visit_id device time source_time_s person name score frames model"
    " live repeat follows"
)


def write_clip(path, images):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), scenes.FPS, scenes.SIZE)
    for image in images:
        writer.write(image)
    writer.release()
    return path


@pytest.fixture(scope="module")
def clip(household, tmp_path_factory):
    """Zoë, a pause, then a stranger who is still there at the end."""
    images = household.frames("zoe-muller") + [household.empty] * 45
    images += household.frames("first-stranger")
    return write_clip(tmp_path_factory.mktemp("clip") / "door.avi", images)


def events_of(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def story(events):
    return [(event["event_type"], event["person"]) for event in events]


STORY = [("recognized", "zoe-muller"), ("left", "zoe-muller"), ("stranger", None), ("left", None)]


def test_a_subscriber_gets_exactly_what_is_printed_and_a_late_one_nothing(
    edgeface, household, clip, tmp_path
):
    with Mosquitto(tmp_path) as broker:
        early = broker.subscriber()
        flags = "--model", household.model, "--source", clip, "--mqtt", broker.url
        done = edgeface("run", *flags, "--device", "porch", env={"PYTHONIOENCODING": "ascii"})
        early.catch_up()
        late = broker.subscriber()
    events = events_of(done)
    assert story(events) == STORY
    assert [(m.topic, m.payload.decode()) for m in early.on("event")] == [
        ("edgeface/porch/event", line) for line in done.stdout.splitlines()
    ]
    assert list(events[0]) == KEYS.split()
    assert (events[0]["name"], events[0]["device"]) == ("Zoë Müller", "porch")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", events[0]["time"])
    assert [event.get("outcome") for event in events] == [None, "recognized", None, "stranger"]
    assert len({event["event_id"] for event in events}) == 4
    assert len({event["visit_id"] for event in events}) == 2
    who = [presence["who"] for presence in early.json("presence")]
    assert who.index("Zoë Müller") < who.index("stranger")
    assert who[-1] == "nobody"
    assert not early.on("snapshot")
    assert {m.topic.rpartition("/")[2] for m in late.received} == {"status", "health", "config"}
    assert late.last("health")["model"] == events[0]["model"]
    assert not (household.model.parent / "visits").exists()


def test_a_file_gives_the_same_result_every_time_and_loads_nothing_it_does_not_need(
    edgeface, household, clip
):
    def run():
        flags = "--model", household.model, "--source", clip
        done = edgeface("run", *flags, env={"PYTHONVERBOSE": "1"})
        steady = [event | {"event_id": 0, "visit_id": 0, "time": 0} for event in events_of(done)]
        return steady, set(re.findall(r"(?m)^import '([\w.]+)'", done.stderr))

    (first, modules), (second, _) = run(), run()
    assert first == second
    assert story(first) == STORY
    assert "edgeface.door.door" in modules
    assert not modules & {"paho", "sklearn", "PIL", "edgeface.training"}


def test_settings_turn_the_picture_confine_the_zone_and_opt_in_to_pictures(
    edgeface, household, tmp_path
):
    (tmp_path / "frames").mkdir()
    both = (household.portrait("ada"), 160), (household.portrait("ben"), 480)
    for number, image in enumerate(scenes.standing(*both)):
        cv2.imwrite(str(tmp_path / f"frames/{number}.jpg"), np.rot90(image))
    with Mosquitto(tmp_path) as broker:
        (tmp_path / "config.yaml").write_text(
            f"model: {household.model}\nsource: frames\nmqtt: {{url: '{broker.url}'}}\n"
            "camera: {rotation: 90, zone: [0.5, 0, 1, 1]}\nhome_assistant: {snapshot: true}\n"
            "visits: {enabled: true, crops: 2, folder: kept}"
        )
        subscriber = broker.subscriber()
        done = edgeface("run", "--config", tmp_path / "config.yaml")
        subscriber.catch_up()
        assert not broker.subscriber().on("snapshot")
    assert story(events_of(done)) == [("recognized", "ben"), ("left", "ben")]
    [snapshot] = subscriber.on("snapshot")
    assert cv2.imdecode(np.frombuffer(snapshot.payload, np.uint8), cv2.IMREAD_COLOR) is not None
    assert subscriber.last("config")["components"]["snapshot"]["image_topic"] == snapshot.topic
    assert len(list(tmp_path.glob("kept/*/*.jpg"))) in (1, 2)


@pytest.mark.parametrize(
    "number", [signal.SIGTERM, pytest.param(signal.SIGINT, marks=pytest.mark.slow)]
)
def test_a_signal_ends_the_open_visit_and_exits_0(household, tmp_path, number):
    clip = write_clip(tmp_path / "long.avi", household.frames("ada") * 15)
    flags = "--model", household.model, "--source", clip, "--realtime"
    with Running(tmp_path, *flags, service=False) as run:
        wait_for(lambda: run.events)
        run.process.send_signal(number)
        assert run.process.wait(60) == 0
    assert story(run.events) == [("recognized", "ada"), ("left", "ada")]
    assert run.events[-1]["source_time_s"] < 29


@pytest.mark.parametrize(
    ("flag", "name", "cause"),
    [
        ("--model", "none.edgeface", "none.edgeface does not exist"),
        ("--model", "cut.edgeface", "cut.edgeface is damaged"),
        ("--source", "dor.avi", "source does not exist"),
        ("--config", "config.yaml", "line 1: devise is not a setting. The nearest is device"),
    ],
)
def test_a_mistake_exits_with_its_cause(edgeface, household, tmp_path, flag, name, cause):
    (tmp_path / "cut.edgeface").write_bytes(household.model.read_bytes()[:5000])
    (tmp_path / "config.yaml").write_text("devise: porch")
    flags = {"--model": household.model, "--source": "/dev/no-camera"} | {flag: tmp_path / name}
    done = edgeface("run", *(word for pair in flags.items() for word in pair), check=False)
    assert (done.returncode, done.stdout) == (78 if flag == "--config" else 1, "")
    assert cause in done.stderr


def test_a_missing_camera_and_a_configured_model_are_named_once_and_waited_for(tmp_path):
    (tmp_path / "config.yaml").write_text("model: home.edgeface\nsource: /dev/no-camera")
    with Running(tmp_path, "--config", tmp_path / "config.yaml", service=False) as run:
        run.status(lambda status: status.camera == "missing" and status.model_error)
        run.stop()
    assert run.log.count("There is no camera at /dev/no-camera") == 1
    assert re.search(r"home.edgeface does not exist.*Waiting", run.log)


def test_the_service_waits_for_a_file_and_a_model(household, clip, tmp_path):
    model, source = tmp_path / "home.edgeface", tmp_path / "door.avi"
    with Running(tmp_path, "--model", model, "--source", source) as run:
        run.status(lambda status: status.camera == "missing" and status.model_error)
        source.symlink_to(clip)
        model.symlink_to(household.model)
        assert run.process.wait(60) == 0
    assert story(run.events) == STORY


def test_broken_settings_tell_systemd_not_to_try_again(tmp_path):
    (tmp_path / "config.yaml").write_text("devise: porch")
    with Running(tmp_path, "--config", tmp_path / "config.yaml") as run:
        assert run.process.wait(60) == 78
    assert "The nearest is device" in run.log


def test_the_documented_subscriber_greets_a_member(tmp_path):
    [code] = re.findall(
        r"(?s)```python\n(.*?)```", (needs.ROOT / "docs/reference/mqtt.md").read_text()
    )
    person, greetings = Person("zoe-muller", "Zoë Müller"), tmp_path / "greetings"

    def arrival():
        event, ids = Event("recognized", 1, 0.0, person, 0.8, 3), {"event_id": "e", "visit_id": "v"}
        return to_json(event_record(event, **ids, device="d", time=datetime.now(UTC), model="m"))

    with Mosquitto(tmp_path) as broker, greetings.open("w") as out:
        code = code.replace('"localhost", 1883', f'"{HOST}", {broker.port}')
        subscriber = subprocess.Popen([sys.executable, "-c", code], stdout=out)
        settings = Settings(mqtt=MqttSettings(url=broker.url))
        try:
            with contextlib.closing(MqttPublisher(settings, "serial")) as publisher:
                wait_for(lambda: publisher.send("event", arrival()) or greetings.read_text())
        finally:
            subscriber.kill()
            subscriber.wait()
    assert greetings.read_text().startswith("Welcome home, Zoë Müller!")


@pytest.mark.parametrize("own", [None, "glibc.malloc.check=0"])
def test_a_door_runs_without_the_cache_that_wastes_memory_unless_its_owner_tunes_glibc(
    household, clip, tmp_path, own
):
    options = "--model", household.model, "--source", clip, "--realtime"
    with Running(tmp_path, *options, env={"GLIBC_TUNABLES": own} if own else {}) as door:
        assert door.status().pid == door.process.pid
        tunables = psutil.Process(door.process.pid).environ()["GLIBC_TUNABLES"]
    assert tunables == (own or "glibc.malloc.tcache_count=0")
