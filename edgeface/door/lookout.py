"""Where the faces are, for as little work as possible."""

from edgeface.door.track import MAX_FACES, Track
from edgeface.vision.detector import Detector, distinct
from edgeface.vision.frame import Frame
from edgeface.vision.motion import MotionGate
from edgeface.vision.types import Box, Face

Zone = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture

BUSY_SEARCH_S = 0.5  # for newcomers, while every known face is being followed
SWEEP_S = 10.0  # a search even though nothing moves, in case the last one missed somebody
ZONE_MARGIN = 0.1  # of the zone's size; a face on its edge must still be seen whole


class Lookout:
    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self._gate = MotionGate()
        self._searched_s = float("-inf")

    def faces(self, frame: Frame, detector: Detector, tracks: list[Track]) -> list[Face]:
        """Follow the known faces in small windows, and search the zone only if it has changed."""
        followed = [face for track in tracks if (face := detector.follow(frame, track.face))]
        area, since_s = self._area(frame, ZONE_MARGIN), frame.time_s - self._searched_s
        all_followed = bool(tracks) and len(followed) == len(tracks)
        due = since_s >= BUSY_SEARCH_S or not all_followed
        found = []
        if since_s >= SWEEP_S or (due and self._gate.changed(frame, area)):
            found = detector.search(frame, area)
            self._gate.remember(frame, area)
            self._searched_s = frame.time_s
        zone = self._area(frame, 0)
        faces = [face for face in distinct(followed + found) if zone.contains(*face.box.centre)]
        return sorted(faces, key=lambda face: -face.box.side)[:MAX_FACES]

    def _area(self, frame: Frame, margin: float) -> Box:
        (left, top, right, bottom), (width, height) = self._zone, frame.size
        across, down = margin * (right - left), margin * (bottom - top)
        left, right = max(0, left - across) * width, min(1, right + across) * width
        top, bottom = max(0, top - down) * height, min(1, bottom + down) * height
        return Box(left, top, right - left, bottom - top)
