import cv2
import numpy as np
import pytest

from edgeface.demo.orl import FREE_PEOPLE, orl_photo
from edgeface.media.frame import Frame
from edgeface.vision.classic.haar import Haar, complete_eyes
from edgeface.vision.pinned import NETWORKS
from edgeface.vision.sface import SFace
from edgeface.vision.yunet import YuNet
from lab.rig import scenes

EARLIER = np.array([[0.3, 0.36], [0.7, 0.42]])


def test_haar_finds_level_eyes_in_the_upper_half():
    for person in FREE_PEOPLE[:5]:
        frame = Frame.of_image(orl_photo(person, 1))
        (face,) = Haar().search(frame, frame.box)
        left, right = (face.landmarks - face.box[:2]) / face.box.width
        assert left[0] < 0.5 < right[0]
        assert max(left[1], right[1]) < 0.5


def test_a_missed_eye_is_inferred_from_the_other_and_the_earlier_ones():
    eyes = complete_eyes([np.array([0.32, 0.37]), None], EARLIER)
    assert eyes == pytest.approx(np.array([[0.32, 0.37], [0.72, 0.43]]))
    assert complete_eyes([None, None], EARLIER) is EARLIER
    assert complete_eyes([None, None], None) is None


@pytest.mark.parametrize("right", [(0.5, 0.39), (0.9, 0.39), (0.68, 0.6)])
def test_implausible_eyes_are_refused(right):
    assert complete_eyes([np.array([0.31, 0.39]), np.array(right)], EARLIER) is None


def test_a_covered_eye_does_not_lose_a_followed_face():
    haar, image = Haar(), orl_photo(FREE_PEOPLE[0], 1)
    (face,) = haar.search(Frame.of_image(image), Frame.of_image(image).box)
    cv2.circle(image, face.landmarks[1].astype(int).tolist(), 9, (150, 150, 150), -1)
    followed = haar.follow(Frame.of_image(image), face)
    assert followed.confidence < 1
    assert followed.landmarks == pytest.approx(face.landmarks, abs=face.box.width / 8)


def test_the_embedding_agrees_with_opencvs_own_recognizer(shared):
    yunet, sface = (shared / "weights" / NETWORKS[name].file_name for name in ("yunet", "sface"))
    image = cv2.imread(str(scenes.photos(0)[0]))
    frame = Frame.of_image(image)
    face = YuNet(yunet.read_bytes()).search(frame, frame.box)[0]
    ours = SFace(sface.read_bytes())
    theirs = cv2.FaceRecognizerSF.create(str(sface), "")
    row = np.array([*face.box, *face.landmarks.ravel(), 1], np.float32)
    expected = theirs.feature(theirs.alignCrop(image, row)).ravel()
    assert ours.extract(ours.register(frame, face.landmarks)) @ expected > 0.995 * np.linalg.norm(
        expected
    )
