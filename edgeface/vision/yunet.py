"""The YuNet face detector (Wu, Peng and Yu 2023), which also finds five landmarks."""

import cv2
import numpy as np

from edgeface.vision.detector import nearest
from edgeface.vision.frame import Frame
from edgeface.vision.types import Box, Face

MIN_CONFIDENCE = 0.6
SEARCH_PX = 320
WIDE_SEARCH_PX = 480  # HD cameras usually have wider lenses, so faces fill less of the picture
HD_PX = 1280
FOLLOW_PX = 96
REFINE_PX = 160
WINDOW = 2.2  # face sizes across
NETWORKS_KEPT = 4


class YuNet:
    def __init__(self, weights: bytes) -> None:
        self._weights = np.frombuffer(weights, np.uint8)
        self._networks: dict[tuple[int, int], cv2.FaceDetectorYN] = {}

    def search(self, frame: Frame, area: Box, side_px: int | None = None) -> list[Face]:
        longest = max(area.width, area.height)
        side_px = side_px or (WIDE_SEARCH_PX if longest >= HD_PX else SEARCH_PX)
        scale = side_px / longest
        image = frame.crop(area, scale)
        _, rows = self._network((image.shape[1], image.shape[0])).detect(image)
        corner = np.array([area.x, area.y])
        return [
            Face(
                Box(*(row[:2] / scale + corner).tolist(), *(row[2:4] / scale).tolist()),
                row[4:14].reshape(5, 2) / scale + corner,
                float(row[14]),
            )
            for row in (rows if rows is not None else ())
            if min(row[2:4]) >= 1
        ]

    def follow(self, frame: Frame, last: Face) -> Face | None:
        return nearest(self.search(frame, last.box.square(WINDOW), FOLLOW_PX), last.box)

    def refine(self, frame: Frame, face: Face) -> Face:
        return nearest(self.search(frame, face.box.square(WINDOW), REFINE_PX), face.box) or face

    def _network(self, size: tuple[int, int]) -> cv2.FaceDetectorYN:
        # One network for each size in use: resizing one costs more than running it.
        network = self._networks.pop(size, None) or cv2.FaceDetectorYN.create(
            "onnx", self._weights, np.empty(0, np.uint8), size, MIN_CONFIDENCE
        )
        self._networks[size] = network
        if len(self._networks) > NETWORKS_KEPT:
            del self._networks[next(iter(self._networks))]
        return network
