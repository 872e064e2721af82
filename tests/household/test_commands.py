"""`edgeface people`, as installed."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from lab.rig import scenes
from lab.rig.running import Running
from tests import terminal
from tests.household.home import Home, laptop


def people(edgeface, home, *words, **options):
    return edgeface("people", *words, "--config", home.config, **options)


def test_each_edit_is_reported_once_the_running_door_has_it(edgeface, home):
    visits = [home.visit(3, photo) for photo in (5, 6)]
    edits = {
        "Added: Cordelia. Learnt from 3 photos.": ("add", "Cordelia", *home.photos(2)),
        "Named 2 visits: Des.": ("learn", "Des", "--visit", *visits),
        "Renamed: Des to Desmond.": ("rename", "des", "Desmond"),
        "Merged: Benedict into Adaline.": ("merge", "Benedict", "Adaline", "--yes"),
        "Removed: Cordelia. Deleted 3 photos.": ("remove", "Cordelia"),
    }
    with Running(home.folder, "--config", home.config) as door:
        door.status(lambda status: status.model)
        for expected, words in edits.items():
            said = people(edgeface, home, *words).stdout
            assert expected in said and "In use at front-door." in said
            assert door.status().model == home.model.id
    listed = json.loads(people(edgeface, home, "--json").stdout)["people"]
    assert [(each["name"], each["photos"]) for each in listed] == [("Adaline", 0), ("Desmond", 2)]
    assert "Desmond  2 faces; 2 photos here; added at the door" in people(edgeface, home).stdout


def test_a_doubt_is_an_error_in_a_script_and_a_question_in_a_terminal(edgeface, home):
    words = "people", "add", "Dad", *home.photos(1, [5]), "--config", home.config
    refused = edgeface(*words, check=False)
    assert refused.returncode and "These look like Benedict." in refused.stderr
    status, shown = terminal.run(words, "y", {})
    assert status == 0 and "Is it Benedict?" in shown and home.folders() == ["Benedict"]


def test_a_terminal_says_what_goes_and_what_stays_before_it_erases(home):
    home.visit(1)
    status, shown = terminal.run(["people", "remove", "Benedict", "--config", home.config], "n", {})
    assert "0 photos and 1 visit" in shown and "backups" in shown
    assert status == 1 and home.visitors() == ["Benedict"]


def test_one_stranger_is_learnt_or_erased_with_all_their_visits(edgeface, home):
    first, _, second, _ = (home.visit(person, 5) for person in (2, 2, 3, 3))
    people(edgeface, home, "learn", "Cordelia", "--visitor", first)
    said = edgeface("visits", "--erase-visitor", second, "--config", home.config).stdout
    assert "erased: 2" in said and home.visitors() == ["Cordelia"] * 2


def test_training_names_the_photo_that_gives_a_member_a_second_name(edgeface, shared, tmp_path):
    series = shared / "faces/pointing04/person04"
    photos = {"Sam": [series / f"series1/tilt+0_pan{pan:+d}.jpg" for pan in (-15, 0, 15)]}
    photos["Dad"] = [series / "series2/tilt-15_pan+30.jpg"]
    for name, files in photos.items():
        (tmp_path / name).mkdir()
        for file in files:
            shutil.copyfile(file, tmp_path / name / file.name)
    env = {"EDGEFACE_WEIGHTS": str(shared / "weights")}
    said = edgeface("train", tmp_path, "-o", tmp_path / "home.edgeface", env=env).stdout
    assert "Dad/tilt-15_pan+30.jpg: Dad looks like Sam" in said


def test_visits_expire_after_they_were_turned_off_also_outside_systemd(edgeface, home):
    home.visit(0)
    scenes.write_gallery(home.folder, {"frames": 0})
    off = Home(home.folder, source="frames", visits={"max_age_days": 1e-6})
    edgeface("run", "--config", off.config)
    assert home.visitors() == []


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_under_sudo_all_that_an_edit_writes_belongs_to_the_service(edgeface, shared):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other users
        (folder := Path(name)).chmod(0o755)
        (home := Home(folder)).sync(laptop(Adaline=0, Benedict=1))
        visit, photos = home.visit(3), home.photos(2)
        photos[0].parent.chmod(0o700)
        for path in (home.state, *home.state.rglob("*")):
            os.chown(path, 65534, 65534)
        for words in (
            ("add", "Zoë", *photos),
            ("learn", "Des", "--visit", visit),
            ("remove", "Des"),
        ):
            people(edgeface, home, *words)
        assert {path.stat().st_uid for path in home.state.rglob("*")} == {65534}

        (copied := home.layout.gallery / "Zoë/copied with sudo").mkdir()
        shutil.copy(photos[0], copied)
        said = people(edgeface, home, "remove", "Zoë", check=False).stderr
        assert "Nothing was changed" in said and str(copied) in said and "Zoë" in home.names()
        people(edgeface, home, "remove", "Benedict")
