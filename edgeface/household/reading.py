"""From one person's files to examples. Nobody else's files are read, and no features are cached."""

import tempfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from edgeface.gallery.collect import collect
from edgeface.gallery.folders import scan_gallery
from edgeface.gallery.reader import Reader
from edgeface.household.edits import Skipped
from edgeface.household.members import Member, Members, vectors_of
from edgeface.household.photos import STRANGERS
from edgeface.model.examples import Example
from edgeface.training.examples import examples_of, stranger_examples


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


def at(example: Example, photo: str) -> Example:
    return Example(replace(example.origin, photo=photo), example.vectors)
