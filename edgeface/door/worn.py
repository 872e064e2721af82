"""Faces that are printed on somebody's clothes. The liveness networks take those for people."""

from collections.abc import Sequence

import numpy as np

from edgeface.door.body import Body
from edgeface.door.visit import Visit
from edgeface.media.types import Array, Box
from edgeface.vision.face import Face

CHEST_WIDTH, CHEST_DEPTH = 0.8, (0.9, 4.0)  # from the wearer's face, in its sizes
LARGEST_PRINT = 1.5
HEAD_TURN = 0.18  # in distances between the eyes. A creased print reaches 0.13


def note_worn(in_view: Sequence[Visit], bodies: Sequence[Body]) -> None:
    """A face on a chest may be a child's. It counts once it has a body, or turns its head."""
    for visit in (each for each in in_view if not (each.announced or each.is_own_face)):
        face = visit.track.face
        if face.turn or face.landmarks is None:
            continue
        above = [other for other in in_view if _is_on_the_chest(face.box, other.track.face)]
        visit.is_worn |= bool(above) or any(body.wears(face.box) for body in bodies)
        if not visit.is_worn:
            continue
        nose = _nose(face.landmarks)
        visit.first_nose = nose if visit.first_nose is None else visit.first_nose
        has_body = any(body.holds(face.box) and not body.wears(face.box) for body in bodies)
        if has_body or np.linalg.norm(nose - visit.first_nose) > HEAD_TURN:
            visit.is_worn, visit.is_own_face = False, True


def _is_on_the_chest(face: Box, wearer: Face) -> bool:
    across, down = np.subtract(face.centre, wearer.box.centre) / wearer.box.side
    is_there = abs(across) <= CHEST_WIDTH and CHEST_DEPTH[0] <= down <= CHEST_DEPTH[1]
    return bool(is_there) and not wearer.turn and face.side <= LARGEST_PRINT * wearer.box.side


def _nose(landmarks: Array) -> Array:
    """Its place between the eyes and the mouth, which a flat print keeps however it is turned."""
    left, right, nose, *mouth = landmarks
    eyes = (left + right) / 2
    axes = np.column_stack([right - left, np.mean(mouth, axis=0) - eyes])
    return np.linalg.lstsq(axes, nose - eyes, rcond=None)[0]
