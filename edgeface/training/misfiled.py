"""Photos in a member's folder that show somebody else. Only SFace is sure enough to tell."""

from collections import Counter

import numpy as np

from edgeface.model.person import Person
from edgeface.training.collect import MAX_REFERENCES
from edgeface.training.gallery import Note
from edgeface.training.samples import Sample, Samples, every_nth, matrix
from edgeface.vision.types import Array

SOMEBODY_ELSE = 0.28  # a median cosine that two photos of one person hardly ever fall below
OTHER_MEMBER = 0.5
OTHER_MEMBER_LEAD = 0.15
UNLIKE = "does not look like the other photos in this folder"


def remove_misfiled(samples: Samples) -> list[Note]:
    """Left in, such a photo would give its person the member's name."""
    references = {
        person: every_nth(own, MAX_REFERENCES) for person, own in samples.members.items() if own
    }
    vectors = {person: matrix(own) for person, own in references.items()}
    notes: dict[Note, None] = {}
    for person, own in references.items():
        kept, reasons = [], {}
        for sample in samples.members[person]:
            rest = vectors[person][[each is not sample for each in own]]
            if reason := _doubt(sample, person, vectors | {person: rest}):
                reasons[sample] = reason
            else:
                kept.append(sample)
        # Of two photos that disagree, the one that is another member explains the disagreement.
        unexplained = [sample for sample, reason in reasons.items() if reason == UNLIKE]
        if not kept and len(unexplained) == 1:
            kept = unexplained
        samples.members[person] = kept
        good_frames = Counter(sample.file for sample in kept)
        bad_frames = Counter(sample.file for sample in reasons)
        for sample, reason in reasons.items():
            if bad_frames[sample.file] > good_frames[sample.file]:  # not a video's odd frame
                notes[Note(sample.file, f"{reason}; left out")] = None
    return list(notes)


def _doubt(sample: Sample, person: Person, vectors: dict[Person, Array]) -> str | None:
    if not len(vectors[person]):
        return None
    likeness = {each: _upper_median(rows @ sample.features) for each, rows in vectors.items()}
    closest = max(likeness, key=likeness.__getitem__)
    if likeness[closest] >= max(OTHER_MEMBER, likeness[person] + OTHER_MEMBER_LEAD):
        return f"looks like {closest.name}"
    return UNLIKE if likeness[person] < SOMEBODY_ELSE else None


def _upper_median(values: Array) -> float:
    return float(np.sort(values)[len(values) // 2])
