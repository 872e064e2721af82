"""Two real services on one board, as sync, pull and the doctor find them."""

import io
import json
import shutil
from contextlib import ExitStack

import pytest

from edgeface.control import instances
from edgeface.doctor import check_other_door, examine
from edgeface.remote import door
from edgeface.remote.messages import MARK, Reply, Request
from edgeface.settings.schema import load_settings
from lab.rig.running import Running
from tests.history.doors import Door
from tests.models import variant


@pytest.fixture
def etc(household, tmp_path, monkeypatch):
    monkeypatch.setattr(instances, "SERVICE_CONFIG", tmp_path / "config.yaml")
    monkeypatch.setattr(door, "SERVICE_CONFIG", tmp_path / "config.yaml")
    monkeypatch.setenv("RUNTIME_DIRECTORY", str(tmp_path / "run"))
    shutil.copyfile(household.model, tmp_path / "model")
    configure(tmp_path / "config.yaml", "front")
    configure(tmp_path / "door-back.yaml", "back")
    return tmp_path


def configure(path, name, **more):
    settings = {"device": name, "model": "model", "source": f"/dev/no-camera-{name}"}
    path.write_text(json.dumps(settings | more))


def start(stack, etc, runtime, config):
    (etc / runtime).mkdir()
    service = stack.enter_context(Running(etc / runtime, "--config", etc / config))
    service.status(lambda status: status.model and status.camera_error)
    return service


def ask(data=b"", **request):
    line, replies = Request(model_bytes=len(data), **request).model_dump_json(), io.BytesIO()
    door.serve(io.BytesIO(line.encode() + b"\n" + data), replies)
    lines = replies.getvalue().splitlines()
    return [Reply.model_validate_json(line.removeprefix(MARK)) for line in lines]


def test_sync_waits_for_both_doors_and_the_doctor_tells_them_apart(household, etc):
    new_id = variant(household, etc / "new", "Cleo")
    with ExitStack() as stack:
        front = start(stack, etc, "run", "config.yaml")
        back = start(stack, etc, "run-back", "door-back.yaml")
        [reply] = ask((etc / "new").read_bytes(), action="install")
        assert reply.ok and "at front, back." in reply.text
        assert front.status().model == back.status().model == new_id

        flags = dict.fromkeys(["model", "source", "mqtt"])
        findings = examine(instances.named("back").config, flags, None, 3, None)
        said = {finding.subject: finding.text for finding in findings}
        assert "no-camera-back" in said["service"] and "restart edgeface@back" in said["service"]
        assert "no-camera-front" in said["other door"]

        back.stop()
        [reply] = ask(action="rollback")
        assert reply.ok and "edgeface@back is not running" in reply.text


def test_pull_fetches_the_visits_of_both_once_even_if_a_third_is_broken(etc):
    configure(etc / "door-back.yaml", "back", visits={"enabled": True, "folder": "own"})
    configure(etc / "door-side.yaml", "side")
    (etc / "door-broken.yaml").write_text("sorce: 1")
    Door(etc / "visits", device="front").visit("Ada")
    Door(etc / "own", device="back").visit("Ben")
    *visits, result = ask(action="pull")
    assert sorted(reply.visit.device for reply in visits) == ["back", "front"]
    assert result.ok and "--door broken" in result.text
    assert "edgeface@side stores no visits" in result.text
    assert "edgeface@back stores no" not in result.text


@pytest.mark.parametrize("key", ["device", "source"])
def test_the_doctor_notices_two_doors_with_one_name_or_one_camera(etc, key):
    front = load_settings(etc / "config.yaml")
    configure(etc / "door-back.yaml", "back", **{key: getattr(front, key)})
    finding = check_other_door(instances.named("back"), front)
    assert finding.state == "FAIL" and "has the same" in finding.text
