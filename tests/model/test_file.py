import hashlib
import io
import json
import stat
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.errors import EdgefaceError
from edgeface.gallery.samples import Sample, Samples
from edgeface.model import file
from edgeface.model.file import HEADER, MAGIC, load_model, parse_model, save_model
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.training.examples import with_examples
from edgeface.training.train import fit_model

VECTORS = np.random.default_rng(0).normal(size=(4, 3, 320)).astype(np.float32)


def fitted(**parts):
    people = [Person("zoe", "Zoë"), Person("li", "李")]
    first, second, *others = ([Sample(row[None]) for row in rows] for rows in VECTORS)
    samples = Samples(dict(zip(people, (first, second), strict=True)), others)
    model = fit_model(Pipeline(recipe_named("dct-2008", **parts)), samples, cohort=[])[0]
    return with_examples(model, samples)


@pytest.fixture(scope="module")
def content(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "home.edgeface"
    save_model(fitted(), path)
    return path.read_bytes()


def sealed(body, version=1):
    return HEADER.pack(MAGIC, version, hashlib.sha256(body).digest()) + body


def edited(content, name, change, compression=zipfile.ZIP_STORED):
    """With one entry changed, and a checksum that matches again."""
    body = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(body, "w", compression) as new,
    ):
        for entry in old.namelist():
            new.writestr(entry, change(old.read(entry)) if entry == name else old.read(entry))
    return sealed(body.getvalue())


def npy(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.mark.parametrize("subspace", ["none", "pca"])
@pytest.mark.parametrize("verifier", ["euclidean", "correlation", "nearest", "poly-svm", "rbf-svm"])
def test_a_model_comes_back_whole(tmp_path, verifier, subspace):
    model, path = fitted(verifier=verifier, subspace=subspace), tmp_path / "home.edgeface"
    model_id = save_model(model, path)
    loaded = load_model(path)
    assert (loaded.id, loaded.people, loaded.recipe) == (model_id, model.people, model.recipe)
    assert loaded.scores(VECTORS[0, 0]) == pytest.approx(model.scores(VECTORS[0, 0]))
    assert loaded.calibration.accept == pytest.approx(model.calibration.accept)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert save_model(loaded, path) == model_id


@given(st.data())
def test_any_changed_or_missing_byte_is_refused(content, data):
    at = data.draw(st.integers(0, HEADER.size) | st.integers(0, len(content) - 1))
    flipped = bytes([content[at] ^ data.draw(st.integers(1, 255))])
    for damaged in (content[:at], content[:at] + flipped + content[at + 1 :]):
        with pytest.raises(EdgefaceError, match=r"home\.edgeface"):
            parse_model(damaged, "home.edgeface")


json_values = st.none() | st.integers() | st.text(max_size=5) | st.lists(st.integers(), max_size=3)


@given(st.sampled_from(["recipe", "people", "face_counts"]), json_values)
def test_a_manifest_of_any_shape_is_refused_or_works(content, key, value):
    def change(manifest):
        return json.dumps(json.loads(manifest) | {key: value})

    try:
        model = parse_model(edited(content, "manifest.json", change), "x")
    except EdgefaceError as error:
        assert "damaged" in str(error)
    else:
        assert len(model.scores(VECTORS[0, 0])) == len(model.people) == len(model.face_counts)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("calibration/accept.npy", lambda _: npy(np.array([np.nan, 0]))),
        ("calibration/accept.npy", lambda _: npy(np.zeros(3))),
        ("calibration/accept.npy", lambda _: npy(np.array([print, print]))),  # a pickle
        ("calibration/deviation.npy", lambda _: npy(np.zeros(2))),
        ("verifier/support.npy", lambda _: npy(np.zeros((2, 2)))),
        ("manifest.json", lambda text: text.replace(b'"zoe"', b'"a/#"')),
        ("manifest.json", lambda text: text.replace(b'"zoe"', b'"li"')),
    ],
)
def test_content_that_would_fail_at_the_door_is_refused(content, name, change):
    with pytest.raises(EdgefaceError, match="content is invalid"):
        parse_model(edited(content, name, change), "x")


def test_limits_of_size(content, monkeypatch):
    bomb = edited(content, "manifest.json", lambda text: text + b" " * 10**6, zipfile.ZIP_DEFLATED)
    with pytest.raises(EdgefaceError, match="compressed"):
        parse_model(bomb, "x")
    monkeypatch.setattr(file, "MAX_MODEL_BYTES", len(content) - 1)
    with pytest.raises(EdgefaceError, match="limit"):
        parse_model(content, "x")


@pytest.mark.parametrize("photo", ["../up.jpg", "/etc/passwd"])
def test_a_model_cannot_name_a_photo_outside_its_person_s_folder(content, photo):
    def lead_out(manifest):
        return manifest.replace(b'{"weights"', b'{"photo": "%b", "weights"' % photo.encode(), 1)

    with pytest.raises(EdgefaceError, match=r"damaged.*examples"):
        parse_model(edited(content, "manifest.json", lead_out), "x")


def test_a_newer_format_names_the_upgrade_step(content):
    with pytest.raises(EdgefaceError, match=r"format 4.*scripts/install"):
        parse_model(sealed(content[HEADER.size :], version=4), "x")


def test_training_replaces_a_model_but_no_other_file(tmp_path, content):
    path = tmp_path / "photo.jpg"
    path.write_bytes(content)
    file.check_destination(path)
    path.write_bytes(b"\xff\xd8 the only copy")
    with pytest.raises(EdgefaceError, match="is not a model"):
        file.check_destination(path)


def test_a_missing_model_names_the_remedy(tmp_path):
    with pytest.raises(EdgefaceError, match=r"does not exist.*edgeface train"):
        load_model(tmp_path / "home.edgeface")


def test_a_network_that_only_a_newer_edgeface_knows_asks_for_an_upgrade(content):
    archive = io.BytesIO(content[HEADER.size :])
    with zipfile.ZipFile(archive, "a") as entries:
        entries.writestr("edgenet.onnx", b"weights")
    with pytest.raises(EdgefaceError, match=r"'edgenet'.*Upgrade edgeface") as refusal:
        parse_model(sealed(archive.getvalue()), "x")
    assert "damaged" not in str(refusal.value)
