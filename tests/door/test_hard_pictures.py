"""A member is not a stranger because of how the picture was taken, and a stranger still is one."""

from functools import partial

import numpy as np
import pytest

from edgeface.door.door import Door
from edgeface.media.frame import Frame
from edgeface.model.identify import identify
from lab.checks.hard_pictures import BARE, padded, turned
from lab.lights import AS_FILMED, PINK, grey
from lab.visits import FPS, Shot, household, pipeline, pointing, read, swaying, told, watch


@pytest.fixture(scope="module")
def model(shared):
    return household(ada=pointing(3, 1), ben=pointing(5, 1))


@pytest.fixture(scope="module")
def shots(shared):
    people = {"ada": 3, "ben": 5, "stranger": 7}
    return {name: Shot(swaying(pointing(number, 2), 3)) for name, number in people.items()}


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_turned_camera_still_tells_members_from_strangers(model, shots, quarters):
    door, way = Door(model), turned(quarters)
    pictures = [each for shot in shots.values() for each in shot.before(way) + shot.under(way)]
    assert told(watch(door, pictures)) == list(shots)
    assert door.turn == 90 * quarters


def test_a_screen_that_is_held_upside_down_is_still_a_spoof(shared):
    screen = read(shared / "liveness/screen.jpg")
    assert told(Shot(swaying([screen], 3)).visit(household(ada=[screen]), turned(2))) == ["spoof"]


def test_a_moment_upside_down_asks_for_no_turn_and_an_upright_face_ends_it(model, shots):
    door, shot, turns = Door(model), shots["ada"], []
    for pictures in (shot.under(turned(2))[:4], shot.under(turned(2)), shot.under(AS_FILMED)):
        watch(door, pictures)
        turns.append(door.turn)
    assert turns == [0, 180, 0]


def test_the_portrait_from_a_turned_camera_is_upright(model, shots):
    portrait = watch(Door(model, portraits=1), shots["ada"].under(turned(2)))[0].portraits[0]
    assert pipeline().faces_in_photo(Frame.of_image(portrait))[0].confidence > 0.92


def test_movement_without_a_face_is_seldom_searched_the_other_ways_up(model, monkeypatch):
    searches, detector = [], pipeline().detector
    monkeypatch.setattr(detector, "search_turned", lambda *_: searches.append(1) or [])
    monkeypatch.setattr(detector, "search", lambda *_: [])
    wall = np.full((48, 64, 3), 100, np.uint8)
    wall[:, :8] = 200
    watch(Door(model), [partial(np.roll, wall, 5 * n, axis=1) for n in range(120 * FPS)])
    assert 6 <= len(searches) <= 13


@pytest.mark.parametrize(
    ("way", "reason"), [("twice as wide", "stretched"), ("JPEG quality 5", "too compressed")]
)
def test_a_distorted_picture_makes_nobody_a_stranger(model, way, reason):
    images = (BARE[way](pointing(person, 2)[0], None) for person in (1, 7, 9, 11))
    faces = [identify(model, Frame.of_image(image))[0] for image in images]
    assert {face.outcome for face in faces} == {"unsure"}
    assert reason in {face.reason for face in faces}


@pytest.mark.parametrize("light", [AS_FILMED, grey, PINK], ids=["colour", "grey", "pink"])
def test_a_real_mask_is_seen_in_any_light_and_a_bare_face_is_not_taken_for_one(shared, light):
    def answers(pattern):
        folders = sorted((shared / "faces/mfr2").iterdir())[2:12:2]
        images = (light(padded(min(folder.glob(pattern))), None) for folder in folders)
        return {identify(nobody_s, Frame.of_image(image))[0].outcome for image in images}

    nobody_s = household(ada=pointing(3, 1))
    assert (answers("mask*"), answers("bare*")) == ({"unsure"}, {"stranger"})


def test_a_mask_that_is_a_close_call_makes_no_stranger(shared):
    folder = sorted((shared / "faces/mfr2").iterdir())[15]
    scarf = Shot(swaying([padded(sorted(folder.glob("mask*"))[3])]))  # upside down, it is a face
    model = household(ada=map(read, folder.glob("bare*")))
    assert told(scarf.visit(model, turned(2))) == ["waiting"]


@pytest.mark.parametrize("number", [3, 5, 10, 16, 22])
def test_a_member_in_a_real_mask_is_no_stranger_at_night(shared, number):
    folder = sorted((shared / "faces/mfr2").iterdir())[number]
    model = household(ada=map(read, folder.glob("bare*")))
    events = Shot(swaying([padded(min(folder.glob("mask*")))], 8)).visit(model, grey)
    assert told(events) in (["ada"], ["waiting"], ["ada", "waiting"])
