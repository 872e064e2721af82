"""The model file: a checksummed archive of plain arrays. See docs/reference/how-it-works.md."""

import hashlib
import io
import json
import re
import struct
import zipfile
from dataclasses import asdict, replace
from operator import itemgetter
from pathlib import Path

import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.files import HEAD_BYTES, check_own, write_private
from edgeface.media.types import Array
from edgeface.model.decision import Calibration
from edgeface.model.guard import guarded
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import Recipe
from edgeface.model.verifiers import VERIFIERS, Projection, Scorer
from edgeface.vision.networks import Networks
from edgeface.vision.pinned import NETWORKS

MAGIC = b"edgeface"
FORMAT_VERSION = 2  # added liveness. Format 1 reads as a recipe without it
HEADER = struct.Struct("<8sI32s")  # magic, format version, SHA-256 of all that follows
MAX_MODEL_BYTES = 128 * 2**20
ID_LENGTH = 12
STORED_THRESHOLDS = ("mean", "deviation", "accept", "reject")  # the rest come from the crowd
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
    manifest = {
        "recipe": asdict(model.recipe),
        "strictness": model.strictness,
        "people": [asdict(person) for person in model.people],
        "face_counts": model.face_counts,
    }
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as entries:  # a bare ZipInfo keeps the time out of the id
        entries.writestr(zipfile.ZipInfo("manifest.json"), json.dumps(manifest))
        for name in model.recipe.networks:
            entries.writestr(zipfile.ZipInfo(f"{name}.onnx"), model.pipeline.networks.weights[name])
        parts = {part: vars(arrays) for part, arrays in vars(model.scorer).items() if arrays}
        parts["calibration"] = {key: getattr(model.calibration, key) for key in STORED_THRESHOLDS}
        for part, arrays in parts.items():
            for name, array in arrays.items():
                with entries.open(zipfile.ZipInfo(f"{part}/{name}.npy"), "w") as entry:
                    np.save(entry, array, allow_pickle=False)
    checksum = hashlib.sha256(archive.getbuffer())
    content = HEADER.pack(MAGIC, FORMAT_VERSION, checksum.digest()) + archive.getbuffer()
    _check_size(len(content), str(path))
    try:
        write_private(path, content)
    except OSError as error:
        raise EdgefaceError(f"Cannot write the model to {path}: {error.strerror}.") from None
    return checksum.hexdigest()[:ID_LENGTH]


def load_model(path: Path, networks: Networks | None = None) -> Model:
    """Give `networks` to share those of a model that is already in use."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except FileNotFoundError:
        raise EdgefaceError(
            f"The model {path} does not exist. Make one with `edgeface train`."
        ) from None
    except OSError as error:
        raise EdgefaceError(f"Cannot read the model {path}: {error.strerror}.") from None
    return parse_model(content, str(path), networks)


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
    manifest = json.loads(entries.read("manifest.json"))
    for name in (Path(entry).stem for entry in entries.namelist() if entry.endswith(".onnx")):
        weights = entries.read(f"{name}.onnx")
        if name not in NETWORKS or not NETWORKS[name].matches(weights):
            raise UnknownPart(f"a network, {name[:40]!a},")
        networks.add(name, weights)
    try:
        recipe = Recipe(**manifest["recipe"])
    except EdgefaceError:
        raise UnknownPart("a recipe") from None
    if not all(f"{name}.onnx" in entries.namelist() for name in recipe.networks):
        raise ValueError("a network is missing")
    projection = None if recipe.subspace == "none" else Projection(**_arrays(entries, "projection"))
    return Model(
        Pipeline(recipe, networks),
        tuple(Person(**person) for person in manifest["people"]),
        Scorer(VERIFIERS[recipe.verifier](**_arrays(entries, "verifier")), projection),
        Calibration(*itemgetter(*STORED_THRESHOLDS)(_arrays(entries, "calibration"))),
        manifest["strictness"],
        tuple(map(int, manifest["face_counts"])),
        model_id,
    )


def _check_consistency(model: Model) -> None:
    """Find now whatever would otherwise fail when somebody is at the door."""
    ids = {person.id for person in model.people if re.fullmatch("[a-z0-9-]+", person.id)}
    if not 0 < len(ids) == len(model.people) == len(model.face_counts):
        raise ValueError("people's ids")
    if not all(person.name.encode() for person in model.people):
        raise ValueError("people's names")
    scores = model.scores(np.ones(model.recipe.embedder.length, np.float32))
    calibration = model.calibration
    columns = (scores, calibration.mean, calibration.deviation, calibration.accept)
    if {column.shape for column in columns} != {(max(len(scores), len(ids)),)}:
        raise ValueError("scores and thresholds differ in number")
    if calibration.reject.shape != (len(ids),) or not (calibration.deviation > 0).all():
        raise ValueError("thresholds")
