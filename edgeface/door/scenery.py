"""Pictures that hang in view: faces whose pixels never change, or come back just as they were."""

from dataclasses import dataclass
from functools import cache, partial

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box
from edgeface.vision.detector import distance
from edgeface.vision.face import Face
from edgeface.vision.stillness import MIN_UNCHANGED, compare, detail

SCENERY_AFTER_S = 60.0
SETTLED_S = 1.0  # a face must have been this still to be known again when it comes back
SUSPECT_S = 3.0
REMEMBER_S = 120.0  # after it was last seen
MAX_SPOTS = 64
SAME_PLACE = 0.3  # of the face's size
SAME_SQUARE = 0.15  # this near, the pixels that were just compared also serve for the next look
MOSTLY_UNCHANGED = 0.75
MAX_SHIFT_PX, MAX_SHIFT = 0.3, 0.002  # the larger counts; the second is of the face's size


@dataclass(eq=False)
class Spot:
    """How a face looked, and where."""

    square: Box
    pixels: Array
    still_since_s: float
    seen_s: float
    settled: bool = False
    is_scenery: bool = False

    def is_at(self, box: Box, within: float = SAME_PLACE) -> bool:
        reach = within * self.square.side
        return distance(box, self.square) <= reach and abs(box.side - self.square.side) <= reach

    @property
    def still_s(self) -> float:
        return self.seen_s - self.still_since_s


class Scenery:
    def __init__(self, absent_s: float) -> None:
        """A face that has been gone for `absent_s` would begin a new visit."""
        self._absent_s = absent_s
        self._spots: list[Spot] = []
        self._last_look_s = float("-inf")

    def people_among(self, faces: list[Face], frame: Frame) -> list[Face]:
        people = [face for face in faces if not self._is_scenery(face.box, frame)]
        self._spots = [
            spot
            for spot in self._spots[-MAX_SPOTS:]
            if abs(frame.time_s - spot.seen_s) <= (REMEMBER_S if spot.settled else SETTLED_S)
        ]
        self._last_look_s = frame.time_s
        return people

    def unmask(self, holder: Box, claimant: Box) -> bool:
        """Of two faces with one name, one that is frozen beside one that moves is a picture."""
        frozen = self._frozen_at(holder) if not self._frozen_at(claimant, SETTLED_S / 2) else []
        for spot in frozen:
            spot.is_scenery = True
        return bool(frozen)

    def portrays(self, body: Box, frame: Frame) -> bool:
        """Whether a known picture shows where this body's head is. A person would hide it."""
        spots = (spot for spot in self._spots if spot.is_scenery and _is_head(spot.square, body))
        likenesses = (compare(spot.pixels, detail(frame, spot.square)) for spot in spots)
        return any(each.unchanged >= MOSTLY_UNCHANGED for each in likenesses)

    def rescale(self, factor: float) -> None:
        for spot in self._spots:
            spot.square = spot.square.scaled(factor)

    def forget_people(self) -> None:
        self._spots = [spot for spot in self._spots if spot.is_scenery]

    def _frozen_at(self, box: Box, at_least_s: float = SUSPECT_S) -> list[Spot]:
        return [spot for spot in self._spots if spot.is_at(box) and spot.still_s >= at_least_s]

    def _is_scenery(self, box: Box, frame: Frame) -> bool:
        now_s, known, found = frame.time_s, False, False
        square, detail_of = box.square(1), cache(partial(detail, frame))
        for spot in [spot for spot in self._spots if spot.is_at(box)]:
            unchanged, shift = compare(spot.pixels, detail_of(spot.square))
            if spot.is_at(box, SAME_SQUARE):
                square = spot.square
            moved = shift > max(MAX_SHIFT, MAX_SHIFT_PX / spot.square.side)
            # Once a picture is known, a slammed door may shake the camera a little.
            if unchanged < MIN_UNCHANGED or (moved and not spot.is_scenery):
                self._spots.remove(spot)
                continue
            # A long wait between two looks is no absence.
            came_back = spot.seen_s < min(now_s - self._absent_s, self._last_look_s)
            spot.is_scenery |= spot.settled and came_back
            if unchanged == 1:
                spot.seen_s, found = now_s, True
                spot.settled |= spot.still_s >= SETTLED_S
                spot.is_scenery |= spot.still_s >= SCENERY_AFTER_S
            elif not spot.settled:
                self._spots.remove(spot)
            elif not spot.is_scenery:  # a blink, or somebody passing
                spot.still_since_s = spot.seen_s = now_s
            known |= spot.is_scenery
        if not found:  # a known picture goes on in this new light
            self._spots.append(Spot(square, detail_of(square), now_s, now_s, is_scenery=known))
        return known


def _is_head(face: Box, body: Box) -> bool:
    is_in_the_middle = abs(face.centre[0] - body.centre[0]) <= body.width / 4
    return is_in_the_middle and 0 <= face.centre[1] - body.y <= 1.5 * face.side
