"""The door's eyes: everything that it learns from pixels comes through here."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from edgeface.door.body import Body
from edgeface.door.body_finder import BodyFinder
from edgeface.door.empty_scene import EmptyScene
from edgeface.door.finder import FaceFinder, Zone
from edgeface.door.scenery import Scenery
from edgeface.door.track import Track
from edgeface.door.view import View, scored
from edgeface.media.frame import Frame, have_one_shape
from edgeface.media.types import Box, Image
from edgeface.model.model import Model
from edgeface.vision.bodies import Detection, NanoDet
from edgeface.vision.classic.dct import appearance
from edgeface.vision.continuity import continuous, glimpse
from edgeface.vision.face import Face
from edgeface.vision.liveness import PICTURE
from edgeface.vision.quality import Quality
from edgeface.vision.register import portrait
from edgeface.vision.shades import with_shades

BODY_MARGIN = 0.15  # of the zone's size
SMALLEST_BODY = 0.2  # of the zone's height: anybody further off is not at the door


class Observer(Protocol):
    def use(self, model: Model) -> None:
        """Start afresh, so that even people who keep still are found again."""

    def faces(self, frame: Frame, tracks: list[Track]) -> list[Face]:
        """Those of people: neither scenery nor in an ignored area."""

    def bodies(self, frame: Frame, faces: Sequence[Box], urgent: bool) -> list[Body]:
        """For the frame that `faces` was last given. The movement around these faces is theirs."""

    def lose_sight(self) -> None:
        """The next frame may be much later, or from another source."""

    def unmask(self, holder: Face, claimant: Face) -> bool:
        """Whether a face that holds a name is a picture. If so, it is scenery from now on."""

    def looks_changed(self, frame: Frame, track: Track) -> bool:
        """A nearly free check, at every look, for a change that could hide a swap."""

    def inspect(self, frame: Frame, face: Face) -> tuple[Face, Quality]:
        """The face with its best landmarks, and what a view of it would be worth."""

    def view(self, frame: Frame, face: Face, quality: Quality) -> View:
        """The costly step, for a face whose quality has some weight."""

    def portrait(self, frame: Frame, face: Face) -> Image: ...


class PixelObserver:
    def __init__(self, zone: Zone, ignore: Sequence[Zone], reset_s: float) -> None:
        self._zone, self._ignore = zone, ignore
        self._scenery = Scenery(absent_s=reset_s)
        self._empty_scene = EmptyScene()
        self._body_finder = BodyFinder()
        self._size: tuple[int, int] | None = None

    def use(self, model: Model) -> None:
        self._model, self._pipeline = model, model.pipeline
        self._finder = FaceFinder(self._zone)
        self._scenery.forget_people()
        self._pipeline.load()

    def faces(self, frame: Frame, tracks: list[Track]) -> list[Face]:
        self._follow_size(frame.size, tracks)
        has_body = self._body_finder.sees_somebody
        faces = self._finder.faces(frame, self._pipeline.detector, tracks, has_body)
        faces = [face for face in faces if not is_ignored(face.box, frame, self._ignore)]
        people = self._scenery.people_among(faces, frame)
        if not people:
            self._empty_scene.note(frame)
        return people

    def bodies(self, frame: Frame, faces: Sequence[Box], urgent: bool) -> list[Body]:
        if not (detector := self._pipeline.bodies):
            return []
        self._body_finder.note_movement(self._finder.moved_s, self._finder.moved_part)
        search = partial(self._search_for_bodies, frame, detector)
        return self._body_finder.bodies(frame, search, faces, urgent)

    def lose_sight(self) -> None:
        self.use(self._model)
        self._body_finder.forget_people()

    def _follow_size(self, size: tuple[int, int], tracks: list[Track]) -> None:
        """When a camera's other stream takes over, everything is still where it was."""
        last, self._size = self._size, size
        if last and last != size and have_one_shape(last, size):
            factor = size[0] / last[0]
            self._scenery.rescale(factor)
            self._body_finder.rescale(factor)
            for track in tracks:
                track.face, track.broken = track.face.scaled(factor), True

    def _search_for_bodies(self, frame: Frame, detector: NanoDet) -> list[Detection]:
        """A zone is drawn for faces, so the search reaches down to the feet."""
        zone = zone_box(self._zone, frame)
        margin = BODY_MARGIN * zone.side
        left, right = max(0, zone.x - margin), min(frame.size[0], zone.x + zone.width + margin)
        top = max(0, zone.y - margin)
        found = detector.search(frame, Box(left, top, right - left, frame.size[1] - top))
        watched = (each for each in found if self._is_watched(each.box, zone, frame))
        return [each for each in watched if not self._scenery.portrays(each.box, frame)]

    def _is_watched(self, body: Box, zone: Box, frame: Frame) -> bool:
        head = body._replace(height=body.height / 4)
        return body.height >= SMALLEST_BODY * zone.height and any(
            zone.contains(*part.centre) and not is_ignored(part, frame, self._ignore)
            for part in (head, body)
        )

    def unmask(self, holder: Face, claimant: Face) -> bool:
        return self._scenery.unmask(holder.box, claimant.box)

    def looks_changed(self, frame: Frame, track: Track) -> bool:
        before, track.glimpse = track.glimpse, glimpse(frame, track.face.box)
        return before is not None and not continuous(before, track.glimpse)

    def inspect(self, frame: Frame, face: Face) -> tuple[Face, Quality]:
        face = self._pipeline.right_way_up(frame, self._pipeline.detector.refine(frame, face))
        return face, self._pipeline.quality(frame, face)

    def view(self, frame: Frame, face: Face, quality: Quality) -> View:
        assert face.landmarks is not None
        features = self._pipeline.features(frame, face)
        embedder = self._model.recipe.embedder
        signature = features if embedder.tells_visitors_apart else appearance(frame, face.landmarks)
        if share := embedder.same_visitor.shades_share:
            signature = with_shades(signature, frame, face.box, share)
        view = scored(self._model, frame.time_s, quality, features, signature)
        # Only a view that could give or keep a name is worth the check.
        if not (self._model.person(view.verdict) and (check := self._pipeline.liveness)):
            return view
        liveness = check.judge(frame, face, self._empty_scene.before(frame))
        if quality.altered:  # that lowers a person's score too
            liveness = liveness._replace(at_best=max(liveness.at_best, PICTURE))
        return replace(view, liveness=liveness)

    def portrait(self, frame: Frame, face: Face) -> Image:
        return portrait(frame, face)


def zone_box(zone: Zone, frame: Frame) -> Box:
    (left, top, right, bottom), (width, height) = zone, frame.size
    return Box(left * width, top * height, (right - left) * width, (bottom - top) * height)


def is_ignored(face: Box, frame: Frame, areas: Sequence[Zone]) -> bool:
    x, y = face.centre[0] / frame.size[0], face.centre[1] / frame.size[1]
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in areas)
