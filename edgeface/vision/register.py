"""Registration: turn and scale a face so that its landmarks fall on fixed points."""

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Image
from edgeface.vision.face import Face

# Szasz-Toth 2008: 128x150, the eyes 70 px apart and 45 px from the top, then scaled to 64x64.
EYE_CROP_SIZE = (128, 150)
EYE_CROP_POINTS = np.array([[29.0, 45.0], [99.0, 45.0]])
REGISTERED_SIZE = (64, 64)

# The eyes, the nose and the corners of the mouth of an average face, in fractions of its Haar box.
USUAL_LANDMARKS = np.array(
    [[0.32, 0.387], [0.68, 0.387], [0.5, 0.6], [0.349, 0.765], [0.651, 0.765]]
)
# From brow to chin, the eyes 30 px apart: no hair and no background, which both change.
INNER_FACE_POINTS = (USUAL_LANDMARKS - (0.5, 0.387)) * 30 / 0.36 + (31.5, 21)

# Where SFace's training put the eyes, the nose and the corners of the mouth.
FIVE_POINT_SIZE = (112, 112)
FIVE_POINTS = np.array(
    [[38.29, 51.70], [73.53, 51.50], [56.03, 71.74], [41.55, 92.37], [70.73, 92.20]]
)

PORTRAIT_FACES = 2.0  # room enough for a detector to find the face again
PORTRAIT_MAX_PX = 320


def similarity(points: Array, targets: Array) -> Array:
    """The rotation, scale and shift that carry `points` closest to `targets`, as a 2x3 matrix."""
    source, target = points @ (1, 1j), targets @ (1, 1j)
    centred = source - source.mean()
    turn = np.vdot(centred, target - target.mean()) / np.vdot(centred, centred)
    shift = target.mean() - turn * source.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def register_by_eyes(frame: Frame, landmarks: Array) -> Image:
    crop = frame.warp(similarity(landmarks[:2], EYE_CROP_POINTS), EYE_CROP_SIZE)
    return shrink_registered(crop)


def register_inner_face(frame: Frame, landmarks: Array) -> Image:
    """Cut at twice the size and then averaged, so that fine detail does not alias."""
    width, height = REGISTERED_SIZE
    matrix = similarity(landmarks, 2 * INNER_FACE_POINTS + 0.5)
    return shrink_registered(frame.warp(matrix, (2 * width, 2 * height)))


def shrink_registered(crop: Image) -> Image:
    grey = cv2.cvtColor(crop, cv2.COLOR_BGR2GRAY)
    return cv2.resize(grey, REGISTERED_SIZE, interpolation=cv2.INTER_AREA)


def register_by_five_points(frame: Frame, landmarks: Array) -> Image:
    return frame.warp(similarity(landmarks, FIVE_POINTS), FIVE_POINT_SIZE)


def portrait(frame: Frame, face: Face) -> Image:
    """A picture of one face that can go into a gallery."""
    box = face.box.square(PORTRAIT_FACES)
    crop = frame.crop(box, min(1.0, PORTRAIT_MAX_PX / box.width))
    return Frame.of_image(crop).rotated(face.turn).image()
