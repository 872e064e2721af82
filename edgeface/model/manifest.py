"""What a model file says of itself. The page reads this much, so nothing here needs numpy."""

import json
import struct
import zipfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from edgeface.model.person import Person, short_hash

MAGIC = b"edgeface"
HEADER = struct.Struct("<8sI32s")  # magic, format version, SHA-256 of all that follows
ID_LENGTH = 12
MANIFEST = "manifest.json"
MAX_MODEL_BYTES = 128 * 2**20

Concern = Literal["double", "infant", "sunglasses"]


@dataclass(frozen=True)
class Origin:
    """Where some faces came from. The weight of an older model's mean face is their number."""

    weights: tuple[float, ...]  # one for each face
    digest: str = ""  # the start of the file's SHA-256
    recording: str = ""  # the same for the files of one recording
    visit: str = ""  # the id of the stored visit that the file is a crop of
    photo: str = ""  # only if it was added at the door: its path in its person's folder there
    raised_by: float = 0.0  # an older model's threshold, by look-alikes whom it no longer has


@dataclass(frozen=True)
class Manifest:
    recipe: dict[str, Any]
    strictness: Any
    people: list[Person]
    face_counts: list[int]
    origins: list[list[Origin]] = field(default_factory=list)  # for each member, then each stranger
    concerns: dict[str, Concern] = field(default_factory=dict)  # by person's id
    id: str = ""

    @classmethod
    def of(cls, entries: zipfile.ZipFile, model_id: str) -> "Manifest":
        facts = json.loads(entries.read(MANIFEST))
        people = [Person(**_with_tuples(person)) for person in facts["people"]]
        return cls(
            facts["recipe"],
            facts["strictness"],
            [replace(each, key=each.key or short_hash(model_id, each.id)) for each in people],
            [int(count) for count in facts["face_counts"]],
            [[Origin(**_with_tuples(each)) for each in own] for own in facts.get("origins", [])],
            facts.get("concerns", {}),
            model_id,
        )


def read_manifest(path: Path) -> Manifest | None:
    """Without verifying the file. None if there is no model to read."""
    try:
        with path.open("rb") as file:
            checksum = HEADER.unpack(file.read(HEADER.size))[2]
            with zipfile.ZipFile(file) as entries:
                if entries.getinfo(MANIFEST).file_size > MAX_MODEL_BYTES:
                    return None
                return Manifest.of(entries, checksum.hex()[:ID_LENGTH])
    except Exception:  # zipfile's errors share no base class; loading the model names the damage
        return None


def _with_tuples(values: dict[str, Any]) -> dict[str, Any]:
    return {key: tuple(each) if isinstance(each, list) else each for key, each in values.items()}
