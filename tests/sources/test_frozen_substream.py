"""A substream whose encoder runs on without a live picture hides nobody, and is named."""

import contextlib

import cv2
import numpy as np
import pytest

from edgeface.media.frame import Frame
from edgeface.sources import CameraFault, open_source
from edgeface.sources.movement import Movement
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import Flow
from lab.rig import cameras, clips
from lab.rig.mosquitto import wait_for
from tests.sources.test_idle_decoder import FPS, HEAD, PORCH, between, every_frame, has_visitor

SECONDS, FREEZE_S = 30, 12.3
CONSTANT = "-b:v {0}k -minrate {0}k -maxrate {0}k -bufsize {0}k -nal-hrd cbr"
SILENT_MAIN = f"-g 50 {CONSTANT.format(300)}"  # whose packets tell nothing
SMALL = "-vf scale=160:120"
VARIABLE, STEADY = f"{SMALL} -preset veryfast", f"{SMALL} {CONSTANT.format(60)}"


def porch(visit_s=(0, 0), clock=False, noise_levels=4):
    random, images = np.random.default_rng(0), []
    for number in range(FPS * SECONDS):
        image = PORCH.copy()
        if visit_s[0] <= number / FPS < visit_s[1]:
            image[100:150, 60:110] = HEAD
        images.append(image + random.integers(0, noise_levels + 1, (240, 320, 1), np.uint8))
    return list(with_a_clock(images)) if clock else images


def with_a_clock(images):
    for number, image in enumerate(images):
        yield cv2.putText(image.copy(), f"{number // FPS + 35}", (200, 22), 0, 0.8, (255,) * 3, 2)


def frozen(images, level=None, from_s=FREEZE_S):
    """The last live picture from then on, or a blank one of that level."""
    for number, image in enumerate(images):
        if number < from_s * FPS:
            last = image
        elif level is not None:
            last = np.full_like(image, level)
        yield last


@pytest.fixture
def film(tmp_path):
    def filmed(images, options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.ts"
        return str(clips.encode(path, images, options, FPS))

    return filmed


def watch(main, substream):
    """The times of the frames given, of those with the visitor, and of those with a trouble."""
    times_s, visitor_s, degraded_s = [], [], []
    with open_source(main, CameraSettings(substream=substream)) as source:
        for frame in source:
            source.may_idle = not has_visitor(frame)
            times_s.append(round(frame.time_s, 2))
            visitor_s += times_s[-1:] * (not source.may_idle)
            if trouble := source.flow.trouble:
                degraded_s.append(frame.time_s)
                assert trouble.state == "degraded" and "frozen or blank" in str(trouble)
    return times_s, visitor_s, degraded_s


@pytest.mark.parametrize("start_s", [12.6, 16.2, 22.5])  # each between two key frames
@pytest.mark.parametrize(
    ("small", "clock"),
    [
        (f"{VARIABLE} -g 40", False),
        (f"{VARIABLE} -g 10", False),
        (f"{STEADY} -g 40", True),
        (f"{STEADY} -g 10", True),
    ],
    ids=["rare keys", "frequent keys", "constant rate", "constant rate, frequent keys"],
)
def test_a_frozen_picture_hides_no_visit_of_which_no_packet_tells(film, small, clock, start_s):
    visit_s = start_s, start_s + 2
    main = film(porch(visit_s, clock), SILENT_MAIN)
    _, visitor_s, degraded_s = watch(main, film(frozen(porch(visit_s, clock)), small))
    assert visitor_s == every_frame(*visit_s)
    assert degraded_s


def test_a_clock_that_has_stopped_is_named_though_nobody_comes(film):
    main, small = film(porch(), SILENT_MAIN), film(frozen(porch(clock=True)), f"{STEADY} -g 40")
    assert watch(main, small)[2][0] == pytest.approx(FREEZE_S + CameraSettings().frozen_s, abs=1)


@pytest.mark.parametrize("from_s", [0.1, FREEZE_S])
def test_under_a_clock_that_runs_on_the_main_streams_packets_tell(film, from_s):
    images = with_a_clock(frozen(porch(), from_s=from_s))
    main = film(porch((21.5, 23.5), clock=True), "-g 50 -qp 30")
    times_s, visitor_s, degraded_s = watch(main, film(images, f"{STEADY} -g 40"))
    assert visitor_s == every_frame(21.5, 23.5)
    assert not between(times_s, 3, 18)
    assert degraded_s


@pytest.mark.parametrize("level", [0, 128])
@pytest.mark.parametrize("printed", [list, with_a_clock])
def test_a_blank_picture_hides_nobody_and_is_named_before_anybody_comes(film, printed, level):
    def at_night(images):  # or the loss of colour would tell
        return (image[..., [1, 1, 1]] for image in images)

    main = film(at_night(porch((21.5, 23.5))), SILENT_MAIN)
    small = film(printed(frozen(at_night(porch()), level)), f"{STEADY} -g 40")
    _, visitor_s, degraded_s = watch(main, small)
    assert visitor_s == every_frame(21.5, 23.5)
    assert degraded_s[0] < 21


def test_a_substream_that_thaws_is_trusted_again_once_it_shows_a_visit(film):
    live = porch((19, 21), clock=True)
    small = film([*list(frozen(live, from_s=4))[: 17 * FPS], *live[17 * FPS :]], VARIABLE)
    main = film([*porch((11, 13))[: 17 * FPS], *live[17 * FPS :]], SILENT_MAIN)
    times_s, visitor_s, degraded_s = watch(main, small)
    assert visitor_s == every_frame(11, 13) + every_frame(19, 21)
    assert degraded_s and not between(times_s, 25, SECONDS)


@pytest.mark.parametrize(
    ("scene", "main", "small", "idle_from_s"),
    [
        ({"noise_levels": 0}, "-g 50 -qp 30", f"{VARIABLE} -g 40", 10),
        ({"noise_levels": 0, "clock": True}, SILENT_MAIN, f"{VARIABLE} -g 40", 3),
        ({}, SILENT_MAIN, f"{STEADY} -g 40", 3),
        ({}, SILENT_MAIN, f"{SMALL} -qp 30 -g 40", 14),  # once its pauses are known as a habit
    ],
    ids=["no noise", "only a clock", "noise", "only key frames differ"],
)
def test_a_still_porch_is_no_fault_and_is_hardly_decoded(film, scene, main, small, idle_from_s):
    times_s, _, degraded_s = watch(film(porch(**scene), main), film(porch(**scene), small))
    assert not degraded_s
    assert len(between(times_s, idle_from_s, SECONDS - 5)) < 0.1 * FPS * SECONDS


def test_a_long_visit_at_the_pictures_edge_is_not_taken_for_a_clock(film):
    images = porch()
    for number in range(3 * FPS, 13 * FPS):
        images[number][:50, 2 * number :][:, :50] = HEAD
    times_s, _, degraded_s = watch(film(images, SILENT_MAIN), film(images, f"{STEADY} -g 40"))
    assert not degraded_s and not between(times_s, 18, SECONDS)


def test_a_clock_has_not_stopped_while_its_stream_was_away():
    movement = Movement(CameraSettings())
    for number, image in enumerate(porch(clock=True)):
        time_s = number / FPS + 60 * (number > 15.3 * FPS)
        movement.take(Frame.of_image(image, time_s), time_s)
        assert not movement.added_to(Flow()).trouble


def test_over_rtsp_a_visit_is_seen_and_the_frozen_substream_is_named(film, tmp_path):
    main = film(porch((11, 13)), SILENT_MAIN)
    small = film(frozen(porch(), from_s=8), f"{VARIABLE} -g 20")
    with (
        cameras.rtsp_server(tmp_path) as server,
        cameras.playing(main, f"{server}/main"),
        cameras.playing(small, f"{server}/small"),
        open_source(f"{server}/main", CameraSettings(substream=f"{server}/small")) as source,
    ):
        source.may_idle, visitor = True, []

        def is_named():
            with contextlib.suppress(CameraFault):  # until FFmpeg has begun
                if (frame := source.read(0.1)) and frame.size == (320, 240):
                    visitor.append(has_visitor(frame))
            return "frozen" in str(source.flow.trouble)

        wait_for(is_named, every_s=0)
    assert sum(visitor) > FPS
