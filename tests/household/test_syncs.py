"""A sync keeps what was done at the door, and the visits follow their people."""

import shutil

import pytest

from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import scan_gallery
from edgeface.household.edits import EVERY_DOUBT, EraseFormer, Merge, Remove, Rename, RollBack, Who
from edgeface.household.words import who_changed
from edgeface.model.file import model_bytes
from edgeface.training.train import train
from lab.rig import scenes
from tests.household.home import laptop, pipeline


def test_with_no_edits_the_door_runs_exactly_the_file(home):
    home.sync(content := laptop(Adaline=0, Cordelia=2))
    assert home.layout.model.read_bytes() == content


def test_the_door_s_edits_outlast_a_sync_until_it_replaces_them(home):
    home.add("Desmond", 3)
    home.change(Rename(who=Who(name="Adaline"), name="Mum"), Remove(who=Who(name="Benedict")))
    content = laptop(Ada=0, Ben=1, Cordelia=2)
    assert who_changed(home.sync(content)) == (
        "Added: Cordelia. Kept, as added at the door: Desmond. "
        "Left out, as removed at the door: Ben."
    )
    assert [home.sees(each) for each in range(4)] == ["Mum", None, "Cordelia", "Desmond"]
    home.sync(content, replace=True)
    assert home.layout.model.read_bytes() == content
    assert home.sync(content).left_out == []


def test_a_merge_outlasts_a_sync(home):
    home.sync(content := laptop(Adaline=0, Benedict=1, Dad=1))
    assert home.sees(1) is None
    home.change(Merge(who=Who(name="Dad"), into=Who(name="Benedict")))
    home.sync(content)
    assert home.names() == ["Adaline", "Benedict"] and home.sees(1) == "Benedict"


def test_two_faces_cannot_end_up_with_one_name(home):
    home.add("Cordelia", 2)
    with pytest.raises(EdgefaceError, match=r"Cordelia is somebody else.*--replace"):
        home.sync(laptop(Adaline=0, Cordelia=3))
    assert home.sees(2) == "Cordelia"


def test_a_removed_person_s_name_is_free_once_the_laptop_has_caught_up(home):
    home.change(Remove(who=Who(name="Benedict")))
    home.sync(laptop(Adaline=0))
    home.sync(laptop(Adaline=0, Benedict=3, Ben=1))
    assert (home.sees(3), home.sees(1)) == ("Benedict", None)


@pytest.mark.parametrize("how", ["sync", "copy"])
@pytest.mark.parametrize(
    ("people", "visits"),
    [
        ({"Adaline": 1, "Benedict": 0}, ["Benedict", "Adaline"]),
        ({"Adaline": 2, "Senior": 0, "Benedict": 1}, ["Senior", "Benedict"]),
        ({"Adaline": 2, "Benedict": 1}, ["Adaline (former)", "Benedict"]),
    ],
)
def test_visits_follow_the_face_when_names_change_hands(home, people, visits, how):
    home.visit(0), home.visit(1)
    home.add("Adaline", 0, [5])
    if how == "sync":
        home.sync(laptop(**people))
        assert home.folders() == visits[:1]
        home.change(RollBack(), agreed=EVERY_DOUBT)
        assert home.visitors() == ["Adaline", "Benedict"] and home.folders() == ["Adaline"]
    else:
        home.layout.model.write_bytes(laptop(**people))
        home.visit(3)
        assert home.visitors() == [*visits, None]


def test_visits_that_were_filed_on_the_laptop_become_their_person_s(home):
    visits = [home.visit(2, photo) for photo in (5, 6)]
    gallery = scenes.write_gallery(home.folder / "gallery", {"Adaline": 0})
    for each in map(home.history.visit, visits):
        shutil.copytree(home.history.folder / each.folder_name, gallery / "Cordelia" / each.id)
    home.sync(model_bytes(train(scan_gallery(gallery), pipeline()).model))
    assert home.visitors() == ["Cordelia"] * 2 and home.history.visitors(visits) == {}


def test_whom_a_sync_removed_stays_out_of_later_edits_and_can_be_erased(home):
    home.add("Benedict", 1)
    home.visit(1), home.visit(0)
    home.sync(laptop(Adaline=0))
    home.add("Cordelia", 2)
    assert home.names() == ["Adaline", "Cordelia"] and home.visitors() == ["Benedict", "Adaline"]
    home.change(EraseFormer())
    assert b"benedict" not in home.stored().lower() and home.visitors() == ["Adaline"]


def test_a_laptop_s_own_gallery_beside_the_model_is_left_as_it_is(home):
    scenes.write_gallery(home.layout.gallery, {"Adaline": 1, "Benedict": 0})
    before = sorted(home.layout.gallery.rglob("*"))
    home.sync(laptop(Adaline=1, Benedict=0))
    assert sorted(home.layout.gallery.rglob("*")) == before
