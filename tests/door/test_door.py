"""The whole loop on real faces."""

import cv2
import numpy as np
import pytest

from edgeface.door.door import Door
from edgeface.media.frame import Frame
from edgeface.media.video import read_video
from edgeface.model.file import load_model
from lab.rig.scenes import FPS, SIZE, scene, standing

needs_sface = pytest.mark.usefixtures("shared")


@pytest.fixture(scope="module")
def model(household):
    return load_model(household.model)


def watch(model, images, **options):
    door = Door(model, **options)
    frames = (Frame.of_image(image, index / FPS) for index, image in enumerate(images))
    return [event for frame in frames for event in door.step(frame)] + door.close()


def outcomes(events):
    ends = sorted((event for event in events if event.outcome), key=lambda event: event.visit)
    return [event.person.id if event.person else event.outcome for event in ends]


def test_a_member_and_a_stranger_side_by_side(model, household):
    pair = (household.portrait("ada"), 170), (household.portrait("first-stranger"), 470)
    assert sorted(outcomes(watch(model, standing(*pair)))) == ["ada", "stranger"]


@needs_sface
def test_a_face_of_the_same_size_in_the_same_place_is_a_new_visit(model, household):
    people = ("ada", "first-stranger", "ben")
    images = [image for who in people for image in household.frames(who) * 2]
    assert outcomes(watch(model, images)) == ["ada", "stranger", "ben"]


def test_a_hand_over_the_lens_does_not_split_a_visit(model, household):
    covered = [np.zeros_like(household.empty)] * FPS
    images = household.frames("ada") + covered + household.frames("ada")
    assert outcomes(watch(model, images)) == ["ada"]


@needs_sface
def test_a_known_portrait_is_not_greeted_when_the_substream_takes_over(model, household):
    wall, door = scene((household.portrait("ada"), 420)), Door(model)
    small = cv2.resize(wall, (320, 240), interpolation=cv2.INTER_AREA)
    for time_s in range(0, 70, 2):
        door.step(Frame.of_image(wall, time_s))
    images = enumerate([small] * 6 + [wall] * 6)
    assert not [
        each for n, image in images for each in door.step(Frame.of_image(image, 70 + n / 3))
    ]


def test_somebody_who_stands_still_from_the_start_is_named(model, household):
    assert outcomes(watch(model, [scene((household.portrait("ben"), 320))] * 2 * FPS)) == ["ben"]


def test_somebody_who_fades_in_too_slowly_for_any_two_frames_to_differ(model, household):
    there = scene((household.portrait("ben"), 320))
    shares = np.linspace(0, 1, 8 * FPS)  # over before the periodic search could step in
    images = (cv2.addWeighted(there, share, household.empty, 1 - share, 0) for share in shares)
    assert outcomes(watch(model, images)) == ["ben"]


def test_faces_outside_the_zone_are_ignored(model, household):
    images = standing((household.portrait("ada"), 150), (household.portrait("ben"), 490))
    assert outcomes(watch(model, images, zone=(0.5, 0, 1, 1))) == ["ben"]


@needs_sface
def test_a_tilted_head_is_named(model, household):
    turn = cv2.getRotationMatrix2D((320, 240), 35, 1)
    images = (cv2.warpAffine(image, turn, SIZE) for image in household.frames("ada"))
    assert outcomes(watch(model, images)) == ["ada"]


def noisy(image, gain, offset=0, noise=8):
    grain = np.random.default_rng(int(image.sum())).standard_normal(image.shape, np.float32)
    return cv2.addWeighted(image, gain, grain, noise, offset, dtype=cv2.CV_8U)


@pytest.mark.parametrize(
    ("spoil", "expected", "reasons"),
    [
        (lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), "ada", {None}),
        (lambda image: noisy(image, 0.3, offset=40, noise=3), "ada", {None}),
        (lambda image: noisy(image, 0.12), "unsure", {"too dark", "too noisy"}),
        (lambda image: cv2.blur(image, (25, 1)), "unsure", {"blurred"}),
        (lambda image: cv2.resize(image, None, fx=0.19, fy=0.19), "unsure", {"too small"}),
    ],
    ids=["monochrome", "backlit", "dark", "blurred", "small"],
)
@needs_sface
def test_a_member_in_a_poor_picture_is_never_a_stranger(model, household, spoil, expected, reasons):
    events = watch(model, map(spoil, household.frames("ada")))
    assert outcomes(events) == [expected]
    assert events[-1].reason in reasons


def test_portraits_are_kept_only_when_asked_for(model, household):
    images = household.frames("first-stranger")
    assert not any(event.portraits for event in watch(model, images))
    assert len(watch(model, images, portraits=2)[-1].portraits) == 2


def test_an_empty_scene_is_hardly_decoded_or_searched(model, household, monkeypatch):
    door, decoded, searches = Door(model), [], []
    monkeypatch.setattr(
        model.pipeline.detector, "search", lambda *call: searches.append(call) or []
    )
    for index in range(9 * FPS):

        def decode(reduction, index=index):
            decoded.append(reduction)
            return noisy(household.empty, 1 - index / 500, noise=5)  # the light fades by a quarter

        assert door.step(Frame(decode, SIZE, index / FPS)) == []
    assert len(searches) == 1
    assert decoded.count(8) == 27
    assert len(decoded) <= 29


@pytest.mark.parametrize(
    ("clip", "visible_faces"),  # model-labelled
    [
        ("face-demographics-walking-and-pause.gif", 3),
        ("face-demographics-walking.gif", 2),
        ("head-pose-face-detection-female-and-male.gif", 2),
        ("head-pose-face-detection-female.gif", 1),
        ("head-pose-face-detection-male.gif", 1),
    ],
)
def test_real_clips_have_a_visit_for_each_visible_face(model, shared, clip, visible_faces):
    door = Door(model)
    events = [event for frame in read_video(shared / "video" / clip) for event in door.step(frame)]
    ends = outcomes(events + door.close())
    assert len(ends) == visible_faces
    assert set(ends) <= {"stranger", "unsure"}
