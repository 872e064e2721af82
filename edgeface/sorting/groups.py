"""From an album's faces to its people. When in doubt it splits, since merging is easy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from edgeface.gallery.copies import first_copies
from edgeface.gallery.grouping import ONE_GROUP, group_rows, handicaps
from edgeface.gallery.samples import every_nth
from edgeface.media.types import Array
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.sorting.faces import CROPS_OF_A_VIDEO, Appearance
from edgeface.vision.quality import Quality

# Among many faces, some two strangers are alike by chance. So a small group needs more likeness.
FEW_FACES, PER_TENFOLD_FACES = 30, 0.05
FACES_FOR_A_NAME = 30


@dataclass(frozen=True, eq=False)
class Group:
    appearances: list[Appearance]  # the most typical first, so a wrong face tends to be last
    photos: int  # and videos. An edited copy does not count again
    suggestion: Person | None = None  # whom a model takes it for
    is_best_match: bool = False  # of the groups with that suggestion

    @property
    def crops(self) -> list[Path]:
        return [crop for each in self.appearances for crop in each.crops]

    @property
    def faces(self) -> Array:
        return _matrix(self.appearances)

    @property
    def pictures(self) -> set[str]:
        return {picture for each in self.appearances for picture in each.pictures}


@dataclass(frozen=True)
class Sorting:
    groups: list[Group]  # the most frequent first
    others: list[Appearance]  # seen once, or too poor to compare


def group_faces(appearances: Sequence[Appearance], model: Model | None = None) -> Sorting:
    """With a model of `sface`, groups get the names that it knows as suggestions."""
    usable = [each for each in appearances if each.features is not None]
    rows = group_rows(_matrix(usable), [each.pictures for each in usable])
    chance = PER_TENFOLD_FACES * np.log10(max(1, len(usable) / FEW_FACES))
    groups = [group for own in rows if (group := _group([usable[row] for row in own], chance))]
    groups.sort(key=lambda group: (-group.photos, -len(group.crops)))
    grouped = {each for group in groups for each in group.appearances}
    others = [each for each in appearances if each not in grouped]
    return Sorting(_with_suggestions(groups, model) if model else groups, others)


def _group(appearances: list[Appearance], chance: float) -> Group | None:
    faces = _matrix(appearances)
    originals = faces[sorted(set(first_copies(faces, [each.fingerprint for each in appearances])))]
    if (count := len(originals)) > 1:
        likeness = (np.square(originals.sum(axis=0)).sum() - count) / (count * (count - 1))
        if likeness - 2 * handicaps(originals).mean() < ONE_GROUP + chance / (count - 1):
            return None
    elif len(appearances[0].crops) < CROPS_OF_A_VIDEO:
        return None
    typical_first = np.argsort(-faces @ originals.sum(axis=0), kind="stable")
    videos = [each.file for each in appearances if not each.fingerprint]
    return Group(
        [appearances[row] for row in typical_first], count - len(videos) + len(set(videos))
    )


def _with_suggestions(groups: list[Group], model: Model) -> list[Group]:
    """A name must fit most of a group's faces, and never two groups that were seen together."""
    matches = []
    for number, group in enumerate(groups):
        faces = every_nth(list(group.faces), FACES_FOR_A_NAME)
        said = Counter(model.verdict(face, Quality(1.0, None)).member for face in faces)
        member, count = said.most_common(1)[0]
        if member is not None and 2 * count > len(faces):
            score = model.scorer.scores(np.array(faces))[:, member].mean()
            matches.append((score, number, model.people[member]))
    groups, pictures = list(groups), dict[Person, set[str]]()
    for _, number, person in sorted(matches, reverse=True):
        group, is_best = groups[number], person not in pictures
        if pictures.setdefault(person, set()).isdisjoint(group.pictures):
            pictures[person] |= group.pictures
            groups[number] = replace(group, suggestion=person, is_best_match=is_best)
    return groups


def _matrix(appearances: Sequence[Appearance]) -> Array:
    return np.array([each.features for each in appearances])
