"""One person, followed by their outline."""

from collections import deque
from dataclasses import dataclass, field

from edgeface.media.types import Box
from edgeface.vision.pattern import Pattern

STOOD_S = 1.5  # a passer-by is never at the same place this much later
SAME_PLACE, SAME_HEIGHT = 0.15, 1.15  # of the body's height
TRAIL_LOOKS = 40
REACH = 0.6  # in heights of a body: how far it may get between two searches
# In heights of a face: the most of a body that is above its own face. If the picture's edge cuts
# the body off, there can be only hair, since a head with room above it would be in view.
HEAD, HAIR = 1.3, 0.8
TOP_EDGE = 0.04  # of a body's height


@dataclass(eq=False)
class Body:
    box: Box
    seen_s: float
    has_come: bool = True  # a coat on a hook was there before
    has_stood: bool = False
    has_face: bool = False  # which is followed from then on, at less cost
    pattern: Pattern | None = None  # of the picture in which the body was last found
    changed_s: float = 0.0
    misses: int = 0  # searches in a row
    missed_s: float = float("-inf")
    _trail: deque[tuple[float, Box]] = field(default_factory=lambda: deque(maxlen=TRAIL_LOOKS))

    def move(self, box: Box, now_s: float) -> None:
        self.box, self.seen_s, self.misses = box, now_s, 0
        earlier = (then for time_s, then in self._trail if now_s - time_s >= STOOD_S)
        self.has_stood = self.has_stood or any(_same_place(then, box) for then in earlier)
        self._trail.append((now_s, box))

    def rescale(self, factor: float) -> None:
        self.box = self.box.scaled(factor)
        self._trail = deque(((s, box.scaled(factor)) for s, box in self._trail), TRAIL_LOOKS)

    def holds(self, face: Box) -> bool:
        return self.box.contains(*face.centre)

    def is_near(self, face: Box) -> bool:
        return self.box.grown(face.side).contains(*face.centre)

    def wears(self, face: Box) -> bool:
        """Whether the face is too low to be its own."""
        is_cut_off = self.box.y < TOP_EDGE * self.box.height
        above = (face.y - self.box.y) / face.height
        return self.holds(face) and above > (HAIR if is_cut_off else HEAD)

    def distance(self, box: Box) -> float:
        """In its own reaches."""
        apart = abs(complex(*self.box.centre) - complex(*box.centre))
        return apart / (REACH * max(self.box.height, box.height))


def _same_place(one: Box, other: Box) -> bool:
    short, tall = sorted((one.height, other.height))
    return tall <= SAME_HEIGHT * short and abs(one.centre[0] - other.centre[0]) <= SAME_PLACE * tall
