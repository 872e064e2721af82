"""The model file: a header with a checksum, then an archive of plain arrays. See docs/model.md."""

import hashlib
import io
import json
import re
import struct
import zipfile
from dataclasses import asdict
from pathlib import Path

import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.model.decision import Calibration
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.pipeline import FEATURE_LENGTHS, Pipeline
from edgeface.model.recipes import Recipe
from edgeface.model.verifiers import VERIFIERS, Projection, Scorer
from edgeface.model.weights import NETWORKS, networks_of
from edgeface.vision.types import Array

MAGIC = b"edgeface"
FORMAT_VERSION = 1
HEADER = struct.Struct("<8sI32s")  # magic, format version, SHA-256 of all that follows
MAX_MODEL_BYTES = 128 * 2**20
ID_LENGTH = 12


def check_destination(path: Path) -> None:
    """Say before a long training that its model would have nowhere to go."""
    if path.is_dir():
        raise EdgefaceError(f"{path} is a folder. Name a file, such as home.edgeface.")
    if not path.parent.is_dir():
        raise EdgefaceError(f"Cannot write {path}: the folder {path.parent} does not exist.")


def save_model(model: Model, path: Path) -> str:
    """Returns the model's id."""
    manifest = {
        "recipe": asdict(model.recipe),
        "strictness": model.strictness,
        "people": [asdict(person) for person in model.people],
        "face_counts": model.face_counts,
    }
    arrays = {"manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)}
    for name, content in model.pipeline.weights.items():
        arrays[f"weights.{name}"] = np.frombuffer(content, np.uint8)
    for part, fields in (vars(model.scorer) | {"calibration": model.calibration}).items():
        if fields is not None:
            arrays |= {f"{part}.{name}": array for name, array in vars(fields).items()}
    archive = io.BytesIO()
    np.savez(archive, **arrays)  # type: ignore[arg-type]
    checksum = hashlib.sha256(archive.getbuffer())
    content = HEADER.pack(MAGIC, FORMAT_VERSION, checksum.digest()) + archive.getbuffer()
    _check_size(len(content), str(path))
    try:
        write_private(path, content)
    except OSError as error:
        raise EdgefaceError(f"Cannot write the model to {path}: {error.strerror}.") from None
    return checksum.hexdigest()[:ID_LENGTH]


def load_model(path: Path) -> Model:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_MODEL_BYTES + 1)
    except FileNotFoundError:
        raise EdgefaceError(
            f"The model {path} does not exist. Make one with `edgeface train`."
        ) from None
    except OSError as error:
        raise EdgefaceError(f"Cannot read the model {path}: {error.strerror}.") from None
    return parse_model(content, str(path))


def parse_model(data: bytes, origin: str) -> Model:
    _check_size(len(data), origin)
    if len(data) < HEADER.size or not data.startswith(MAGIC):
        raise EdgefaceError(
            f"{origin} is damaged or is not an edgeface model. Make one with `edgeface train`."
        )
    _, version, checksum = HEADER.unpack_from(data)
    if version > FORMAT_VERSION:
        raise EdgefaceError(
            f"{origin} has model format {version}, newer than the {FORMAT_VERSION} that this "
            "edgeface reads. Upgrade edgeface here: `git pull`, then run scripts/install again."
        )
    if version < 1 or hashlib.sha256(memoryview(data)[HEADER.size :]).digest() != checksum:
        raise _damaged(origin, "its checksum does not match")
    try:
        model = _assemble(_unpack(data), checksum.hex()[:ID_LENGTH])
        _check_consistency(model)
    except Exception as error:  # whatever wrote this file, the service must outlive it
        raise _damaged(origin, f"its content is invalid: {error}") from None
    return model


def _damaged(origin: str, how: str) -> EdgefaceError:
    return EdgefaceError(f"The model {origin} is damaged ({how}). Copy it again, or train again.")


def _check_size(size_bytes: int, origin: str) -> None:
    if size_bytes > MAX_MODEL_BYTES:
        raise EdgefaceError(f"{origin} is over the {MAX_MODEL_BYTES >> 20} MB limit for a model.")


def _unpack(data: bytes) -> dict[str, Array]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > len(data):
            raise ValueError("compressed arrays")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
            for name in archive.namelist()
        }


def _assemble(arrays: dict[str, Array], model_id: str) -> Model:
    def part(prefix: str) -> dict[str, Array]:
        return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}

    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype != np.uint8):
        raise ValueError("numbers that are not finite")
    manifest = json.loads(arrays["manifest"].tobytes())
    recipe = Recipe(**manifest["recipe"])
    weights = {name: arrays[f"weights.{name}"].tobytes() for name in networks_of(recipe)}
    projection = None if recipe.subspace == "none" else Projection(**part("projection."))
    return Model(
        Pipeline(recipe, weights),
        tuple(Person(**person) for person in manifest["people"]),
        Scorer(VERIFIERS[recipe.verifier](**part("verifier.")), projection),
        Calibration(**part("calibration.")),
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
    if not all(NETWORKS[name].matches(data) for name, data in model.pipeline.weights.items()):
        raise ValueError("unknown network weights")
    scores = model.scores(np.ones(FEATURE_LENGTHS[model.recipe.features], np.float32))
    calibration = model.calibration
    columns = (scores, calibration.mean, calibration.deviation, calibration.accept)
    if {column.shape for column in columns} != {(max(len(scores), len(ids)),)}:
        raise ValueError("scores and thresholds differ in number")
    if calibration.reject.shape != (len(ids),) or not (calibration.deviation > 0).all():
        raise ValueError("thresholds")
