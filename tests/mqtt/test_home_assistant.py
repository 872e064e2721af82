"""What Home Assistant is given. lab/checks/home_assistant.py tries the real one."""

import itertools
import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import cv2
import jinja2
import numpy as np
import pytest
from pydantic import ValidationError

from edgeface.door.events import Event
from edgeface.model.person import Person
from edgeface.mqtt import seen as remembering
from edgeface.mqtt.home_assistant import discovery
from edgeface.mqtt.pictures import LABEL_TEMPLATE, labelled_jpeg
from edgeface.mqtt.seen import Earlier, Seen
from edgeface.settings.mqtt import HomeAssistantSettings, PublisherSettings

ADA = Person("ada", "Ada {{ 1 }}")


def render(template, **values):
    return jinja2.Environment(undefined=jinja2.StrictUndefined).from_string(template).render(values)


def test_a_labelled_picture_is_the_same_jpeg_and_home_assistant_can_read_its_ids():
    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    plain, jpeg = cv2.imencode(".jpg", image)[1], labelled_jpeg(image, "run-e7", "run-v2")
    decoded = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
    assert (decoded == cv2.imdecode(plain, cv2.IMREAD_COLOR)).all()
    assert jpeg[6:11] == b"JFIF\0"
    label = json.loads(render(LABEL_TEMPLATE, value=jpeg))
    assert label == {"event_id": "run-e7", "visit_id": "run-v2"}
    for other in (plain.tobytes(), b""):
        assert render(LABEL_TEMPLATE, value=other) == "{}"


@pytest.mark.parametrize(
    ("story", "last_visitor"),
    [
        ("recognized:1 left:1", ADA.name),
        ("recognized:1 stranger:2 left:1", "stranger"),
        ("recognized:1 left:1 waiting:2", "unsure"),
        ("recognized:1 left:1 spoof:2 left:2", "unsure"),
        ("recognized:1 left:1 left:2", "unsure"),  # somebody came, too briefly to announce
        ("recognized:2 left:1", ADA.name),
        ("waiting:1 stranger:2 recognized:1", ADA.name),
    ],
)
def test_the_last_visitor_is_the_last_to_have_come(story, last_visitor):
    sensor = discovery(PublisherSettings(), [ADA], "serial")["components"]["last_visitor"]
    seen, said, state = Seen(), {}, "unavailable"
    for kind, visit in (step.split(":") for step in story.split()):
        person = ADA if "recognized" in (kind, said.get(visit)) else None
        record = seen.record(Event(kind, int(visit), 0.0, person, None, 0, announced=visit in said))
        assert record.get("member") == (person and "ada")
        said[visit] = kind
        for message in (record, {}):
            this = SimpleNamespace(state=state)
            state = render(sensor["value_template"], value_json=message, this=this)
    assert state == last_visitor


def test_what_home_assistant_missed_is_put_right_and_what_it_knows_stays(monkeypatch):
    ben, start = Person("ben", "Ben"), datetime(2027, 1, 1, tzinfo=UTC)
    sensors = discovery(PublisherSettings(), [ADA, ben], "serial")["components"]
    states = dict.fromkeys(
        ["last_visitor", "last_visit", "last_seen_ada", "last_seen_ben"], "unknown"
    )
    earlier, clock = Earlier(), SimpleNamespace(monotonic=lambda: now_s)
    monkeypatch.setattr(remembering, "time", clock)

    def hear(message, late_s=0):
        helpers = {"as_datetime": datetime.fromisoformat, "timedelta": timedelta}
        helpers["now"] = lambda: start + timedelta(seconds=now_s + late_s)
        for key, state in states.items():
            this, template = SimpleNamespace(state=state), sensors[key]["value_template"]
            said = render(template, value_json=message, this=this, **helpers)
            states[key] = "unknown" if said == "None" else said
        return [each[11:19] or each for each in states.values()]

    now_s = 60
    earlier.note(record := {"visitor": "Ben", "member": "ben"})
    assert hear(record) == ["Ben", "00:01:00", "unknown", "00:01:00"]
    now_s = 600
    earlier.note({"visitor": "Ada", "member": "ada"})
    now_s = 630
    earlier.note({"member": "ada"})
    now_s = 3600
    right = ["Ada", "00:10:00", "00:10:30", "00:01:00"]
    assert hear(earlier.record()) == hear(earlier.record(), late_s=4) == right
    assert hear(Earlier().record()) == right


def test_a_name_that_is_no_longer_a_member_s_is_not_said_again():
    earlier = Earlier()
    earlier.note({"visitor": ADA.name, "member": "ada"})
    earlier.keep_only([Person("ada", "Mum")])
    assert earlier.record()["last_visitor"] == "Mum"
    earlier.keep_only([])
    assert earlier.record() == {}


def test_no_members_id_can_take_the_key_of_another_entity():
    settings = PublisherSettings(home_assistant={"snapshot": True, "pause_switch": True})
    own = discovery(settings, [], "serial")["components"]
    ids = {*own, "ada", *map("-".join, itertools.permutations(["ada", "last-seen"]))}
    everything = discovery(settings, [Person(each, each) for each in ids], "serial")["components"]
    assert len(everything) == len(own) + 2 * len(ids)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("true", True), ("face", True), ("Scene", "scene"), ("off", False), (False, False)],
)
def test_the_snapshot_setting(typed, meant):
    assert HomeAssistantSettings(snapshot=typed).snapshot == meant


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ({"snapshot": "whole"}, "should be false, true, face or scene"),
        ({"pause_hours": 25}, "24"),
        ({"pause_hours": 0}, "greater than 0"),
        ({"pause_hours": "nan"}, "pause_hours"),
    ],
)
def test_a_bad_setting_names_what_is_allowed(setting, cause):
    with pytest.raises(ValidationError, match=cause):
        HomeAssistantSettings(**setting)
