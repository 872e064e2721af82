import json
import os
from dataclasses import replace

import cv2
import numpy as np
import pytest

from edgeface.control.instances import Instance
from edgeface.control.status import Status
from edgeface.doctor import check_broker, check_clock, check_model, check_service
from edgeface.doctor.board import check_board
from edgeface.doctor.camera import check_camera
from edgeface.model.file import load_model
from edgeface.settings.mqtt import MqttSettings
from edgeface.settings.schema import Settings
from edgeface.sources.settings import CameraSettings
from lab import needs
from lab.rig import scenes
from lab.rig.mosquitto import Mosquitto, wait_for
from lab.rig.running import Running


@pytest.fixture(scope="module")
def model(household):
    return load_model(household.model)


def footage(folder, image):
    folder.mkdir()
    for number in range(2):
        cv2.imwrite(str(folder / f"{number}.jpg"), image)
    return str(folder)


def visitor(scale=1.0, x=320):
    return scenes.scene((scenes.portrait(0), x, scale))


def backlit():
    needs.shared()  # the Haar cascades find no face this dark
    image = np.full((480, 640, 3), 255, np.uint8)
    image[150:330, 245:395] = scenes.portrait(0) // 6
    return image


def test_a_healthy_door_passes_and_gets_its_picture(edgeface, household, tmp_path):
    config, picture = tmp_path / "config.yaml", tmp_path / "aim.png"
    with Mosquitto(tmp_path, users={"door": "s3cret"}) as broker:
        listener = broker.subscriber()
        settings = {
            "model": str(household.model),
            "source": footage(tmp_path / "frames", visitor()),
            "mqtt": {"url": broker.url, "username": "door", "password": "s3cret"},
        }
        config.write_text(json.dumps(settings))
        report = edgeface(
            "doctor",
            "--config",
            config,
            "--picture",
            picture,
            env={"RUNTIME_DIRECTORY": str(tmp_path)},
        ).stdout
        listener.catch_up()
    assert {(m.topic.rpartition("/")[2], m.payload) for m in listener.received} == {("check", b"")}
    for subject in ("config", "model", "broker", "camera", "frame rate", "light", "faces"):
        assert f"ok    {subject}" in report
    assert "clock" in report and "s3cret" not in report
    assert picture.stat().st_mode & 0o077 == 0
    green = np.argwhere((cv2.imread(str(picture)) == (90, 230, 90)).all(axis=2))
    assert green[:, 1].min() < 480 < green[:, 1].max() and len(green) > 500


def test_every_fault_is_reported_in_one_run(edgeface, tmp_path):
    with Mosquitto(tmp_path, users={"door": "s3cret"}) as broker:
        flags = ["--model", tmp_path / "none", "--source", "/dev/no-camera"]
        flags += ["--mqtt", broker.url.replace("//", "//door:wr0ng@")]
        (tmp_path / "config.yaml").touch()
        done = edgeface("doctor", "--config", tmp_path / "config.yaml", *flags, check=False)
    assert done.returncode == 1
    for remedy in ("scripts/sync-model", "refused the login", "Plug it in"):
        assert remedy in done.stdout
    assert "wr0ng" not in done.stdout + done.stderr


def test_a_broken_config_is_named_by_line(edgeface, tmp_path):
    (tmp_path / "config.yaml").write_text("device: door\nsorce: 0\n")
    done = edgeface("doctor", "--config", tmp_path / "config.yaml", check=False)
    assert done.returncode == 1 and "FAIL  config" in done.stdout and "line 2" in done.stdout


@pytest.mark.parametrize(
    ("image", "camera", "state", "advice"),
    [
        (lambda: visitor(0.3), {}, "FAIL", "Move the camera closer"),
        (lambda: visitor() // 8, {}, "FAIL", "Put a lamp"),
        (backlit, {}, "FAIL", "Backlit"),
        (lambda: cv2.cvtColor(visitor(), cv2.COLOR_BGR2GRAY), {}, "note", "monochrome"),
        (lambda: cv2.rotate(visitor(), cv2.ROTATE_90_CLOCKWISE), {}, "FAIL", "rotation to 270"),
        (visitor, {"rotation": 180}, "FAIL", "rotation to 0"),
        (lambda: visitor(x=120), {"zone": (0.5, 0, 1, 1)}, "FAIL", "outside camera.zone"),
        (visitor, {"fps": 2}, "FAIL", "2.0 frames a second"),
        (scenes.scene, {}, "note", "No face was seen"),
    ],
)
def test_a_poor_view_is_given_its_cause(model, tmp_path, image, camera, state, advice):
    settings = Settings(
        source=footage(tmp_path / "frames", image()), camera=CameraSettings(**camera)
    )
    findings = list(check_camera(settings, None, model.pipeline, None, 3))
    assert state in [finding.state for finding in findings if advice in finding.text], findings


def test_a_camera_that_the_service_holds_is_explained(model, tmp_path):
    settings = Settings(source="/dev/no-camera")
    status = Status("/dev/no-camera", camera="ok", fps=14.8, pid=os.getpid())
    camera, rate, faces = check_camera(settings, status, model.pipeline, None, 3)
    assert (camera.state, rate.state, faces.state) == ("ok", "ok", "note")
    assert "14.8" in rate.text and "systemctl stop edgeface" in faces.text
    *_, faces = check_camera(settings, status, model.pipeline, tmp_path / "aim.jpg", 3)
    assert faces.state == "FAIL"
    _, rate, _ = check_camera(settings, replace(status, fps=3.0), model.pipeline, None, 3)
    assert rate.state == "note" and "busy" in rate.text


@pytest.mark.parametrize(
    ("status", "advice"),
    [
        ({"source": "1"}, "other settings"),
        ({"broker": "connected"}, "other settings"),
        ({"model": None, "model_error": "Permission denied."}, "Permission denied."),
        ({"settings_error": "Line 3 is wrong."}, "Line 3 is wrong."),
        ({"camera_error": "No camera."}, "No camera."),
    ],
)
def test_what_only_the_service_suffers_from_is_reported(model, status, advice):
    healthy = {"source": "0", "model": model.id}
    assert check_service(Status(**healthy), Settings(), model).state == "ok"
    finding = check_service(Status(**healthy | status), Settings(), model)
    assert finding.state == "FAIL" and advice in finding.text


def test_a_password_that_only_the_service_has_is_no_fault(tmp_path):
    with Mosquitto(tmp_path, users={"door": "s3cret"}) as broker:
        door = Settings(mqtt=MqttSettings(url=broker.url, username="door"))
        assert check_broker(door, Status("0", broker="connected")).state == "ok"
        assert check_broker(door, Status("0", broker="failing")).state == "FAIL"


@pytest.mark.parametrize(
    ("rules", "state", "advice"),
    [
        ("topic readwrite homeassistant/#", "FAIL", "read and write edgeface/porch/#"),
        ("topic readwrite homeassistant/#\ntopic read #", "FAIL", "edgeface/porch/#"),
        ("topic readwrite homeassistant/#\ntopic readwrite edgeface/back/#", "FAIL", "porch/#"),
        ("topic readwrite edgeface/#", "FAIL", "homeassistant/device/edgeface_porch/#"),
        ("topic write #", "note", "also read edgeface/porch/#"),
        ("topic readwrite homeassistant/#\ntopic readwrite edgeface/porch/#", "ok", "Logged in"),
    ],
)
def test_the_access_list_is_tried_without_leaving_anything(tmp_path, rules, state, advice):
    (tmp_path / "acl").write_text(rules)
    with Mosquitto(tmp_path, listener=f"acl_file {tmp_path / 'acl'}") as broker:
        finding = check_broker(Settings(device="porch", mqtt={"url": broker.url}), None)
        assert not broker.subscriber().received
    assert finding.state == state and advice in finding.text


def test_a_damaged_model_points_to_rollback(tmp_path):
    (tmp_path / "model").write_bytes(b"worn out")
    model, finding = check_model(tmp_path / "model")
    assert model is None and finding.state == "FAIL" and "model rollback" in finding.text


@pytest.mark.parametrize(
    ("controllers", "journals", "state", "advice"),
    [
        ("cpu io pids", ["run", "var"], "note", ["--enforce-limits", "--keep-journal"]),
        ("cpu memory pids", ["var"], "ok", ["are enforced", "outlasts a reboot"]),
    ],
)
def test_what_a_stock_pi_lacks_is_noted(tmp_path, controllers, journals, state, advice):
    assert not list(check_board(tmp_path))
    files = [f"{place}/log/journal/id/system.journal" for place in journals]
    for name in [*files, "etc/systemd/system/edgeface.service", "sys/fs/cgroup/cgroup.controllers"]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(controllers)
    for finding, words in zip(check_board(tmp_path), advice, strict=True):
        assert finding.state == state and words in finding.text


def test_the_clock_fails_only_when_it_is_surely_wrong():
    installed_s = 1.8e9
    assert check_clock(installed_s + 60, installed_s, True).state == "ok"
    assert check_clock(installed_s + 60, installed_s, False).state == "note"
    assert check_clock(0, installed_s, False).state == "FAIL"


def test_a_door_in_a_unit_of_the_owner_s_own_is_seen_to_run(household, tmp_path):
    (config := tmp_path / "config.yaml").write_text(f"model: {household.model}\nsource: /dev/none")
    with Running(tmp_path, "--wait", "--config", config, service=False):
        assert wait_for(Instance(config).status).source == "/dev/none"
