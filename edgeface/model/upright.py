"""Pictures that lie on their side because an app dropped their orientation tag."""

from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.model.pipeline import Pipeline
from edgeface.vision.detector import SURELY_UPRIGHT as SURELY_UPRIGHT
from edgeface.vision.detector import TURNED_LEAD
from edgeface.vision.face import Face

PLAUSIBLY_UPRIGHT = 0.9


def find_upright(pipeline: Pipeline, frame: Frame) -> tuple[int, list[Face]]:
    """The clockwise turn that the picture needs, and its faces once turned."""
    degrees, faces = 0, pipeline.faces_in_photo(frame)
    to_beat = max(PLAUSIBLY_UPRIGHT, confidence(faces) + TURNED_LEAD)
    for turn in (90, 270, 180):
        if confidence(faces) >= SURELY_UPRIGHT:
            break
        turned = pipeline.faces_in_photo(frame.rotated(turn))
        if confidence(turned) >= to_beat:
            degrees, faces, to_beat = turn, turned, confidence(turned)
    return degrees, faces


def confidence(faces: list[Face]) -> float:
    return max((face.confidence for face in faces if face.landmarks is not None), default=0.0)


def turned_back(box: Box, turned: Frame, clockwise_degrees: int) -> Box:
    """Where a box in the turned picture lies in the original."""
    width, height = turned.size
    for _ in range(clockwise_degrees // 90):
        box = Box(box.y, width - box.x - box.width, box.height, box.width)
        width, height = height, width
    return box
