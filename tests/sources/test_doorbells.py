"""Whatever a source does to the picture, the door sees what a clean one would show."""

import cv2
import numpy as np
import pytest

from edgeface.door.door import Door
from edgeface.door.finder import TILES_PER_LOOK, FaceFinder
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.model.file import load_model
from edgeface.sources import open_source
from edgeface.vision.tiles import tiles_of
from lab.rig import clips, scenes

WHOLE = (0, 0, 1, 1)


@pytest.fixture(scope="module")
def model(household):
    return load_model(household.model)


@pytest.fixture(scope="module")
def small_head(model):
    """With a face that is 52 px across."""
    frame = Frame.of_image(scenes.scene((scenes.portrait(0), 320)))
    [face] = model.pipeline.detector.search(frame, frame.box)
    scale = 52 / face.box.width
    return cv2.resize(scenes.portrait(0), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def with_head(empty, head, x, y):
    image, (height, width) = empty.copy(), head.shape[:2]
    image[round(y) - height // 2 :, round(x) - width // 2 :][:height, :width] = head
    return image


@pytest.mark.parametrize(
    "size", [(960, 540), (1200, 900), (1536, 2048), (2560, 1920), (3840, 2160)]
)
def test_the_smallest_face_is_found_at_the_first_look_in_any_picture(model, small_head, size):
    empty, finder = cv2.resize(scenes.empty_room(), size), FaceFinder(WHOLE)
    seam = tiles_of(Box(0, 0, *size))[-1].core[:2] if size[0] > 960 else (200, 200)
    for number, place in enumerate([seam, (size[0] - 70, 80), (size[0] * 0.4, size[1] * 0.6)]):
        finder.faces(Frame.of_image(empty, 2 * number), model.pipeline.detector, [])
        frame = Frame.of_image(with_head(empty, small_head, *place), 2 * number + 1)
        faces = finder.faces(frame, model.pipeline.detector, [])
        assert [face.box.contains(*place) for face in faces].count(True) == 1


def test_only_tiles_that_changed_are_searched_and_when_all_do_they_take_turns():
    class Counting(list):
        def search(self, frame, area, side_px=None):
            self.append(area)
            return []

    def searched(image, time_s):
        finder.faces(Frame.of_image(image, time_s), areas := Counting(), [])
        return areas

    finder, random = FaceFinder(WHOLE), np.random.default_rng(0)
    image = np.full((1920, 2560, 3), 100, np.uint8)
    everywhere = set(searched(image, 0))
    assert not searched(image, 0.3)
    image[200:260, 200:250] = 160
    assert [area.contains(225, 230) for area in searched(image, 0.6)] in ([True], [True, True])
    windy = (
        cv2.resize(random.integers(0, 255, (60, 80), np.uint8), (2560, 1920)) for _ in range(6)
    )
    looks = [searched(image, 1 + 0.3 * number) for number, image in enumerate(windy)]
    assert {len(areas) for areas in looks} == {TILES_PER_LOOK + 1}
    assert {area for areas in looks for area in areas} == everywhere


def told(model, path, seen=lambda frame: None):
    door, events = Door(model), []
    with open_source(str(path)) as source:
        for frame in source:
            events += door.step(frame)
            source.may_idle = not door.present
            seen(frame)
    return [(event.event_type, event.person and event.person.id) for event in events + door.close()]


@pytest.mark.parametrize(
    "options",
    [
        ["-vf scale=320:480,setsar=2"],
        ["-vf tinterlace=interleave_top -flags +ildct+ilme"],
        ["", "-vf scale=1280:960", "-vf scale=640:960,setsar=2", ""],
    ],
    ids=["squeezed", "interlaced", "changing in mid-visit"],
)
def test_one_stay_is_one_visit(model, household, shared, tmp_path, options):
    images = household.frames("ada")
    parts = [clips.encode(tmp_path / "part.ts", images, each, 15).read_bytes() for each in options]
    (tmp_path / "a.ts").write_bytes(b"".join(parts))
    assert told(model, tmp_path / "a.ts") == [("recognized", "ada"), ("left", "ada")]


def test_a_portrait_lets_the_stream_idle_and_a_visitor_beside_it_is_named(
    model, household, shared, tmp_path
):
    portrait, fps = (household.portrait("first-stranger"), 110, 0.7), 5
    wall = [scenes.scene(portrait, seed=seed) for seed in range(7)]
    images = [wall[number % 7] for number in range(81 * fps)]
    images += [scenes.scene(portrait, (household.portrait("ada"), 400 + 3 * n)) for n in range(15)]
    frames = []
    events = told(model, clips.encode(tmp_path / "a.ts", images, "-g 10", fps), frames.append)
    assert [frame.time_s for frame in frames if 71 < frame.time_s < 79] == pytest.approx(
        [72, 74, 76, 78]
    )
    assert events[-2:] == [("recognized", "ada"), ("left", "ada")]
    assert [kind for kind, _ in events].count("stranger") <= 1
