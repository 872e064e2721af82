"""From one person's files to examples. Nobody else's files are read, and no features are cached."""

import tempfile
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.gallery.collect import collect
from edgeface.gallery.folders import is_media, scan_gallery
from edgeface.gallery.reader import Reader
from edgeface.household.edits import Skipped
from edgeface.household.members import Member, Members, vectors_of
from edgeface.household.photos import STRANGERS, files_in
from edgeface.model.examples import Example
from edgeface.model.matching import Likeness, feature_kind
from edgeface.model.model import Model
from edgeface.training.examples import examples_of, stranger_examples

PHOTOS_TO_TELL = 5  # whose a folder is


def read_examples(
    members: Members, member: Member, files: Mapping[str, Path]
) -> tuple[list[Example], list[Skipped]]:
    """`files` are by their name in the person's folder, and may be folders themselves."""
    pipeline = members.pipeline
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "somebody")).mkdir()
        for name, file in files.items():
            (folder / name).symlink_to(file.absolute())
        gallery = scan_gallery(Path(scratch))
        reader = Reader(gallery, pipeline, thumbnails=True)  # which also bypasses the cache
        takes = reader.takes(next(iter(gallery.members.values())), {}, augment=False)
        known = {each.person: vectors_of(each.examples) for each in members.people if each.examples}
        if member.person == STRANGERS:
            found = collect(pipeline.recipe.embedder, {}, takes)
            groups = stranger_examples(found.samples.strangers, folder)
        else:
            found = collect(pipeline.recipe.embedder, {member.person: takes}, [], known)
            groups = [examples_of(found.samples.members[member.person], folder)]
    notes = reader.skipped + found.unused + found.misfiled
    skipped = [
        Skipped(file=str(path.relative_to(folder)), reason=why.replace("somebody/", ""))
        for path, why in notes
    ]
    return [each for group in groups for each in group], skipped


def read_folder(members: Members, member: Member, folder: Path) -> list[Example]:
    return read_examples(members, member, {file.name: file for file in folder.iterdir()})[0]


def likeness_in(folder: Path, model: Model) -> Likeness:
    """Of whoever is alone in its first photos."""
    files, found = islice(filter(is_media, files_in(folder)), PHOTOS_TO_TELL), list[Example]()
    with suppress(EdgefaceError):
        named = {f"{number}{file.suffix}": file for number, file in enumerate(files)}
        found = read_examples(Members(model), Member(STRANGERS), named)[0] if named else []
    photos = [each.origin.photo for each in found]
    alone = [each for each in found if photos.count(each.origin.photo) == 1]
    return Likeness(STRANGERS, feature_kind(model), vectors_of(alone) if alone else np.zeros(0))


def at(example: Example, photo: str) -> Example:
    return Example(replace(example.origin, photo=photo), example.vectors)
