"""Whose folder is whose: of the people in a folder's pictures, the one that it is named after.

The clearest folders are settled first, and each takes its person out of the running in the others.
The size of a face plays no part. See docs/measurements/albums.md.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from edgeface.gallery.grouping import group_rows, handicaps
from edgeface.gallery.pictures import UsableShot
from edgeface.gallery.samples import every_nth, matrix, representatives, votes
from edgeface.media.types import Array
from edgeface.model.person import Person
from edgeface.vision.embedders import Embedder
from edgeface.vision.features import unit

# Cosines between two people's means.
PERHAPS_SAME = 0.25  # below this they are surely two
SAME_PERSON = 0.5  # less their handicaps
SAME_IF_FILED = 0.3  # in a photo that is in that person's folder too
LEAD_PHOTOS = 0.9  # one photo, with room for the rounding of votes
SAFE_LEAD = 0.7  # as a share of their score
OVERRULES_PORTRAITS = 5  # times their score, for a face that is only in group photos
MORE_PORTRAITS, HIGHER_SCORE = 3, 1.5  # times a companion's; either one decides
MAX_PICTURES, MAX_PEOPLE = 60, 200  # of a folder, that are looked at


class Owner(NamedTuple):
    mean: Array  # of unit length
    portraits: float
    seen: float
    lead: float  # over the runner-up, as a share of their own score


class Folder:
    """The people in one folder, a row each, and their pictures, a column each."""

    def __init__(self, pictures: list[UsableShot]) -> None:
        # Portraits are counted apart, so that a single one is never lost among group photos.
        by_face = {picture.faces[0]: picture for picture in pictures}
        kinds = ([f for f, p in by_face.items() if p.is_portrait == kind] for kind in (True, False))
        portraits, groups = (every_nth(representatives(own), MAX_PICTURES) for own in kinds)
        pictures = [by_face[face] for face in portraits + groups]
        self.digests = {face.digest for face in by_face} - {""}
        self._digests = [face.digest for face in portraits + groups]
        self._votes = np.concatenate([votes(portraits), votes(groups)])
        self._hiding = np.array([picture.hides_a_face for picture in pictures])
        self._means, self._present = _people_in(pictures, self._votes)
        self._handicaps = handicaps(self._means)
        self._together = self._present @ self._present.T
        self._alone = (self._present.sum(axis=0) == 1) & ~self._hiding
        self._seen = self._present @ self._votes
        self._portraits = (self._present & self._alone) @ self._votes
        self._taken = np.zeros(len(self._means), bool)  # by another folder
        self.owner = self._owner()  # None while it is not clear

    @property
    def portrays_another_member(self) -> bool:
        return bool(self._portraits[self._taken].any())

    def explains_better(self, other: Owner) -> bool:
        """Whether that face is this folder's most common, and more common here than there."""
        seen = self._seen * ~self._taken
        theirs = seen[self._means @ other.mean >= SAME_PERSON].max(initial=0)
        return bool(theirs > other.seen and theirs >= seen.max())

    def rule_out(self, other: Owner, handicap: float, digests: Collection[str]) -> None:
        """Another folder's person, unless this one has as many portraits of them."""
        cosines = self._means @ other.mean
        if cosines.max(initial=0) < SAME_IF_FILED:
            return
        filed = ~(self._present & ~np.array([each in digests for each in self._digests])).any(
            axis=1
        )
        alike = cosines >= np.where(filed, SAME_IF_FILED, SAME_PERSON + handicap + self._handicaps)
        # Of two faces in one picture, only the better match is them.
        beaten = (self._together & (cosines > cosines[:, None])).any(axis=1)
        fewer_portraits = (self._portraits == 0) | (self._portraits < other.portraits)
        self._taken |= alike & ~beaten & fewer_portraits
        self.owner = self._owner()

    def _owner(self) -> Owner | None:
        # Grouping splits when in doubt. But whoever was seen beside them is somebody else.
        parts = (self._means @ self._means.T >= PERHAPS_SAME) & ~self._together & ~self._taken
        perhaps = self._present | self._hiding | (parts @ self._present & ~self._alone)
        score, at_most = self._seen + self._portraits, perhaps @ self._votes + self._portraits
        free = [row for row in np.argsort(-score, kind="stable") if not self._taken[row]]
        recurring = self._recurring([row for row in free if not self._portraits[row]], at_most)
        if portrayed := [row for row in free if self._portraits[row]]:
            best, *others = portrayed
            if recurring is not None and score[recurring] >= at_most[best]:
                # Either the portrait or all of those photos are in the wrong folder.
                if score[recurring] < OVERRULES_PORTRAITS * at_most[best]:
                    return None
                best = recurring
            elif any(
                self._together[best, other]
                and self._portraits[best] < MORE_PORTRAITS * self._portraits[other]
                and score[best] < HIGHER_SCORE * at_most[other]
                for other in others
            ):
                return None
        elif recurring is not None:
            best = recurring
        else:
            return None
        runner_up = max((score[row] for row in free if row != best), default=0.0)
        lead = 1 - runner_up / score[best]
        return Owner(self._means[best], self._portraits[best], self._seen[best], lead)

    def _recurring(self, rows: list[int], at_most: Array) -> int | None:
        """The first, if in most pictures, and in one more than any companion could be."""
        if not rows:
            return None
        best, *others = rows
        seen = self._seen[best]
        companions = [at_most[row] for row in others if self._together[best, row]]
        rival = max([self._votes @ (self._hiding & self._present[best]), *companions])
        leads = seen - rival >= LEAD_PHOTOS * min(1, seen)
        return best if leads and 2 * seen > self._votes.sum() else None


def _people_in(pictures: list[UsableShot], weights: Array) -> tuple[Array, Array]:
    """Each person's mean, and whether they are in each picture."""
    faces = [face for picture in pictures for face in picture.faces]
    places = np.repeat(range(len(pictures)), [len(picture.faces) for picture in pictures])
    main, vectors = {face for picture in pictures for face in picture.main}, matrix(faces)
    groups = [
        rows
        for rows in group_rows(vectors, places[:, None].tolist())
        # A face in the background matters once it comes back on another occasion.
        if any(faces[row] in main for row in rows) or len({faces[r].recording for r in rows}) > 1
    ]
    groups = sorted(groups, key=len, reverse=True)[:MAX_PEOPLE]
    means = np.zeros((len(groups), vectors.shape[1]), np.float32)
    present = np.zeros((len(groups), len(pictures)), bool)
    for person, rows in enumerate(groups):
        means[person], present[person, places[rows]] = weights[places[rows]] @ vectors[rows], True
    return unit(means), present


def find_owners(
    embedder: Embedder, pictures: Mapping[Person, list[UsableShot]], known: Mapping[Person, Array]
) -> tuple[dict[Person, Array], set[Person]]:
    """The mean face of everybody who is settled, and those of whom no picture can be trusted."""
    means = {who: unit(np.mean(own, axis=0)) for who, own in known.items() if len(own)}
    new = {who: own for who, own in pictures.items() if who not in means}
    if not embedder.scale:  # it cannot tell that somebody is absent, so only portraits decide
        for who, own in new.items():
            if faces := representatives([each.main[0] for each in own if each.is_portrait]):
                means[who] = unit(votes(faces) @ unit(matrix(faces)))
        return means, set()
    folders = {who: Folder(own) for who, own in new.items() if own}

    def rule_out(owner: Owner, digests: Collection[str]) -> None:
        handicap = handicaps(owner.mean[None])[0]
        for folder in folders.values():
            folder.rule_out(owner, handicap, digests)

    for mean in means.values():
        rule_out(Owner(mean, portraits=np.inf, seen=np.inf, lead=1), digests=())

    def is_better_explained(owner: Owner) -> bool:
        """A narrow lead may be a parent's, in the folder of a child whose face keeps changing."""
        doubtful = not owner.portraits and owner.lead < SAFE_LEAD
        return doubtful and any(f.explains_better(owner) for f in folders.values())

    while True:
        clear = {who: folder.owner for who, folder in folders.items() if folder.owner}
        order = sorted(clear, key=lambda who: (-clear[who].lead, -clear[who].portraits))
        first = next((who for who in order if not is_better_explained(clear[who])), None)
        if first is None:
            break
        means[first] = clear[first].mean
        rule_out(clear[first], folders.pop(first).digests)
    # Such portraits stay, so that the review reports one person in two folders.
    return means, {who for who, folder in folders.items() if not folder.portrays_another_member}
