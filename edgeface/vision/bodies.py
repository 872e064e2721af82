"""Finding people from any side, with NanoDet-m."""

from typing import NamedTuple

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box
from edgeface.vision.runtime.network import NcnnNetwork

SEARCH_PX = 320
MIN_CONFIDENCE, MAX_OVERLAP = 0.3, 0.4
MEANS, DEVIATIONS = (103.53, 116.28, 123.675), (57.375, 57.12, 58.395)
# For each stride, the outputs that hold the classes' scores and the distances to the box's sides.
HEADS = {8: ("792", "795"), 16: ("814", "817"), 32: ("836", "839")}
PERSON, BINS = 0, 8


class Detection(NamedTuple):
    box: Box
    confidence: float


class NanoDet:
    def __init__(self, layers: bytes, weights: bytes) -> None:
        self._network = NcnnNetwork(layers.decode(), weights, "input.1", MEANS, DEVIATIONS)

    def search(self, frame: Frame, area: Box) -> list[Detection]:
        scale = SEARCH_PX / max(area.width, area.height)
        image = frame.crop(area, scale)
        below, right = (-side % max(HEADS) for side in image.shape[:2])
        image = cv2.copyMakeBorder(image, 0, below, 0, right, cv2.BORDER_CONSTANT, value=MEANS)
        outputs = self._network.outputs(image, [name for head in HEADS.values() for name in head])
        heads = zip(HEADS, outputs[::2], outputs[1::2], strict=True)
        rows = np.vstack([_rows(*head, image.shape[1]) for head in heads])
        boxes = (rows[:, :4] / scale + (area.x, area.y, 0, 0)).tolist()
        kept = cv2.dnn.NMSBoxes(boxes, rows[:, 4].tolist(), MIN_CONFIDENCE, MAX_OVERLAP)
        return [Detection(Box(*boxes[each]), float(rows[each, 4])) for each in kept]


def _rows(stride: int, scores: Array, sides: Array, width_px: int) -> Array:
    """Left, top, width, height and confidence."""
    (cells,) = np.nonzero(scores[:, PERSON] >= MIN_CONFIDENCE)
    odds = np.exp(sides[cells].reshape(-1, 4, BINS))
    reach = stride * (odds @ np.arange(BINS)) / odds.sum(axis=2)
    centres = stride * (np.column_stack(np.divmod(cells, width_px // stride)[::-1]) + 0.5)
    sizes = reach[:, :2] + reach[:, 2:]
    return np.column_stack([centres - reach[:, :2], sizes, scores[cells, PERSON]])
