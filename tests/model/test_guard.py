"""Real children, masks and doubles, whom one threshold for everybody gets wrong."""

import hashlib
import io
import json
import shutil
import zipfile

import cv2
import numpy as np
import pytest

from edgeface.media.frame import Frame
from edgeface.media.photo import read_photo
from edgeface.model import crowd
from edgeface.model.file import HEADER, MAGIC, load_model, parse_model
from edgeface.model.identify import identify
from lab.disguises import wearing
from lab.rig import scenes


@pytest.fixture
def train(shared, edgeface, tmp_path):
    def run(**people):
        for name, photos in people.items():
            (tmp_path / "gallery" / name).mkdir(parents=True)
            for number, photo in enumerate(photos):
                copy = tmp_path / "gallery" / name / f"{number}.jpg"
                cv2.imwrite(str(copy), photo) if isinstance(photo, np.ndarray) else shutil.copyfile(
                    photo, copy
                )
        weights = {"EDGEFACE_WEIGHTS": str(shared / "weights")}
        options = "-o", tmp_path / "model", "--liveness", "off"
        report = edgeface("train", tmp_path / "gallery", *options, env=weights).stdout
        return load_model(tmp_path / "model"), report

    return run


def answers(model, photos):
    frames = (Frame.of_image(p) if isinstance(p, np.ndarray) else read_photo(p) for p in photos)
    faces = (face for frame in frames for face in identify(model, frame)[:1])
    return [face.person.name if face.person else face.outcome for face in faces]


def as_released(path, threshold):
    """The same templates, in format 1 with one threshold."""
    content = io.BytesIO()
    with zipfile.ZipFile(path) as new, zipfile.ZipFile(content, "w") as old:
        manifest = json.loads(new.read("manifest.json"))
        del manifest["recipe"]["liveness"]
        old.writestr("manifest.json", json.dumps(manifest))
        for name in new.namelist()[1:]:
            with old.open(name, "w") as entry:
                if name.endswith(("accept.npy", "reject.npy")):
                    np.save(entry, np.full_like(np.load(new.open(name)), threshold))
                else:
                    entry.write(new.read(name))
    checksum = hashlib.sha256(content.getvalue()).digest()
    return parse_model(HEADER.pack(MAGIC, 1, checksum) + content.getvalue(), "released")


def test_a_toddler_s_name_goes_to_no_other_toddler(shared, train, tmp_path):
    young = [p for p in sorted(shared.glob("faces/fgnet/*/*.jpg")) if int(p.stem[3:5]) <= 3]
    own = [photo for photo in young if photo.parent.name == "person080"]
    others = [photo for photo in young if photo not in own][::2]
    model, report = train(Mia=own)
    assert "often unsure" in report
    assert "Mia" in answers(model, own)
    released = as_released(tmp_path / "model", 0.47)
    faces = [face for photo in others for face in identify(released, read_photo(photo))]
    assert sum(face.score > 0.47 for face in faces if face.score) >= 3  # the old rule named these
    assert not any(face.person for face in faces)


def test_one_person_in_two_folders_gets_neither_name(train, tmp_path):
    ada, ben = scenes.photos(0), scenes.photos(1)
    model, report = train(Ada=ada[:4], Ben=ben[:5], train=ada[4:8])
    assert "Cannot separate Ada and train: they look like one person" in report
    for each in (model, as_released(tmp_path / "model", 0.47)):
        assert answers(each, [*ada[7:], ben[5]]) == ["unsure"] * 3 + ["Ben"]


def test_frigate_s_unsorted_crops_are_nobody(train):
    ada, courier = scenes.photos(0), scenes.photos(3)
    model, report = train(Ada=ada[:5], train=[ada[5], *courier[:4]])
    assert "Frigate" in report
    assert answers(model, [ada[6], courier[5]]) == ["Ada", "stranger"]


def test_a_member_in_a_mask_is_named_or_unsure(shared, train):
    folders = sorted(shared.glob("faces/mfr2/*"))[:12:2]
    model, _ = train(**{folder.name: sorted(folder.glob("bare*")) for folder in folders})
    for folder in folders:
        assert set(answers(model, sorted(folder.glob("mask*")))) <= {folder.name, "unsure"}


@pytest.mark.parametrize("disguise", ["sunglasses", "mask"])
def test_a_disguise_in_the_gallery_names_nobody_else_who_wears_it(
    shared, household, train, disguise
):
    pipeline = load_model(household.model).pipeline

    def dressed(folder, series):
        for path in sorted(folder.glob(f"series{series}/tilt+0_pan[+-][01]*")):
            image = cv2.imread(str(path))
            landmarks = pipeline.faces_in_photo(Frame.of_image(image))[0].landmarks
            yield wearing(image, landmarks, disguise, np.random.default_rng(3))

    member, *others = sorted(shared.glob("faces/pointing04/*"))[::2]
    model, _ = train(Ada=dressed(member, 1))
    assert "Ada" in answers(model, dressed(member, 2))
    assert "Ada" not in answers(model, (image for each in others for image in dressed(each, 1)))


def test_no_centre_of_the_crowd_is_one_person():
    """A face has length 1, and a mean of several people is well short of that."""
    with np.load(crowd.FILE) as arrays:
        assert np.linalg.norm(arrays["centres"], axis=1).max() < 0.95
