"""`edgeface train` and `edgeface identify`, as they are typed."""

import json
import re
import shutil

import PIL.Image
import pytest

from edgeface.cli.parts import PARTS
from edgeface.demo.orl import orl_photo
from lab.rig import scenes
from tests.evaluation.people import write_orl
from tests.media import files as media


def test_a_gallery_with_nobody_in_it(edgeface, tmp_path):
    (tmp_path / "gallery/strangers").mkdir(parents=True)
    done = edgeface("train", tmp_path / "gallery", "-o", tmp_path / "model", check=False)
    assert done.returncode == 1
    assert "is empty" in done.stderr
    assert "one folder for each person" in done.stderr
    assert not (tmp_path / "model").exists()


def test_without_weights_one_member_trains_and_a_failure_leaves_that_model(edgeface, tmp_path):
    gallery, model = tmp_path / "gallery", tmp_path / "home.edgeface"
    (gallery / "Ada").mkdir(parents=True)
    for number in range(1, 6):
        PIL.Image.fromarray(orl_photo(33, number)).save(gallery / f"Ada/{number}.png")
    done = edgeface("train", gallery, "-o", model)
    assert "edgeface weights fetch" in done.stderr
    assert "recipe dct" in done.stdout

    probes = [tmp_path / f"{person}.png" for person in range(27, 33)]
    for probe in probes:
        PIL.Image.fromarray(orl_photo(int(probe.stem), 1)).save(probe)
    own, *others = edgeface("identify", model, gallery / "Ada/1.png", *probes).stdout.splitlines()
    assert ": Ada (score" in own
    assert [": Ada" in line for line in others] == [False] * 6

    before = model.read_bytes()
    (gallery / "Ben").mkdir()
    PIL.Image.new("RGB", (200, 200), "blue").save(gallery / "Ben/sky.jpg")
    done = edgeface("train", gallery, "-o", model, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "Ben has no usable face" in done.stderr
    assert "sky.jpg: no face found" in done.stderr
    assert model.read_bytes() == before


def test_the_summary_shows_names_as_written_and_all_that_needs_a_look(edgeface, shared, tmp_path):
    names = ["[red]Ada :smile: 100%s", "Ben 🙂"]
    gallery = scenes.write_gallery(tmp_path / "gallery [1]", dict.fromkeys(names, 0))
    media.photo(2).save(gallery / names[0] / "guest.jpg")
    (gallery / names[0] / "at 10\u202fAM\x1b[2J\udceb.jpg").touch()
    weights = {"EDGEFACE_WEIGHTS": str(shared / "weights")}
    summary = edgeface("train", gallery, "-o", tmp_path / "model", env=weights).stdout
    rows = [line.strip() for line in summary.splitlines()]
    assert all(any(row.startswith(f"{name}  ") for row in rows) for name in names)
    assert f"Cannot separate {names[1]} and {names[0]}" in summary
    assert f"misfiled:\n  {names[0]}/guest.jpg: does not look like" in summary
    assert f"Skipped:\n  {names[0]}/at 10\u202fAM\\x1b[2J\\udceb.jpg: is empty\n" in summary


@pytest.fixture
def probes(tmp_path):
    media.group(2, 3, number=5).save(tmp_path / "two.heic")
    (tmp_path / "bad.jpg").write_text("no photo")
    PIL.Image.new("RGB", (64, 64)).save(tmp_path / "black.png")
    shutil.copy(tmp_path / "black.png", tmp_path / "\x1b[2J\udceb.png")
    return [tmp_path / name for name in ("two.heic", "bad.jpg", "black.png", "\x1b[2J\udceb.png")]


def test_identify_prints_a_json_line_for_every_file(edgeface, household, probes):
    done = edgeface("identify", household.model, *probes, "--json", check=False)
    two, bad, black, _ = lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line["file"] for line in lines] == list(map(str, probes))
    left, right = sorted(two["faces"], key=lambda face: face["box"])
    assert (left["outcome"], left["person"], left["name"]) == (
        ("recognized", "zoe-muller", "Zoë Müller")
    )
    assert (right["outcome"], right["person"], right["name"]) == ("stranger", None, None)
    assert left["score"] > right["score"]
    assert (bad["faces"], black["faces"], done.returncode) == ([], [], 1)
    assert bad["error"] in done.stderr


def test_identify_in_words(edgeface, household, probes):
    two, odd = edgeface("identify", household.model, probes[0], probes[3]).stdout.splitlines()
    assert "Zoë Müller (score " in two
    assert "stranger (score" in two
    assert odd.endswith("/\\x1b[2J\\udceb.png: no face found")


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_research_options_have_a_panel_of_their_own(edgeface, command):
    everyday, research = edgeface(command, "--help").stdout.split("Research options:")
    assert "--strictness" in everyday and "--svm-c" not in everyday
    assert all(f"--{part.replace('_', '-')} " in research for part in PARTS)


def test_training_sface_loads_no_library_that_a_door_lacks(edgeface, shared, tmp_path):
    gallery = write_orl(tmp_path / "gallery", {"ada": 26}, [1, 2])
    env = {"EDGEFACE_WEIGHTS": str(shared / "weights"), "PYTHONPROFILEIMPORTTIME": "1"}
    done = edgeface("train", gallery, "-o", tmp_path / "model", env=env)
    assert "recipe sface" in done.stdout
    assert "edgeface.training.fit" in done.stderr
    assert not re.findall("sklearn|scipy|matplotlib", done.stderr)


def test_dct_unasked_writes_no_model_that_would_miss_most_members(edgeface, tmp_path):
    gallery, model = tmp_path / "gallery", tmp_path / "home.edgeface"
    # To dct, photos from different years and cameras are as unlike as photos of different people.
    write_orl(gallery / "Ada", {str(person): person for person in (29, 30, 33)}, [1])
    done = edgeface("train", gallery, "-o", model, check=False)
    assert (done.returncode, model.exists()) == (1, False)
    assert "0 of 3" in done.stdout
    for remedy in ("edgeface weights fetch", "edgeface enroll", "--recipe dct"):
        assert remedy in done.stderr.partition("No model was written")[2]
    edgeface("train", gallery, "-o", model, "--recipe", "dct")
    assert model.exists()


@pytest.mark.parametrize("recipe", [(), ("--recipe", "sface")])
@pytest.mark.parametrize("name", ["wieghts", "gallery/ada/1.png"])
def test_a_weights_variable_that_names_no_folder_is_an_error(edgeface, tmp_path, name, recipe):
    gallery, model = write_orl(tmp_path / "gallery", {"ada": 26}, [1]), tmp_path / "model"
    env = {"EDGEFACE_WEIGHTS": str(tmp_path / name)}
    done = edgeface("train", gallery, "-o", model, *recipe, env=env, check=False)
    assert (done.returncode, model.exists()) == (1, False)
    assert f"EDGEFACE_WEIGHTS names {tmp_path / name}, which is not a folder" in done.stderr


def test_dct_reports_one_person_in_two_folders_and_still_writes_the_model(edgeface, tmp_path):
    gallery = write_orl(tmp_path / "gallery", {"Ada": 29, "Ben": 33}, [1, 3, 5, 7])
    write_orl(gallery, {"train": 29}, [2, 4, 6, 8])
    summary = edgeface("train", gallery, "-o", tmp_path / "model").stdout
    assert "Cannot separate Ada and train: they look like one person" in summary
    assert "recipe dct" in summary
