"""A folder of people, with every picture looked at once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from edgeface.gallery.copies import first_copies
from edgeface.gallery.extract import Shot
from edgeface.gallery.folders import Gallery, Note
from edgeface.gallery.reader import Originals, Reader, Take, shown
from edgeface.media.frame import Frame
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.vision.face import Face
from edgeface.vision.features import unit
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
    folders = [(recordings, originals) for recordings in gallery.members.values()]
    read = reader.takes_of_each(folders, augment=True)
    for person, takes in zip(gallery.members, read, strict=True):
        if takes:
            subjects.append(Subject(person, takes))
        else:
            reader.skipped.append(Note(gallery.root / person.name, "no picture to use"))
    for take in reader.takes(gallery.strangers, originals, augment=False):
        name = shown(take.path, gallery.root)
        subjects.append(Subject(Person(name, name), [take], member=False))
    reader.forget_the_rest()
    return Dataset(gallery.root, pipeline, subjects, reader.skipped)


def without_edited_copies(dataset: Dataset) -> Dataset:
    """A loose photo that is another one edited would be tested against its original."""
    if dataset.pipeline.recipe.embedder.shows_the_face:  # all vectors of pixels are alike
        return dataset
    subjects, skipped = [], list(dataset.skipped)
    for subject in dataset.subjects:
        # Subfolders come first, so that a loose photo is the copy of theirs, and not the reverse.
        takes = sorted(subject.takes, key=lambda take: len(take.shots) == 1)
        shots = [(take, s) for take in takes for s in take.shots if s.features is not None]
        faces = unit(np.array([shot.features for _, shot in shots]))
        firsts, copies = first_copies(faces, [shot.fingerprint for _, shot in shots]), set()
        for (take, shot), (_, original) in zip(shots, (shots[row] for row in firsts), strict=True):
            if len(take.shots) == 1 and original is not shot:
                copies.add(take)
                name = shown(original.file, dataset.root)
                skipped.append(Note(shot.file, f"an edited copy of {name}, or nearly the same"))
        subjects.append(replace(subject, takes=[t for t in subject.takes if t not in copies]))
    return replace(dataset, subjects=subjects, skipped=skipped)
