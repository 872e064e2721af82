"""From takes to samples: which face in each picture is the right one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgeface.gallery.extract import Sighting
from edgeface.gallery.folders import Note
from edgeface.gallery.misfiled import remove_misfiled
from edgeface.gallery.reader import Take
from edgeface.gallery.samples import Sample, Samples, every_nth, matrix, representatives, votes
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.vision.embedders import Embedder
from edgeface.vision.features import unit

RECURRENCE = 0.45  # the share of the other pictures in which a face must turn up
AGREEMENT_LEAD = 0.1


@dataclass(frozen=True, eq=False)
class FacesOfPicture:
    file: Path
    recording: Path
    faces: list[Sighting]  # largest first; never empty

    @property
    def prominent(self) -> list[Sighting]:
        return [face for face in self.faces if face.prominent]

    def samples(self, faces: list[Sighting]) -> list[Sample]:
        usable = (face for face in faces if face.weight)
        return [Sample(face.variants, self.file, self.recording, face.weight) for face in usable]


@dataclass(frozen=True)
class Collection:
    samples: Samples  # a member with no usable face has an empty list
    unused: list[Note]
    misfiled: list[Note]


def collect(
    embedder: Embedder, members: Mapping[Person, list[Take]], strangers: list[Take]
) -> Collection:
    samples, unused = Samples({}), []
    for person, takes in members.items():
        samples.members[person] = member_samples(takes, embedder)
        unused += _unused(takes, samples.members[person])
    for take in strangers:
        people = _stranger_samples(take)
        samples.strangers += people
        unused += _unused([take], [sample for own in people for sample in own])
    misfiled = remove_misfiled(samples, embedder.scale) if embedder.scale else []
    return Collection(samples, unused, misfiled)


def member_samples(takes: list[Take], embedder: Embedder) -> list[Sample]:
    pictures, needed = _pictures(takes), embedder.agreement
    references = _references(pictures, needed)
    return [each for picture in pictures for each in _own_face(picture, references, needed)]


def _stranger_samples(take: Take) -> list[list[Sample]]:
    """One stranger; but everybody prominent in a single photo is one. None is augmented."""
    pictures = _pictures([take])
    samples = [
        replace(each, variants=each.variants[:1])
        for picture in pictures
        for each in picture.samples(picture.prominent)
    ]
    if len(pictures) == 1:
        return [[sample] for sample in samples]
    return [samples] if samples else []


def _pictures(takes: list[Take]) -> list[FacesOfPicture]:
    return [
        FacesOfPicture(shot.file, take.path, shot.sightings)
        for take in takes
        for shot in take.shots
        if shot.sightings
    ]


def _unused(takes: list[Take], samples: list[Sample]) -> list[Note]:
    """A reason for each file that gave no sample, taken from its first picture with a face."""
    reasons = {shot.file: "no face found" for take in takes for shot in take.shots}
    for picture in reversed(_pictures(takes)):
        if picture.samples(picture.prominent):
            reasons[picture.file] = "several faces, and none is clearly this person; crop it"
        else:
            reasons[picture.file] = f"unusable face: {picture.faces[0].problem}"
    used = {sample.file for sample in samples}
    return [Note(file, reason) for file, reason in reasons.items() if file not in used]


def _references(pictures: list[FacesOfPicture], needed: float) -> list[Sample]:
    """Faces that are presumably the folder's person."""
    alone = [each for p in pictures if len(p.prominent) == 1 for each in p.samples(p.prominent)]
    has_groups = any(len(p.prominent) > 1 for p in pictures)
    recurring = _recurring_face(pictures, needed) if has_groups else []
    enough = len({each.file for each in alone}) >= len({each.file for each in recurring})
    return representatives(alone if enough else recurring)


def _own_face(picture: FacesOfPicture, references: list[Sample], needed: float) -> list[Sample]:
    """The face that agrees with the person's other photos, or else the only prominent one."""
    candidates = picture.samples(picture.faces)
    if len(picture.faces) > 1 and candidates:
        here = {id(each.variants) for each in candidates}
        if others := [each for each in references if id(each.variants) not in here]:
            agreement = unit(matrix(candidates)) @ unit(votes(others) @ unit(matrix(others)))
            if (winner := _clear_winner(agreement, needed)) is not None:
                return [candidates[winner]]
    return picture.samples(picture.prominent) if len(picture.prominent) == 1 else []


def _recurring_face(pictures: list[FacesOfPicture], needed: float) -> list[Sample]:
    """In each picture, the one face that turns up in more of the others than any beside it."""
    groups = [group for p in every_nth(pictures, 30) if (group := p.samples(p.prominent))]
    vectors = [unit(matrix(group)) for group in groups]
    found = []
    for group, own in zip(groups, vectors, strict=True):
        seen = [(own @ other.T).max(axis=1) >= needed for other in vectors if other is not own]
        if seen and (winner := _clear_winner(np.mean(seen, axis=0), RECURRENCE)) is not None:
            found.append(group[winner])
    return found if 2 * len(found) > len(groups) else []


def _clear_winner(scores: Array, at_least: float) -> int | None:
    best = int(scores.argmax())
    lead = scores[best] - np.delete(scores, best).max(initial=-1)
    return best if scores[best] >= at_least and lead >= AGREEMENT_LEAD else None
