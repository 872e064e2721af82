"""Where people stand whose faces are not in view, for as few searches as possible."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, partial

from edgeface.door.body import Body
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.bodies import Detection
from edgeface.vision.pattern import Pattern

SEARCH_S, SLOWEST_SEARCH_S = 0.6, 2.0  # a search that finds nobody new makes the next one later
NEW_CONFIDENCE = 0.5
MAX_BODIES = 8
LOST_S, LOST_SEARCHES = 2.0, 2
STILL_S = 60.0  # nobody keeps still for this long: it is a coat that was hung up
# As likenesses: the first two to the body when it was last found, the last to an empty scene.
UNCHANGED, MOTIONLESS, WAS_THERE = 0.8, 0.97, 0.75
EMPTY_SCENES, EMPTY_SCENE_S, HIDDEN_S = 3, 2.0, 3.0
SWAY = 0.15  # of a body's height


class BodyFinder:
    def __init__(self) -> None:
        self._empty_scenes: deque[Pattern] = deque(maxlen=EMPTY_SCENES)
        self.forget_people()

    @property
    def sees_somebody(self) -> bool:
        return any(body.has_come for body in self._bodies)

    def forget_people(self) -> None:
        self._bodies: list[Body] = []
        self._unsearched: Box | None = None  # what last moved
        self._noted_s = self._moved_s = self._searched_s = float("-inf")
        self._wait_s = SEARCH_S
        self._had_faces = self._has_doubts = False

    def rescale(self, factor: float) -> None:
        self._unsearched = self._unsearched and self._unsearched.scaled(factor)
        for body in self._bodies:
            body.rescale(factor)

    def note_movement(self, time_s: float, part: Box) -> None:
        if time_s > self._moved_s:
            self._moved_s, self._unsearched = time_s, part

    def bodies(
        self,
        frame: Frame,
        search: Callable[[], list[Detection]],
        faces: Sequence[Box],
        urgent: bool,
    ) -> list[Body]:
        """`faces` explain the movement around them. If it is `urgent`, nothing need have moved."""
        now_s, pattern = frame.time_s, cache(partial(Pattern, frame))
        self._bodies = [body for body in self._bodies if not body.has_face]
        changed = [body for body in self._bodies if not _follow(body, pattern(), now_s)]
        if self._had_faces and not faces:  # they may only have turned away
            self._wait_s, self._unsearched = SEARCH_S, frame.box
        self._had_faces = bool(faces)
        wait_s = SEARCH_S if any(body.has_come for body in changed) else self._wait_s
        is_wanted = urgent or changed or not self._is_explained(faces)
        if is_wanted and now_s - self._searched_s >= wait_s:
            self._take(search(), pattern, now_s)
        for body in self._bodies:
            if body.has_come and now_s - body.changed_s > STILL_S:
                body.has_come = False
                self._note_empty_scene(pattern(), now_s)
        is_empty = not (faces or self._unsearched or self._has_doubts)
        is_outdated = self._moved_s >= self._noted_s and now_s - self._noted_s >= EMPTY_SCENE_S
        if is_empty and is_outdated and not self.sees_somebody:
            self._note_empty_scene(pattern(), now_s)
        return list(self._bodies)

    def _is_explained(self, faces: Sequence[Box]) -> bool:
        if not (moved := self._unsearched):
            return True
        known = [_body_of(face) for face in faces]
        known += [body.box.grown(SWAY * body.box.height) for body in self._bodies]
        corners = (moved.x, moved.y), (moved.x + moved.width, moved.y + moved.height)
        return all(any(box.contains(*corner) for box in known) for corner in corners)

    def _take(self, found: list[Detection], pattern: Callable[[], Pattern], now_s: float) -> None:
        self._searched_s, self._unsearched = now_s, None
        pairs = [(body, each) for body in self._bodies for each in found]
        unfound, unknown = list(self._bodies), list(found)
        for body, each in sorted(pairs, key=lambda pair: pair[0].distance(pair[1].box)):
            if body in unfound and each in unknown and body.distance(each.box) <= 1:
                unfound.remove(body)
                unknown.remove(each)
                self._place(body, each.box, pattern(), now_s)
        for body in unfound:
            if body.seen_s < now_s:
                body.misses, body.missed_s = body.misses + 1, now_s
            if body.misses >= LOST_SEARCHES and now_s - body.seen_s >= LOST_S:
                self._bodies.remove(body)
        new = [each for each in unknown if each.confidence >= NEW_CONFIDENCE]
        for each in new[: MAX_BODIES - len(self._bodies)]:
            self._bodies.append(body := Body(each.box, now_s, has_come=False))
            self._place(body, each.box, pattern(), now_s)
        self._has_doubts = new != unknown
        self._wait_s = SEARCH_S if new else min(1.5 * self._wait_s, SLOWEST_SEARCH_S)

    def _place(self, body: Body, box: Box, pattern: Pattern, now_s: float) -> None:
        # Something may have hidden a coat in the last scene, so the one before counts for a while.
        scenes = list(self._empty_scenes)[0 if now_s - self._noted_s <= HIDDEN_S else -1 :]
        before = (scene.likeness(pattern, _trunk(box)) for scene in scenes)
        known = [each for each in before if each is not None]
        # In the first picture, or when a lamp has come on, it must move to be somebody.
        if not (known or body.has_come):
            self._note_empty_scene(pattern, now_s)
        body.has_come = max(known) < WAS_THERE if known else body.has_come
        body.pattern, body.changed_s = pattern, now_s
        body.move(box, now_s)

    def _note_empty_scene(self, pattern: Pattern, now_s: float) -> None:
        self._empty_scenes.append(pattern)
        self._noted_s = now_s


def _follow(body: Body, pattern: Pattern, now_s: float) -> bool:
    """A body that looks as it did is still there."""
    likeness = (body.pattern and body.pattern.likeness(pattern, _trunk(body.box))) or 0
    if likeness < MOTIONLESS:
        body.changed_s = now_s
    if likeness >= UNCHANGED:
        body.move(body.box, now_s)
    return likeness >= UNCHANGED


def _trunk(body: Box) -> Box:
    """The rest of the box is mostly background."""
    return Box(body.x + 0.1 * body.width, body.y, 0.8 * body.width, 0.8 * body.height)


def _body_of(face: Box) -> Box:
    (x, y), side = face.centre, face.side
    return Box(x - 3 * side, y - 1.2 * side, 6 * side, 10 * side)
