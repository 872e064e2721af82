"""A door, a broker and Home Assistant with the blueprints, and reading what it shows and says."""

import contextlib
import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import yaml

from edgeface.door.events import Event
from edgeface.model.person import Person, person_named
from edgeface.mqtt.home_assistant import config_topic, discovery, farewell
from edgeface.mqtt.messages import event_record, to_json, topic
from edgeface.mqtt.pictures import TURNS, labelled_jpeg
from edgeface.mqtt.seen import Seen
from edgeface.settings.mqtt import PublisherSettings
from edgeface.sources.fake import FakeCamera
from lab import needs
from lab.rig import cameras, scenes
from lab.rig.household import make_household
from lab.rig.mosquitto import Mosquitto, wait_for
from lab.rig.relay import Relay
from lab.rig.running import Running

PAGE = (needs.ROOT / "docs/guides/home-assistant.md").read_text()
VISITOR, BELL = "event.front_door_visitor", "binary_sensor.bell"
ZOE = "binary_sensor.front_door_member_zoe_muller"
WHO, LAST = "sensor.front_door_who", "sensor.front_door_last_visitor"
WHEN, ZOE_SEEN = "sensor.front_door_last_visit", "sensor.front_door_last_seen_zoe_muller"
PAUSE = "switch.front_door_pause"
OTHER_DOORS = ["event.side_visitor", "event.garden_visitor"]  # only their messages exist
MIA_SEEN, TOM_SEEN = "sensor.side_last_seen_mia", "sensor.garden_last_seen_tom"
OTHERS = {
    "mia": Person("mia", "Mia"),
    "tom": Person("tom", "Tom {{ '1' }}"),
    "gran": Person("gran", "Gran"),
}
DUE = "input_datetime.due"
PAGE_URL = "https://door.example:8443/"
KINDS = ["recognized", "stranger", "waiting", "spoof", "rang", "left"]
QUIET_S = 2.0  # for any notification that should not come


def automations(media: Path) -> list[dict[str, Any]]:
    speaker = {"speakers": ["media_player.hall"], "voice": "tts.any"}
    school = {
        "earliest": "00:00:00",
        "due": DUE,
        "days": ["mon", "tue", "wed", "thu", "fri", "sat", "sun"],
    }
    inputs = [
        (
            "notify",
            {"phone": "PHONE", "media_folder": str(media), "page": PAGE_URL, "kinds": KINDS},
        ),
        ("bell", {"door": VISITOR, "bell": [BELL, "event.button"], **speaker}),
        ("greet", {"door": VISITOR, "member": ZOE}),  # as it was filled in for 0.2.0
        ("greet", {"door": OTHER_DOORS, "greeting": "Hello"}),
        ("arrival", {"door": OTHER_DOORS, "member": [MIA_SEEN], "phone": "PHONE"}),
        (
            "children",
            {"door": OTHER_DOORS, "member": [MIA_SEEN, TOM_SEEN], "phone": "PHONE", **school},
        ),
        ("greet", {"member": ZOE, "at_most_every": {"seconds": 5}, "greeting": "Hi", **speaker}),
    ]
    from_blueprints = [
        {
            "alias": f"{name} {number}",
            "use_blueprint": {
                "path": f"edgeface/{name}.yaml",
                "input": {"door": [VISITOR], **given},
            },
        }
        for number, (name, given) in enumerate(inputs)
    ]
    finger = {
        "alias": "finger on the switch",
        "triggers": {"trigger": "mqtt", "topic": "check/pause"},
        "actions": {"action": "switch.turn_{{ trigger.payload }}", "target": {"entity_id": PAUSE}},
    }
    clock = {
        "alias": "the children are due in a moment",
        "triggers": {"trigger": "mqtt", "topic": "check/due"},
        "actions": {
            "action": "input_datetime.set_datetime",
            "target": {"entity_id": DUE},
            "data": {"time": "{{ (now() + timedelta(seconds=2)).strftime('%H:%M:%S') }}"},
        },
    }
    [documented] = re.findall(r"(?s)```yaml\n(- alias.*?)```", PAGE)
    return [*from_blueprints, finger, clock, *yaml.safe_load(documented)]


class Assistant:
    def __init__(self, python: str, folder: Path, port: int) -> None:
        self._folder = folder
        self._command = [python, "-P", Path(__file__).with_name("home_assistant_core.py")]
        self._command += [folder, str(port)]
        self._heard = 0
        shutil.copytree(needs.ROOT / "blueprints", folder / "blueprints/automation/edgeface")
        (folder / "media").mkdir()
        (folder / "automations.yaml").write_text(yaml.safe_dump(automations(folder / "media")))
        (folder / "configuration.yaml").write_text("input_datetime: {due: {has_time: true}}")

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        seen, log = self._folder / "seen.json", self._folder / "log"
        seen.unlink(missing_ok=True)
        self._heard = 0
        with log.open("w") as file, subprocess.Popen(self._command, stderr=file) as process:
            self._process = process
            try:
                wait_for(lambda: seen.exists() or process.poll() is not None, 300)
                yield
            finally:
                process.terminate()
                print(log.read_text(), end="", file=sys.stderr)
        complaints = re.findall(r"(?:WARNING|ERROR):homeassistant.*", log.read_text())
        assert not [each for each in complaints if ".mqtt.client:" not in each]  # the outage

    @contextlib.contextmanager
    def busy(self) -> Iterator[None]:
        """All that is published meanwhile reaches it in one burst."""
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def seen(self) -> dict[str, Any]:
        return json.loads((self._folder / "seen.json").read_text())

    def state(self, entity: str) -> str | None:
        return self.seen()["states"].get(entity)

    def fetch(self, alert: dict[str, Any]) -> Path:
        """The file that a phone gets for this alert, however late it asks."""
        return self._folder / alert["image"].replace("/media/local/", "media/")

    def expect(
        self, what: str, states: dict[str, str | None], told: Sequence[str] = ()
    ) -> list[dict[str, Any]]:
        """`told` is all that is new, in any order. Returns what was pushed to the phone."""

        def differences() -> dict[str, str | None]:
            now = self.seen()["states"]
            return {each: now.get(each) for each in states if now.get(each) != states[each]}

        def news() -> list[dict[str, Any]]:
            return self.seen()["told"][self._heard :]

        def words(news: list[dict[str, Any]]) -> list[str]:
            """A correction takes the place of the alert with its tag, as on a phone."""
            shown = {each.get("tag", number): each for number, each in enumerate(news)}
            return sorted(f"{each['by']}: {each['message']}" for each in shown.values())

        with contextlib.suppress(AssertionError):
            wait_for(lambda: not differences() and words(news()) == sorted(told), 30)
        assert not differences(), f"{what}: {differences()}"
        time.sleep(QUIET_S)
        new = news()
        assert words(new) == sorted(told), f"{what}: {new}"
        pushed = [each for each in new if each["by"] == "phone"]
        sounded = [each["tag"] for each in pushed if "push" not in each]
        assert sorted(sounded) == sorted({each["tag"] for each in pushed}), f"{what}: {pushed}"
        self._heard += len(new)
        print(f"ok: {what}", flush=True)
        return pushed


class Home:
    def __init__(self, python: str, folder: Path, stack: contextlib.ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self.people = make_household(folder)
        self.scene = FakeCamera(self.people.empty)
        self.broker = broker = stack.enter_context(Mosquitto(folder))
        self.link = stack.enter_context(Relay(broker.port))  # the door's own
        self.mqtt = broker.subscriber()
        self.config = folder / "config.yaml"
        self.config.write_text(
            f"model: {self.people.model}\nmqtt: {{url: '{self.link.url}'}}\n"
            f"source: '{stack.enter_context(cameras.mjpeg_camera(self.scene))}'\n"
            "home_assistant: {snapshot: true, pause_switch: true}\nring: {enabled: true}\n"
        )
        self.add_bells()
        self.assistant = Assistant(python, folder / "assistant", broker.port)
        self.expect = self.assistant.expect

    def add_bells(self) -> None:
        bell = {"name": "Bell", "state_topic": "check/bell"}
        self.mqtt.publish("homeassistant/binary_sensor/bell/config", json.dumps(bell), retain=True)
        button = {"name": "Button", "state_topic": "check/button", "event_types": ["ring"]}
        self.mqtt.publish("homeassistant/event/button/config", json.dumps(button), retain=True)
        self.mqtt.publish("check/bell", "OFF", retain=True)

    def start_door(self) -> None:
        own = Path(tempfile.mkdtemp(dir=self._folder))
        self.door = self._stack.enter_context(Running(own, "--config", self.config))

    def ring(self) -> None:
        for state in ("ON", "OFF"):
            self.mqtt.publish("check/bell", state)

    def empty(self) -> None:
        self.scene.clear()
        wait_for(lambda: self.assistant.state(WHO) == "nobody")

    def memories(self) -> dict[str, str | None]:
        return {each: self.assistant.state(each) for each in (LAST, WHEN, ZOE_SEEN)}

    def check_pictures(self, alerts: list[dict[str, Any]]) -> None:
        """Each is the snapshot that the door sent just before that very event."""
        sent, snapshot = {}, None
        for message in self.mqtt.received:
            if message.topic.endswith("/snapshot"):
                snapshot = message.payload
            elif message.topic.endswith("/event"):
                sent.setdefault(json.loads(message.payload)["visit_id"], []).append(snapshot)
                snapshot = None
        for alert in alerts:
            assert self.assistant.fetch(alert).read_bytes() in sent[alert["tag"]], alert
            assert alert["url"].startswith(f"{PAGE_URL}visit?id="), alert

    def add_other_doors(self) -> None:
        for device in ("side", "garden"):
            settings = PublisherSettings(device=device)
            document = to_json(discovery(settings, list(OTHERS.values()), device))
            self.mqtt.publish(config_topic(settings), document, retain=True)
            self.mqtt.publish(topic(device, "status"), "online", retain=True)
        wait_for(lambda: self.assistant.state(OTHER_DOORS[1]) == "unknown")
        time.sleep(1)
        for device in ("side", "garden"):
            self.mqtt.publish(topic(device, "seen"), "{}")

    def rename_at_other_doors(self, who: str, name: str) -> None:
        for device in ("side", "garden"):
            settings = PublisherSettings(device=device)
            old, new = (
                discovery(settings, list(people.values()), device)
                for people in (OTHERS, OTHERS | {who: person_named(name)})
            )
            for document in (farewell(to_json(old), new), new):
                self.mqtt.publish(config_topic(settings), to_json(document), retain=True)

    def is_seen(self, who: str, *devices: str) -> None:
        """At all of these at once, in the worst order."""
        event, now = Event("recognized", 1, 0.0, OTHERS[who], 0.5, 3), datetime.now(UTC)
        for device in devices:
            self.mqtt.publish(topic(device, "seen"), to_json(Seen().record(event)))
        for device in devices:
            ids = dict.fromkeys(("event_id", "visit_id"), f"{device}-{now.timestamp()}")
            record = event_record(event, **ids, device=device, time=now, model="any")
            self.mqtt.publish(topic(device, "event"), to_json(record))

    def pretend(self, number: int, kind: str, has_picture: bool = True, **keys: object) -> None:
        """What the door's messages can be, but a camera cannot be made to show on cue."""
        ids = {"event_id": f"pretend-e{number}", "visit_id": f"pretend-v{number}"}
        ids["visit_id"] = str(keys.get("visit_id", ids["visit_id"]))
        if has_picture:
            jpeg = labelled_jpeg(scenes.portrait(number % 6), **ids)
            for name in (TURNS[number % len(TURNS)], "snapshot"):
                self.mqtt.publish(f"edgeface/front-door/{name}", jpeg)
        person = Person("eve", "Eve {{ 1 }}") if kind == "recognized" else None
        event, now = Event(kind, number, 0.0, person, 0.5, 3), datetime.now(UTC)
        record = event_record(event, **ids, device="front-door", time=now, model="any")
        self.mqtt.publish("edgeface/front-door/event", to_json(record | keys))
