"""A folder of people, with every picture looked at once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from edgeface.gallery.extract import Shot
from edgeface.gallery.folders import Gallery, Note
from edgeface.gallery.reader import Originals, Reader, Take, shown
from edgeface.media.frame import Frame
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.vision.face import Face
from edgeface.vision.quality import Quality
from edgeface.vision.register import FIVE_POINT_SIZE, shrink_registered


@dataclass(frozen=True, eq=False)
class Subject:
    person: Person
    takes: list[Take]  # never empty
    member: bool = True

    @property
    def shots(self) -> list[Shot]:
        return [shot for take in self.takes for shot in take.shots]


class RegisteredPipeline(Pipeline):
    """For pictures that are each one aligned face: nothing to find, judge or turn."""

    @classmethod
    def of(cls, pipeline: Pipeline) -> "RegisteredPipeline":
        return cls(replace(pipeline.recipe, augment_px=0), pipeline.networks)

    def faces_in_photo(self, frame: Frame) -> list[Face]:
        return [Face(frame.box, np.zeros((2, 2)))]

    def quality(self, frame: Frame, face: Face) -> Quality:
        return Quality(1.0, None)

    def features(self, frame: Frame, face: Face) -> Array:
        if self.recipe.features in self.recipe.networks:
            return self.extractor.extract(cv2.resize(frame.image(), FIVE_POINT_SIZE))
        return self.extractor.extract(shrink_registered(frame.image()))


@dataclass
class Dataset:
    root: Path
    pipeline: Pipeline
    subjects: list[Subject] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)


def read_dataset(
    gallery: Gallery,
    pipeline: Pipeline,
    on_file: Callable[[], None] = lambda: None,
    thumbnails: bool = False,
) -> Dataset:
    reader, subjects = Reader(gallery, pipeline, on_file, thumbnails), []
    # One for the whole folder: a copy could land on the other side of the split from its original.
    originals: Originals = {}
    for person, recordings in gallery.members.items():
        if takes := reader.takes(recordings, originals, augment=True):
            subjects.append(Subject(person, takes))
        else:
            reader.skipped.append(Note(gallery.root / person.name, "no picture to use"))
    for take in reader.takes(gallery.strangers, originals, augment=False):
        name = shown(take.path, gallery.root)
        subjects.append(Subject(Person(name, name), [take], member=False))
    reader.forget_the_rest()
    return Dataset(gallery.root, pipeline, subjects, reader.skipped)
