"""Readers that are slow, stuck or gone, and what must never be written to them."""

import contextlib
import json
import os
import subprocess

import pytest

from edgeface.control.status import read_status
from edgeface.demo.clip import write_mjpeg
from edgeface.service.sinks import console
from edgeface.service.snapshot import Report
from edgeface.sources.fake import FakeCamera
from lab import needs
from lab.rig import cameras
from lab.rig.mosquitto import Mosquitto, wait_for
from lab.rig.running import Running


def full_pipe():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with contextlib.suppress(BlockingIOError):
        while True:
            os.write(writer, b"\n" * 4096)
    os.set_blocking(writer, True)
    return reader, writer


@contextlib.contextmanager
def door(household, source, *flags, **options):
    command = [needs.EDGEFACE, "run", "--model", household.model, "--source", source, *flags]
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def clip(household, tmp_path_factory):
    path = tmp_path_factory.mktemp("clip") / "door.avi"
    write_mjpeg(path, iter(household.frames("ada")))
    return path


@pytest.mark.parametrize("fault", ["stuck", "gone", "never opened"])
def test_the_door_works_and_stops_whatever_becomes_of_its_outputs(household, tmp_path, fault):
    reader, writer = full_pipe()
    if fault == "gone":
        os.close(reader)
    os.mkfifo(tmp_path / "status.new")  # opening it to write waits for ever
    options = {"stdout": writer, "stderr": writer}
    options["env"] = os.environ | {"RUNTIME_DIRECTORY": str(tmp_path)}
    if fault == "never opened":
        options["preexec_fn"] = lambda: os.closerange(1, 3)
    scene = FakeCamera(household.empty)
    with (
        Mosquitto(tmp_path) as broker,
        cameras.mjpeg_camera(scene) as url,
        door(household, url, "--mqtt", broker.url, **options) as process,
    ):
        subscriber = broker.subscriber()
        scene.show(household.frames("ada"))
        wait_for(lambda: subscriber.last("event").get("person") == "ada")
        scene.clear()
        wait_for(lambda: subscriber.last("event")["event_type"] == "left")
        assert subscriber.last("presence")["who"] == "nobody"
        process.terminate()
        assert process.wait(60) == 0


@pytest.mark.parametrize("then", ["read", "stopped"])
def test_a_recording_waits_for_its_reader_until_it_is_stopped(household, clip, tmp_path, then):
    reader, writer = full_pipe()
    env = os.environ | {"RUNTIME_DIRECTORY": str(tmp_path)}
    with door(household, clip, stdout=writer, stderr=subprocess.PIPE, env=env) as process:
        os.close(writer)
        wait_for(lambda: getattr(read_status(tmp_path / "status.json"), "camera", "") == "ended")
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)  # longer than a door that is stopping would wait
        if then == "read":
            with os.fdopen(reader) as lines:
                events = [json.loads(line) for line in lines if line.strip()]
            assert [event["event_type"] for event in events] == ["recognized", "left"]
        else:
            process.terminate()
            assert b"did not take in time: 2." in process.stderr.read()
        assert process.wait(60) == 0


def test_a_run_that_only_prints_ends_quietly_when_its_reader_has_gone(household):
    scene = FakeCamera(household.empty)
    scene.show(household.frames("ada"))
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with cameras.mjpeg_camera(scene) as url, door(household, url, **pipes) as process:
        process.stdout.close()
        assert process.wait(60) == 0
        said = process.stderr.read().decode()
    assert said.count("Broken pipe") == 1 and "Traceback" not in said


@pytest.mark.parametrize(("droppable", "count"), [(True, console.MAX_WAITING_LINES), (False, 3000)])
def test_only_a_cameras_events_are_dropped_when_too_many_wait(droppable, count):
    reader, writer = full_pipe()
    sink = console.Console(writer, on_reader_gone=pytest.fail)
    for number in range(3000):
        sink.event(Report(None, "", None, str(number), droppable))
    printed = b""
    while sink.busy:
        os.set_blocking(reader, False)
        with contextlib.suppress(BlockingIOError):
            printed += os.read(reader, 1 << 20)
    os.close(writer)
    printed += os.read(reader, 1 << 20)
    sink.close()
    assert printed.split() == [str(number).encode() for number in range(count)]


def test_an_address_without_its_scheme_is_shown_nowhere(edgeface, household, tmp_path):
    source = "127.0.0.1/live/s3cret/1.sdp"
    flags = "--model", household.model, "--source", source
    with Mosquitto(tmp_path) as broker, Running(tmp_path, *flags, "--mqtt", broker.url) as run:
        subscriber = broker.subscriber()
        wait_for(lambda: subscriber.last("health").get("camera") == "missing")
        said = [run.status(lambda status: status.camera_error), *subscriber.received]
        said.append(edgeface("doctor", *flags, check=False).stdout)
        run.stop()
    for command in (["run", *flags], ["enroll", tmp_path, "Ada", "--source", source]):
        done = edgeface(*command, check=False)
        assert "does not exist" in done.stderr
        said += [done.stdout, done.stderr]
    assert "s3cret" not in str([*said, run.log, run.notifications])
