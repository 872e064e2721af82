"""Following faces from one look to the next, by place and appearance alone."""

from dataclasses import dataclass

from edgeface.media.types import Array
from edgeface.vision.detector import SAME_PLACE, SAME_SIZE, distance, in_same_place
from edgeface.vision.face import Face

MAX_FACES = 24  # the largest ones
SPEED_FACES_PER_S = 4.0
MAX_REACH_FACES = 2.5
GAP_S = 0.6  # unseen for this long, a face could have been swapped for another


@dataclass(eq=False)
class Track:
    face: Face
    seen_s: float
    tried_s: float = float("-inf")  # when it was last scored, or found too poor for that
    poor_tries: int = 0  # in a row
    sightings: int = 1
    best_confidence: float = 0.0
    wants_a_view: bool = False  # at this look
    glimpse: Array | None = None
    broken: bool = False  # since its last accepted view, something happened that could hide a swap

    @property
    def is_scorable(self) -> bool:
        """As of its last try."""
        return self.tried_s > float("-inf") and not self.poor_tries

    def move(self, face: Face, now_s: float) -> None:
        self.broken |= now_s - self.seen_s > GAP_S or not in_same_place(face.box, self.face.box)
        self.face, self.seen_s = face, now_s
        self.sightings += 1
        if face.landmarks is not None:
            self.best_confidence = max(self.best_confidence, face.confidence)

    def tried(self, now_s: float, scorable: bool) -> None:
        self.tried_s, self.poor_tries = now_s, 0 if scorable else self.poor_tries + 1

    def could_reach(self, face: Face, now_s: float) -> bool:
        small, large = sorted((face.box.side, self.face.box.side))
        reach = min(SAME_PLACE + SPEED_FACES_PER_S * (now_s - self.seen_s), MAX_REACH_FACES)
        return large <= SAME_SIZE * small and distance(face.box, self.face.box) <= reach * large


def assign(tracks: list[Track], faces: list[Face], now_s: float) -> list[Face]:
    """Move each track to its face. Returns the faces that are new."""
    pairs = [(track, face) for track in tracks for face in faces if track.could_reach(face, now_s)]

    def priority(pair: tuple[Track, Face]) -> tuple[bool, float, float]:
        track, face = pair
        last = track.face.box
        return not in_same_place(last, face.box), -track.seen_s, distance(last, face.box)

    free_tracks, free_faces = list(tracks), list(faces)
    for track, face in sorted(pairs, key=priority):
        if track in free_tracks and face in free_faces:
            track.move(face, now_s)
            free_tracks.remove(track)
            free_faces.remove(face)
    return free_faces
