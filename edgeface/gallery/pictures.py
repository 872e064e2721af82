"""The pictures of a member's folder, and which of them are portraits."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from edgeface.gallery.copies import first_copies
from edgeface.gallery.extract import Shot, Sighting
from edgeface.gallery.reader import Take
from edgeface.gallery.samples import Sample, matrix
from edgeface.vision.embedders import Embedder
from edgeface.vision.features import unit

GROUP_VIDEO = 0.2  # the share of frames with several faces, from which no frame is a portrait


@dataclass(frozen=True, eq=False)
class UsableShot:
    """A photo or a frame with a usable face."""

    faces: list[Sample]  # largest first
    main: list[Sample]  # those of them that the picture may have been taken for
    hides_a_face: bool  # somebody else is in it, who cannot be made out
    fingerprint: int = 0

    @property
    def is_portrait(self) -> bool:
        return len(self.main) == 1 and not self.hides_a_face


def sample_of(face: Sighting, shot: Shot, take: Take) -> Sample:
    return Sample(face.variants, shot.file, take.path, face.weight, shot.digest)


def pictures_in(takes: list[Take], embedder: Embedder, shared: Collection[str]) -> list[UsableShot]:
    """`shared` has the digests of the files that are in several members' folders."""
    shots = [(take, shot) for take in takes for shot in take.shots]
    people = {shot: sum(not face.incidental for face in shot.sightings) for _, shot in shots}
    frames = Counter(shot.file for shot in people)
    crowded = Counter(shot.file for shot, count in people.items() if count > 1)
    groups = {file for file, count in crowded.items() if count >= GROUP_VIDEO * frames[file]}
    # Where photos are filed under everybody in them, a shared one with one face has missed another.
    # But if those are the rule, they are copies.
    missed = {shot.file for shot in people if shot.digest in shared} - groups
    groups |= missed if len(missed) <= len(groups) else set()
    pictures = []
    for take, shot in shots:
        if usable := {face: sample_of(face, shot, take) for face in shot.sightings if face.weight}:
            main = [sample for face, sample in usable.items() if not face.incidental]
            hides = len(main) < max(people[shot], 2 if shot.file in groups else 1)
            pictures.append(UsableShot([*usable.values()], main, hides, shot.fingerprint))
    # Any two vectors of pixels are nearly the same, so their cosine cannot tell a copy.
    return pictures if embedder.shows_the_face else _with_copies_joined(pictures)


def _with_copies_joined(pictures: list[UsableShot]) -> list[UsableShot]:
    """An edited copy moves to its original's recording. Both stay, since a crop may settle who."""
    owners = [picture for picture in pictures if picture.fingerprint for _ in picture.faces]
    faces = [face for picture in pictures if picture.fingerprint for face in picture.faces]
    firsts = first_copies(unit(matrix(faces)), [each.fingerprint for each in owners])
    pairs = ((owners[row], owners[first]) for row, first in enumerate(firsts))
    originals = {copy: original for copy, original in pairs if original is not copy}
    recordings: dict[UsableShot, Path] = {}
    for picture in pictures:
        original = originals.get(picture)
        recordings[picture] = recordings[original] if original else picture.faces[0].recording
    return [_moved(picture, recordings[picture]) for picture in pictures]


def _moved(picture: UsableShot, recording: Path) -> UsableShot:
    if recording == picture.faces[0].recording:
        return picture
    moved = {face: replace(face, recording=recording) for face in picture.faces}
    return replace(picture, faces=[*moved.values()], main=[moved[face] for face in picture.main])
