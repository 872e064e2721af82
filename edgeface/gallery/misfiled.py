"""Photos in a member's folder that show somebody else. Only SFace is sure enough to tell."""

from collections import Counter

import numpy as np

from edgeface.gallery.folders import Note
from edgeface.gallery.samples import Sample, Samples, matrix, representatives, votes
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.vision.embedders import CosineScale

TIE = 0.8  # of the most common face's votes
UNLIKE = "does not look like the other photos in this folder"
TIED = "the pictures show different people equally often; keep only the right one"


def remove_misfiled(samples: Samples, scale: CosineScale) -> list[Note]:
    """Left in, such a photo would give its person the member's name."""
    reasons = _other_members(samples.members, scale)
    notes: dict[Note, None] = {}
    for person, own in samples.members.items():
        reasons |= _outsiders([sample for sample in own if sample not in reasons], scale)
        samples.members[person] = [sample for sample in own if sample not in reasons]
        frames = Counter((sample.file, sample in reasons) for sample in own)
        for sample in own:
            # A video's odd frame is not worth a word.
            if sample in reasons and frames[sample.file, True] >= frames[sample.file, False]:
                notes[Note(sample.file, f"{reasons[sample]}; left out")] = None
    return list(notes)


def _other_members(members: dict[Person, list[Sample]], scale: CosineScale) -> dict[Sample, str]:
    """The samples that are much more like another folder than their own."""
    members = {person: own for person, own in members.items() if own}
    everybody = [sample for own in members.values() for sample in own]
    if len(members) < 2:
        return {}
    vectors, people = matrix(everybody), list(members)
    folders = np.repeat(range(len(people)), [len(own) for own in members.values()])
    at_home = np.concatenate([_likeness(own, representatives(own)) for own in members.values()])
    to_beat, closest = (
        np.maximum(scale.other_member, at_home + scale.other_member_lead),
        folders.copy(),
    )
    for folder, own in enumerate(members.values()):
        references = representatives(own)
        # The lower median, so that a stray copy over there does not discredit its original.
        likeness = -_upper_medians(-vectors @ matrix(references).T, votes(references))
        closer = (likeness >= to_beat) & (folders != folder)
        to_beat[closer], closest[closer] = likeness[closer], folder
    return {
        everybody[row]: f"looks like {people[closest[row]].name}"
        for row in np.flatnonzero(closest != folders)
    }


def _outsiders(own: list[Sample], scale: CosineScale) -> dict[Sample, str]:
    """The samples that are unlike the folder's most common face."""
    if len(own) < 2:
        return {}
    references = representatives(own)
    vectors, weights = matrix(references), votes(references)
    alike = vectors @ vectors.T >= scale.same_person
    support = alike @ weights
    core = [references[row] for row in np.flatnonzero(alike[support.argmax()])]
    outside = _likeness(references, core) < scale.somebody_else
    # Twenty views of one mistaken enrollment must not take the name from two true photos.
    theirs = {references[row].recording for row in np.flatnonzero(~outside)}
    rivals = (np.flatnonzero(row & outside) for row in alike[outside])
    apart = max(
        (len({references[i].recording for i in rows} - theirs) for rows in rivals), default=0
    )
    if apart >= len(theirs) or support[outside].max(initial=0) > TIE * support.max():
        return dict.fromkeys(own, TIED)
    return {own[row]: UNLIKE for row in np.flatnonzero(_likeness(own, core) < scale.somebody_else)}


def _likeness(samples: list[Sample], references: list[Sample]) -> Array:
    """Each sample's median cosine to the references other than itself; 1 if there are none."""
    weights = np.tile(votes(references), (len(samples), 1))
    columns = {sample: column for column, sample in enumerate(references)}
    for row, sample in enumerate(samples):
        if sample in columns:
            weights[row, columns[sample]] = 1e-9
    return _upper_medians(matrix(samples) @ matrix(references).T, weights)


def _upper_medians(rows: Array, weights: Array) -> Array:
    order = rows.argsort(axis=1)
    totals = np.take_along_axis(np.broadcast_to(weights, rows.shape), order, 1).cumsum(axis=1)
    middle = (totals > totals[:, -1:] * 0.5001).argmax(axis=1)
    return np.take_along_axis(rows, order, 1)[range(len(rows)), middle]
