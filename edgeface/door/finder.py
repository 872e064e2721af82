"""Where the faces are, for as little work as possible."""

from edgeface.door.movement import Ration, WatchedArea
from edgeface.door.track import MAX_FACES, Track
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.detector import Detector, distinct
from edgeface.vision.face import Face
from edgeface.vision.motion import FineGate, MotionGate
from edgeface.vision.tiles import Tile, search_around, search_whole, tiles_of
from edgeface.vision.yunet import YuNet

Zone = tuple[float, float, float, float]  # left, top, right, bottom, as fractions of the picture

BUSY_SEARCH_S = 0.5  # for newcomers, while every known face is being followed
LOST_S = 0.6  # missed for this long, a face can only come back where the picture changes
SWEEP_S = 10.0  # a search even though nothing moves, in case the last one missed somebody
USUAL_SEARCH_S, USUAL_TILE_SEARCH_S = 1.7, 5.0  # while only leaves or rain seem to move
ZONE_MARGIN = 0.1  # of the zone's size; a face on its edge must still be seen whole
TILES_PER_LOOK = 4  # when everything moves they take turns, so that no single look takes long
CLEAR_FACE = 0.8  # in confidence; a closer look then settles which way up it is
TURNED_SEARCH_S, TURNED_BURST = 20.0, 6  # fruitless searches: their rate, and how many in a row


class FaceFinder:
    def __init__(self, zone: Zone) -> None:
        self._zone = zone
        self._search: Search | None = None
        self._looked_s = float("-inf")
        self._turned_searches = Ration(TURNED_SEARCH_S, TURNED_BURST)
        # The latest look with unusual movement, and where. It may be somebody who shows no face.
        self.moved_s, self.moved_part = float("-inf"), Box(0, 0, 0, 0)

    def faces(
        self, frame: Frame, detector: Detector, tracks: list[Track], has_body: bool = False
    ) -> list[Face]:
        """Follow the known faces in small windows, and search the zone only where it changed."""
        lost = [track for track in tracks if self._looked_s - track.seen_s >= LOST_S]
        self._looked_s = frame.time_s
        followed = _follow(frame, detector, [track for track in tracks if track not in lost])
        area = self._area(frame, ZONE_MARGIN)
        if self._search is None or self._search.area != area:
            self._search = Search(area)
        all_followed = bool(followed) and len(followed) == len(tracks) - len(lost)
        due = not all_followed or frame.time_s - self._search.searched_s >= BUSY_SEARCH_S
        occupied = has_body or bool(tracks)
        found = self._search.faces(frame, detector, all_followed, occupied) if due else []
        if self._search.searched_s == frame.time_s:
            followed += _follow(frame, detector, lost)
        if due and (part := self._search.watched.unusual_part):
            self.moved_s, self.moved_part = frame.time_s, part
            # Of faces on their side, the usual search finds only a third.
            if all(each.face.turn for each in tracks):
                found = self._turned_faces(frame, detector, area, followed + found) + found
        zone = self._area(frame, 0)
        faces = [face for face in distinct(followed + found) if zone.contains(*face.box.centre)]
        return sorted(faces, key=lambda face: -face.box.side)[:MAX_FACES]

    def _turned_faces(
        self, frame: Frame, detector: Detector, area: Box, known: list[Face]
    ) -> list[Face]:
        """For movement with no upright face. Cars pass all day, so the search is rationed."""
        upright = any(not face.turn and face.confidence >= CLEAR_FACE for face in known)
        ration = self._turned_searches
        if upright or not ration.allows(frame.time_s) or not isinstance(detector, YuNet):
            return []
        if faces := detector.search_turned(frame, area):
            ration.refill()
        ration.spend(frame.time_s)
        return faces

    def _area(self, frame: Frame, margin: float) -> Box:
        (left, top, right, bottom), (width, height) = self._zone, frame.size
        across, down = margin * (right - left), margin * (bottom - top)
        left, right = max(0, left - across) * width, min(1, right + across) * width
        top, bottom = max(0, top - down) * height, min(1, bottom + down) * height
        return Box(left, top, right - left, bottom - top)


def _follow(frame: Frame, detector: Detector, tracks: list[Track]) -> list[Face]:
    found = (detector.follow(frame, track.face, track.wants_a_view) for track in tracks)
    return list(filter(None, found))


class Search:
    """One area: searched whole if much has changed, and finely in the tiles where a little has."""

    def __init__(self, area: Box) -> None:
        self.area = area
        self.searched_s = self._whole_s = float("-inf")
        self.watched = WatchedArea(MotionGate(area), USUAL_SEARCH_S)
        self._tiles = [WatchedTile(tile) for tile in tiles_of(area)]

    def faces(
        self, frame: Frame, detector: Detector, newcomers_only: bool, occupied: bool = False
    ) -> list[Face]:
        """A newcomer can only be where the picture has changed."""
        is_first, watched = self.searched_s == float("-inf"), self.watched
        tiles = self._tiles if is_first else self._most_urgent(frame, occupied)
        # Tiles first: the smaller pictures are then made from theirs, and not decoded again.
        small = [face for tile in tiles for face in tile.search(frame, detector)]
        # Likewise, a search that is due in any case comes before the look at the thumbnail.
        is_due = frame.time_s - self._whole_s >= SWEEP_S or watched.is_owed_a_search(frame.time_s)
        large = self._whole(frame, detector) if is_due else []
        if not is_first:
            watched.look(frame, occupied)
        if watched.change and not is_due:
            if newcomers_only:
                large = search_around(frame, detector, self.area, watched.gate.changed_part)
            else:
                large = self._whole(frame, detector)
        if is_due or watched.change:
            watched.searched(frame)
        if is_due or watched.change or tiles:
            self.searched_s = frame.time_s
        return large + small

    def _whole(self, frame: Frame, detector: Detector) -> list[Face]:
        self._whole_s = frame.time_s
        return search_whole(frame, detector, self.area)

    def _most_urgent(self, frame: Frame, occupied: bool) -> list["WatchedTile"]:
        urgency = {tile: tile.urgency(frame, occupied) for tile in self._tiles}
        waiting = sorted(filter(urgency.get, urgency), key=lambda tile: -urgency[tile])
        return waiting[:TILES_PER_LOOK]


class WatchedTile:
    def __init__(self, tile: Tile) -> None:
        self._tile, self._watched = tile, WatchedArea(FineGate(tile.core), USUAL_TILE_SEARCH_S)
        self._searched_s, self._whole_s = 0.0, float("-inf")
        self._owed_a_sweep = False  # nobody can have come to a tile that has not changed

    def urgency(self, frame: Frame, occupied: bool) -> float:
        """Grows with the change, but faster with the wait, so that no tile waits long."""
        waited_s = frame.time_s - self._searched_s
        self._watched.look(frame, occupied)
        change = self._watched.change or (self._owed_a_sweep and waited_s >= SWEEP_S)
        return change**0.25 * waited_s

    def search(self, frame: Frame, detector: Detector) -> list[Face]:
        """Only around the change, which is often just a printed clock, but whole now and then."""
        changed = bool(self._watched.change)
        if changed and frame.time_s - self._whole_s < SWEEP_S:
            faces = self._tile.search_around(frame, detector, self._watched.gate.changed_part)
        else:
            faces, self._whole_s = self._tile.search(frame, detector), frame.time_s
        self._owed_a_sweep = changed
        self._watched.searched(frame)
        self._searched_s = frame.time_s
        return faces
