import cv2
import numpy as np
import pytest

from edgeface.vision.frame import DamagedFrame, Frame
from edgeface.vision.types import Box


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
