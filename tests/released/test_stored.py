"""What each release stored opens whole. lab/released.py recorded it, from ORL's faces."""

import json
import shutil
import sqlite3
from contextlib import closing
from functools import reduce
from pathlib import Path

import cv2
import pytest
import yaml

from edgeface.history.history import History
from edgeface.history.limits import read_limits
from edgeface.media.photo import read_photo
from edgeface.model.file import load_model
from edgeface.model.identify import identify
from edgeface.settings.schema import load_settings
from lab import needs, released
from lab.rig import scenes
from tests.sshd import Sshd

STORED = Path(__file__).with_name("0.1.0")
SECOND = STORED.with_name("0.2.0")
MODELS = sorted(STORED.parent.glob("*/*.model"))


@pytest.mark.parametrize("stored", MODELS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_model_keeps_its_id_its_people_and_its_answers(stored, tmp_path):
    content, recipe = released.whole_model(stored), stored.stem
    (path := tmp_path / "home.edgeface").write_bytes(content)
    model = load_model(path)
    assert (model.id, model.recipe.name) == (content[12:18].hex(), recipe)
    assert [person.name for person in model.people] == list(released.MEMBERS.values())
    assert path.read_bytes() == content

    expected = json.loads(stored.with_name("answers.json").read_text())[recipe]
    assert {face["person"] for (face,) in expected} == {"ada", "ben", "zoe-muller", None}
    for probe, (then,) in zip(released.write_probes(tmp_path), expected, strict=True):
        (now,) = (face.as_json() for face in identify(model, read_photo(probe)))
        assert now["person"] == then["person"], probe.name
        assert now["score"] == pytest.approx(then["score"], abs=0.02), probe.name


def leaves(section, keys=()):
    for key, value in section.items():
        if isinstance(value, dict):
            yield from leaves(value, (*keys, key))
        elif value is not None:
            yield (*keys, key), value


@pytest.mark.parametrize("name", ["example.yaml", "every-setting.yaml"])
def test_a_config_keeps_every_value(name):
    settings = load_settings(STORED / name)
    for keys, written in leaves(yaml.safe_load((STORED / name).read_text())):
        value = reduce(getattr, keys, settings)
        if isinstance(value, Path):
            assert value == STORED / written
        elif isinstance(value, tuple):
            assert list(value) == written
        else:
            assert value in (written, str(written)), keys


def test_visits_outlive_a_start_of_the_door_and_are_pulled_whole(edgeface, tmp_path):
    shutil.copytree(STORED / "visits", tmp_path / "visits")
    shutil.copy(STORED / "dct.model", tmp_path / "home.edgeface")
    (tmp_path / "frames").mkdir()
    cv2.imwrite(str(tmp_path / "frames/1.jpg"), scenes.empty_room())
    (config := tmp_path / "config.yaml").write_text(
        "model: home.edgeface\nsource: frames\nvisits: {enabled: true, max_age_days: 3650}"
    )
    edgeface("run", "--config", config)
    (tmp_path / "sshd").mkdir()
    with Sshd(tmp_path / "sshd") as sshd:
        door = "--ssh", sshd.ssh, "--door-config", config, "--door-command", needs.EDGEFACE
        edgeface("pull", sshd.url, "-o", tmp_path / "pulled", *door)

    def visits(folder):
        found = {}
        for record in folder.rglob(".visit.json"):
            visit = json.loads(record.read_text())
            crops = [crop.read_bytes() for crop in sorted(record.parent.glob("*.jpg"))]
            found[visit["id"]] = visit | {"jpegs": crops}
        return found

    then, now = visits(STORED / "visits"), visits(tmp_path / "pulled")
    assert sorted(visit["outcome"] for visit in then.values()) == ["recognized", "stranger"]
    assert now.keys() == then.keys()
    assert all(now[each].items() >= then[each].items() for each in then)


def test_the_index_of_the_second_release_keeps_what_its_folders_do_not_say(tmp_path):
    shutil.copytree(SECOND / "visits", folder := tmp_path / "visits")

    def rows():
        queries = (
            "id, name, examples FROM members",
            "* FROM visitors",
            "number, running_s FROM visits",
        )
        with closing(sqlite3.connect(folder / "history.sqlite")) as db:
            return [db.execute(f"SELECT {query}").fetchall() for query in queries]

    before = rows()
    assert [visit.name for visit in History(folder).visits()] == [None, "Zoë Müller"]
    assert all(before) and rows() == before
    assert read_limits(folder) == {"front-door": (14, 100)}


def test_a_backup_of_the_second_release_is_restored_whole(edgeface, tmp_path):
    edgeface("restore", SECOND / "backup.zip", "--config", config := tmp_path / "config.yaml")
    settings = load_settings(config)
    assert (settings.source, settings.visits.crops) == ("rtsp://camera.local", 2)
    assert settings.model.read_bytes() == (SECOND / "dct.model").read_bytes()
    assert len(History(settings.visits_folder).visits()) == 2
    assert (tmp_path / "gallery/Ada/porch.jpg").is_file()
