"""A sync keeps what was done at the door, and the visits follow their people."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from edgeface.backup.create import board_parts, save_backup
from edgeface.backup.plan import plan_restore
from edgeface.backup.restore import restore
from edgeface.backup.verify import open_backup
from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import scan_gallery
from edgeface.household.edits import (
    EVERY_DOUBT,
    EraseFormer,
    Learn,
    Merge,
    Remove,
    Rename,
    RollBack,
    TakeOut,
    Who,
)
from edgeface.household.roster import read_roster
from edgeface.household.words import who_changed
from edgeface.model.file import model_bytes
from edgeface.model.matching import Likeness, feature_kind, successors
from edgeface.model.person import Person
from edgeface.training.train import train
from edgeface.vision.features import unit
from lab import needs, released
from lab.rig import scenes
from tests.household.home import features, laptop, pipeline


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


@pytest.mark.parametrize("name", ["Benedict", "🙂"])
@pytest.mark.parametrize("how", ["add", "rename", "sync"])
def test_a_former_person_s_photos_do_not_pass_to_a_namesake(home, how, name):
    home.sync(laptop(Adaline=0, **{name: 1}))
    home.add(name, 1)
    home.visit(1)
    home.sync(laptop(Adaline=0))
    if how == "add":
        home.add(name, 2, [5])
    elif how == "rename":
        home.change(Rename(who=Who(name="Adaline"), name=name))
    else:
        home.sync(laptop(Adaline=0, **{name: 2}))
    [former] = read_roster(home.layout).former
    erased = home.change(Remove(who=Who(name=former.person.name)))
    assert (erased.photos_deleted, erased.visits_deleted) == (3, 1) and name in home.names()


def test_a_known_stranger_on_one_side_does_not_hide_a_member_of_the_other(home):
    home.sync(content := laptop(Adaline=0, strangers=2))
    home.add("Cordelia", 2, agreed=EVERY_DOUBT)
    home.add("strangers", 3)
    home.sync(content)
    assert home.sees(2) == "Cordelia"
    said = who_changed(home.sync(laptop(Adaline=0, Desmond=3)))
    assert home.sees(3) == "Desmond" and "No longer among the known strangers: Desmond." in said


def test_a_rollback_brings_back_the_edits_that_a_sync_replaced_but_no_photo_taken_out(home):
    home.add("Adaline", 0)
    home.change(Rename(who=Who(name="Adaline"), name="Mum"))
    home.sync(laptop(Adaline=0, Benedict=1), replace=True)
    home.change(RollBack())
    assert home.folders() == ["Mum"] and home.model.face_counts[0] == 8
    home.sync(laptop(Adaline=0))
    home.change(TakeOut(who=Who(name="Mum"), photos=["IMG_05.jpg"]))
    home.change(RollBack())
    assert home.model.face_counts[0] == 7


def test_a_damaged_note_of_removals_brings_nobody_back_unasked(home):
    home.change(Remove(who=Who(name="Benedict")))
    home.layout.removals.write_bytes(home.layout.removals.read_bytes()[1:])
    home.change(Rename(who=Who(name="Adaline"), name="Mum"))
    with pytest.raises(EdgefaceError, match="cannot tell who was removed"):
        home.sync(content := laptop(Adaline=0, Benedict=1))
    home.sync(content, replace=True)
    assert home.sync(content).left_out == []


def restoring(home, bring_back=False):
    with open_backup(home.folder / "door.zip") as backup:
        plan = plan_restore(backup, home.config)
        restore(plan, [each.id for each in plan.removed_here if bring_back])
    return [each.name for each in plan.removed_here]


def test_whom_a_sync_erased_a_restore_asks_about_and_a_sync_may_send_again(home):
    save_backup(home.folder / "door.zip", board_parts(home.config))
    home.sync(laptop(Adaline=0))
    home.change(EraseFormer())
    assert restoring(home) == ["Benedict"] and home.names() == ["Adaline"]
    assert home.sync(laptop(Adaline=0, Benedict=1)).left_out == []


def test_a_restore_does_not_bring_a_removed_person_s_visits_back_as_a_stranger_s(home):
    visits = [home.visit(2, photo) for photo in (5, 6)]
    save_backup(home.folder / "door.zip", board_parts(home.config))
    home.change(Learn(who=Who(name="Cordelia"), visits=visits[:1]))
    home.change(Remove(who=Who(name="Cordelia")))
    assert restoring(home) == [] and home.visitors() == []


def test_somebody_who_was_brought_back_outlasts_two_rollbacks(home):
    save_backup(home.folder / "door.zip", board_parts(home.config))
    home.change(Remove(who=Who(name="Benedict")))
    restoring(home, bring_back=True)
    for _ in range(2):
        home.change(RollBack(), agreed=EVERY_DOUBT)
    assert home.sees(1) == "Benedict"


def test_an_older_backup_revives_nobody_under_a_name_that_the_door_never_noted(home):
    stored = needs.ROOT / "tests/released/0.2.0/sface.model"
    home.layout.model.write_bytes(released.whole_model(stored))
    save_backup(home.folder / "door.zip", board_parts(home.config))
    model = home.model  # as the laptop would train it again, after a change of name
    people = [replace(each, key=f"new-{each.id}") for each in model.people]
    people[1] = Person("benny", "Benny", "new-benny")
    home.sync(model_bytes(replace(model, people=tuple(people))))
    home.change(Remove(who=Who(name="Benny")))
    assert restoring(home) == ["Ben"] and home.names() == ["Ada", "Zoë Müller"]


def test_a_backup_that_an_edit_overtakes_is_not_reported_whole(home, monkeypatch):
    def renamed_meanwhile(*_):
        home.change(Rename(who=Who(name="Adaline"), name="Mum"))
        return 0

    monkeypatch.setattr("edgeface.backup.create._add_visits", renamed_meanwhile)
    with pytest.raises(EdgefaceError, match="Back up again"):
        save_backup(home.folder / "door.zip", board_parts(home.config))
    assert not list(home.folder.glob("*.zip"))


def test_a_look_alike_from_the_laptop_does_not_take_the_name_of_one_added_at_the_door(home):
    home.add("Cordelia", 2)
    model, face = home.model, home.model.templates[2]
    apart = unit(features(3, 5) - (features(3, 5) @ face) * face)
    cousin = (0.32 * face + np.sqrt(1 - 0.32**2) * apart)[None]
    namesake = Likeness(Person("cordelia", "Cordelia", "another"), feature_kind(model), cousin)
    assert successors([namesake], model) == [None]
