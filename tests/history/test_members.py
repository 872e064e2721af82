"""No model deletes a visit. Only the owner's erasing does."""

import logging

import pytest

from edgeface.model.file import load_model
from edgeface.model.matching import likenesses, successors, with_keys_of
from tests.history.doors import Door, model_of


@pytest.fixture(scope="module")
def home(household):
    return load_model(household.model)


@pytest.fixture(scope="module")
def other(household):
    """Ada has gone, Ben's folder is renamed, Zoë has gone and Cy is new."""
    return load_model(model_of(household, Benjamin=1, Cy=3))


@pytest.fixture
def door(tmp_path, home):
    door = Door(tmp_path)
    door.recorder.use(home)
    for name in ("Ada", "Ben", None):
        door.visit(name)
    return door


def test_a_renamed_person_is_told_from_one_who_is_replaced(home, other):
    assert [each and each.name for each in successors(likenesses(home), other)] == [
        None,
        "Benjamin",
        None,
    ]
    assert successors(likenesses(home), home) == list(home.people)


def test_a_renamed_folder_keeps_its_inner_id_when_the_model_is_trained_again(home, other):
    benjamin, cy = with_keys_of(home, other).people
    assert benjamin.key == home.people[1].key and cy.key not in {p.key for p in home.people}


def test_another_model_and_the_way_back_lose_nothing(door, home, other):
    door.restart()
    door.recorder.use(other)
    assert door.names() == ["Ada", "Benjamin", None]
    door.recorder.use(home)
    assert door.names() == ["Ada", "Ben", None]
    assert len(list(door.folder.rglob("*.jpg"))) == 6


@pytest.mark.parametrize("index_is_lost", [False, True])
def test_erasing_takes_the_removed_without_trace_and_spares_the_renamed(
    door, home, other, index_is_lost, caplog
):
    caplog.set_level(logging.INFO)
    if index_is_lost:
        (door.folder / "history.sqlite").unlink()
        door.recorder.tidy()
    door.recorder.use(other)
    assert door.history.erase("ada") == 1
    assert door.names() == ["Benjamin", None]
    stored = b"".join(path.read_bytes() for path in door.folder.rglob("*") if path.is_file())
    assert b'"Ada"' not in stored and b"adaAda" not in stored and b"Benjamin" in stored
    assert likenesses(home)[0].examples.tobytes()[:64] not in stored
    door.recorder.tidy()
    assert caplog.text.count("its person was erased") == 1
