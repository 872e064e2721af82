"""The model file: a checksummed archive of plain arrays. See docs/reference/how-it-works.md."""

import hashlib
import io
import json
import os
import re
import zipfile
from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import chain, repeat
from operator import itemgetter
from pathlib import Path

import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.files import HEAD_BYTES, check_own, remove_stale_drafts, write_private
from edgeface.media.types import Array
from edgeface.model.decision import NEVER_NAMED, Calibration
from edgeface.model.examples import Example, Examples
from edgeface.model.guard import guarded
from edgeface.model.manifest import (
    HEADER,
    ID_LENGTH,
    MAGIC,
    MANIFEST,
    MAX_MODEL_BYTES,
    Manifest,
    Origin,
)
from edgeface.model.model import Model
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import Recipe
from edgeface.model.verifiers import VERIFIERS, Correlation, Projection, Scorer
from edgeface.vision.networks import Networks
from edgeface.vision.pinned import NETWORKS

FORMAT_VERSION = 3  # added inner ids, examples and NanoDet. Format 2 added liveness
STORED_THRESHOLDS = ("mean", "deviation", "accept", "reject")  # the rest come from the crowd
NETWORK_SUFFIXES = ".onnx", ".param", ".bin"
UPGRADE = "Upgrade edgeface here: run scripts/install from the newer checkout."


class UnknownPart(Exception):
    """The file is whole, so a newer edgeface must have written this part of it."""


def check_destination(path: Path) -> None:
    """Say before a long training that its model has nowhere to go, or would destroy a file."""
    if path.is_dir():
        raise EdgefaceError(f"{path} is a folder. Name a file, such as home.edgeface.")
    if not path.parent.is_dir():
        raise EdgefaceError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    check_replaceable(path)


def check_replaceable(path: Path) -> None:
    check_own(path, "a model", _was_a_model)


def _was_a_model(head: bytes) -> bool:
    """However worn: it has the header, or the manifest, or is blank as failed flash is."""
    header = re.match(rb"%b[\0-\x1f]\0\0\0" % MAGIC, head)
    blank = len(head) == HEAD_BYTES and set(head) in ({0x00}, {0xFF})
    return bool(header) or b'manifest.json{"recipe": ' in head or blank


def save_model(model: Model, path: Path) -> str:
    """Returns the model's id."""
    content = model_bytes(model)
    try:
        remove_stale_drafts(path.parent)
        write_private(path, content)
    except OSError as error:
        raise EdgefaceError(f"Cannot write the model to {path}: {error.strerror}.") from None
    return id_of(content)


def id_of(content: bytes) -> str:
    return HEADER.unpack_from(content)[2].hex()[:ID_LENGTH]


def model_bytes(model: Model) -> bytes:
    concerns = {person.id: model.concern(member) for member, person in enumerate(model.people)}
    manifest = {
        "recipe": asdict(model.recipe),
        "strictness": model.strictness,
        "people": [_without_blanks(vars(person)) for person in model.people],
        "face_counts": model.face_counts,
        "origins": [
            [_without_blanks(vars(each.origin)) | {"weights": each.origin.weights} for each in own]
            for own in model.examples
        ],
        "concerns": _without_blanks(concerns),
    }
    parts = {part: vars(arrays) for part, arrays in vars(model.scorer).items() if arrays}
    parts["calibration"] = {key: getattr(model.calibration, key) for key in STORED_THRESHOLDS}
    if vectors := [each.vectors for own in model.examples for each in own]:
        parts["examples"] = {"vectors": np.concatenate(vectors, dtype=np.float16)}
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as entries:  # a bare ZipInfo keeps the time out of the id
        entries.writestr(zipfile.ZipInfo(MANIFEST), json.dumps(manifest))
        for name in model.recipe.networks:
            entries.writestr(zipfile.ZipInfo(_entry(name)), model.pipeline.networks.weights[name])
        for part, arrays in parts.items():
            for name, array in arrays.items():
                with entries.open(zipfile.ZipInfo(f"{part}/{name}.npy"), "w") as entry:
                    np.save(entry, array, allow_pickle=False)
    checksum = hashlib.sha256(archive.getbuffer())
    content = HEADER.pack(MAGIC, FORMAT_VERSION, checksum.digest()) + archive.getbuffer()
    _check_size(len(content), "The model")
    return content


def _entry(network: str) -> str:
    return network + Path(NETWORKS[network].file_name).suffix


def _without_blanks(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}


def model_at(path: Path) -> Model | None:
    """None if there is no sound model there."""
    try:
        return load_model(path) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
    except EdgefaceError:
        return None


def load_model(path: Path, networks: Networks | None = None) -> Model:
    """Give `networks` to share those of a model that is already in use."""
    return parse_model(read_model_file(path), str(path), networks)


def read_model_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_MODEL_BYTES + 1)
    except FileNotFoundError:
        raise EdgefaceError(
            f"The model {path} does not exist. Make one with `edgeface train`."
        ) from None
    except OSError as error:
        raise EdgefaceError(f"Cannot read the model {path}: {error.strerror}.") from None


def parse_model(data: bytes, origin: str, networks: Networks | None = None) -> Model:
    _check_size(len(data), origin)
    if len(data) < HEADER.size or not data.startswith(MAGIC):
        raise EdgefaceError(
            f"{origin} is damaged or is not an edgeface model. Make one with `edgeface train`."
        )
    _, version, checksum = HEADER.unpack_from(data)
    if version > FORMAT_VERSION:
        raise EdgefaceError(
            f"{origin} has model format {version}, newer than the {FORMAT_VERSION} that this "
            f"edgeface reads. {UPGRADE}"
        )
    if version < 1 or hashlib.sha256(memoryview(data)[HEADER.size :]).digest() != checksum:
        raise _damaged(origin, "its checksum does not match")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as entries:
            if sum(entry.file_size for entry in entries.infolist()) > len(data):
                raise ValueError("compressed entries")
            model = _assemble(entries, checksum.hex()[:ID_LENGTH], networks or Networks())
        _check_consistency(model)
        calibration = guarded(model.calibration, model.scorer, model.recipe, model.strictness)
    except UnknownPart as part:
        raise EdgefaceError(
            f"The model {origin} has {part} that this edgeface does not know. {UPGRADE}"
        ) from None
    except Exception as error:  # whatever wrote this file, the service must outlive it
        raise _damaged(origin, f"its content is invalid: {error}") from None
    return replace(model, calibration=calibration)


def _damaged(origin: str, how: str) -> EdgefaceError:
    return EdgefaceError(f"The model {origin} is damaged ({how}). Copy it again, or train again.")


def _check_size(size_bytes: int, origin: str) -> None:
    if size_bytes > MAX_MODEL_BYTES:
        raise EdgefaceError(f"{origin} is over the {MAX_MODEL_BYTES >> 20} MB limit for a model.")


def _arrays(entries: zipfile.ZipFile, part: str) -> dict[str, Array]:
    names = [name for name in entries.namelist() if name.startswith(f"{part}/")]
    arrays = {Path(name).stem: np.load(entries.open(name), allow_pickle=False) for name in names}
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("numbers that are not finite")
    return arrays


def _assemble(entries: zipfile.ZipFile, model_id: str, networks: Networks) -> Model:
    manifest = Manifest.of(entries, model_id)
    for entry in (each for each in entries.namelist() if each.endswith(NETWORK_SUFFIXES)):
        name, weights = Path(entry).stem, entries.read(entry)
        if name not in NETWORKS or not NETWORKS[name].matches(weights):
            raise UnknownPart(f"a network, {name[:40]!a},")
        networks.add(name, weights)
    try:
        recipe = Recipe(**manifest.recipe)
    except EdgefaceError:
        raise UnknownPart("a recipe") from None
    if not all(_entry(name) in entries.namelist() for name in recipe.networks):
        raise ValueError("a network is missing")
    pipeline = Pipeline(recipe, networks)
    examples = _examples(manifest.origins, _arrays(entries, "examples"), recipe.embedder.length)
    if not manifest.people:
        return replace(
            Model.of_nobody(pipeline, manifest.strictness), id=model_id, examples=examples
        )
    projection = None if recipe.subspace == "none" else Projection(**_arrays(entries, "projection"))
    verifier = VERIFIERS[recipe.verifier](**_arrays(entries, "verifier"))
    calibration = Calibration(*itemgetter(*STORED_THRESHOLDS)(_arrays(entries, "calibration")))
    if not examples and recipe.scale and isinstance(verifier, Correlation):
        counts, accept = chain(manifest.face_counts, repeat(1)), calibration.accept
        raised = np.where(
            accept < NEVER_NAMED, accept - recipe.scale.accept[manifest.strictness], 0
        )
        examples = tuple(
            (Example(Origin((float(count),), raised_by=float(by)), mean[None]),)
            for mean, count, by in zip(verifier.templates, counts, raised, strict=False)
        )
    return Model(
        pipeline,
        tuple(manifest.people),
        Scorer(verifier, projection),
        calibration,
        manifest.strictness,
        tuple(manifest.face_counts),
        model_id,
        examples,
    )


def _examples(
    origins: list[list[Origin]], arrays: dict[str, Array], length: int
) -> tuple[Examples, ...]:
    counts = [len(each.weights) for own in origins for each in own]
    vectors = arrays.get("vectors", np.zeros(0)).reshape(sum(counts), length)
    rows = iter(np.split(vectors, np.cumsum(counts, dtype=int)))
    return tuple(tuple(Example(each, next(rows)) for each in own) for own in origins)


def _check_consistency(model: Model) -> None:
    """Find now whatever would otherwise fail when somebody is at the door."""
    ids = {person.id for person in model.people if re.fullmatch("[a-z0-9-]+", person.id)}
    keys = {person.key for person in model.people}
    if not len(ids) == len(keys) == len(model.people) == len(model.face_counts):
        raise ValueError("people's ids")
    if 0 < len(model.examples) < len(ids) or not all(map(_is_sound, chain(*model.examples))):
        raise ValueError("examples")
    if not all(person.name.encode() for person in model.people):
        raise ValueError("people's names")
    scores = model.scores(np.ones(model.recipe.embedder.length, np.float32))
    calibration = model.calibration
    columns = (scores, calibration.mean, calibration.deviation, calibration.accept)
    if {column.shape for column in columns} != {(max(len(scores), len(ids)),)}:
        raise ValueError("scores and thresholds differ in number")
    if calibration.reject.shape != (len(ids),) or not (calibration.deviation > 0).all():
        raise ValueError("thresholds")


def _is_sound(example: Example) -> bool:
    """A photo's path is joined to a folder of the door's, and must stay inside it."""
    origin, photo = example.origin, Path(example.origin.photo)
    is_text = all(isinstance(each, str) for each in (origin.digest, origin.recording, origin.visit))
    is_inside = not photo.is_absolute() and ".." not in photo.parts
    has_weights = all(0 < weight < 1e6 for weight in origin.weights)
    return is_text and is_inside and has_weights and abs(origin.raised_by) < NEVER_NAMED
