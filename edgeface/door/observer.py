"""The door's eyes: everything that it learns from pixels comes through here."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from edgeface.door.empty_scene import EmptyScene
from edgeface.door.finder import FaceFinder, Zone
from edgeface.door.scenery import Scenery
from edgeface.door.track import Track
from edgeface.door.view import View, scored
from edgeface.media.frame import Frame
from edgeface.media.types import Box, Image
from edgeface.model.model import Model
from edgeface.vision.classic.dct import appearance
from edgeface.vision.continuity import continuous, glimpse
from edgeface.vision.face import Face
from edgeface.vision.liveness import PICTURE
from edgeface.vision.quality import Quality
from edgeface.vision.register import portrait
from edgeface.vision.shades import with_shades


class Observer(Protocol):
    def use(self, model: Model) -> None:
        """Start afresh, so that even people who keep still are found again."""

    def faces(self, frame: Frame, tracks: list[Track]) -> list[Face]:
        """Those of people: neither scenery nor in an ignored area."""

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

    def use(self, model: Model) -> None:
        self._model, self._pipeline = model, model.pipeline
        self._finder = FaceFinder(self._zone)
        self._scenery.forget_people()
        self._pipeline.load()

    def faces(self, frame: Frame, tracks: list[Track]) -> list[Face]:
        faces = self._finder.faces(frame, self._pipeline.detector, tracks)
        faces = [face for face in faces if not is_ignored(face.box, frame, self._ignore)]
        people = self._scenery.people_among(faces, frame)
        if not people:
            self._empty_scene.note(frame)
        return people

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


def is_ignored(face: Box, frame: Frame, areas: Sequence[Zone]) -> bool:
    x, y = face.centre[0] / frame.size[0], face.centre[1] / frame.size[1]
    return any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in areas)
