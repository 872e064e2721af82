"""An album's other frequent faces, who are the people most likely to be taken for a member."""

import itertools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

import numpy as np

from edgeface.gallery.folders import Gallery, Recording, is_media
from edgeface.gallery.reader import Reader
from edgeface.gallery.samples import every_nth
from edgeface.media.types import Array
from edgeface.model.person import STRANGERS_FOLDER
from edgeface.model.pipeline import Pipeline
from edgeface.sorting.faces import picture_of
from edgeface.vision.features import unit

MAX_RELATIVES = 20
MAYBE_A_MEMBER = 0.4  # the cosine between two groups' means
CROPS_COMPARED = 10


class Somebody(Protocol):
    @property
    def faces(self) -> Array: ...

    @property
    def pictures(self) -> Collection[str]: ...


Other = TypeVar("Other", bound=Somebody)


def likely_relatives(members: Sequence[Somebody], others: Sequence[Other]) -> list[Other]:
    """Of the first `others`, those who can be known strangers.

    One who resembles a member may be more of that member's faces, unless seen beside them.
    """
    known = [(unit(each.faces.mean(axis=0)), set(each.pictures)) for each in members]
    return [
        other
        for other in others[:MAX_RELATIVES]
        if not any(
            mean @ unit(other.faces.mean(axis=0)) >= MAYBE_A_MEMBER
            and pictures.isdisjoint(other.pictures)
            for mean, pictures in known
        )
    ]


@dataclass(frozen=True, eq=False)
class _Folder:
    path: Path
    faces: Array
    pictures: set[str]


def unnamed_relatives(gallery: Gallery, pipeline: Pipeline) -> list[Path]:
    """The same, among the folders that `sort` wrote."""
    reader = Reader(gallery, pipeline)

    def read(path: Path, files: list[Path]) -> list[_Folder]:
        sample = Recording(path, tuple(every_nth(files, CROPS_COMPARED)))
        shots = [shot for take in reader.takes([sample], {}, augment=False) for shot in take.shots]
        faces = [shot.features for shot in shots if shot.features is not None]
        return [_Folder(path, np.array(faces), set(map(picture_of, files)))] if faces else []

    members, others = [], []
    for own in gallery.members.values():
        members += read(gallery.root, [file for recording in own for file in recording.files])
    for folder in gallery.unnamed[:MAX_RELATIVES]:
        others += read(folder, sorted(filter(is_media, folder.iterdir())))
    return [each.path for each in likely_relatives(members, others)]


def keep_as_strangers(folders: Sequence[Path]) -> None:
    """Move them into the `strangers` folder beside them."""
    for folder in folders:
        (strangers := folder.with_name(STRANGERS_FOLDER)).mkdir(mode=0o700, exist_ok=True)
        names = (folder.name + "+" * count for count in itertools.count())
        folder.rename(next(strangers / name for name in names if not (strangers / name).exists()))
