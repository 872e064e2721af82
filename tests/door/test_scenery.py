"""Pictures that hang in view, and people who stand as still as they can."""

import cv2
import numpy as np
import pytest

from edgeface.door.door import Door
from edgeface.door.scenery import Scenery
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.model.file import load_model
from edgeface.vision.face import Face
from lab.rig.scenes import portrait, scene

FPS = 3


class Hall:
    """Scenery alone, told by the test where the face is."""

    def __init__(self, scale):
        self.scenery, self.now_s, self.scale = Scenery(absent_s=2), 0.0, scale
        self._random = np.random.default_rng(0)

    def show(self, seconds, x=lambda _: 320, spoil=lambda image, _: image, person=0):
        """Whether each look found a person."""
        found = []
        for _ in range(round(seconds * FPS)):
            at = x(self.now_s)
            image = scene((portrait(person), at, self.scale), seed=round(self.now_s * FPS))
            jpeg = cv2.imencode(".jpg", spoil(image, self.now_s), [cv2.IMWRITE_JPEG_QUALITY, 70])[1]
            side = 100 * self.scale
            wobble = self._random.uniform(-0.04, 0.04, 2) * side  # as a detector's box does
            box = Box(at - side / 2 + wobble[0], 240 - side / 2 + wobble[1], side, side)
            frame = Frame.of_jpeg(jpeg, (640, 480), self.now_s)
            found.append(bool(self.scenery.people_among([Face(box, None)], frame)))
            self.now_s += 1 / FPS
        return found

    def hide(self, seconds):
        self.now_s += seconds
        self.scenery.people_among([], Frame(None, (640, 480), self.now_s))


@pytest.fixture(params=[0.5, 1.4], ids=["small", "large"])
def hall(request):
    return Hall(request.param)


def test_a_face_that_does_not_change_for_a_minute_is_scenery_while_the_light_fades(hall):
    def dusk(image, now_s):
        return cv2.convertScaleAbs(image, alpha=1 - now_s / 200)

    assert all(hall.show(59, spoil=dusk))
    hall.show(2, spoil=dusk)
    assert not any(hall.show(20, spoil=dusk))


def test_a_picture_stays_scenery_while_somebody_passes_and_the_camera_shakes(hall):
    def shoulder(image, _):
        return cv2.rectangle(image, (320 + round(20 * hall.scale), 0), (640, 480), (40,) * 3, -1)

    hall.show(2)
    for _ in range(3):
        hall.hide(4)
        assert not any(hall.show(1, spoil=shoulder) + hall.show(2))
    assert not any(hall.show(1, x=lambda _: 320.5) + hall.show(1))


@pytest.mark.parametrize(
    "x",
    [lambda now_s: 320 + 0.5 * np.sin(now_s), lambda now_s: 320 + int(now_s // 20) % 2],
    ids=["half a pixel", "a pixel every 20 s"],
)
def test_somebody_who_hardly_moves_is_not_scenery(hall, x):
    assert all(hall.show(70, x))


def test_somebody_who_only_blinks_is_not_scenery(hall):
    def blink(image, now_s):
        eyes = np.s_[240 - round(22 * hall.scale) : 240, 280:360]
        if now_s % 10 < 0.5:
            image[eyes] = image[eyes].mean(axis=(0, 1))
        return image

    assert all(hall.show(70, spoil=blink))


def test_somebody_who_keeps_still_between_slow_looks_is_not_scenery(hall):
    for _ in range(5):
        assert all(hall.show(1 / FPS))
        hall.now_s += 2.5


def test_somebody_else_in_a_picture_s_place_is_a_person(hall):
    hall.show(2)
    hall.hide(4)
    assert not any(hall.show(1))
    assert all(hall.show(1, person=1))


def test_a_picture_that_is_gone_is_forgotten_in_two_minutes(hall):
    hall.show(2)
    hall.hide(121)
    assert all(hall.show(1))


def watch(door, images, fps=5):
    frames = (Frame.of_image(image, index / fps) for index, image in enumerate(images))
    return [event for frame in frames for event in door.step(frame)]


def greetings(events):
    return [int(event.source_time_s) for event in events if event.event_type == "recognized"]


def test_a_member_s_portrait_is_silent_once_known_and_does_not_block_them(household):
    wall, door = (household.portrait("ada"), 120), Door(load_model(household.model))
    images = [scene(seed=n) if n % 35 > 19 else scene(wall, seed=n) for n in range(85)]
    assert {event.visit for event in watch(door, images)} == {1}
    assert door.present == ()
    door.close()
    ada = [scene(wall, (household.portrait("ada", 6), 440 + n), seed=n) for n in range(20)]
    assert len(greetings(watch(door, ada))) == 1
    assert [each.person.id for each in door.present] == ["ada"]


def test_a_portrait_that_holds_a_name_gives_it_up_to_the_person(household):
    wall, ada = (household.portrait("ada"), 120), household.portrait("ada", 6)
    images = [scene(wall, *[(ada, 420 + n)] * (n >= 25), seed=n) for n in range(45)]
    door = Door(load_model(household.model))
    first, second = greetings(watch(door, images))
    assert first < 5 <= second
    assert [each.box.x > 320 for each in door.faces] == [True]


def test_faces_in_an_ignored_area_raise_nothing(household):
    people = household.portrait("ada"), household.portrait("ben")
    images = [scene((people[0], 150 + n), (people[1], 470 + n), seed=n) for n in range(15)]
    door = Door(load_model(household.model), ignore=[(0.9, 0, 1, 1), (0, 0.2, 0.5, 0.8)])
    assert [event.person.id for event in watch(door, images)] == ["ben"]
