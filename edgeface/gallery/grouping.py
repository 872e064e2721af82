"""Which of many SFace vectors show one person. Clustering by average linkage, in linear memory."""

from collections.abc import Collection, Hashable, Sequence

import numpy as np

from edgeface.media.types import Array
from edgeface.model.crowd import crowding
from edgeface.vision.embedders import EMBEDDERS

ONE_GROUP = 0.45  # the least likeness, on average, between the faces of two groups that are joined
PER_CROWDING = 0.4
BATCH_ROWS = 2048


def handicaps(faces: Array) -> Array:
    """What comes off a cosine for each of its two faces. SFace finds all small children alike."""
    scale = EMBEDDERS["sface"].scale  # whose crowd it is
    assert scale
    batches = np.array_split(faces, 1 + len(faces) // BATCH_ROWS)
    crowded = np.concatenate([crowding(batch) for batch in batches])
    return PER_CROWDING * np.maximum(crowded - scale.adult_crowding, 0)


def group_rows(faces: Array, pictures: Sequence[Collection[Hashable]]) -> list[list[int]]:
    """The rows of each group. Two faces that have a picture in common are never in one.

    It follows a chain of nearest neighbours until two groups are each other's, and joins those.
    """
    if not len(faces):
        return []
    # The product of two groups' means is the mean of all the cosines between them.
    means, handicap = np.array(faces, np.float32), handicaps(faces).astype(np.float32)
    groups, seen_in = [[row] for row in range(len(faces))], [set(own) for own in pictures]
    finished: list[list[int]] = []
    chain: list[int] = []

    def nearest(one: int) -> int | None:
        likeness = means[: len(groups)] @ means[one] - handicap[: len(groups)]
        likeness[one] = -np.inf
        while likeness[other := int(likeness.argmax())] >= ONE_GROUP + handicap[one]:
            if seen_in[one].isdisjoint(seen_in[other]):
                return other
            likeness[other] = -np.inf
        return None

    def remove(one: int) -> None:
        """The last group takes its place, so that the search never passes over gaps."""
        last = len(groups) - 1
        means[one], handicap[one] = means[last], handicap[last]
        groups[one], seen_in[one] = groups[last], seen_in[last]
        del groups[last], seen_in[last]
        chain[:] = [one if each == last else each for each in chain]

    while groups:
        if not chain:
            chain.append(len(groups) - 1)
        one = chain[-1]
        if (other := nearest(one)) is None:
            finished.append(sorted(groups[chain.pop()]))
            remove(one)
        elif other not in chain:
            chain.append(other)
        else:  # the one before it; after a tie or by rounding, an earlier one
            del chain[chain.index(other) :]
            share = len(groups[one]) / (len(groups[one]) + len(groups[other]))
            means[other] += share * (means[one] - means[other])
            handicap[other] += share * (handicap[one] - handicap[other])
            groups[other] += groups[one]
            seen_in[other] |= seen_in[one]
            remove(one)
    return sorted(finished)
