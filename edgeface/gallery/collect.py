"""From takes to samples: which face in each picture is the right one."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from types import MappingProxyType

import numpy as np

from edgeface.gallery.folders import Note
from edgeface.gallery.misfiled import remove_misfiled
from edgeface.gallery.owners import find_owners
from edgeface.gallery.pictures import UsableShot, pictures_in, sample_of
from edgeface.gallery.reader import Take
from edgeface.gallery.samples import Sample, Samples, matrix
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.vision.embedders import Embedder
from edgeface.vision.features import unit

AGREEMENT_LEAD = 0.1
NONE_IS_CLEAR = "several faces, and none is clearly this person; crop it"
NOBODY: Mapping[Person, Array] = MappingProxyType({})


@dataclass(frozen=True)
class Collection:
    samples: Samples  # a member with no usable face has an empty list
    unused: list[Note]
    misfiled: list[Note]
    # For each member whose face is not clear, the file that would settle it. Also in `unused`.
    unsettled: dict[Person, Note] = field(default_factory=dict)


def collect(
    embedder: Embedder,
    members: Mapping[Person, list[Take]],
    strangers: list[Take],
    known: Mapping[Person, Array] = NOBODY,
) -> Collection:
    """`known` has the vectors of people who were learnt earlier. They only help to pick faces."""
    found = choose_faces(embedder, members, known)
    for take in strangers:
        people = _stranger_samples(take)
        found.samples.strangers += people
        found.unused.extend(_unused([take], [sample for own in people for sample in own]))
    if embedder.scale:
        found.misfiled.extend(remove_misfiled(found.samples, embedder.scale))
    return found


def choose_faces(
    embedder: Embedder, members: Mapping[Person, list[Take]], known: Mapping[Person, Array] = NOBODY
) -> Collection:
    """Each member's face in each of their pictures. A portrait is taken on trust."""
    digests = ({shot.digest for take in own for shot in take.shots} for own in members.values())
    folders = Counter(digest for own in digests for digest in own if digest)
    shared = {digest for digest, count in folders.items() if count > 1}
    pictures = {who: pictures_in(own, embedder, shared) for who, own in members.items()}
    has_choice = any(p.hides_a_face or len(p.faces) > 1 for own in pictures.values() for p in own)
    means, disputed = find_owners(embedder, pictures, known) if has_choice else ({}, set())
    owners, found = _Owners(means, embedder.agreement), Collection(Samples({}), [], [])
    for person, own in pictures.items():
        faces = [] if person in disputed else [owners.face_of(person, picture) for picture in own]
        samples = found.samples.members[person] = [face for face in faces if face]
        notes = {note.path: note for note in _unused(members[person], samples)}
        if not samples and (unclear := [each for each in own if each.faces[0].file in notes]):
            note = found.unsettled[person] = _what_would_settle(person, unclear)
            notes[note.path] = note
        found.unused.extend(notes.values())
    return found


class _Owners:
    """The mean faces of the people who are settled."""

    def __init__(self, means: dict[Person, Array], agreement: float) -> None:
        self._means, self._agreement = means, agreement
        self._people, self._matrix = list(means), np.array(list(means.values()))

    def face_of(self, person: Person, picture: UsableShot) -> Sample | None:
        if len(picture.faces) == 1 and picture.is_portrait:
            return picture.faces[0]
        if person in self._means:
            cosines = unit(matrix(picture.faces)) @ self._means[person]
            best, *others = np.argsort(-cosines)
            clear = cosines[best] - cosines[others].max(initial=-1) >= AGREEMENT_LEAD
            face = picture.faces[best]
            # Never a face that matches somebody else better.
            closest = self._people[int((self._matrix @ face.features).argmax())]
            if clear and cosines[best] >= self._agreement and closest == person:
                return face
        return picture.main[0] if picture.is_portrait else None


def _what_would_settle(person: Person, pictures: list[UsableShot]) -> Note:
    name, doubt = person.name, f"nothing tells which is {person.name}"
    if portraits := [p.faces[0] for p in pictures if len(p.faces) == 1 and p.is_portrait]:
        vectors = matrix(portraits)
        oddest = portraits[int((vectors @ vectors.sum(axis=0)).argmin())]
        remedy = f"Remove this photo if it is of the other, or else add more of {name} alone"
        return Note(oddest.file, f"the pictures show two people, and {doubt}. {remedy}")
    # Any of its faces may be the one, so the worst counts.
    best = max(pictures, key=lambda p: (not p.hides_a_face, min(face.weight for face in p.faces)))
    how = "take one, or crop another" if best.hides_a_face else "crop a copy of this one"
    remedy = f"One photo of {name} alone would settle it: {how}"
    return Note(best.faces[0].file, f"several faces, and {doubt}. {remedy}")


def _stranger_samples(take: Take) -> list[list[Sample]]:
    """One stranger; but everybody prominent in a single photo is one. None is augmented."""
    samples = [
        replace(sample_of(face, shot, take), variants=face.variants[:1])
        for shot in take.shots
        for face in shot.sightings
        if face.prominent and face.weight
    ]
    if sum(bool(shot.sightings) for shot in take.shots) == 1:
        return [[sample] for sample in samples]
    return [samples] if samples else []


def _unused(takes: list[Take], samples: list[Sample]) -> list[Note]:
    """A reason for each file that gave no sample, taken from its first picture with a face."""
    shots = [shot for take in takes for shot in take.shots]
    reasons = {shot.file: "no face found" for shot in shots}
    for shot in reversed(shots):
        if faces := [face for face in shot.sightings if not face.incidental] or shot.sightings:
            if not any(face.weight for face in faces):
                reasons[shot.file] = f"unusable face: {faces[0].problem}"
            elif len(shot.sightings) > 1 or not shot.fingerprint:
                reasons[shot.file] = NONE_IS_CLEAR
            else:
                reasons[shot.file] = "its one face is not clearly this person"
    used = {sample.file for sample in samples}
    return [Note(file, reason) for file, reason in reasons.items() if file not in used]
