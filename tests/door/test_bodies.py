"""Real people who face away, and faces on shirts, through the real networks."""

from itertools import chain, repeat

import cv2
import numpy as np
import pytest

from edgeface.door.door import Door
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.bodies import NanoDet
from edgeface.vision.pattern import Pattern
from lab import callers
from lab.callers import empty_room, events_of, placed, room
from lab.visits import FPS, household, pointing, told

pytestmark = pytest.mark.usefixtures("shared")


def empty(seconds):
    return repeat(empty_room(), seconds * FPS)


@pytest.mark.parametrize("weather", [callers.calm, callers.grey_noise, callers.headlights])
def test_two_people_who_face_away_are_announced_once_each_with_a_picture(weather):
    events = events_of(room(4, 30), weather, Door(callers.model(), portraits=1))
    assert [event.event_type for event in events] == ["waiting", "left"] * 2
    assert {event.reason for event in events} == {"no face seen"}
    assert all((len(event.portraits), event.frames) == (1, 0) for event in events)


@pytest.mark.parametrize("scale", [0.5, 0.35])
def test_a_caller_is_announced_once_though_the_substream_takes_over(scale):
    images = chain(
        room(4, 11), (cv2.resize(each, None, fx=scale, fy=scale) for each in room(11, 17))
    )
    assert [event.event_type for event in events_of(images)] == ["waiting", "left"]


@pytest.mark.parametrize("areas", [{"zone": (0, 0, 0.3, 1)}, {"ignore": [(0.4, 0, 0.8, 1)]}])
def test_somebody_outside_the_zone_is_not(areas):
    assert events_of(room(4, 14), door=Door(callers.model(), **areas)) == []


@pytest.mark.parametrize("weather", [callers.wind, callers.rain, callers.headlights])
def test_a_coat_raises_nothing_in_any_weather(weather):
    coat = (placed(empty_room(), 1, 5 * np.sin(n / 4)) for n in range(15 * FPS))
    assert events_of(coat, weather) == []


def test_nor_when_a_lamp_comes_on_or_somebody_passes_it():
    coat = placed(empty_room(), 1)
    passing = (placed(coat, 0, right_px) for right_px in range(-560, 420, 30))
    assert (
        events_of(chain(repeat(coat // 20, 15), repeat(coat, 25), passing, repeat(coat, 40))) == []
    )


def test_what_keeps_still_for_a_minute_is_nobody():
    events = events_of(chain(empty(2), repeat(placed(empty_room(), 1), 90 * FPS)))
    assert [(e.event_type, round(e.source_time_s, -1)) for e in events][1:] == [("left", 60)]


def test_a_camera_that_wakes_for_a_ring_counts_who_stands_there_already():
    (door := Door(callers.model())).ring()
    events_of(room(10, 12), door=door, closes=False)
    assert [each.outcome for each in door.answer_ring()[0].present] == ["unsure"]


def test_somebody_who_was_there_at_the_start_is_announced_when_they_come_again():
    there = placed(empty_room(), 1)
    events = events_of(chain(repeat(there, 20), empty(5), repeat(there, 30)))
    assert told(events) == ["waiting"]


def test_the_network_rests_while_nothing_moves(monkeypatch):
    monkeypatch.setattr(NanoDet, "search", lambda *_: pytest.fail("It searched."))
    assert events_of(empty(30)) == []


@pytest.fixture(scope="module")
def man(shared):
    video = cv2.VideoCapture(str(shared / "video/head-pose-face-detection-male.gif"))
    return [video.read()[1] for _ in range(int(video.get(cv2.CAP_PROP_FRAME_COUNT)))]


def on_his_chest(man, photos):
    for number, frame in enumerate(man):
        photo = photos[number // 4 % len(photos)]
        motif = cv2.resize(photo, None, fx=0.4, fy=0.4, interpolation=cv2.INTER_AREA)[6:106, 30:-30]
        oval = np.zeros(motif.shape[:2], np.uint8)
        cv2.ellipse(oval, (np.divide(oval.shape[::-1], 2), oval.shape[::-1], 0), 1, -1)
        frame = frame.copy()
        cv2.copyTo(motif, oval, frame[168:268, 205 + number % 4 :][:, : motif.shape[1]])
        yield frame


@pytest.mark.parametrize("printed", [3, 7, 12])
def test_a_face_on_a_shirt_is_neither_a_stranger_nor_a_member(man, printed):
    model = callers.with_bodies(household(max=man[::13], ada=pointing(3, 1)))
    events = events_of(on_his_chest(man, pointing(printed, 1)[:1]), door=Door(model))
    assert [event.person and event.person.id for event in events] == ["max", "max"]


@pytest.mark.parametrize("printed", [3, 7])
def test_nor_when_the_wearer_s_head_is_above_the_picture(man, printed):
    model = callers.with_bodies(household(ada=pointing(3, 1)))
    chests = (
        cv2.resize(e[120:, 100:380], None, fx=2, fy=2)
        for e in on_his_chest(man, pointing(printed, 1)[:1])
    )
    wall = repeat(np.full((300, 560, 3), 190, np.uint8), 10)
    assert told(events_of(chain(wall, chests), door=Door(model))) == ["waiting"]


def test_a_child_in_front_of_him_turns_its_head_and_is_named(man):
    model = callers.with_bodies(household(max=man[::13], ada=pointing(3, 1)))
    events = events_of(on_his_chest(man, pointing(3, 2)), door=Door(model))
    assert sorted(told(events)) == ["ada", "max"]


def test_a_pattern_is_known_again_at_the_size_of_the_other_stream():
    main, small = (
        Pattern(Frame.of_image(cv2.resize(empty_room(), size, interpolation=cv2.INTER_AREA)))
        for size in [(1920, 1080), (640, 360)]
    )
    assert main.likeness(small, Box(400, 100, 150, 200)) > 0.95
