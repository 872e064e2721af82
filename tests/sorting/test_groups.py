"""Grouping, on made-up vectors: a letter is a person, and a string is a photo."""

from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from edgeface.gallery import grouping
from edgeface.sorting.faces import Appearance
from edgeface.sorting.groups import group_faces
from edgeface.sorting.relatives import likely_relatives
from edgeface.vision.features import unit
from tests.gallery.test_group_photos import face


def sorting(photos, vector=face):
    return group_faces(
        [
            Appearance(Path(str(n)), (Path(who),), vector(who, n), frozenset([str(n)]), 1 << n)
            for n, people in enumerate(photos)
            for who in people
        ]
    )


def letters(groups):
    return ["".join(map(str, group.crops)) for group in groups]


def test_the_most_frequent_come_first_and_a_single_face_is_in_no_group():
    found = sorting(["AB", "BC", "B", "Ax", "B"])
    assert [group.photos for group in found.groups] == [4, 2]
    assert letters(found.groups) == ["BBBB", "AA"]
    assert [str(each.crops[0]) for each in found.others] == ["C", "x"]


def test_an_edited_copy_does_not_make_a_passer_by_frequent():
    assert sorting(["x", "x"], lambda who, _: face(who, 0)).groups == []


@settings(max_examples=40)
@given(st.lists(st.text("AB", min_size=1, max_size=4), max_size=12))
def test_two_faces_of_one_photo_are_never_one_person_and_none_is_lost(photos):
    found = sorting(photos)
    for group in found.groups:
        assert len(group.pictures) == len(group.appearances)
    assert sum(map(len, letters(found.groups))) + len(found.others) == len("".join(photos))


def test_it_is_average_linkage(monkeypatch):
    monkeypatch.setattr(grouping, "PER_CROWDING", 0)
    points = np.random.default_rng(0).normal(size=(150, 8))
    faces = unit(np.pad(points, ((0, 0), (0, 120))))
    labels = fcluster(linkage(faces, "average", "cosine"), 1 - grouping.ONE_GROUP, "distance")
    expected = sorted(np.flatnonzero(labels == each).tolist() for each in set(labels))
    assert grouping.group_rows(faces, [[row] for row in range(150)]) == expected


def test_a_look_alike_is_a_known_stranger_only_if_seen_beside_the_member():
    def twins(who, number):
        return face("A" if who == "T" else who, 2 * number + (who == "T"))

    first, second, other = sorting(["AT", "AT", "AT", "B", "B"], twins).groups
    assert likely_relatives([first], [second, other]) == [second, other]
    (elsewhere,) = sorting(["", "", "", "A", "A"]).groups
    assert likely_relatives([first], [elsewhere, other]) == [other]
