"""The best pictures of one visit, for an owner who asked for them."""

from typing import NamedTuple

from edgeface.media.types import Image

SPACING_S = 0.5
OF_A_BODY = -1.0  # a weight below that of any face


class Portrait(NamedTuple):
    weight: float
    time_s: float
    image: Image


def best_portraits(portraits: list[Portrait], count: int) -> list[Portrait]:
    """Best first, but only one of any moment."""
    # A face that was too poor to score may be somebody else's, so it only stands in.
    scored = [each for each in portraits if each.weight > 0]
    kept: list[Portrait] = []
    for each in sorted(scored or portraits, key=lambda each: -each.weight):
        if all(abs(each.time_s - other.time_s) >= SPACING_S for other in kept):
            kept.append(each)
    return kept[:count]
