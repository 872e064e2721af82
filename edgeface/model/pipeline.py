"""The vision stages that a recipe chose. Training, evaluation and the door all go through here."""

from dataclasses import dataclass, field
from functools import cached_property

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Box
from edgeface.model.recipes import Recipe
from edgeface.vision.bodies import NanoDet
from edgeface.vision.classic.dct import BlockDct, DiscriminantDct
from edgeface.vision.classic.landmarks import FivePointHaar
from edgeface.vision.classic.pixels import Pixels
from edgeface.vision.detector import Detector, distinct
from edgeface.vision.face import Face
from edgeface.vision.features import Features
from edgeface.vision.liveness import MiniFasNets
from edgeface.vision.networks import Networks
from edgeface.vision.quality import Quality, judge_quality
from edgeface.vision.yunet import YuNet

PHOTO_SEARCH_PX = 640
CLOSE_UP_SEARCH_PX = 192
MAX_FACES_IN_PHOTO = 100


@dataclass(frozen=True, eq=False)
class Pipeline:
    recipe: Recipe
    networks: Networks = field(default_factory=Networks)

    @cached_property
    def detector(self) -> Detector:
        detector = getattr(self.networks, self.recipe.detector)
        lacks_landmarks = self.recipe.detector == "haar" and self.recipe.embedder.landmarks > 2
        return FivePointHaar(detector) if lacks_landmarks else detector

    @cached_property
    def extractor(self) -> Features:
        if self.recipe.features in self.recipe.networks:
            return getattr(self.networks, self.recipe.features)
        if self.recipe.features == "pixels":
            return Pixels(self.recipe.normalisation)
        return BlockDct() if self.recipe.features == "dct" else DiscriminantDct()

    @property
    def liveness(self) -> MiniFasNets | None:
        return self.networks.liveness if self.recipe.liveness else None

    @property
    def bodies(self) -> NanoDet | None:
        return self.networks.bodies if self.recipe.bodies else None

    def load(self) -> None:
        """Load the networks now, rather than while the first visitor waits."""
        _ = self.extractor, self.detector, self.liveness, self.bodies

    def faces_in_photo(self, frame: Frame) -> list[Face]:
        """A thorough search, for faces of any size. Largest first."""
        longest = max(frame.size)
        # A face that fills the picture is found only when it is made smaller and given a margin.
        margin = longest / 4
        padded = Box(-margin, -margin, frame.size[0] + 2 * margin, frame.size[1] + 2 * margin)
        found = [
            *self.detector.search(frame, frame.box, min(max(longest, 64), PHOTO_SEARCH_PX)),
            *self.detector.search(frame, padded, CLOSE_UP_SEARCH_PX),
        ]
        found.sort(key=lambda face: (face.landmarks is None, -face.confidence))
        faces = [self.detector.refine(frame, face) for face in distinct(found)[:MAX_FACES_IN_PHOTO]]
        return sorted(distinct(faces), key=lambda face: -face.box.side)

    def right_way_up(self, frame: Frame, face: Face) -> Face:
        """For a refined face. One that is read the wrong way up looks like nobody at all."""
        detector = self.detector
        return detector.right_way_up(frame, face) if isinstance(detector, YuNet) else face

    def quality(self, frame: Frame, face: Face) -> Quality:
        return judge_quality(frame, face)

    def features(self, frame: Frame, face: Face) -> Array:
        """Only for a face with landmarks, which any face of weight above 0 has."""
        assert face.landmarks is not None
        return self.extractor.extract(self.extractor.register(frame, face.landmarks))
