"""The bell, through a real broker and the installed command."""

import contextlib
import json
import time

import cv2
import numpy as np
import pytest

from edgeface.mqtt.commands import RING_BURST, RING_S, route_ring
from edgeface.mqtt.connection import Message
from edgeface.mqtt.router import Router
from edgeface.settings.schema import Settings
from lab.rig.mosquitto import wait_for
from tests.service.test_pause import SET, Porch

RING = "edgeface/front-door/ring"


@pytest.fixture
def porch(household, tmp_path):
    with contextlib.ExitStack() as stack:
        yield Porch(household, tmp_path, stack)


def ring(porch):
    def answers():
        return [each for each in porch.heard.json("event") if each["event_type"] == "rang"]

    before = len(answers())
    time.sleep(1.1)  # or it would be the last ring still
    porch.heard.publish(RING, "")
    return wait_for(lambda: answers()[before:])[0]


def test_a_flood_of_rings_is_a_few():
    rings, router, now_s = [], Router(), 0
    route_ring(Settings(ring={"enabled": True}), router, lambda: rings.append(now_s), lambda: now_s)
    router.dispatch(Message(RING, b"", retain=True))
    assert rings == []
    for now_s in np.arange(0, 600, 0.05):  # noqa: B007
        router.dispatch(Message(RING, b"x"))
    assert len(rings) == pytest.approx(RING_BURST + 600 / RING_S, abs=1)


def test_no_ring_is_taken_by_default():
    route_ring(Settings(), router := Router(), lambda: pytest.fail("It rang."))
    router.dispatch(Message(RING, b""))


def test_rings_are_answered_and_kept_with_the_times_when_nobody_looked(porch, household, edgeface):
    porch.configure(
        "ring: {enabled: true}\nvisits: {enabled: true}\ncamera: {zone: [0.25, 0, 0.75, 1]}\n"
        "home_assistant: {snapshot: true, pause_switch: true}"
    )
    porch.heard.publish(RING, "", retain=True)
    porch.start()
    assert porch.heard.last("config")["components"]["ring"]["command_topic"] == RING
    porch.scene.show(household.frames("ada"))
    wait_for(lambda: "recognized" in porch.story())
    hers = ring(porch)
    assert (hers["people"], hers["strangers"], hers["unsure"]) == (["ada"], 0, 0)
    picture = cv2.imdecode(np.frombuffer(porch.heard.on("snapshot")[-1].payload, np.uint8), 1)
    assert picture.shape[:2] == (480, 320)
    porch.scene.clear()
    nobodys = ring(porch)
    assert (nobodys["people"], nobodys["reason"]) == ([], "nobody in view")
    porch.heard.publish(SET, "ON")
    porch.run.status(lambda status: status.paused)
    porch.scene.show(household.frames("ben"))
    pictures = len(porch.heard.on("snapshot"))
    unseen = ring(porch)
    assert (unseen["count"], len(porch.heard.on("snapshot"))) == (0, pictures)
    assert porch.story().count("rang") == 3
    porch.run.stop()
    kept = json.loads(edgeface("visits", "--json", "--folder", porch.card / "visits").stdout)
    assert {each["visit_id"]: (each["name"], each["rings"]) for each in kept["visits"]} == {
        hers["visit_ids"][0]: ("Ada", 1),
        nobodys["visit_id"]: (None, 1),
        unseen["visit_id"]: (None, 1),
    }
    assert [gap["state"] for gap in kept["gaps"]] == ["stopped", "paused"]


def test_a_doorbell_on_a_battery_is_left_alone_between_rings(porch, household):
    porch.configure("ring: {enabled: true, watch_s: 6}")
    porch.scene.show(household.frames("ada"))
    status = porch.start(camera="standby")
    time.sleep(1)
    assert (status.problem, porch.scene.opened) == (None, 0)
    assert ring(porch)["people"] == ["ada"]
    porch.run.status(lambda status: status.camera == "standby")
    wait_for(lambda: porch.scene.closed == porch.scene.opened and porch.story()[-1] == "left")
    porch.scene.fault = "cut"
    assert ring(porch)["reason"] == "the camera gave no picture"
    porch.run.status(lambda status: status.camera == "standby" and status.camera_error)
