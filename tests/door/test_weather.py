"""Leaves and rain are searched seldom, and hide nobody."""

from copy import deepcopy
from functools import cache

import cv2
import numpy as np
import pytest

from edgeface.door.door import WHOLE_PICTURE
from edgeface.door.finder import FaceFinder
from edgeface.door.movement import BURST, Ration, WatchedArea
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.motion import MotionGate
from lab.checks.weather import Counting, body, filmed, head
from lab.rig import scenes
from lab.visits import pipeline
from lab.weather import WEATHERS

SMALL, LOOKS_PER_S = (320, 240), 3


def windy(name, look, size=SMALL):
    time_s = look / LOOKS_PER_S
    return Frame.of_image(WEATHERS[name](cv2.resize(scenes.empty_room(), size), time_s), time_s)


def searches(finder, frames):
    detector = Counting()
    for frame in frames:
        finder.faces(frame, detector, [])
    return detector.searches


@cache
def used_to(name):
    searches(finder := FaceFinder(WHOLE_PICTURE), (filmed(WEATHERS[name], n) for n in range(90)))
    return finder


def test_a_hedge_is_searched_seldom_but_never_left_for_long():
    finder = FaceFinder(WHOLE_PICTURE)
    searches(finder, (windy("hedge and rain at night", look) for look in range(90)))
    looks = [searches(finder, [windy("hedge and rain at night", n)]) for n in range(90, 150)]
    assert sum(looks) <= 20
    assert "0" * 7 not in "".join(map(str, looks))


@pytest.mark.parametrize("name", ["hedge and rain", "hedge and rain at night"])
@pytest.mark.parametrize("look", [90, 91, 92])
def test_somebody_before_the_hedge_is_noticed_at_once_with_or_without_a_face(shared, name, look):
    finder, weather = deepcopy(used_to(name)), WEATHERS[name]
    searches(finder, (filmed(weather, each) for each in range(90, look)))
    assert finder.moved_s < 29
    frame, detector = filmed(weather, look, head(5, 80), 100, 200), pipeline().detector
    (face,) = deepcopy(finder).faces(frame, detector, [])
    assert face.box.contains(164, 264)
    searches(finder, [frame := filmed(weather, look, body(1), 100, 200)])
    assert finder.moved_s == frame.time_s
    assert finder.moved_part.contains(130, 270) and finder.moved_part.width < 200


def test_a_flag_could_hide_a_face_so_it_is_searched_at_every_look_but_wakes_nothing_else():
    finder = FaceFinder(WHOLE_PICTURE)
    searches(finder, (filmed(WEATHERS["flag"], look) for look in range(90)))
    assert searches(finder, (filmed(WEATHERS["flag"], look) for look in range(90, 110))) == 20
    assert finder.moved_s < 29


def test_the_tiles_of_a_large_picture_rest_too():
    finder = FaceFinder(WHOLE_PICTURE)
    frames = [windy("hedge and rain at night", n, (1280, 720)) for n in range(13)]
    again = [Frame.of_image(frames[n % 13].image(), n / LOOKS_PER_S) for n in range(300)]
    at_first = searches(finder, again[:30])
    searches(finder, again[30:-30])
    assert searches(finder, again[-30:]) < at_first / 3


def shown(area, shade, look, occupied=False):
    image = np.full((*SMALL[::-1], 3), 100, np.uint8)
    image[100:140, 100:140] = shade
    area.look(frame := Frame.of_image(image, look / LOOKS_PER_S), occupied)
    if area.change:
        area.searched(frame)
    return bool(area.change), bool(area.unusual_part)


@pytest.mark.parametrize("occupied", [False, True])
def test_nothing_is_learnt_while_somebody_is_there(occupied):
    area = WatchedArea(MotionGate(Box(0, 0, *SMALL)), usual_search_s=1.25)
    looks = [shown(area, 100 + 60 * (look % 2), look, occupied) for look in range(240)]
    assert looks[21] == (True, True)
    assert all(searched for searched, _ in looks[-10:]) == occupied
    assert any(unusual for _, unusual in looks[-10:]) == occupied


def test_what_has_stopped_moving_is_forgotten():
    area = WatchedArea(MotionGate(Box(0, 0, *SMALL)), usual_search_s=1.25)
    assert not [shown(area, 100 + 60 * (look % 2), look) for look in range(241)][-2][1]
    for look in range(241, 1200):
        shown(area, 100, look)
    assert shown(area, 160, 1200) == (True, True)


def test_a_ration_is_saved_up_only_so_far():
    ration, spent = Ration(interval_s=2, burst=BURST), 0
    while ration.allows(1000):
        ration.spend(1000)
        spent += 1
    assert spent == BURST
    assert not ration.allows(1001.9) and ration.allows(1002)


@pytest.mark.parametrize("steps", [1, 40])
def test_a_door_that_began_in_the_dark_notices_somebody_by_day(steps):
    area = WatchedArea(MotionGate(Box(0, 0, *SMALL)), usual_search_s=1.25)
    for time_s, shade in enumerate([*np.geomspace(2, 100, steps + 1), 100]):
        frame = Frame.of_image(np.full((*SMALL[::-1], 3), round(shade), np.uint8), 10 * time_s)
        area.look(frame, occupied=False)
        area.searched(frame)
    assert shown(area, 130, round(frame.time_s * LOOKS_PER_S) + 1) == (True, True)


@pytest.mark.parametrize("size", [(1366, 770), (645, 483), (3, 2), (1, 9), (900, 5)])
def test_a_picture_of_any_size_may_be_decoded_at_any_reduction(size):
    finder, random, count = FaceFinder(WHOLE_PICTURE), np.random.default_rng(0), 0
    for look in range(8):
        image = cv2.resize(random.integers(0, 255, (6, 8, 3), np.uint8), size)
        frame = Frame.of_jpeg(cv2.imencode(".jpg", image)[1], size, look)
        frame.image(2 ** (look % 4))
        count += searches(finder, [frame])
    assert count >= 3


@pytest.mark.parametrize("stay_looks", [1, 12, 300])
def test_somebody_who_comes_to_the_same_place_again_is_noticed_each_time(stay_looks):
    area = WatchedArea(MotionGate(Box(0, 0, *SMALL)), usual_search_s=1.25)
    shades = ([160] * stay_looks + [100] * 9) * 4
    looks = [shown(area, shade, look) for look, shade in enumerate(shades)]
    assert looks[stay_looks + 9 :: stay_looks + 9] == [(True, True)] * 3


def test_the_picture_may_change_its_size_and_be_turned_or_stretched():
    finder, random = FaceFinder(WHOLE_PICTURE), np.random.default_rng(0)
    for look in range(48):
        size = [(854, 481), (1283, 722)][look // 12 % 2]
        image = cv2.resize(random.integers(0, 255, (6, 8, 3), np.uint8), size)
        frame = Frame.of_jpeg(cv2.imencode(".jpg", image)[1], size, 2 * look)
        frame = frame.rotated(90) if look < 24 else frame.stretched(1.33)
        frame.image(2 ** (look % 4))
        assert searches(finder, [frame])
