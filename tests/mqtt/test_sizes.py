"""Large messages, in both directions and both versions of MQTT, against a real Mosquitto."""

import contextlib
import json

import cv2
import numpy as np
import paho.mqtt.client as paho
import pytest
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from edgeface.demo.broker import embedded_broker
from edgeface.model.person import Person
from edgeface.mqtt import access
from edgeface.mqtt import publisher as publishing
from edgeface.mqtt.client import CHUNK_BYTES, MAX_PACKET_BYTES
from edgeface.mqtt.connection import Connection
from edgeface.mqtt.pictures import labelled_jpeg, shrunk
from edgeface.settings.mqtt import MqttSettings
from lab.rig.mosquitto import HOST, Mosquitto, Subscriber, wait_for
from lab.rig.relay import UNACCEPTABLE_VERSION, Relay
from tests.mqtt.test_publisher import payloads, publishing_to

VERSIONS = {"5": None, "3.1.1": UNACCEPTABLE_VERSION}
NOISE = np.random.default_rng(0).integers(0, 256, (360, 480, 3), np.uint8)
PICTURE = labelled_jpeg(NOISE, "run-e1", "run-v1")  # of 200 kB


@contextlib.contextmanager
def linked(folder, version, limit="", **link):
    with (
        Mosquitto(folder, listener=limit) as broker,
        Relay(broker.port, VERSIONS[version], **link) as relay,
    ):
        yield broker, relay


@pytest.mark.parametrize("version", VERSIONS)
def test_a_huge_message_is_not_kept_and_the_next_is_heard(tmp_path, version):
    heard = []
    with linked(tmp_path, version) as (broker, relay):
        other = broker.subscriber()
        other.publish("homeassistant/status", bytes(4 * MAX_PACKET_BYTES), retain=True)
        with Connection(MqttSettings(url=relay.url), "door", on_message=heard.append) as door:
            door.subscribe("homeassistant/status")
            door.confirm()
            other.publish("homeassistant/status", "online")
            door.confirm()
    assert heard[-1].payload == b"online"
    assert max(len(each.payload) for each in heard) <= MAX_PACKET_BYTES + CHUNK_BYTES
    assert (relay.bytes_to_client < 1000) == (version == "5")


def test_a_property_that_paho_cannot_read_does_not_end_the_connection(tmp_path):
    properties = Properties(PacketTypes.PUBLISH)
    properties.UserProperty = ("saved by", "\ufeffNotepad")
    with Mosquitto(tmp_path) as broker:
        other = paho.Client(paho.CallbackAPIVersion.VERSION2, protocol=paho.MQTTv5)
        other.connect(HOST, broker.port)
        sent = other.publish("homeassistant/status", "x", 1, True, properties)
        wait_for(lambda: other.loop() or sent.is_published())
        with Connection(MqttSettings(url=broker.url), "door") as door:
            door.subscribe("homeassistant/status")
            door.confirm()


@pytest.mark.parametrize(
    "answer", [UNACCEPTABLE_VERSION, b"", b"\x20\x02\x00\x02", b"\x20\x02\0\5"]
)
def test_a_broker_without_mqtt_5_works_however_it_says_so(tmp_path, answer):
    with Mosquitto(tmp_path) as broker, Relay(broker.port, answer) as relay:
        subscriber = broker.subscriber()
        with publishing_to(relay.url) as publisher:
            publisher.send("event", "anna")
        subscriber.catch_up()
        assert payloads(subscriber, "event") == ["anna"]


def test_a_broker_that_misreads_mqtt_5_and_waits_works_too():
    with embedded_broker() as port, contextlib.closing(Subscriber(port)) as subscriber:
        with publishing_to(f"mqtt://{HOST}:{port}") as publisher:
            publisher.send("event", "anna")
        assert wait_for(lambda: payloads(subscriber, "event"), 10) == ["anna"]


@pytest.mark.parametrize(
    ("version", "limit", "link"),
    [
        ("5", "max_packet_size 65536", {}),
        ("3.1.1", "max_packet_size 65536", {}),
        ("5", "message_size_limit 65536", {}),
        ("5", "", {"bytes_per_s": 150_000}),
    ],
    ids=["stated", "hangs up", "drops it", "slow"],
)
def test_a_picture_never_costs_its_event_and_later_ones_are_made_to_fit(
    tmp_path, monkeypatch, caplog, version, limit, link
):
    monkeypatch.setattr(access, "ECHO_S", 0.1)
    monkeypatch.setattr(publishing, "END_PICTURE_WITHIN_S", 1.0)
    with linked(tmp_path, version, limit, **link) as (broker, relay):
        subscriber, said = broker.subscriber(), []
        with publishing_to(relay.url) as publisher:

            def a_picture_arrives():
                said.append(str(len(said)))
                publisher.send("snapshot", PICTURE)
                publisher.send("event", said[-1])
                wait_for(lambda: payloads(subscriber, "event") == said, 10)
                return [
                    each.payload for each in subscriber.on("snapshot") if each.payload != PICTURE
                ]

            [jpeg, *_] = wait_for(a_picture_arrives, 20, every_s=0.3)
    assert b'"event_id": "run-e1"' in jpeg
    assert cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR) is not None
    assert "pictures are made smaller" in caplog.text and "access list" not in caplog.text
    if version == "5" and "max_packet_size" in limit:
        assert said == ["0"] and payloads(subscriber, "status").count("online") == 1


def test_the_last_event_of_a_run_outlives_its_picture(tmp_path):
    with linked(tmp_path, "3.1.1", "max_packet_size 65536") as (broker, relay):
        subscriber = broker.subscriber()
        with publishing_to(relay.url) as publisher:
            for name, payload in [("event", "a"), ("snapshot", PICTURE), ("event", "b")] * 2:
                publisher.send(name, payload)
        subscriber.catch_up()
        assert payloads(subscriber, "event") == ["a", "b"] * 2


def test_a_picture_that_cannot_be_made_to_fit_is_left_out():
    assert shrunk(PICTURE, 500) is None


@pytest.mark.parametrize(
    ("version", "limit"),
    [("5", "max_packet_size"), ("3.1.1", "max_packet_size"), ("5", "message_size_limit")],
)
def test_too_large_a_discovery_document_is_named_and_costs_no_event(tmp_path, version, limit):
    with linked(tmp_path, version, f"{limit} 20000") as (broker, relay):
        subscriber = broker.subscriber()
        with publishing_to(relay.url) as publisher:
            publisher.introduce([Person(f"p{number}", "Anna") for number in range(30)])
            publisher.send("event", "anna")
            wait_for(lambda: "announce the door" in (publisher.link.error or ""), 20)
            assert publisher.link.state == "connected"
        subscriber.catch_up()
        assert payloads(subscriber, "event") == ["anna"]
        assert all("member_p0" not in json.dumps(each) for each in subscriber.json("config"))
