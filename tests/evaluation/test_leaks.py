"""On real faces: nothing of a test reaches the model, and the scores are the door's."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np
import pytest
from rich.progress import Progress

from edgeface.demo.orl import orl_photo
from edgeface.evaluation.dataset import RegisteredPipeline, read_dataset
from edgeface.evaluation.enroll import unrelated_cohort
from edgeface.evaluation.evaluate import Options, evaluate, evaluate_folder
from edgeface.gallery.extract import probe_among
from edgeface.gallery.folders import scan_gallery
from edgeface.gallery.samples import matrix
from edgeface.media.photo import read_photo
from edgeface.media.types import Box
from edgeface.model.identify import identify
from edgeface.model.recipes import RECIPES
from edgeface.model.weights import pipeline_for
from edgeface.training.cohort import built_in_cohort
from edgeface.training.train import train
from lab import needs
from tests.evaluation.people import write_orl


def read(folder, recipe="dct"):
    return read_dataset(scan_gallery(folder), pipeline_for(RECIPES[recipe]))


@pytest.fixture
def recipe(request, monkeypatch):
    if request.param == "sface":
        monkeypatch.setenv("EDGEFACE_WEIGHTS", str(needs.shared() / "weights"))
    return request.param


@pytest.mark.parametrize("recipe", RECIPES, indirect=True)
def test_with_shuffled_labels_every_recipe_falls_to_chance(recipe, tmp_path):
    people = {f"s{number}": number for number in range(26, 36)}
    dataset = read(write_orl(tmp_path, people, range(1, 7)), recipe)
    takes = [take for each in dataset.subjects for take in each.takes]
    Random(0).shuffle(takes)
    mixed = [replace(each, takes=takes[n::10]) for n, each in enumerate(dataset.subjects)]
    true, shuffled = (
        evaluate(replace(dataset, subjects=each), Options()).tallies["frame"]
        for each in (dataset.subjects, mixed)
    )

    def best_match_right(frames):
        return np.mean([each.closest == each.person for each in frames.of(True)])

    assert best_match_right(true) > 0.7
    assert best_match_right(shuffled) < 0.25  # chance is one in eight
    assert shuffled.rate("ccr").value < 0.2 and shuffled.eer > 0.5


@pytest.mark.parametrize("recipe", ["dct", "sface"], indirect=True)
def test_a_round_answers_as_train_and_identify_do(recipe, tmp_path, monkeypatch):
    people = {"ada": 26, "ben": 27, "cat": 28, "strangers/sam": 30, "strangers/tom": 32}
    dataset = read(write_orl(tmp_path / "all", people, range(1, 5)), recipe)
    result = evaluate(dataset, Options())
    split = max(result.rounds, key=lambda each: (len(each.members) == 2, len(each.tests)))
    trained = [take for takes in split.members.values() for take in takes]
    for take in trained + [take for each in split.known_strangers for take in each.takes]:
        for shot in take.shots:
            copy = tmp_path / "gallery" / shot.file.relative_to(tmp_path / "all")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(shot.file.read_bytes())
    monkeypatch.setattr(
        "edgeface.training.train.built_in_cohort", lambda _: unrelated_cohort(dataset)
    )
    model = train(scan_gallery(tmp_path / "gallery"), dataset.pipeline).model

    compared = set()
    for trial in result.trials:
        if trial.take in split.tests.get(trial.subject, []) and trial.member == (
            trial.subject in split.members
        ):
            for decision, scores in zip(trial.frames(), trial.scores, strict=True):
                found = identify(model, read_photo(decision.shot.file))[0]
                assert found.outcome == decision.answer.replace("right name", "recognized")
                assert found.score == pytest.approx(trial.model.best_score(scores), abs=0.01)
                compared.add(trial.member)
    assert compared == {True, False}


def test_people_of_the_cohort_leave_it_whatever_they_are_called(tmp_path):
    for name, person in {"ada": 3, "ben": 17, "strangers/sam": 22}.items():
        (tmp_path / name).mkdir(parents=True)
        for photo in (2, 5, 9):
            image = cv2.resize(orl_photo(person, photo, margin_px=0), None, fx=2.3, fy=2.3)
            cv2.imwrite(
                str(tmp_path / name / f"{photo}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 60]
            )
    dataset = read(tmp_path)
    kept = {matrix(own).tobytes() for own in unrelated_cohort(dataset)}
    everybody = [matrix(own).tobytes() for own in built_in_cohort(RECIPES["dct"])]
    assert not kept & {everybody[person - 1] for person in (3, 17, 22)}
    assert len(kept) > 10
    assert not unrelated_cohort(replace(dataset, pipeline=RegisteredPipeline.of(dataset.pipeline)))


def test_a_copy_of_a_photo_is_not_tested_against_its_original(tmp_path):
    write_orl(tmp_path, {"ada": 26}, [1, 2])
    (tmp_path / "ada/copy.png").write_bytes((tmp_path / "ada/1.png").read_bytes())
    dataset = read(tmp_path)
    assert [shot.file.name for shot in dataset.subjects[0].shots] == ["1.png", "2.png"]
    assert dataset.skipped == [(tmp_path / "ada/copy.png", "a duplicate of ada/1.png")]


def test_the_tested_face_is_the_central_one_or_else_the_largest():
    picture, large, small = Box(0, 0, 100, 100), Box(0, 0, 40, 40), Box(70, 70, 20, 20)
    assert probe_among([large, Box(45, 45, 10, 10)], picture) == 1
    assert probe_among([small, large], picture) == 1


@pytest.mark.parametrize("recipe", ["dct", "sface"], indirect=True)
def test_an_edited_copy_is_not_tested_against_its_original(recipe, tmp_path):
    write_orl(tmp_path, {"ada": 26}, [1, 2])
    brighter = cv2.convertScaleAbs(cv2.imread(str(tmp_path / "ada/1.png")), alpha=1.1)
    cv2.imwrite(str(tmp_path / "ada/edited.jpg"), brighter)
    dataset = evaluate_folder(tmp_path, RECIPES[recipe], Options(), Progress(disable=True)).dataset
    assert [shot.file.name for shot in dataset.subjects[0].shots] == ["1.png", "2.png"]
    assert dataset.skipped[0].reason.startswith("an edited copy of ada/1.png")
