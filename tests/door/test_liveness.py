"""Real prints, screens and faces, through the real networks."""

import json
import shutil

import cv2
import numpy as np
import pytest

from edgeface.demo.clip import write_mjpeg
from edgeface.media.frame import Frame
from edgeface.model.file import load_model
from edgeface.vision.liveness import is_monochrome
from edgeface.vision.pinned import NETWORKS
from edgeface.vision.runtime.network import Network
from lab.checks.liveness import COLOUR, is_named, recordings
from lab.rig.scenes import portrait, scene


@pytest.fixture(scope="module")
def gallery(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("liveness") / "gallery"
    (folder / "Ada").mkdir(parents=True)
    for name in ("live.jpg", "screen.jpg"):
        shutil.copyfile(shared / "liveness" / name, folder / "Ada" / name)
    return folder


@pytest.fixture(scope="module")
def model(gallery, shared, edgeface):
    path = gallery.with_name("model")
    edgeface("train", gallery, "-o", path, env={"EDGEFACE_WEIGHTS": str(shared / "weights")})
    return path


def clip(shared, path, *names):
    photos = [cv2.imread(str(shared / f"liveness/{name}.jpg")) for name in names]
    write_mjpeg(path, (np.roll(photo, n % 5, 1) for photo in photos for n in range(40)), fps=5)
    return path


@pytest.mark.parametrize(("name", "score"), [("print", 0.035), ("screen", 0.05), ("live", 1.0)])
def test_the_networks_score_their_own_samples_as_published(model, shared, name, score):
    pipeline = load_model(model).pipeline
    frame = Frame.of_image(cv2.imread(str(shared / f"liveness/{name}.jpg")))
    judged = pipeline.liveness.judge(frame, pipeline.faces_in_photo(frame)[0].box)
    assert judged == (pytest.approx(score, abs=0.06), False)


@pytest.mark.parametrize(
    ("name", "grey", "networks_run"),
    [("print", False, 2), ("screen", False, 2), ("live", False, 1), ("print", True, 0)],
)
def test_keeping_a_name_takes_only_the_networks_that_could_object(
    model, shared, monkeypatch, name, grey, networks_run
):
    pipeline, runs, vector = load_model(model).pipeline, [], Network.vector
    frame = Frame.of_image(cv2.imread(str(shared / f"liveness/{name}.jpg"), int(not grey)))
    box = pipeline.faces_in_photo(frame)[0].box
    judged = pipeline.liveness.judge(frame, box)
    monkeypatch.setattr(Network, "vector", lambda *given: runs.append(1) or vector(*given))
    objection = pipeline.liveness.objection(frame, box)
    assert objection == (None if judged.looks_live or judged.monochrome else judged)
    assert len(runs) == networks_run


def test_a_screen_has_no_name_before_or_after_the_person(model, shared, edgeface, tmp_path):
    source = clip(shared, tmp_path / "door.avi", "screen", "live", "screen")
    lines = edgeface("run", "--model", model, "--source", source).stdout.splitlines()
    events = [json.loads(line) for line in lines]
    told = [(e["event_type"], e["name"], e.get("live")) for e in events if "outcome" not in e]
    assert told == [("spoof", None, None), ("recognized", "Ada", True), ("spoof", None, None)]
    assert events[-1]["reason"] == "looks like a photo or a screen"


def test_identify_still_names_a_photo(model, shared, edgeface):
    assert "Ada" in edgeface("identify", model, shared / "liveness/screen.jpg").stdout


@pytest.mark.parametrize(("name", "words"), [("live", "looks live"), ("print", "a photo or")])
def test_the_doctor_says_how_live_a_face_looks(model, shared, edgeface, tmp_path, name, words):
    shutil.copyfile(shared / f"liveness/{name}.jpg", tmp_path / "1.jpg")
    assert words in edgeface("doctor", "--model", model, "--source", tmp_path, check=False).stdout


def test_with_only_the_first_two_weights_training_names_both_remedies(
    gallery, shared, edgeface, tmp_path
):
    for name in ("yunet", "sface"):
        shutil.copy(shared / "weights" / NETWORKS[name].file_name, tmp_path)
    env, train = {"EDGEFACE_WEIGHTS": str(tmp_path)}, ("train", gallery, "-o", tmp_path / "model")
    said = edgeface(*train, env=env, check=False).stderr
    assert "edgeface weights fetch" in said
    assert "--liveness off" in said
    assert not (tmp_path / "model").exists()
    edgeface(*train, "--liveness", "off", env=env)
    source = clip(shared, tmp_path / "door.avi", "screen")
    doctor = edgeface("doctor", "--model", tmp_path / "model", "--source", source, check=False)
    assert "edgeface weights fetch" in doctor.stdout
    first = edgeface("run", "--model", tmp_path / "model", "--source", source).stdout.split("\n")[0]
    assert (json.loads(first)["name"], json.loads(first)["live"]) == ("Ada", None)


def test_the_rule_names_no_print_in_colour_and_nearly_every_person():
    prints, live = ([r for c in COLOUR for r in recordings(kind, c)] for kind in ("print", "live"))
    assert len(prints) > 50
    assert not any(map(is_named, prints))
    assert sum(map(is_named, live)) >= 0.95 * len(live)


def test_monochrome_is_judged_from_the_whole_picture():
    def grey(image):
        return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)

    night = grey(scene((portrait(0), 320)))
    tinted = cv2.multiply(night, (0.95, 0.7, 0.9, 0))  # infrared through a colour filter
    stamped = cv2.putText(night.copy(), "23:59", (8, 24), 0, 0.7, (0, 255, 255), 2)
    day = cv2.rectangle(scene((grey(portrait(0)), 320, 2)), (0, 0), (90, 480), (60, 90, 140), -1)
    judged = [is_monochrome(Frame.of_image(image)) for image in (night, tinted, stamped, day)]
    assert judged == [True, True, True, False]
