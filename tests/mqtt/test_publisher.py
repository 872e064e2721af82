"""The publisher against a real Mosquitto."""

import contextlib
import json
import re
import time

import psutil
import pytest

from edgeface.errors import EdgefaceError
from edgeface.model.person import Person
from edgeface.mqtt import access, announcer, outbox
from edgeface.mqtt import publisher as publishing
from edgeface.mqtt.connection import Connection
from edgeface.mqtt.publisher import MqttPublisher
from edgeface.settings.mqtt import HomeAssistantSettings, MqttSettings
from edgeface.settings.schema import Settings
from lab import needs
from lab.rig.mosquitto import Mosquitto, certificate, wait_for
from lab.rig.relay import Relay

ANNA, ZOE = Person("anna", "Anna"), Person("zoe-muller", "Zoë {{ Müller }}")
CONFIG = "homeassistant/device/edgeface_front-door/config"


@pytest.fixture
def broker(tmp_path):
    with Mosquitto(tmp_path) as broker:
        yield broker


def publishing_to(url, serial="this door", **options):
    return contextlib.closing(
        MqttPublisher(Settings(mqtt=MqttSettings(url=url), **options), serial)
    )


def payloads(subscriber, name):
    return [message.payload.decode() for message in subscriber.on(name)]


def members(document):
    return {key: entity for key, entity in document["components"].items() if "member_" in key}


def test_a_burst_before_closing_arrives_whole_and_only_states_are_retained(broker):
    early = broker.subscriber()
    with publishing_to(broker.url) as publisher:
        publisher.update("health", "fine", retain=True)
        publisher.update("presence", "anna", retain=False)
        for number in range(300):
            publisher.send("event", str(number))
    early.catch_up()
    assert payloads(early, "event") == [str(number) for number in range(300)]
    assert payloads(early, "status") == ["online", "offline"]
    late = broker.subscriber()
    assert {m.topic.rpartition("/")[2] for m in late.received} == {"config", "health", "status"}
    assert payloads(late, "status") == ["offline"]


def test_a_subscriber_with_a_lasting_session_is_not_sent_what_it_missed(broker):
    broker.subscriber(client_id="lasting", clean_session=False).close()
    with publishing_to(broker.url) as publisher:
        publisher.send("event", "anna")
    returned = broker.subscriber(client_id="lasting", clean_session=False)
    assert returned.on("status")
    assert not returned.on("event")


@pytest.mark.parametrize("frozen_s", [4.5, pytest.param(30, marks=pytest.mark.slow)])
def test_nothing_said_to_a_frozen_broker_is_delivered_late(broker, frozen_s, caplog):
    subscriber = broker.subscriber()
    with publishing_to(broker.url) as publisher:
        publisher.send("event", "before")
        wait_for(lambda: subscriber.on("event"))
        broker.freeze()
        publisher.update("presence", "anna", retain=False)
        publisher.send("event", "stale")
        publisher.update("presence", "nobody", retain=False)
        time.sleep(frozen_s)  # the length of the fault
        broker.thaw()
        wait_for(lambda: subscriber.on("presence"))
        publisher.send("event", "after")
    subscriber.catch_up()
    assert payloads(subscriber, "event") == ["before", "after"]
    assert set(payloads(subscriber, "presence")) == {"nobody"}
    assert payloads(subscriber, "status")[-2:] == ["online", "offline"]
    assert "did not reach the broker in time: 1." in caplog.text


def test_an_absent_broker_is_logged_once_and_gets_the_state_when_it_comes(
    broker, caplog, monkeypatch
):
    caplog.set_level("INFO")
    broker.kill()
    with publishing_to(broker.url) as publisher:
        publisher.update("health", "old", retain=True)
        publisher.update("health", "new", retain=True)
        wait_for(lambda: publisher.link.error)
        descriptors = []
        for _ in range(4):
            publisher.send("event", "wakes it")
            time.sleep(publishing.FIRST_PAUSE_S)
            descriptors.append(psutil.Process().num_fds())
        subscriber = broker.start().subscriber()
        wait_for(lambda: payloads(subscriber, "health")[-1:] == ["new"])
        wait_for(lambda: "works again. Failures:" in caplog.text)
    assert caplog.text.count("cannot be reached") == 1
    assert descriptors[-1] <= descriptors[0] + 1  # one attempt may be under way


def test_after_an_outage_the_last_visitor_is_told_but_not_their_event(broker, monkeypatch):
    monkeypatch.setattr(announcer, "REPEAT_STATE_AFTER_S", ())
    monkeypatch.setattr(outbox, "SEND_WITHIN_S", 0.3)
    with Relay(broker.port) as relay, publishing_to(relay.url) as publisher:
        subscriber = broker.subscriber()
        publisher.introduce([ANNA])
        wait_for(lambda: publisher.link.state == "connected")
        relay.is_cut = True
        wait_for(lambda: publisher.link.state == "failing")
        publisher.send("seen", '{"visitor": "Anna", "member": "anna"}')
        publisher.send("event", "anna")
        time.sleep(0.5)  # the length of the fault
        relay.is_cut = False
        told = wait_for(lambda: subscriber.last("seen"))
        assert told["last_visitor"] == "Anna" and not {"visitor", "member"} & told.keys()
        assert told["members_ago_s"]["anna"] >= 0.5 <= told["visit_ago_s"]
        assistant = broker.subscriber()  # it can be slower to return than the door
        assert not assistant.on("seen")
        assistant.publish("homeassistant/status", "online")
        assert wait_for(lambda: assistant.last("seen"))["last_visitor"] == "Anna"
        assert not subscriber.on("event")


def test_closing_does_not_wait_for_ever_on_a_frozen_broker(broker, monkeypatch, caplog):
    monkeypatch.setattr(publishing, "DELIVER_WITHIN_S", 0.5)
    broker.freeze()
    with publishing_to(broker.url) as publisher:
        publisher.send("event", "anna")
    assert "did not reach the broker in time: 1." in caplog.text


def test_discovery_and_state_are_sent_again_when_home_assistant_starts(broker, monkeypatch):
    monkeypatch.setattr(announcer, "REPEAT_STATE_AFTER_S", ())
    watcher = broker.subscriber()
    with publishing_to(broker.url) as publisher:
        publisher.introduce([ANNA, ZOE])
        publisher.update("presence", "anna", retain=False)
        wait_for(lambda: watcher.on("presence"))
        assistant = broker.subscriber()
        assistant.publish("homeassistant/status", "online")
        wait_for(lambda: assistant.on("presence"))
    assert [message.retain for message in assistant.on("config")] == [True, False]
    assert members(assistant.last("config"))["member_zoe-muller"]["name"] == ZOE.name
    assert "snapshot" not in assistant.last("config")["components"]


def test_a_removed_person_disappears_even_if_the_door_was_off_at_the_time(broker):
    with publishing_to(broker.url) as publisher:
        publisher.introduce([ANNA, ZOE])
    subscriber = broker.subscriber()
    with publishing_to(broker.url) as publisher:
        wait_for(lambda: "online" in payloads(subscriber, "status"))
        assert len(subscriber.on("config")) == 1  # with no model yet, nobody is removed
        publisher.introduce([ANNA])
    subscriber.catch_up()
    _, farewell, final = subscriber.json("config")
    assert members(farewell)["member_zoe-muller"] == {"platform": "binary_sensor"}
    assert list(members(final)) == ["member_anna"]


@pytest.mark.parametrize(
    "junk", [b"\xff", b"[]", b'{"components": {"a": 1}}', b"[" * 9999], ids=len
)
def test_nothing_that_comes_in_disturbs_the_door(broker, junk):
    subscriber = broker.subscriber()
    for topic in (CONFIG, "homeassistant/status", "edgeface/front-door/command"):
        subscriber.publish(topic, junk, retain=True)
    with publishing_to(broker.url) as publisher:
        publisher.introduce([ANNA])
        publisher.send("event", "anna")
    subscriber.catch_up()
    assert payloads(subscriber, "event") == ["anna"]
    assert list(members(json.loads(subscriber.on("config")[-1].payload))) == ["member_anna"]


def test_discovery_can_be_turned_off(broker):
    subscriber = broker.subscriber()
    with publishing_to(broker.url, home_assistant=HomeAssistantSettings(discovery=False)) as door:
        door.introduce([ANNA])
    subscriber.catch_up()
    assert {message.topic for message in subscriber.received} == {"edgeface/front-door/status"}


def log_in(url, **options):
    with Connection(MqttSettings(url=url, **options), "test") as connection:
        connection.confirm()


def test_a_wrong_password_is_named_but_not_shown(tmp_path):
    with Mosquitto(tmp_path, users={"door": "s3cret"}) as broker:
        log_in(broker.url, username="door", password="s3cret")
        with pytest.raises(EdgefaceError, match=r"refused the login.*password") as error:
            log_in(broker.url.replace("//", "//door:s3cret2@"))
        assert "s3cret" not in str(error.value)
        with pytest.raises(EdgefaceError, match=r"password file .*none cannot be read"):
            log_in(broker.url, username="door", password_file=tmp_path / "none")
        with pytest.raises(EdgefaceError, match="mqtt:// or mqtts://"):
            log_in(broker.url.replace("mqtt:", "mqtts:"))


def test_tls_verifies_the_broker_and_presents_a_client_certificate(tmp_path):
    (server, server_key), (client, client_key) = (certificate(tmp_path, n) for n in ("a", "b"))
    listener = f"certfile {server}\nkeyfile {server_key}\ncafile {client}\nrequire_certificate true"
    identity = {"cert_file": client, "key_file": client_key}
    with Mosquitto(tmp_path, listener=listener, scheme="mqtts") as broker:
        log_in(broker.url, ca_file=server, **identity)
        for url, options, cause in [
            (broker.url, identity, "not trusted"),
            (broker.url, {"ca_file": client, **identity}, "not trusted"),
            (f"mqtts://localhost:{broker.port}", {"ca_file": server, **identity}, "not trusted"),
            (broker.url, {"ca_file": server}, "client certificate"),
            (broker.url, {"ca_file": server_key}, "ca_file is not"),
            (broker.url, {"cert_file": client, "key_file": server_key}, "key_file is not"),
            (broker.url.replace("mqtts:", "mqtt:"), {}, "mqtt:// or mqtts://"),
        ]:
            with pytest.raises(EdgefaceError, match=cause):
                log_in(url, **options)


def holds_names(broker):
    """The topics under which a new subscriber learns a member's name."""
    return {m.topic for m in broker.subscriber().received if ANNA.name.encode() in m.payload}


def announce(broker, **options):
    with publishing_to(broker.url, **options) as publisher:
        publisher.introduce([ANNA])


@pytest.mark.parametrize(
    ("change", "left"),
    [
        ({"device": "porch"}, {"homeassistant/device/edgeface_porch/config"}),
        ({"home_assistant": {"discovery": False}}, set()),
        ({"device": "porch", "home_assistant": {"discovery": False}}, set()),
        ({"home_assistant": {"prefix": "a/b"}}, {"a/b/device/edgeface_front-door/config"}),
    ],
)
def test_no_name_stays_under_settings_that_were_changed_while_the_door_was_off(
    broker, change, left
):
    announce(broker)
    assert holds_names(broker) == {CONFIG}
    announce(broker, **change)
    assert holds_names(broker) == left


@pytest.mark.parametrize(("device", "left"), [("front-door", {CONFIG}), ("porch", set())])
def test_a_door_takes_back_only_what_its_next_settings_will_not_keep_up(broker, device, left):
    with publishing_to(broker.url) as publisher:
        publisher.introduce([ANNA])
        publisher.hand_over(Settings(device=device, reset_s=3))
    assert holds_names(broker) == left


def test_neither_another_door_that_is_off_nor_a_clone_at_work_is_harmed(broker):
    announce(broker, serial="another door", device="garden")
    with publishing_to(broker.url, device="cloned") as clone:
        clone.introduce([ANNA])
        wait_for(lambda: len(holds_names(broker)) == 2 and broker.subscriber().on("cloned/status"))
        announce(broker)
        assert len(holds_names(broker)) == 3


@contextlib.contextmanager
def guarded(tmp_path, rules):
    (tmp_path / "acl").write_text(rules)
    with Mosquitto(tmp_path, listener=f"acl_file {tmp_path / 'acl'}") as broker:
        yield broker


@pytest.mark.parametrize(
    ("rules", "dropped"),
    [
        ("topic readwrite homeassistant/#", "edgeface/front-door/event"),
        ("topic readwrite homeassistant/#\ntopic read edgeface/#", "edgeface/front-door/event"),
        ("topic readwrite #\ntopic deny edgeface/+/event", "edgeface/front-door/event. In"),
        ("topic readwrite edgeface/#", f"to {CONFIG}. In"),
    ],
)
def test_what_an_access_list_drops_is_logged_even_by_a_short_run(tmp_path, caplog, rules, dropped):
    with guarded(tmp_path, rules) as broker, publishing_to(broker.url) as publisher:
        publisher.send("event", "anna")
    assert dropped in publisher.link.error
    assert publisher.link.error in caplog.text


@pytest.mark.parametrize("rules", ["documented", "topic write #"])
def test_an_access_list_that_lets_everything_through_raises_no_alarm(tmp_path, caplog, rules):
    if rules == "documented":
        page = (needs.ROOT / "docs/reference/mqtt.md").read_text()
        rules = "\n".join(re.findall(r"(?m)^ *(topic .*)", page))
    with guarded(tmp_path, rules) as broker:
        subscriber = broker.subscriber()
        with publishing_to(broker.url) as publisher:
            publisher.introduce([ANNA])
            publisher.send("event", "anna")
        subscriber.catch_up()
    assert payloads(subscriber, "event") == ["anna"] and subscriber.on("config")
    assert publisher.link.error is None and "drops" not in caplog.text


def test_a_mended_access_list_ends_the_alarm_and_gets_the_states(tmp_path, monkeypatch):
    monkeypatch.setattr(access, "RETRY_S", 0.1)
    with guarded(tmp_path, "topic readwrite other") as broker, publishing_to(broker.url) as door:
        subscriber = broker.subscriber()
        door.send("event", "dropped")
        wait_for(lambda: "front-door/event" in (door.link.error or ""))
        (tmp_path / "acl").write_text("topic readwrite #")
        broker.reload()
        wait_for(lambda: door.link == ("connected", None))
        wait_for(
            lambda: subscriber.on("config") and payloads(subscriber, "status")[:1] == ["online"]
        )
        assert not subscriber.on("event")
