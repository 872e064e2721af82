"""A door as scripts/install leaves it: without scipy, scikit-learn and matplotlib."""

import pytest

from lab import needs
from lab.rig import scenes
from tests.household.home import Home, laptop

REMEDY = "sudo scripts/install --full"


@pytest.fixture
def small(edgeface, tmp_path_factory):
    """Runs the installed command as if they were not there."""
    folder = tmp_path_factory.mktemp("hiding")
    hide = "import sys; sys.modules.update(scipy=None, sklearn=None, matplotlib=None)"
    (folder / "sitecustomize.py").write_text(hide)
    env = {"PYTHONPATH": str(folder), "EDGEFACE_WEIGHTS": str(needs.shared() / "weights")}
    return lambda *words, check=True: edgeface(*words, check=check, env=env)


def test_an_sface_household_is_edited_as_ever(small, tmp_path):
    (home := Home(tmp_path)).sync(laptop(Ada=0, Ben=1))
    small("people", "add", "Cy", *home.photos(2), "--config", home.config)
    small("people", "remove", "Ben", "--config", home.config)
    assert [home.sees(person) for person in range(3)] == ["Ada", None, "Cy"]


def test_a_dct_household_loses_people_and_says_how_to_gain_them(small, tmp_path):
    (home := Home(tmp_path)).sync(model := laptop("dct", Ada=0, Ben=1, Cy=2))
    before, options = home.model, ("--config", home.config)
    refused = small("people", "add", "Des", *home.photos(3), "--yes", *options, check=False)
    assert REMEDY in refused.stderr and home.model.id == before.id and not home.folders()

    merging = small("people", "merge", "Ben", "Ada", "--yes", *options, check=False)
    assert REMEDY in merging.stderr and home.model.id == before.id

    assert "traces" in small("people", "remove", "Ben", *options, check=False).stderr
    small("people", "remove", "Ben", "--yes", *options)
    small("people", "rename", "Cy", "Cyril", *options)
    (sent := tmp_path / "sent.edgeface").write_bytes(model)
    small("model", "install", sent, *options)
    assert home.names() == ["Ada", "Cyril"] and b"Ben" not in home.stored()
    face = before.examples[2][0].vectors[0].astype("f4")
    assert home.model.scores(face) == pytest.approx(before.scores(face)[[0, 2]], abs=1e-4)

    home.add("Des", 3)  # once the libraries are there
    assert home.names() == ["Ada", "Cyril", "Des"]


def test_training_and_reports_say_what_is_missing(small, tmp_path):
    scenes.write_gallery(gallery := tmp_path / "gallery", {"Ada": 0, "Ben": 1})
    model, report = tmp_path / "home.edgeface", tmp_path / "report.html"
    for words, library in [
        (("train", gallery, "-o", model, "--recipe", "dct"), "scipy and scikit-learn"),
        (("evaluate", gallery, "--report", report), "matplotlib"),
    ]:
        said = small(*words, check=False).stderr
        assert f"needs {library}, " in said and REMEDY in said
    assert not model.exists() and not report.exists()
    small("evaluate", gallery)
