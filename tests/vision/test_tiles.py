"""Searching only where the picture has changed."""

import cv2
import numpy as np
import pytest

from edgeface.door.finder import Search
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.model.file import load_model
from edgeface.vision.detector import distance
from edgeface.vision.tiles import search_around, search_whole, tiles_of
from lab.rig import scenes

ZONE = Box(101.5, 20, 530, 440)


class Recording:
    def __init__(self):
        self.searches = []

    def search(self, frame, area, side_px):
        self.searches.append((area, side_px / max(area.width, area.height)))
        return []


@pytest.mark.parametrize("part", [Box(101.5, 20, 8, 8), Box(300, 200, 90, 9), Box(600, 9, 99, 470)])
def test_a_part_is_seen_at_the_scale_of_the_whole_and_inside_it(part):
    search_whole(None, detector := Recording(), ZONE)
    search_around(None, detector, ZONE, part)
    (_, whole_scale), (window, scale) = detector.searches
    assert scale == pytest.approx(whole_scale, rel=0.01)
    assert window.contains(*(max(a, b) + 1 for a, b in zip(part[:2], ZONE[:2], strict=True)))
    assert window.x >= ZONE.x and window.x + window.width <= ZONE.x + ZONE.width + 1e-6
    assert window.width < ZONE.width / 2


@pytest.mark.parametrize("x", [90, 333, 560])
def test_a_newcomer_is_found_without_a_search_of_the_rest(household, x):
    detector = load_model(household.model).pipeline.detector
    there = scenes.portrait(0), 560 if x < 400 else 90
    before = Frame.of_image(scenes.scene(there), 0)
    after = Frame.of_image(scenes.scene(there, (scenes.portrait(1), x)), 1)
    search = Search(before.box)
    assert len(search.faces(before, detector, newcomers_only=False)) == 1
    (newcomer,) = search.faces(after, detector, newcomers_only=True)
    assert newcomer.box.contains(x, 240)
    much_later = Frame.of_image(after.image(), 10)
    assert len(search.faces(much_later, detector, newcomers_only=True)) == 2


@pytest.mark.parametrize("corner", [(0, 0), (1, 0), (0, 1), (1, 1)])
@pytest.mark.parametrize("x", [150, 330, 470])
def test_a_change_that_only_touches_a_face_finds_it_in_its_tile(household, x, corner):
    detector = load_model(household.model).pipeline.detector
    frame = Frame.of_image(scenes.scene((scenes.portrait(0), x, 0.5)))
    tile = tiles_of(Box(0, 0, 1080, 480))[0]
    (face,) = tile.search(frame, detector)
    part = Box(*(face.box[:2] + np.multiply(corner, face.box[2:]) - 4), 8, 8)
    (found,) = tile.search_around(frame, detector, part)
    assert distance(found.box, face.box) < 0.1 * face.box.side


def test_a_printed_clock_costs_a_corner_of_its_tile_and_the_whole_now_and_then():
    search, widths = Search(Box(0, 0, 2560, 1920)), []
    for time_s in range(0, 14, 2):
        image = np.full((1920, 2560, 3), 100, np.uint8)
        image[48:72, 1256:1280] = 100 + 20 * time_s // 2
        search.faces(Frame.of_image(image, time_s), detector := Recording(), newcomers_only=False)
        widths.append(round(detector.searches[0][0].width))
    assert widths[5] == 608
    assert max(widths[1:5] + widths[6:]) <= 320


@pytest.mark.parametrize(("light", "noise_levels"), [(1, 1.5), (0.25, 2)])
def test_coarse_noise_costs_no_search_and_a_small_face_in_it_is_searched_for(light, noise_levels):
    room, random = cv2.resize(scenes.empty_room(), (2560, 1920)), np.random.default_rng(0)
    search, detector = Search(Box(0, 0, 2560, 1920)), Recording()

    def searches(image, time_s):
        # Compression leaves most pixels alone, and moves a few by much.
        grain = cv2.resize(random.laplace(0, noise_levels, (240, 320)), (2560, 1920))
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) * light + grain
        detector.searches.clear()
        search.faces(Frame.of_image(np.uint8(grey.clip(0, 255)), time_s), detector, False)
        return [area for area, _ in detector.searches]

    searches(room, 0)
    assert not any(searches(room, time_s) for time_s in (1, 2, 3))
    room[700:784, 1200:1270] = cv2.resize(scenes.portrait(0), (70, 84))
    assert any(area.contains(1235, 742) and area.width < 640 for area in searches(room, 4))
