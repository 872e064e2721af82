import unicodedata

import cv2
import numpy as np
import pytest

from edgeface.errors import EdgefaceError
from edgeface.gallery.enroll import (
    MAX_VIEWS,
    PROMPTS,
    Pose,
    add_view,
    record,
    save_recording,
)
from edgeface.gallery.names import folder_for
from edgeface.media.frame import Frame
from edgeface.model.weights import default_pipeline
from lab.rig import scenes


@pytest.fixture
def pipeline(shared, monkeypatch):
    monkeypatch.setenv("EDGEFACE_WEIGHTS", str(shared / "weights"))
    return default_pipeline()


def frames(images, every_s=0.25):
    return (Frame.of_image(image, number * every_s) for number, image in enumerate(images))


def poses(shared, person="person01"):
    folder = shared / "faces/pointing04" / person / "series1"
    angles = [(0, -30), (0, 0), (0, 30), (30, 0), (-30, 0)]
    return [cv2.imread(str(folder / f"tilt{tilt:+d}_pan{pan:+d}.jpg")) for tilt, pan in angles]


def test_an_enrolled_video_trains_a_model_that_knows_the_person(edgeface, shared, tmp_path):
    weights = {"EDGEFACE_WEIGHTS": str(shared / "weights")}
    video, gallery = shared / "video/head-pose-face-detection-female.gif", tmp_path / "gallery"
    edgeface("enroll", gallery, "Zoë O'Neil", "--source", video, env=weights)
    (recording,) = (gallery / "Zoë O'Neil").iterdir()
    assert 5 <= len(list(recording.glob("*.jpg"))) <= 20
    assert gallery.stat().st_mode & 0o077 == 0

    edgeface("train", gallery, "-o", tmp_path / "model", env=weights)
    assert "Zoë O'Neil" in edgeface("run", "--model", tmp_path / "model", "--source", video).stdout


def test_blurred_and_repeated_views_add_nothing(pipeline, shared):
    sharp = poses(shared)
    smeared = [cv2.blur(image, (25, 25)) for image in sharp]
    expected = record(frames(sharp), pipeline, False, print)
    kept = record(frames(smeared + sharp + sharp), pipeline, False, print)
    assert len(expected) == len(sharp)
    assert sorted(view.tobytes() for view in kept) == sorted(view.tobytes() for view in expected)


def test_of_like_views_the_sharpest_stays_and_a_full_set_keeps_the_different_ones():
    directions, views = np.eye(MAX_VIEWS + 1), []
    for sharpness in (1.6, 1.8, 1.7):
        add_view(views, Pose(None, directions[0], sharpness, 100))
    assert [view.sharpness for view in views] == [1.8]
    add_view(views, Pose(None, 0.8 * directions[0] + 0.6 * directions[-1], 1.7, 100))
    assert len(views) == 2
    for direction in directions[1:-1]:
        add_view(views, Pose(None, direction, 1.5, 100))
    assert [view.sharpness for view in views] == [1.8] + [1.5] * (MAX_VIEWS - 1)


def test_a_second_face_is_refused_beside_or_after_the_first(pipeline, shared):
    pair = scenes.scene((scenes.portrait(0), 170), (scenes.portrait(1), 470))
    with pytest.raises(EdgefaceError, match="2 faces are in view"):
        record(frames([*poses(shared), pair]), pipeline, False, print)
    with pytest.raises(EdgefaceError, match="not the one before"):
        record(frames(poses(shared) + poses(shared, "person07")), pipeline, False, print)


def test_a_small_bystander_is_ignored_before_beside_and_after_the_person(pipeline):
    bystander = (scenes.portrait(1), 540, 0.6)
    person = [(scenes.portrait(0, photo), 240, 1.6) for photo in range(5)]
    alone = record(frames(scenes.scene(pose) for pose in person), pipeline, False, print)
    images = [scenes.scene(bystander), *(scenes.scene(pose, bystander) for pose in person)]
    kept = record(frames([*images, images[0]]), pipeline, False, print)
    assert len(kept) == len(alone)
    assert min(len(view) for view in kept) > 250  # the bystander's would be half that


def test_a_camera_session_waits_for_the_person_prompts_and_ends(pipeline, shared):
    said = []
    camera = frames([scenes.empty_room()] * 3 + poses(shared) * 100, every_s=1.5)
    assert len(record(camera, pipeline, True, said.append)) == 5
    assert said[1].strip() == "Waiting: no face in view."
    assert [line[4:] for line in said if line[0].isdigit()] == list(PROMPTS)
    assert next(camera).time_s < 30


def test_a_camera_that_sees_nobody_gives_up(pipeline):
    camera = frames([scenes.empty_room()] * 100, every_s=10)
    with pytest.raises(EdgefaceError, match=r"Nothing was saved.*no face in view"):
        record(camera, pipeline, True, print)
    assert next(camera).time_s == 40


def test_recordings_in_the_same_second_do_not_overwrite_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr("time.strftime", lambda *_: "now")
    folders = [save_recording([scenes.portrait(n)], tmp_path / "Ada") for n in range(3)]
    assert sorted((tmp_path / "Ada").iterdir()) == folders
    assert len({(folder / "01.jpg").read_bytes() for folder in folders}) == 3


def test_a_name_finds_its_folder_however_it_is_typed(tmp_path):
    folder = tmp_path / unicodedata.normalize("NFD", "Zoë")
    folder.mkdir()
    assert folder_for(tmp_path, " zoë ") == folder
    assert folder_for(tmp_path, "Strangers") == tmp_path / "strangers"
    with pytest.raises(EdgefaceError, match="already has"):
        folder_for(tmp_path, "Zoe")


@pytest.mark.parametrize("name", ["", "..", "../Ada", "a/b", ".hidden", "unknown", "a\nb"])
def test_a_name_that_cannot_be_a_person_is_refused(tmp_path, name):
    with pytest.raises(EdgefaceError):
        folder_for(tmp_path, name)
