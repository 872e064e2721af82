import cv2
import numpy as np
import pytest

from edgeface.media.frame import DamagedFrame, Frame
from edgeface.media.types import Box


@pytest.mark.parametrize("scale", [2, 1, 0.5, 0.2, 0.06])
@pytest.mark.parametrize("as_jpeg", [False, True])
def test_a_crop_shows_the_same_place_at_any_scale(scale, as_jpeg):
    image = cv2.circle(np.zeros((723, 1001), np.uint8), (600, 300), 80, 255, -1)
    jpeg = Frame.of_jpeg(cv2.imencode(".jpg", image)[1], (1001, 723))
    crop = (jpeg if as_jpeg else Frame.of_image(image)).crop(Box(400, 150, 400, 300), scale)[..., 0]
    centre = [np.average(axis + 0.5, weights=crop) for axis in np.indices(crop.shape)]
    assert centre == pytest.approx([150.5 * scale, 200.5 * scale], abs=0.4)


def test_rotation_turns_the_picture_and_its_size():
    image = np.arange(6, dtype=np.uint8).reshape(2, 3)
    turned = Frame.of_image(image).rotated(90)
    assert turned.size == (2, 3)
    assert turned.image()[..., 0].tolist() == [[3, 0], [4, 1], [5, 2]]


@pytest.mark.parametrize("data", [b"", b"not a picture"])
def test_a_bad_frame_fails_only_when_looked_at(data):
    frame = Frame.of_jpeg(data, (640, 480))
    with pytest.raises(DamagedFrame):
        frame.image()


def test_a_jpeg_may_lack_its_end_marker_but_no_more():
    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    data = cv2.imencode(".jpg", image)[1].tobytes()
    whole = Frame.of_jpeg(data, (64, 48)).image()
    assert np.array_equal(Frame.of_jpeg(data[:-2], (64, 48)).image(), whole)
    with pytest.raises(DamagedFrame):
        Frame.of_jpeg(data[: len(data) // 2], (64, 48)).image()


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("pixel_aspect", [0.5, 1, 2])
def test_a_part_of_a_turned_or_stretched_frame_is_that_part_of_the_whole(degrees, pixel_aspect):
    image = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)
    frame = Frame.of_image(image).stretched(pixel_aspect).rotated(degrees)
    assert cv2.absdiff(frame.crop(Box(5, 9, 30, 20)), frame.image()[9:29, 5:35]).max() <= 1


@pytest.mark.parametrize("size", [(480, 270), (854, 480), (961, 541)])
def test_a_reduced_picture_has_one_size_however_it_is_reached(size):
    jpeg = cv2.imencode(".jpg", np.zeros((*size[::-1], 3), np.uint8))[1]
    shapes = set()
    for first in (1, 2, 4, 8):
        (frame := Frame.of_jpeg(jpeg, size)).image(first)
        shapes.add(frame.image(8).shape)
    assert shapes == {(size[1] // 8, size[0] // 8, 3)}
