"""The `dct` recipe on real faces: ORL's people outside the built-in cohort."""

import hashlib
from dataclasses import replace
from functools import cache
from importlib import resources
from pathlib import Path

import cv2
import numpy as np
import pytest

from edgeface.demo.clip import VISIT_S, Walk, door_view
from edgeface.demo.orl import PHOTOS, orl_photo
from edgeface.door.door import Door
from edgeface.door.evidence import new_evidence
from edgeface.gallery.samples import Sample, Samples
from edgeface.media.frame import Frame
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import RECIPES
from edgeface.training.review import review
from edgeface.training.train import fit_model

ADA, BEN, CAT, *GUESTS = range(29, 37)


def first_face(pipeline, image):
    frame = Frame.of_image(image)
    found = pipeline.detector.search(frame, frame.box, 128)
    return frame, pipeline.detector.refine(frame, found[0]) if found else None


@cache
def pipeline_of(recipe):
    return Pipeline(RECIPES[recipe])


@cache
def faces(person, recipe="dct"):
    """Each photo is a recording of its own."""
    pipeline, samples = pipeline_of(recipe), []
    for photo in PHOTOS:
        frame, face = first_face(pipeline, orl_photo(person, photo))
        if face and (weight := pipeline.quality(frame, face).weight):
            features = pipeline.features(frame, face)[None]
            samples.append(Sample(features, recording=Path(str(photo)), weight=weight))
    return samples


def fitted(recipe="dct", **folders):
    members = {Person(name, name): own for name, own in folders.items()}
    return fit_model(pipeline_of(recipe), Samples(members))


def verdicts(model, samples):
    return [model.calibration.verdict(model.scores(each.features)) for each in samples]


def named_in_a_visit(model, samples):
    evidence, named = new_evidence(model), set()
    for number, sample in enumerate(np.repeat(samples, 8)):
        evidence.add(model.scores(sample.features), 1.0, number / 8)
        named.add(model.person(evidence.verdict()))
    return {person.name for person in named - {None}}


def test_the_tables_that_stored_models_depend_on_are_unchanged():
    """New tables need new features, under a new name: see lab/build_dct.py."""
    pinned = {"landmarks.npy": "e7ea2594aedf4595", "dct_axes.npy": "70218418160f91fe"}
    folder = resources.files("edgeface.vision.classic")
    for name, digest in pinned.items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest().startswith(digest)


@pytest.mark.parametrize("degrees", [-10, 10])
def test_landmarks_turn_with_the_head(degrees):
    photo, turn = orl_photo(ADA, 1), cv2.getRotationMatrix2D((86, 96), degrees, 1)
    upright = first_face(pipeline_of("dct"), photo)[1].landmarks
    turned = cv2.warpAffine(photo, turn, photo.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
    errors = first_face(pipeline_of("dct"), turned)[1].landmarks - cv2.transform(
        upright[None], turn
    )
    assert np.linalg.norm(errors, axis=-1).mean() < 2  # of the 35 px between the eyes


def test_a_mirror_does_not_change_a_face():
    pipeline, photo = pipeline_of("dct"), orl_photo(ADA, 2)
    plain, mirrored = (
        pipeline.features(*first_face(pipeline, image)) for image in (photo, cv2.flip(photo, 1))
    )
    assert plain @ mirrored > 0.85


@pytest.mark.parametrize("members", [[ADA], [ADA, BEN, CAT]])
def test_members_are_named_and_guests_are_not(members):
    model, data = fitted(**{f"s{person}": faces(person)[:6] for person in members})
    assert review(model, data).confusable == []
    for person in members:
        assert named_in_a_visit(model, faces(person)[6:]) == {f"s{person}"}
    guests = verdicts(model, [sample for person in GUESTS for sample in faces(person)])
    assert {each.member for each in guests} == {None}
    assert np.mean([each.outcome == "stranger" for each in guests]) > 0.3


@pytest.mark.parametrize("folders", [2, 3])
def test_one_person_in_several_folders_gets_none_of_the_names(folders):
    own = {f"ada{number}": faces(ADA)[number:8:folders] for number in range(folders)}
    model, data = fitted(ben=faces(BEN)[:6], **own)
    pairs = [{one.name, other.name} for one, other in review(model, data).confusable]
    assert set.union(*pairs) == set(own) == {who.name for pair in model.doubles for who in pair}
    assert {each.outcome for each in verdicts(model, faces(ADA)[:8])} == {"unsure"}
    assert named_in_a_visit(model, faces(ADA)) == set()
    assert named_in_a_visit(model, faces(BEN)[6:]) == {"ben"}


@pytest.mark.parametrize("recipe", ["dct", "dct-2008", "dct-nn"])
def test_a_member_whose_own_photos_fall_low_is_less_readily_called_a_stranger(recipe):
    """Five people's photos stand for one person on five very different days."""
    steady = faces(ADA, recipe)[:5]
    varied = [replace(faces(each, recipe)[0], recording=Path(str(each))) for each in GUESTS]
    shares = []
    for own in (steady, varied):
        calibration = fitted(recipe, ada=own)[0].calibration
        shares += [
            *calibration.standardise(calibration.reject)
            / calibration.standardise(calibration.accept)
        ]
    assert shares[1] < shares[0] <= 0.25 + 1e-6


def visits(model, *walks):
    """One walk up to the door, of which each of `walks` takes an equal part."""
    door, events = Door(model), []
    for time_s in np.arange(0, VISIT_S, 1 / 8):
        walk = walks[int(time_s / VISIT_S * len(walks))]
        events += door.step(Frame.of_image(door_view([walk], time_s), time_s))
    return [event for event in events + door.close() if event.event_type == "left"]


def test_a_head_that_turns_is_one_visit_and_another_head_is_a_second():
    model = fitted(ada=faces(ADA))[0]
    assert len(visits(model, Walk(4, None, [7, 8, 9, 10], 0))) == 1  # from one side to the other
    ada, guest = visits(model, Walk(ADA, "ada", [2], 0), Walk(GUESTS[0], None, [1], 0))
    assert (ada.person.name, guest.person) == ("ada", None)
    assert ada.duration_s <= VISIT_S / 2
