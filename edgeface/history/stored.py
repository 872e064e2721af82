"""A stored visit: one folder, with its best face crops and a record. The index is made of these."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from pydantic import (
    AwareDatetime,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from edgeface.files import create_private
from edgeface.history.clock import utc_text
from edgeface.model.person import Outcome

RECORD = ".visit.json"  # hidden, so that training passes over it
FOLDER_NAME = re.compile(r"visit-(\d{8}T\d{6}Z)-(\w[\w-]{0,199})")
RECORD_LOST = "its record was lost"
FileName = Annotated[str, StringConstraints(pattern=r"^\w[\w-]*$", max_length=200)]


class Closest(BaseModel):
    """The member to whom an `unsure` visit came closest."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    key: str  # their inner id, which outlasts a rename and says nothing once they are erased
    needed: float  # the score
    usefulness: float  # to learn from, from 0 to 1


class StoredVisit(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
    )

    id: FileName
    time: AwareDatetime  # of its end
    outcome: Outcome
    person: FileName | None = None
    name: str | None = None
    score: float | None = None
    reason: str | None = None
    # Version 0.1.0 stored none of the rest.
    device: str | None = None
    duration_s: float | None = None
    crops: int = 0
    visitor: FileName | None = None  # the id that one stranger's visits share
    announced: AwareDatetime | None = None  # when the `stranger` event was
    corrected: bool = False  # the owner said who this was
    time_is_sure: bool = True  # the clock was synchronised
    features: bytes | None = Field(default=None, repr=False)  # a stranger's, in float16
    rings: int = 0
    faceless: bool = False  # its picture is of a body, or of the zone
    closest: Closest | None = None

    @property
    def folder_name(self) -> str:
        return f"visit-{self.time.astimezone(UTC):%Y%m%dT%H%M%SZ}-{self.id}"

    def record(self) -> bytes:
        return self.model_dump_json().encode()


@dataclass(frozen=True)
class Visitor:
    id: str
    visits: int
    first_seen: datetime
    last_seen: datetime

    @classmethod
    def of_row(cls, key: str, visits: int, first_s: float, last_s: float) -> "Visitor":
        return cls(key, visits, *(datetime.fromtimestamp(each, UTC) for each in (first_s, last_s)))

    def as_json(self) -> dict[str, object]:
        return {"id": self.id, "visits": self.visits, "first_seen": utc_text(self.first_seen)}


def write_visit(
    folder: Path, visit: StoredVisit, jpegs: Sequence[bytes], durable: bool = True
) -> list[int]:
    """Create `folder` whole or not at all, readable by its owner only. Returns its files' sizes."""
    draft = _draft(folder)
    try:
        draft.mkdir(mode=0o700)
    except FileExistsError:
        shutil.rmtree(draft)
        draft.mkdir(mode=0o700)
    files = {f"{rank}.jpg": jpeg for rank, jpeg in enumerate(jpegs, 1)} | {RECORD: visit.record()}
    try:
        for name, content in files.items():
            with create_private(f"{draft}/{name}") as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
        draft.rename(folder)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    return [len(content) for content in files.values()]


def delete_visit(folder: Path) -> None:
    """By way of a draft's name, so that a power cut leaves no half of it in the history."""
    if folder.exists():  # the owner may have erased it already
        shutil.rmtree(folder.rename(_draft(folder)))


def read_visit(folder: Path) -> StoredVisit | None:
    """None for a folder without a whole record."""
    try:
        return StoredVisit.model_validate_json((folder / RECORD).read_bytes())
    except (OSError, ValidationError):
        return None


def visit_at_a_door(folder: Path) -> StoredVisit | None:
    """The folder's name makes up for a damaged record, since its crops are still worth having."""
    try:
        _, time, identifier = folder.name.split("-", 2)
        named = StoredVisit(
            id=identifier, time=datetime.fromisoformat(time), outcome="unsure", reason=RECORD_LOST
        )
    except ValueError:
        return None
    visit = read_visit(folder) or named
    if visit.id == named.id and 0 <= (visit.time - named.time).total_seconds() < 1:
        return visit
    return visit.model_copy(update={"id": named.id, "time": named.time})


def load_visit(folder: Path) -> tuple[StoredVisit, list[bytes]] | None:
    """The visit with its JPEGs, or None if it expired just now."""
    visit = visit_at_a_door(folder)
    try:
        jpegs = [crop.read_bytes() for crop in crop_files(folder)]
    except FileNotFoundError:
        return None
    return (visit, jpegs) if visit and folder.exists() else None


def crop_files(folder: Path) -> list[Path]:
    """Best first."""
    try:
        names = os.listdir(folder)  # noqa: PTH208 (a glob takes four times as long)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return []
    crops = (name for name in names if name.endswith(".jpg") and name[0] != ".")
    return [folder / name for name in sorted(crops, key=lambda name: name.zfill(8))]


def visit_names(store: Path) -> set[str]:
    """Of the folders that a door made, and nothing else that may lie there."""
    with os.scandir(store) as entries:
        return {
            entry.name
            for entry in entries
            if FOLDER_NAME.fullmatch(entry.name) and entry.is_dir(follow_symlinks=False)
        }


def remove_drafts(store: Path) -> None:
    for draft in store.glob(".visit-????????T??????Z-*"):
        shutil.rmtree(draft, ignore_errors=True)


def _draft(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}")
