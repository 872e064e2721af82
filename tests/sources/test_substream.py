"""The main stream is decoded only when its substream shows a change, and nobody is missed."""

import contextlib
import json
import queue
import socket
import time
from functools import cache, partial
from itertools import count
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from edgeface.media.decoder import Coded
from edgeface.media.frame import Frame
from edgeface.media.video import Stamps, open_video, read_video
from edgeface.sources import CameraFault, idle_decoder, kept, live, open_source, paired, stream
from edgeface.sources.fake import FakeCamera
from edgeface.sources.movement import Movement
from edgeface.sources.recorded_substream import RecordedSubstream
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import Flow
from lab.lights import grey
from lab.rig import cameras, clips
from lab.rig.mosquitto import HOST, wait_for
from lab.rig.running import Running
from tests.sources.test_idle_decoder import (
    FPS,
    KINDS,
    PORCH,
    between,
    every_frame,
    has_visitor,
    porch,
    slow_down,
    watch,
)

MAIN = f"-g 50 {KINDS['constant-rate']}"  # whose packets tell nothing
SMALL = "-g 40 -vf scale=160:120"


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")

    @cache
    def filmed(options, visit_s=(0, 0), suffix="ts"):
        path = folder / f"{len(list(folder.iterdir()))}.{suffix}"
        return str(clips.encode(path, porch(visit_s, clock=True), options, FPS))

    return filmed


def flow_at_the_end(main, substream):
    with open_source(main, CameraSettings(substream=substream)) as source:
        for _ in source:
            source.may_idle = True
        return source.flow


@pytest.mark.parametrize("frames", [1, 10, 50, 250])
def test_of_an_empty_porch_only_the_start_is_decoded_whatever_the_key_frames(film, frames):
    times_s, _ = watch(film(f"{MAIN} -g {frames}"), substream=film(SMALL))
    assert max(times_s) < 2


@pytest.mark.parametrize("late_s", [-1.9, 0, 1.9])
@pytest.mark.parametrize("start_s", [8.1, 9.9, 12, 17.9])
def test_a_visit_is_given_whole_whichever_stream_is_later(film, start_s, late_s):
    main = film(MAIN, visit_s := (start_s, start_s + 2))
    substream = film(SMALL, (start_s + late_s, start_s + late_s + 2))
    times_s, visitor_s = watch(main, substream=substream)
    assert visitor_s == every_frame(*visit_s)
    assert not between(times_s, 2, start_s + late_s - idle_decoder.STALE_S - 0.1)


@pytest.mark.parametrize(
    ("main", "small", "suffix"),
    [
        (f"{KINDS['b-frames']} -g 50", SMALL, "ts"),
        (f"{KINDS['h265']} -g 50", f"{SMALL} {KINDS['h265']}", "ts"),
        (f"{MAIN} -g 10", "-vf scale=192:108,setsar=1 -r 4 -output_ts_offset 5000", "ts"),
        (MAIN, f"-g 20 -vf scale=176:144 {KINDS['constant-rate']}", "ts"),
        (MAIN, "-vf scale=160:120 -c:v mjpeg", "avi"),
    ],
    ids=["b-frames", "h265", "squeezed, slow, another clock", "constant rate", "mjpeg"],
)
def test_any_two_kinds_of_stream_give_the_visit_as_full_decoding_would(film, main, small, suffix):
    path, settings = film(main, (14.5, 16.5)), {"substream": film(small, (14.5, 16.5), suffix)}
    clean = {round(frame.time_s, 2): frame.checksum() for frame in read_video(path)}
    seen = {}
    times_s, visitor_s = watch(
        path,
        lambda frame: not seen.setdefault(round(frame.time_s, 2), frame.checksum()),
        **settings,
    )
    assert visitor_s == every_frame(14.5, 16.5)
    assert not between(times_s, 3, 10)
    assert seen.items() <= clean.items()


@pytest.mark.parametrize(
    ("settings", "wakes"),
    [
        ({"zone": (0.5, 0, 1, 1)}, False),
        ({"ignore": [(0.1, 0.3, 0.5, 0.7)]}, False),
        ({"zone": (0, 0.5, 1, 1), "rotation": 90}, False),
        ({"zone": (0, 0, 1, 0.5), "rotation": 90}, True),
    ],
)
def test_only_movement_where_the_door_looks_counts(film, settings, wakes):
    times_s, _ = watch(film(MAIN, (12, 14)), substream=film(SMALL, (12, 14)), **settings)
    assert bool(between(times_s, 3, 20)) == wakes


@pytest.mark.parametrize(
    ("small", "cause"),
    [
        ("-vf select=lt(t\\,11.5) -fps_mode passthrough", "has ended"),
        ("-vf crop=320:180", "another view"),
        ("-vf hflip", "another view"),
        (None, "does not exist"),
    ],
)
def test_a_substream_that_fails_or_shows_something_else_is_named_and_hides_nobody(
    film, caplog, small, cause
):
    main, substream = film(MAIN, (12, 14)), film(small) if small else "cam/s3cret"
    assert watch(main, substream=substream)[1] == every_frame(12, 14)
    trouble = flow_at_the_end(main, substream).trouble
    assert trouble.state == "degraded" and cause in str(trouble)
    assert "s3cret" not in str(trouble) + caplog.text


def test_the_door_still_gets_a_picture_now_and_then(film, monkeypatch):
    monkeypatch.setattr(idle_decoder, "REMINDER_S", 8)
    times_s, visitor_s = watch(film(MAIN, (12.5, 14.5)), substream=film(SMALL, (12.5, 14.5)))
    assert between(times_s, 2, 10) == []
    assert visitor_s == every_frame(12.5, 14.5)
    assert between(watch(film(MAIN), substream=film(SMALL))[0], 2, 20) == [10]


@pytest.mark.parametrize(("limit", "value"), [("MAX_PACKETS", 30), ("MAX_BYTES", 120_000)])
def test_packets_beyond_the_limit_are_decoded_and_not_kept(film, monkeypatch, limit, value):
    monkeypatch.setattr(kept, limit, value)
    held, add = [], kept.KeptPackets.add

    def counting(self, coded):
        add(self, coded)
        sizes = [each.packet.size for each in self.all()[:-1]]
        held.append(len(sizes) if limit == "MAX_PACKETS" else sum(sizes))

    monkeypatch.setattr(kept.KeptPackets, "add", counting)
    main = film(f"{MAIN} -g 250", (12, 14))
    assert watch(main, substream=film(SMALL, (12, 14)))[1] == every_frame(12, 14)
    assert 0.8 * value < max(held) <= value


@pytest.mark.parametrize("speed", [10, 2, 1.2])  # of decoding, over that of the camera
@pytest.mark.parametrize("start_s", [9.9, 12, 14.5])
def test_a_slow_board_puts_off_no_more_than_it_can_catch_up(film, monkeypatch, speed, start_s):
    visit_s, now_s, shown = (start_s, start_s + 2), [0.0], []
    camera = CameraSettings(substream=film(SMALL, visit_s))
    substream = RecordedSubstream(camera)
    with open_video(film(MAIN, visit_s)) as opened, contextlib.closing(substream):
        slow_down(monkeypatch, opened.decoder, speed, now_s)
        player = idle_decoder.IdleDecoder(
            opened.decoder, camera, lambda: now_s[0], substream.movement
        )
        player.may_idle = True
        for coded in opened.pictures(Stamps(opened)):
            now_s[0] = max(now_s[0], coded.time_s)
            substream.play_until(now_s[0])
            for frame in player.take(coded):
                substream.movement.check_view(frame, now_s[0])
                shown += [(round(frame.time_s, 2), now_s[0])] * bool(has_visitor(frame))
    assert [time_s for time_s, _ in shown] == every_frame(*visit_s)
    assert shown[0][1] - start_s < min(5 / speed, idle_decoder.CATCH_UP_S) + 0.3
    assert not player.flow.trouble


def received(times_s, can_wait):
    video = SimpleNamespace(
        container=contextlib.nullcontext(), pictures=lambda _: (Coded(None, s) for s in times_s)
    )
    return (coded.time_s for coded in stream._received(video, can_wait))


@pytest.mark.parametrize(("can_wait", "hold_s"), [(True, 0.01), (False, 60)])
def test_no_packet_waits_for_the_next_one_to_come(monkeypatch, can_wait, hold_s):
    monkeypatch.setattr(stream, "HOLD_S", hold_s)
    coming = queue.SimpleQueue()
    packets = received(iter(partial(coming.get, timeout=20), None), lambda _: can_wait)
    for time_s in (0, 0.001, 0.002):
        coming.put(time_s)
        assert next(packets) == time_s
    coming.put(None)
    assert list(packets) == []


def test_the_picture_left_over_from_a_stall_is_not_new():
    assert list(received([100, 101, 101 + live.STALL_S], lambda _: False)) == [100, 101]


def test_a_switch_of_night_mode_is_movement_even_at_the_same_brightness():
    movement, night = Movement(CameraSettings()), grey(PORCH)
    woken_s = []
    for time_s, image in enumerate([PORCH] * 10 + [night] * 10 + [PORCH] * 10):
        movement.take(Frame.of_image(image, time_s), time_s)
        woken_s += [time_s] * movement.is_recent(time_s)
    assert woken_s == [10, 11, 12, 20, 21, 22]


@contextlib.contextmanager
def with_a_silent_main_stream():
    with (
        socket.create_server((HOST, 0)) as silent,
        cameras.mjpeg_camera(FakeCamera(PORCH)) as url,
        open_source(
            f"rtsp://{HOST}:{silent.getsockname()[1]}/main", CameraSettings(substream=url)
        ) as source,
        silent,  # closed first, which ends the wait for its answer
    ):
        yield source


def test_the_substream_stands_in_before_the_main_stream_has_ever_answered(monkeypatch):
    monkeypatch.setattr(paired, "STAND_IN_S", 0.01)
    with with_a_silent_main_stream() as source:
        source.connect()
        assert until(source, bool).size == (320, 240)
        assert source.flow.trouble.state == "degraded"
        assert "main stream has failed" in str(source.flow.trouble)


def test_at_an_empty_door_it_stands_in_as_soon_as_the_packets_halt(monkeypatch):
    monkeypatch.setattr(paired, "STAND_IN_S", 600)
    with with_a_silent_main_stream() as source:
        source.may_idle = source._movement.has_same_view = True
        source._main_stream.pictures = lambda: (time.sleep(0.05) for _ in count())
        source._main_stream.flow = Flow(fps=10)
        assert until(source, bool).size == (320, 240)


def until(source, condition):
    """Reads until a frame, or None, meets the condition. Any fault fails the test."""
    return wait_for(lambda: condition(frame := source.read(0.1)) and [frame], every_s=0)[0]


def test_over_rtsp_the_main_stream_idles_until_a_visit(film, tmp_path):
    with (
        cameras.rtsp_server(tmp_path) as server,
        cameras.playing(film(MAIN, (12, 14)), f"{server}/main"),
        cameras.playing(film(SMALL, (12.5, 14.5)), f"{server}/small"),
        open_source(f"{server}/main", CameraSettings(substream=f"{server}/small")) as source,
    ):
        source.may_idle, frames = True, []

        def is_over():
            with contextlib.suppress(CameraFault):  # until FFmpeg has begun
                if frame := source.read(0.1):
                    frames.append(
                        (time.monotonic(), frame.size == (320, 240) and has_visitor(frame))
                    )
            return any(there for _, there in frames) and not frames[-1][1]

        wait_for(is_over, every_s=0)
        assert (source.flow.substream_size, source.flow.trouble) == ((160, 120), None)
    assert sum(there for _, there in frames) > FPS
    assert np.diff([read_s for read_s, _ in frames]).max() > 3


def test_either_stream_carries_on_for_the_other_and_only_both_are_a_fault(tmp_path):
    main, small = FakeCamera(PORCH), FakeCamera(cv2.resize(PORCH, (192, 108)))
    (other := tmp_path / "other").mkdir()
    with (
        cameras.rtsp_camera(main, tmp_path) as url,
        cameras.rtsp_camera(small, other) as small_url,
        open_source(url, CameraSettings(substream=small_url)) as source,
    ):

        def is_well(_=None):
            with contextlib.suppress(CameraFault):
                frame = source.read(0.1)
                return frame and source.flow.substream_size and not source.flow.trouble

        wait_for(is_well)
        for scene, words, size in ((small, "substream", 320), (main, "main stream", 192)):
            scene.fault = "cut"
            frame = until(source, lambda frame: frame and source.flow.trouble)
            assert frame.size == (size, size * 3 // 4)
            assert source.flow.trouble.state == "degraded"
            assert f"The {words} has failed" in str(source.flow.trouble)
            assert "s3cret" not in str(source.flow.trouble)
            scene.fault = None
            assert until(source, lambda frame: frame and not source.flow.trouble).size == (320, 240)
        main.fault = small.fault = "cut"
        with pytest.raises(CameraFault) as caught:
            until(source, lambda _: False)
        assert caught.value.state == "missing"


def test_a_wrong_main_stream_is_a_fault_once_and_then_health_names_it(household, tmp_path):
    scene, config = FakeCamera(household.empty), tmp_path / "config.yaml"
    with cameras.rtsp_camera(scene, tmp_path) as url:
        settings = {"source": f"{url}s", "camera": {"substream": url}}
        with open_source(f"{url}s", CameraSettings(substream=url)) as source:  # noqa: SIM117
            with pytest.raises(CameraFault, match=r"no stream|no video"):
                next(iter(source))
        config.write_text(json.dumps(settings | {"model": str(household.model)}))
        with Running(tmp_path, "--config", config) as door:
            status = door.status(lambda status: status.camera == "degraded")
            scene.show(household.frames("ada"))
            wait_for(lambda: [event for event in door.events if event["person"] == "ada"])
    assert "main stream has failed" in status.camera_error
    assert "s3cret" not in door.log + str(status)


def test_health_is_never_ok_while_the_main_stream_hangs_at_the_start(household, tmp_path):
    with (
        socket.create_server((HOST, 0)) as silent,
        cameras.mjpeg_camera(FakeCamera(household.empty)) as url,
    ):
        main = f"rtsp://{HOST}:{silent.getsockname()[1]}/main"
        settings = {"source": main, "camera": {"substream": url}, "model": str(household.model)}
        (config := tmp_path / "config.yaml").write_text(json.dumps(settings))
        with Running(tmp_path, "--config", config) as door:
            status = door.status(lambda status: status.camera != "starting")
    assert status.camera == "degraded"
    assert "main stream has failed" in status.camera_error


def test_a_main_stream_whose_packets_give_no_picture_is_named(film, tmp_path, monkeypatch):
    monkeypatch.setattr(paired, "KEY_WAIT_S", 4)
    with (
        cameras.rtsp_server(tmp_path) as server,
        cameras.playing(film("-g 250"), f"{server}/main"),
        cameras.mjpeg_camera(FakeCamera(PORCH)) as url,
        open_source(f"{server}/main", CameraSettings(substream=url)) as source,
    ):
        time.sleep(2)  # its only key frame is then past
        source.connect()
        until(source, lambda frame: frame and source.flow.trouble)
        assert "It sends no pictures" in str(source.flow.trouble)


def test_a_wrong_password_in_both_addresses_locks_no_account(monkeypatch):
    first_s, later_s = live.LOGIN_PAUSES_S
    assert 2 + (1799 - first_s) // later_s + 1 + 1799 // paired.LOGIN_PAUSE_S < 5
    monkeypatch.setattr(live, "LOGIN_PAUSES_S", (0.01, later_s))
    with cameras.mjpeg_camera(scene := FakeCamera(PORCH)) as url:
        url = url.replace("s3cret", "wrong")
        with open_source(url, CameraSettings(substream=f"{url}2")) as source:
            source.connect()
            wait_for(lambda: scene.refusals == 3)
            time.sleep(0.5)
    assert scene.refusals == 3


@pytest.mark.parametrize(
    ("small", "said"),
    [
        (SMALL, "ok    substream   {}, 160x120"),
        (
            "-vf crop=320:180",
            "FAIL  substream   The substream is frozen or blank, or shows another",
        ),
    ],
)
def test_the_doctor_tries_the_substream(edgeface, household, film, tmp_path, small, said):
    settings = {"source": film(MAIN), "camera": {"substream": film(small)}}
    (config := tmp_path / "config.yaml").write_text(json.dumps(settings))
    done = edgeface("doctor", "--config", config, "--model", household.model, check=False)
    assert said.format(film(small)) in done.stdout
