"""A large picture is searched whole for large faces, and in tiles for small ones."""

import math
from itertools import product
from typing import NamedTuple

from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.detector import Detector, distinct
from edgeface.vision.face import Face

FINE_SCALE = 0.5  # a face of 50 px is then as small as the detectors find reliably
WHOLE_PX = (320, 480)  # the least and the most across at which an area is searched whole
CELL_PX = 32  # of YuNet's coarsest grid. A part is cut along it, with half a cell or more to spare
TILE_PX = 640  # at most
MARGIN_PX = 48  # a face too large for this is found in the whole


class Tile(NamedTuple):
    core: Box  # the cores cover the area once
    window: Box  # with a margin, so that a face whose centre is in the core is seen whole

    def search(self, frame: Frame, detector: Detector) -> list[Face]:
        side_px = round(max(self.window.width, self.window.height) * FINE_SCALE)
        return self._own(detector.search(frame, self.window, side_px))

    def search_around(self, frame: Frame, detector: Detector, part: Box) -> list[Face]:
        """Every face of the tile that touches `part`, however slightly."""
        centres = _grown(part, MARGIN_PX)
        return self._own(_search_part(frame, detector, self.window, centres, FINE_SCALE, MARGIN_PX))

    def _own(self, faces: list[Face]) -> list[Face]:
        # A face on the line between two cores must not be left by each to the other.
        own = _grown(self.core, MARGIN_PX / 4)
        return [face for face in faces if own.contains(*face.box.centre)]


def search_whole(frame: Frame, detector: Detector, area: Box) -> list[Face]:
    return detector.search(frame, area, _whole_px(area))


def search_around(frame: Frame, detector: Detector, area: Box, part: Box) -> list[Face]:
    """What a search of the whole area would find in `part`, for a share of the work."""
    scale = _whole_px(area) / max(area.width, area.height)
    return _search_part(frame, detector, area, part, scale, margin_px=CELL_PX / scale / 2)


def _search_part(
    frame: Frame, detector: Detector, area: Box, part: Box, scale: float, margin_px: float
) -> list[Face]:
    cell = CELL_PX / scale

    def span(start: float, length: float, limit: float) -> tuple[float, float]:
        first = max(0, math.floor((start - margin_px) / cell)) * cell
        return first, min(limit, math.ceil((start + length + margin_px) / cell) * cell) - first

    x, width = span(part.x - area.x, part.width, area.width)
    y, height = span(part.y - area.y, part.height, area.height)
    window = Box(area.x + x, area.y + y, width, height)
    faces = detector.search(frame, window, round(max(width, height) * scale))
    # A face in the margin may be cut off, and would then not be known for the one it is.
    return [face for face in faces if _grown(part, cell / 8).contains(*face.box.centre)]


def tiles_of(area: Box) -> list[Tile]:
    """All of one size, so that one network serves them. None if the whole is seen finely enough."""
    if max(area.width, area.height) * FINE_SCALE <= WHOLE_PX[1]:
        return []
    columns, rows = (math.ceil(side / (TILE_PX - 2 * MARGIN_PX)) for side in area[2:])
    width, height = area.width / columns, area.height / rows
    places = product(range(rows), range(columns))
    cores = (Box(area.x + x * width, area.y + y * height, width, height) for y, x in places)
    return [Tile(core, _grown(core, MARGIN_PX)) for core in cores]


def search_everywhere(frame: Frame, detector: Detector, area: Box) -> list[Face]:
    """Every face in `area` that the door could find."""
    small = [face for tile in tiles_of(area) for face in tile.search(frame, detector)]
    return distinct(search_whole(frame, detector, area) + small)


def _whole_px(area: Box) -> int:
    return min(max(round(max(area.width, area.height) * FINE_SCALE), WHOLE_PX[0]), WHOLE_PX[1])


def _grown(box: Box, margin: float) -> Box:
    return Box(box.x - margin, box.y - margin, box.width + 2 * margin, box.height + 2 * margin)
