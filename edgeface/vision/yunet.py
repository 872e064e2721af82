"""The YuNet face detector (Wu, Peng and Yu 2023), which also finds five landmarks."""

import math
from dataclasses import replace
from functools import lru_cache, partial
from itertools import takewhile

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box, Image
from edgeface.vision.detector import SURELY_UPRIGHT, TURNED_LEAD, distinct, nearest
from edgeface.vision.face import Face
from edgeface.vision.runtime.network import Network
from edgeface.vision.runtime.onnx import Node, read_nodes

MIN_CONFIDENCE = 0.6
MIN_TURNED_CONFIDENCE = 0.8  # three more searches are three more chances of a false face
SEARCH_PX = 320
WIDE_SEARCH_PX = 480  # HD cameras usually have wider lenses, so faces fill less of the picture
HD_PX = 1280
FOLLOW_PX = 96
REFINE_PX = 160
WAY_UP_PX = 64
NARROW = 0.8  # of its height: the box of a face that lies on its side is wider
WINDOW = 2.2  # face sizes across
ROLL_SEEN = 0.5  # the landmarks show at most this share of a head's tilt
UPRIGHT_DEGREES = 3
MAX_TURNS = 3
STRIDES_PX = (8, 16, 32)  # the network answers once for each cell of three grids
HEADS = ("cls", "obj", "bbox", "kps")  # two logits, a box and five points: 16 channels in all
MIN_LOGIT = math.log(MIN_CONFIDENCE**2 / (1 - MIN_CONFIDENCE**2))  # in either logit
MAX_OVERLAP = 0.3  # of two boxes that are different faces


class YuNet:
    def __init__(self, weights: bytes) -> None:
        self._network = Network(_with_joined_heads(read_nodes(weights)))

    def search(self, frame: Frame, area: Box, side_px: int | None = None) -> list[Face]:
        return self._search(frame, area, side_px, turn=0)

    def search_turned(self, frame: Frame, area: Box) -> list[Face]:
        """The faces that lie on their side or hang upside down."""
        found = [face for turn in (90, 180, 270) for face in self._search(frame, area, None, turn)]
        found.sort(key=lambda face: -face.confidence)
        return [face for face in distinct(found) if face.confidence >= MIN_TURNED_CONFIDENCE]

    def right_way_up(self, frame: Frame, face: Face) -> Face:
        """The same face, found anew if its landmarks were put on the wrong way up."""
        if face.confidence >= SURELY_UPRIGHT:
            return face
        step = 180 if face.box.width < NARROW * face.box.height else 90
        look = partial(self._look_around, frame, face.box, WAY_UP_PX)
        others = (look((face.turn + more) % 360) for more in range(step, 360, step))
        best = max(filter(None, others), key=lambda each: each.confidence, default=None)
        if not best or (
            (same := look(face.turn)) and same.confidence + TURNED_LEAD >= best.confidence
        ):
            return face
        return max(face, self.refine(frame, best), key=lambda each: each.confidence)

    def follow(self, frame: Frame, last: Face, closely: bool = False) -> Face | None:
        refined = self._refined(frame, last) if closely else None
        return refined or self._look_around(frame, last.box, FOLLOW_PX, last.turn, _roll(last))

    def refine(self, frame: Frame, face: Face) -> Face:
        return face if face.is_refined else self._refined(frame, face) or face

    def rows(self, window: Image) -> Array:
        """For each face: its box, its five landmarks and the network's confidence."""
        below, beside = (-side % max(STRIDES_PX) for side in window.shape[:2])
        padded = cv2.copyMakeBorder(window, 0, below, 0, beside, cv2.BORDER_CONSTANT)
        grids = self._network.outputs(padded, [f"grid_{stride_px}" for stride_px in STRIDES_PX])
        rows = _candidates(grids)
        boxes, confidences = rows[:, :4].astype(int).tolist(), rows[:, 14].tolist()
        return rows[list(cv2.dnn.NMSBoxes(boxes, confidences, MIN_CONFIDENCE, MAX_OVERLAP))]

    def _refined(self, frame: Frame, face: Face) -> Face | None:
        """The network keeps its landmarks too level, so turn the window to follow the head."""
        roll, refined = _roll(face), None
        for _ in range(MAX_TURNS):
            closer = self._look_around(frame, (refined or face).box, REFINE_PX, face.turn, roll)
            if closer is None:
                break
            refined, tilt = replace(closer, is_refined=True), _roll(closer) - roll
            if abs(tilt) < UPRIGHT_DEGREES:
                break
            roll += tilt / ROLL_SEEN
        return refined

    def _search(self, frame: Frame, area: Box, side_px: int | None, turn: int) -> list[Face]:
        longest = max(area.width, area.height)
        side_px = side_px or (WIDE_SEARCH_PX if longest >= HD_PX else SEARCH_PX)
        scale = side_px / longest
        size = max(1, round(area.width * scale)), max(1, round(area.height * scale))
        return self._detect(frame, area.centre, scale, size[::-1] if turn % 180 else size, turn)

    def _look_around(
        self, frame: Frame, box: Box, side_px: int, turn: int, roll: float = 0.0
    ) -> Face | None:
        scale = side_px / (WINDOW * box.side)
        return nearest(self._detect(frame, box.centre, scale, (side_px, side_px), turn, roll), box)

    def _detect(
        self,
        frame: Frame,
        centre: tuple[float, float],
        scale: float,
        size: tuple[int, int],
        turn: int,
        roll_degrees: float = 0.0,
    ) -> list[Face]:
        matrix: Array = cv2.getRotationMatrix2D(centre, roll_degrees - turn, scale)
        matrix[:, 2] += np.divide(size, 2) - centre
        rows = self.rows(frame.warp(matrix, size))
        back = cv2.invertAffineTransform(matrix)
        faces = []
        for row in rows[(rows[:, 2:4] >= 1).all(axis=1)]:
            points = np.vstack([row[:2] + row[2:4] / 2, row[4:14].reshape(5, 2)])
            points, extent = points @ back[:, :2].T + back[:, 2], row[2:4] / scale
            box = Box(*(points[0] - extent / 2).tolist(), *extent.tolist())
            faces.append(Face(box, points[1:], float(row[14]), turn))
        return faces


def _with_joined_heads(nodes: list[Node]) -> list[Node]:
    """Each grid ends in four pairs of thin convolutions, which are quicker as one wide pair."""
    makers = {node.output: node for node in nodes}

    def head(name: str) -> tuple[Node, Node]:
        while makers[name].operator != "Conv":
            (name,) = makers[name].inputs
        return makers[makers[name].inputs[0]], makers[name]

    def side_by_side(parts: tuple[Node, ...]) -> Node:
        weights = zip(*(part.constants for part in parts), strict=True)
        return replace(parts[0], constants=[np.concatenate(each) for each in weights])

    joined = []
    for stride_px in STRIDES_PX:
        heads = [head(f"{name}_{stride_px}") for name in HEADS]
        mixing, depthwise = map(side_by_side, zip(*heads, strict=True))
        attributes = depthwise.attributes | {"group": len(depthwise.constants[0])}
        joined += [mixing, replace(depthwise, output=f"grid_{stride_px}", attributes=attributes)]
    trunk = takewhile(lambda node: node.output != joined[0].output, nodes)
    return [*trunk, *joined]


def _candidates(grids: list[Array]) -> Array:
    """A row for each cell that may see a face."""
    answers = np.concatenate([grid.reshape(len(grid), -1) for grid in grids], axis=1)
    (likely,) = np.nonzero(np.minimum(answers[0], answers[1]) >= MIN_LOGIT)
    if not likely.size:
        return np.empty((0, 15), np.float32)
    where, answer = _places(*grids[0].shape[1:])[likely], answers.T[likely]
    cells, strides_px = where[:, :2], where[:, 2:]
    extent = np.exp(answer[:, 4:6])
    points = (answer[:, 6:].reshape(-1, 5, 2) + cells[:, None]).reshape(-1, 10)
    in_cells = np.concatenate([cells + answer[:, 2:4] - extent / 2, extent, points], axis=1)
    chances = 0.5 + 0.5 * np.tanh(answer[:, :2] / 2)  # the sigmoid, which cannot overflow this way
    confidence = np.sqrt(chances[:, :1] * chances[:, 1:])
    return np.concatenate([in_cells * strides_px, confidence], axis=1)


@lru_cache(maxsize=16)
def _places(rows: int, columns: int) -> Array:
    """Each cell's column, row and stride, given the shape of the finest grid."""
    places = []
    for stride_px in STRIDES_PX:
        step = stride_px // STRIDES_PX[0]
        down, across = np.indices((rows // step, columns // step), np.float32).reshape(2, -1)
        places.append(np.column_stack([across, down, np.full_like(down, stride_px)]))
    return np.concatenate(places)


def _roll(face: Face) -> float:
    """Degrees clockwise, from the line between the mouth and the eyes, which survives a profile."""
    assert face.landmarks is not None
    downwards = complex(*((-1, -1, 0, 1, 1) @ face.landmarks)) * 1j ** (face.turn // 90)
    return min(max(math.degrees(math.atan2(-downwards.real, downwards.imag)), -45), 45)
