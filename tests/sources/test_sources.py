"""One contract for every camera, then what is particular to each kind of camera."""

import contextlib
import sys
import threading
import time
from itertools import islice, pairwise

import cv2
import numpy as np
import psutil
import pytest

from edgeface.errors import EdgefaceError
from edgeface.sources import CameraFault, live, open_source, opening, picamera, stream, usb
from edgeface.sources.awaited import Awaited
from edgeface.sources.fake import FakeCamera
from edgeface.sources.settings import CameraSettings
from lab.rig import cameras, clips
from lab.rig.mosquitto import HOST, free_port, wait_for

BLUE, RED = (200, 30, 30), (30, 30, 200)


def picture(colour, size=(320, 240)):
    image = np.full((size[1], size[0], 3), colour, np.uint8)
    image[:40, :40] = 255  # marks the top left corner
    return image


def shows(frame, colour):
    return frame is not None and np.abs(frame.image()[100, 100] - np.array(colour)).max() < 20


def frame_of(source, colour):
    def look():
        with contextlib.suppress(CameraFault):
            frame = source.read(0.1)
            return shows(frame, colour) and frame

    return wait_for(look)


def is_shown(source):
    with contextlib.suppress(CameraFault):
        return source.read(0.1)


def fault_of(source, *states):
    def look():
        try:
            source.read(0.1)
        except CameraFault as fault:
            return fault.state in states and fault

    return wait_for(look)


@pytest.fixture
def scene():
    return FakeCamera(picture(BLUE))


@pytest.fixture
def webcam(scene, monkeypatch, tmp_path):
    monkeypatch.setattr(cv2, "VideoCapture", cameras.v4l2_capture(scene))
    monkeypatch.setattr(usb, "BY_ID", tmp_path)
    return "/dev/null"  # a device node that every machine has


@pytest.fixture(params=["fake", "usb", "picamera", "mjpeg", "snapshot", "h264", "h265", "paired"])
def camera(request, scene, monkeypatch, tmp_path):
    """What to give `open_camera`."""
    if request.param == "fake":
        yield scene
    elif request.param == "usb":
        yield request.getfixturevalue("webcam")
    elif request.param == "picamera":
        monkeypatch.setitem(sys.modules, "picamera2", cameras.picamera2_module(scene))
        yield "picamera"
    elif request.param in cameras.ENCODERS:
        with cameras.rtsp_camera(scene, tmp_path, request.param) as url:
            yield url
    elif request.param == "paired":
        with cameras.rtsp_camera(scene, tmp_path) as url:
            yield url, f"{url}?small"
    else:
        with cameras.mjpeg_camera(scene) as url:
            yield url if request.param == "mjpeg" else url.replace("stream", "snapshot")


def open_camera(camera, settings=None):
    if isinstance(camera, tuple):
        camera, substream = camera
        settings = (settings or CameraSettings()).model_copy(update={"substream": substream})
    return (
        camera.open(settings) if isinstance(camera, FakeCamera) else open_source(camera, settings)
    )


def test_a_camera_gives_turned_frames_in_blue_green_red_and_is_released(camera, scene):
    with open_camera(camera, CameraSettings(rotation=90)) as source:
        first = frame_of(source, BLUE)
        assert source.live
        assert first.size == (240, 320)
        assert first.image()[10, -10].min() > 230
        assert frame_of(source, BLUE).time_s > first.time_s
    wait_for(lambda: scene.closed == scene.opened)
    wait_for(lambda: "camera" not in [thread.name for thread in threading.enumerate()])


def test_a_disconnected_camera_is_left_alone_until_it_is_connected(camera, scene, monkeypatch):
    with open_camera(camera) as source:
        source.disconnect()
        assert source.read(0.3) is None
        assert scene.opened == 0
        source.connect()
        before = frame_of(source, BLUE)
        source.disconnect()
        wait_for(lambda: scene.closed == scene.opened)
        opened = scene.opened
        scene.show([picture(RED)])
        with monkeypatch.context() as impatient:
            impatient.setattr(live, "STALL_S", 0.2)
            impatient.setattr(live, "HUNG_S", 0.2)
            source.retry()
            assert source.read(2 * live.FIRST_PAUSE_S) is None
        assert scene.opened == opened > 0
        source.connect()
        after = next(iter(source))
        assert shows(after, RED)
        assert after.time_s > before.time_s + 2 * live.FIRST_PAUSE_S


def test_a_failed_camera_is_not_retried_while_disconnected_and_at_once_when_asked(
    camera, scene, monkeypatch
):
    monkeypatch.setattr(live, "FIRST_PAUSE_S", 1000)
    monkeypatch.setattr(live, "LONGEST_PAUSE_S", 1000)
    for ask in ("retry", "connect"):
        scene.fault = "cut"
        with open_camera(camera) as source:
            fault_of(source, "missing")
            if ask == "connect":
                source.disconnect()
                source.retry()
                assert source.read(0.3) is None
            scene.fault = None
            wait_for(lambda: getattr(source, ask)() or is_shown(source))  # noqa: B023 (a relay starts slowly)
        wait_for(lambda: scene.closed == scene.opened)


def test_an_awaited_camera_is_not_opened_while_disconnected(scene):
    with Awaited(scene.open) as source:
        source.disconnect()
        assert [source.read(0.1), source.read(0.1), scene.opened] == [None, None, 0]
        source.connect()
        frame_of(source, BLUE)


def test_a_slow_reader_gets_the_newest_frame_and_no_backlog(camera, scene):
    with open_camera(camera) as source:
        first = frame_of(source, BLUE)
        busy_from_s = time.monotonic()
        time.sleep(0.7)  # the reader is busy while ten frames arrive
        busy_s = time.monotonic() - busy_from_s
        assert frame_of(source, BLUE).time_s - first.time_s > busy_s / 2


def test_a_camera_that_is_missing_at_the_start_or_cut_later_is_reported_and_reopened(camera, scene):
    scene.fault = "cut"
    with open_camera(camera) as source:
        assert "s3cret" not in str(fault_of(source, "missing"))
        scene.fault = None
        before = frame_of(source, BLUE)
        scene.fault = "cut"
        fault_of(source, "missing")
        scene.show([picture(RED)])
        scene.fault = None
        assert frame_of(source, RED).time_s > before.time_s


def test_a_stalled_camera_is_reported_and_reopened(camera, scene, monkeypatch):
    for module in (live, opening, picamera, stream):
        monkeypatch.setattr(module, "STALL_S", 1.0)
    with open_camera(camera) as source:
        frame_of(source, BLUE)
        scene.fault = "stalled"
        fault_of(source, "stalled")
        scene.show([picture(RED)])
        scene.fault = None
        frame_of(source, RED)


def test_a_frozen_picture_is_reported_and_withheld_until_it_moves(camera, scene):
    with open_camera(camera, CameraSettings(frozen_s=0.5)) as source:
        frame_of(source, BLUE)
        scene.fault = "frozen"
        fault_of(source, "frozen")
        with pytest.raises(CameraFault, match="same picture"):  # again, after reopening
            for _ in source:
                pytest.fail("the frozen picture was passed on")
        scene.show([picture(RED)])
        scene.fault = None
        frame_of(source, RED)


@pytest.mark.parametrize("camera", ["usb", "mjpeg", "snapshot"], indirect=True)
def test_jpeg_frames_are_not_decoded_until_somebody_looks(camera, monkeypatch):
    decoded, decode = [], cv2.imdecode
    monkeypatch.setattr(cv2, "imdecode", lambda *given: decoded.append(1) or decode(*given))
    with open_camera(camera) as source:
        frames = [frame for frame, _ in zip(source, range(4), strict=False)]
    assert not decoded
    assert shows(frames[-1], BLUE)
    assert len(decoded) == 1


def test_a_webcam_without_mjpeg_works(webcam, scene, monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", cameras.v4l2_capture(scene, formats=["YUYV"]))
    with open_source(webcam) as source:
        assert frame_of(source, BLUE).size == scene.size


def test_a_webcam_that_returns_under_another_number_is_found_by_its_id(webcam, tmp_path):
    old, new, link = tmp_path / "video0", tmp_path / "video1", tmp_path / "usb-X-video-index0"
    old.touch()
    link.symlink_to(old)
    driver = usb.UsbCamera(old, CameraSettings())
    next(driver.pictures())
    old.rename(new)
    link.unlink()
    with pytest.raises(CameraFault, match=r"no camera at .*video0"):
        next(driver.pictures())
    link.symlink_to(new)
    next(driver.pictures())
    assert cv2.VideoCapture.paths == [str(old), str(link)]


def test_a_driver_that_hangs_ends_the_process_rather_than_leaving_it_blind(
    webcam, scene, monkeypatch
):
    monkeypatch.setattr(live, "HUNG_S", 0.3)
    scene.fault = "stalled"
    with open_source(webcam) as source:
        with pytest.raises(EdgefaceError, match="hangs") as error:
            next(iter(source))
        scene.fault = "cut"
    assert not isinstance(error.value, CameraFault)


def test_missing_picamera2_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with open_source("picamera") as source:
        assert "scripts/install" in str(fault_of(source, "missing"))


@pytest.mark.parametrize("trouble", ["busy", "half made"])
def test_a_pi_camera_that_does_not_start_costs_no_descriptor(scene, monkeypatch, trouble):
    monkeypatch.setitem(sys.modules, "picamera2", cameras.picamera2_module(scene))
    scene.opened, scene.fault = (1, None) if trouble == "busy" else (0, trouble)
    driver, before = picamera.PiCamera(CameraSettings()), psutil.Process().num_fds()
    for _ in range(50):
        with pytest.raises(CameraFault, match="Another program"):
            next(driver.pictures())
    assert psutil.Process().num_fds() < before + 10
    scene.closed, scene.fault = scene.closed + (trouble == "busy"), None
    assert shows(next(driver.pictures()).frame, BLUE)


@pytest.mark.parametrize(
    ("modes", "width", "field"),
    [
        (cameras.MODULE_2, 640, (3280, 2464)),
        (cameras.MODULE_2, 1920, (3280, 2464)),
        (cameras.MODULE_3, 640, (4608, 2592)),
        (cameras.MODULE_3, 1281, (4608, 2592)),
    ],
)
def test_a_pi_camera_sees_its_sensor_s_whole_field(scene, monkeypatch, modes, width, field):
    monkeypatch.setitem(sys.modules, "picamera2", cameras.picamera2_module(scene, modes))
    next(picamera.PiCamera(CameraSettings(width=width)).pictures())
    assert scene.field == pytest.approx(field, rel=0.01)


@pytest.mark.parametrize("camera", ["mjpeg", "snapshot", "h264"], indirect=True)
def test_a_refused_login_is_named(camera):
    with open_source(camera.replace("s3cret", "wrong")) as source:
        assert "refused the login" in str(fault_of(source, "missing"))


def test_a_refused_login_is_retried_too_slowly_to_lock_the_account_and_is_no_hang(
    scene, monkeypatch
):
    first_s, later_s = live.LOGIN_PAUSES_S
    assert 2 + (1800 - first_s) // later_s < 5  # refusals in half an hour
    monkeypatch.setattr(live, "LOGIN_PAUSES_S", (0.01, later_s))
    with cameras.mjpeg_camera(scene) as url, open_source(url.replace("s3cret", "wrong")) as source:
        fault_of(source, "missing")
        fault_of(source, "missing")
        monkeypatch.setattr(live, "HUNG_S", 0.5)
        assert source.read(6 * live.FIRST_PAUSE_S) is None
        assert scene.refusals == 2


def test_the_pause_after_a_refused_login_outlasts_a_disconnection_but_not_a_retry(scene):
    with cameras.mjpeg_camera(scene) as url, open_source(url.replace("s3cret", "wrong")) as source:
        fault_of(source, "missing")
        for _ in range(3):
            source.disconnect()
            source.connect()
            with pytest.raises(CameraFault, match="refused the login"):
                source.read(0)
        assert source.read(0.5) is None
        assert scene.refusals == 1
        source.retry()
        wait_for(lambda: scene.refusals == 2)


def test_a_camera_that_is_not_there_is_named():
    with open_source(f"rtsp://{HOST}:{free_port()}/door") as source:
        assert "cannot be reached" in str(fault_of(source, "missing"))


@pytest.mark.parametrize("name", ["snap.jpg", "snap.cgi?rs=%20d&x=.jpeg"])
def test_a_snapshot_is_polled_without_a_fault_whatever_its_address(scene, name):
    with cameras.mjpeg_camera(scene) as url, open_source(url.replace("stream", name)) as source:
        assert all(shows(frame, BLUE) for frame in islice(source, 4))


@pytest.mark.parametrize("stamped_fps", [0.5, 100])
def test_a_stream_s_own_stamps_count_for_nothing(tmp_path, stamped_fps):
    """Sent at 20 frames a second: slow stamps are no overload, and fast ones make no gaps."""
    images = [np.roll(picture(BLUE), 3 * step, axis=1) for step in range(70)]
    content = clips.encode(tmp_path / "a.flv", images, "-g 10", fps=stamped_fps).read_bytes()

    def trickle():
        for part in np.array_split(np.frombuffer(content, np.uint8), len(images)):
            time.sleep(0.05)
            yield part.tobytes()

    times_s, began_s = [], time.monotonic()
    with (
        cameras.http_camera("video/x-flv", trickle) as url,
        open_source(url) as source,
        pytest.raises(CameraFault, match="disconnected"),
    ):
        times_s.extend(frame.time_s for frame in source)
    assert 1 < times_s[-1] - times_s[0] < time.monotonic() - began_s


def test_a_page_in_place_of_a_stream_is_named():
    page = cameras.http_camera("text/html", lambda: [b"<html>Log in</html>"])
    with page as url, open_source(url) as source:
        assert "gives no video" in str(fault_of(source, "missing"))


@pytest.mark.parametrize("camera", ["h264", "h265"], indirect=True)
def test_an_idle_stream_gives_only_key_frames_until_something_changes(camera, scene):
    with open_source(camera, CameraSettings(frozen_s=0)) as source:
        frame_of(source, BLUE)
        source.may_idle = True
        gaps_s = (b.time_s - a.time_s for a, b in pairwise(source))
        wait_for(lambda: min(islice(gaps_s, 2)) > 0.8)
        assert source.flow.fps > 3
        scene.show([np.roll(picture(RED), 4 * step, axis=1) for step in range(30)])
        first, second = frame_of(source, RED), frame_of(source, RED)
        assert second.time_s - first.time_s < 0.8


@pytest.mark.parametrize("aspect", ["8:3", "8/3", "2.667", 8 / 3])
def test_the_aspect_setting_gives_the_picture_its_shape_before_it_is_turned(scene, aspect):
    with scene.open(CameraSettings(aspect=aspect, rotation=90)) as source:
        frame = next(iter(source))
    assert frame.size == (240, 640)
    assert frame.image()[70, -10].min() > 230 > frame.image()[90, -10].min()


@pytest.mark.parametrize("aspect", ["wide", "16:0", "0", "-4:3", "169", "nan", "1:2:3"])
def test_an_aspect_that_is_no_shape_is_refused(aspect):
    with pytest.raises(ValueError, match="such as 16:9"):
        CameraSettings(aspect=aspect)


@pytest.mark.parametrize("kind", ["png", "multipart"])
def test_a_single_picture_in_another_wrapping_is_polled_too(kind):
    content = cv2.imencode(".png" if kind == "png" else ".jpg", picture(BLUE))[1].tobytes()
    content_type = "image/png"
    if kind == "multipart":
        content_type = "multipart/x-mixed-replace;boundary=b"
        head = f"--b\r\nContent-Type: image/jpeg\r\nContent-Length: {len(content)}\r\n\r\n"
        content = head.encode() + content + b"\r\n"
    with cameras.http_camera(content_type, lambda: [content]) as url, open_source(url) as source:
        assert all(shows(frame, BLUE) for frame in islice(source, 3))
