"""Removed means removed."""

import os
import shutil
import subprocess
from contextlib import suppress

import pytest

from edgeface.control.board import household_of
from edgeface.errors import EdgefaceError
from edgeface.household.edits import (
    EVERY_DOUBT,
    DeleteVisits,
    EraseFormer,
    Remove,
    Rename,
    RollBack,
    Who,
)
from edgeface.household.roster import read_roster
from edgeface.model.file import load_model
from edgeface.model.weights import cache_folder
from lab.rig import scenes
from tests.household.home import Home, laptop

BEN = Remove(who=Who(name="Benedict"))


def test_nothing_of_them_is_left_on_the_board(tmp_path, shared):
    home = Home(tmp_path)
    back = Home(tmp_path, "door-back.yaml", device="back", visits={"folder": "state/back"})
    side = Home(tmp_path, "door-side.yaml", device="side", model="state/side/model.edgeface")
    side.layout.folder.mkdir()
    home.sync(laptop(Adaline=0))
    home.visit(1), home.visit(3)  # he came as a stranger first
    home.sync(laptop(Adaline=0, Benedict=1))
    home.sync(laptop(Adaline=0, Benedict=1, Cordelia=2))
    side.sync(laptop(Benny=1, Cordelia=2))
    home.add("Benedict", 1)
    for door in (home, back, side):
        door.visit(1), door.visit(2)
    home.change(DeleteVisits(visits=[home.visit(1)]), undoable=True)
    scenes.write_gallery(home.state / "gallery.before-2026-12-31_120000", {"Benji": 1, "Ada": 0})
    scenes.write_gallery(home.state / ".edgeface-cut-off/gallery", {"Benedict": 1})
    scenes.write_gallery(home.layout.thumbnails, {"of": 1})
    (cached := cache_folder() / "features/any/features.npz").parent.mkdir(parents=True)
    cached.touch()
    face = home.model.examples[1][0].vectors.tobytes()

    done = home.change(BEN)
    stored = home.stored()
    assert not any(each in stored.lower() for each in (b"benedict", b"benny", b"benji"))
    assert face not in stored and not cached.exists() and done.visits_deleted == 4
    assert (home.visitors(), back.visitors()) == ([None, "Cordelia"], ["Cordelia"])
    assert (side.names(), side.visitors()) == (["Cordelia"], ["Cordelia"])
    assert len(list(home.state.rglob("*.jpg"))) == 4 + 5  # those visits, and Ada's older photos
    home.change(RollBack(), agreed=EVERY_DOUBT)
    assert home.names() == ["Adaline"]


def test_a_namesake_at_another_door_stays(home):
    side = Home(home.folder, "door-side.yaml", device="side", model="side/model.edgeface")
    side.layout.folder.mkdir()
    side.sync(laptop(Benedict=3))
    home.change(BEN)
    assert side.names() == ["Benedict"]


def test_somebody_whom_only_another_door_knows_is_not_said_to_be_gone(home):
    side = Home(home.folder, "door-side.yaml", device="side", model="side/model.edgeface")
    side.layout.folder.mkdir()
    side.sync(laptop(Desmond=3))
    with pytest.raises(EdgefaceError, match="another door of this board knows Desmond"):
        home.change(Remove(who=Who(name="Desmond")))


def test_another_door_is_reached_whatever_it_calls_them_and_however_it_is_set_up(home):
    Home(home.folder, "door-new.yaml", device="new", model="not-made-yet/model.edgeface")
    blind = Home(home.folder, "door-blind.yaml", device="blind", model="blind/model.edgeface")
    side = Home(home.folder, "door-side.yaml", device="side", model="state/side.edgeface")
    blind.layout.folder.mkdir()
    blind.sync(laptop(Adaline=0))
    side.sync(laptop(Adaline=0, Benedict=1))
    blind.visit(1), blind.visit(3)
    side.config.write_text("model: state/side.edgeface\ndevice: side\nmisspelt: 1\n")
    assert home.change(BEN).visits_deleted == 1
    assert (side.names(), blind.visitors()) == (["Adaline"], [None])


def test_a_member_of_the_door_beside_it_is_not_taken_for_a_former_one(home):
    side = Home(home.folder, "door-side.yaml", device="side", model="state/side.edgeface")
    side.sync(laptop(Adaline=0))
    side.add("Cordelia", 2)
    side.visit(2)
    home.change(EraseFormer())
    assert (
        home.folders() == ["Cordelia"] and not read_roster(household_of(home.config).layout).former
    )
    assert home.change(Remove(who=Who(name="Cordelia"))).photos_deleted == 3
    assert side.names() == ["Adaline"]


def test_a_folder_under_another_name_goes_only_if_it_is_surely_theirs(home):
    folder = scenes.write_gallery(home.layout.gallery, {"Desmond": 3}) / "Desmond"
    shutil.copy(home.photos(1)[0], folder / "0 with his brother's face.jpg")
    for photo in sorted(folder.iterdir())[1:3]:
        photo.write_bytes(b"")
    home.change(BEN)
    assert home.folders() == ["Desmond"]


def test_removing_a_second_name_leaves_the_first_whole_at_every_door(home):
    side = Home(home.folder, "door-side.yaml", device="side", model="side/model.edgeface")
    side.layout.folder.mkdir()
    side.sync(laptop(Benedict=1))
    home.add("Dad", 1, agreed=EVERY_DOUBT)
    (older := home.state / "gallery.before-2026-12-31_120000/Benedict").mkdir(parents=True)
    for photo in home.photos(1):
        shutil.copy(photo, older)
    assert home.change(Remove(who=Who(name="Dad"))).photos_deleted == 3
    assert side.names() == ["Benedict"] and home.sees(1) == "Benedict" and older.exists()


def test_their_face_goes_from_among_the_known_strangers_too(home):
    home.add("strangers", 1, agreed=EVERY_DOUBT)
    home.add("strangers", 3)
    home.sync(laptop(Adaline=0, Benedict=1, Cordelia=2))
    home.change(BEN)
    models = home.model, load_model(home.layout.previous)
    assert [len(each.examples) - len(each.people) for each in models] == [3, 3]
    assert len(list(home.layout.gallery.rglob("*.jpg"))) == 3
    home.change(Remove(who=Who(name="strangers")))
    assert len(load_model(home.layout.previous).examples) == 1


def test_nobody_is_reported_removed_from_a_damaged_model_which_a_door_may_still_run(home):
    home.sync(laptop(Adaline=0, Benedict=1, Cordelia=2))
    home.add("Desmond", 3)
    content = bytearray(home.layout.model.read_bytes())
    content[len(content) // 2] ^= 1
    home.layout.model.write_bytes(content)
    for edit in (BEN, EraseFormer(), Rename(who=BEN.who, name="Ben")):
        with pytest.raises(EdgefaceError, match=r"Nothing was changed.*damaged"):
            home.change(edit)
    assert [each.name for each in home.change(RollBack()).kept] == ["Desmond"]
    assert (home.sees(1), home.sees(3)) == ("Benedict", "Desmond")


def test_a_name_that_only_has_the_same_id_removes_nobody(home):
    home.change(Rename(who=BEN.who, name="李明"))
    with pytest.raises(EdgefaceError, match="The door knows 李明"):
        home.change(Remove(who=Who(name="黎明")))
    home.change(Remove(who=Who(name="li-ming")))
    assert home.names() == ["Adaline"]


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=40m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a small disk")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.parametrize("has_previous", [False, True])
def test_a_full_disk_does_not_keep_anybody_from_being_erased(small_disk, shared, has_previous):
    home = Home(small_disk)
    for people in [{"Benedict": 1}] * has_previous + [{"Adaline": 0, "Benedict": 1}]:
        home.sync(content := laptop(**people))
    home.visit(1), home.visit(0)
    with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(os.urandom(4096)):
            pass
    os.utime(home.history.folder)  # as after a visit that could not be stored
    assert home.visitors() == ["Benedict", "Adaline"]
    assert not home.change(BEN).may_return
    assert [person.name for person in load_model(home.layout.model).people] == ["Adaline"]
    assert home.visitors() == ["Adaline"] and b"benedict" not in home.stored().lower()
    (small_disk / "filler").unlink()
    assert [person.name for person in home.sync(content).left_out] == ["Benedict"]
