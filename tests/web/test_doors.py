"""The page and its daemons: settings, pictures and the pause."""

import json
import os
import signal
import socket
import subprocess

import psutil
import pytest

from edgeface.control import channel
from edgeface.model.manifest import read_manifest
from edgeface.service.sinks import page
from lab import needs
from lab.rig import cameras, clips, scenes
from lab.rig.mosquitto import HOST, Mosquitto, free_port, wait_for
from lab.rig.page import PASSWORD, Client
from tests.sources.test_idle_decoder import FPS, porch


def test_settings_are_tried_before_they_are_saved_and_then_used(house):
    client = house.move_in().plug_in().start_door().start_page()
    before, pid = house.config.read_text(), house.status().pid
    closed = f"{HOST}:{free_port()}"
    (other := house.folder / "other").mkdir()
    second = house.enter_context(Mosquitto(other, users={"door": "it's #1"}))
    refused = [
        client.submit("save-camera", source=f"http://me:typed-secret@{closed}/x", rotation=0),
        client.submit("save-camera", source="my camera", rotation=0),
        client.submit("save-broker", url=closed),
        client.submit("save-broker", url=second.url, username="door", broker_password="wrong"),
        client.submit("save-visits", keep="yes", max_age_days=0),
        client.submit("areas", zone_left=50, zone_top=0, zone_right=10, zone_bottom=100),
    ]
    causes = (
        "cannot be used",
        "must be a number",
        "be reached",
        "refused the login",
        "Days to keep",
        "left",
    )
    for text, cause in zip(refused, causes, strict=True):
        assert cause in text and "Saved" not in text and "typed-secret" not in text
    assert house.config.read_text() == before

    heard = second.subscriber()
    login = {"url": second.url, "username": "door", "broker_password": "it's #1"}
    assert "Saved. Logged in" in client.submit("save-broker", **login)
    assert "s #1" not in client.last.text
    assert "never goes to a new" in client.submit("save-broker", url=closed, username="door")
    assert "Saved" in client.submit(
        "save-camera", source=f"http://{house.source.split('@')[1]}", rotation=0
    )
    client.submit("save-recognition", strictness="strict")
    assert read_manifest(house.model).strictness == house.settings.web.strictness == "strict"
    assert house.settings.source == house.source
    assert house.config.read_text().startswith(before[: before.index("  url")])
    wait_for(lambda: heard.last("health").get("model") == read_manifest(house.model).id)
    assert house.status().pid == pid


def test_the_suggested_substream_is_tried_and_saved_and_no_secret_is_shown(house):
    clip = clips.encode(house.folder / "porch.ts", porch((0, 0), clock=True), "-g 10", FPS)
    server = house.enter_context(cameras.rtsp_server(house.folder))
    house.enter_context(cameras.playing(clip, f"{server}/stream1"))
    house.config.write_text(f"model: model.edgeface\nsource: '{server}/stream1'\n")
    client, host = house.move_in().start_page(), server.partition("@")[2]
    form = {"source": f"rtsp://{host}", "rotation": 0}
    assert f"rtsp://USER:PASSWORD@{host}/stream2" in client.read("settings")
    assert "s3cret" not in client.last.text
    assert "The substream has failed" in client.submit("save-camera", suggested=1, **form)
    assert "s3cret" not in client.last.text and house.settings.camera.substream is None

    house.enter_context(cameras.playing(clip, f"{server}/stream2"))
    assert "and its substream work" in client.submit("save-camera", suggested=1, **form)
    assert house.settings.camera.substream == f"{server}/stream2"
    assert "stream2" not in client.read("settings") and "s3cret" not in client.last.text


def test_a_doorbell_on_a_battery_is_chosen_with_its_camera_and_then_rests(house):
    house.move_in().plug_in()
    house.config.write_text(house.config.read_text().replace(house.source, "/dev/no-camera"))
    client = house.start_door().start_page()
    form = {"source": house.source, "rotation": 0, "bell": "battery"}
    assert "“Seconds to look after a ring”" in client.submit("save-camera", watch_s=0, **form)
    assert "Saved. The camera works" in client.submit("save-camera", watch_s=30, **form)
    assert (house.settings.ring.enabled, house.settings.ring.watch_s) == (True, 30)
    assert house.status().camera == "standby" and "rests until the bell" in client.read("settings")
    wait_for(lambda: "Waiting for a ring" in client.read())
    client.submit("save-broker", url="")
    assert "Cannot hear the bell" in client.read()

    for bell, enabled in {"yes": True, "no": False}.items():
        assert "camera works" not in client.submit("save-camera", **form | {"bell": bell})
        assert (house.settings.ring.enabled, house.settings.ring.watch_s) == (enabled, None)
    wait_for(lambda: house.status().camera == "ok")


def test_each_door_has_its_own_picture_zone_and_pause(house):
    house.move_in().plug_in().start_door()
    (back := house.folder / "door-back.yaml").write_text(
        f"device: back\nmodel: model.edgeface\nsource: '{house.source}'"
    )
    client = house.start_door(back).start_page()
    house.come(0)

    def faces(door):
        answer = client.get("picture", params={"door": door})
        return json.loads(answer.headers["X-Seen"])["faces"] if answer.ok else None

    (face,) = wait_for(lambda: [each for each in faces("back") or [] if each["name"] == "Ada"])
    left, top, right, bottom = face["box"]
    assert 0.3 < left < 0.5 < right < 0.7 and 0.2 < top < 0.5 < bottom < 0.8
    client.submit("areas", door="back", zone_left=0, zone_top=0, zone_right=20, zone_bottom=100)
    assert "zone" in back.read_text() and "zone" not in house.config.read_text()
    wait_for(lambda: faces("back") == [])
    assert "Back · Paused until" in client.submit("pause", door="back", on="1")
    assert "paused" in client.get("picture?door=back").json()["why"]
    wait_for(lambda: "Front door · Watching Ada is at the door" in client.read())
    assert "Paused" not in client.submit("pause", door="back")

    listening = [c for c in psutil.Process(house.status().pid).net_connections() if not c.raddr]
    assert listening == []
    house.door.stop()
    assert "Back · Not running" in client.read()


def test_the_doctor_looks_only_while_somebody_does(house):
    client = house.plug_in().start_door().start_page()  # before there is any model
    house.camera.show([scenes.empty_room() // 16])

    def advice():
        return client.get("picture?advice=1").headers.get("X-Seen", "")

    wait_for(lambda: "too dark" in advice(), every_s=0.2)
    wait_for(lambda: not psutil.Process(house.page.process.pid).children())


@pytest.fixture
def sink(tmp_path):
    reloads = []
    sink = page.Page(tmp_path / "config.yaml", {"reload": lambda: reloads.append(1)})
    sink.show(page.Snapshot(channel.Status(source="0")))
    sink.reloads = reloads
    yield sink
    sink.close()


def test_frames_are_wanted_only_after_a_picture_was_asked_for(sink, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "PICTURE_S", 0)
    for ask, wanted in (("status", False), ("picture", True)):
        assert channel.ask(tmp_path / "config.yaml", channel.Question(ask=ask))
        assert sink.wants_frames is wanted
    wait_for(lambda: not sink.wants_frames)


def test_the_socket_outlives_nonsense_and_serves_no_other_user(sink, tmp_path, monkeypatch):
    def say(line):
        with socket.socket(socket.AF_UNIX) as caller:
            caller.connect(channel.address(tmp_path / "config.yaml"))
            try:
                caller.sendall(line)
                return caller.recv(1)
            except ConnectionError:
                return b""

    for line in (b"\n", b"\xff\n", b'{"ask": "stop"}\n', b"[" * 70_000) * 3:
        assert say(line) == b""
    assert say(b'{"ask": "reload"}\n') and sink.reloads == [1]
    monkeypatch.setattr(
        channel, "CREDENTIALS", type("", (), {"size": 12, "unpack": lambda _: (1, 7)})
    )
    monkeypatch.setattr(os, "geteuid", lambda: 8)
    assert say(b'{"ask": "reload"}\n') == b"" and sink.reloads == [1]


def test_the_demo_leaves_its_door_running_with_the_page_and_then_nothing(tmp_path):
    command = [needs.EDGEFACE, "demo", "--web"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as demo:
        try:
            url, key = next(line for line in demo.stdout if "key=" in line).split("welcome?key=")
            client = Client(url.strip(), password=None)
            client.post("welcome", {"key": key.strip(), "password": PASSWORD, "again": PASSWORD})
            assert client.url.startswith(f"http://{HOST}:") and "Person 2" in client.read()
            wait_for(lambda: client.get("picture").ok)
            children = psutil.Process(demo.pid).children()
        finally:
            demo.send_signal(signal.SIGTERM)
    assert demo.returncode == 0 and not any(child.is_running() for child in children)
