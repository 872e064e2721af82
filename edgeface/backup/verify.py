"""Reading a backup, which may be damaged or made by anybody. Nothing here writes."""

import json
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from edgeface.backup import layout
from edgeface.errors import EdgefaceError
from edgeface.history.stored import FOLDER_NAME, RECORD, StoredVisit
from edgeface.model.file import MAX_MODEL_BYTES, parse_model
from edgeface.model.model import Model
from edgeface.settings.schema import Settings, load_settings

VISIT_FILE = re.compile(rf"{layout.VISITS}/{FOLDER_NAME.pattern}/(\d+\.jpg|{re.escape(RECORD)})")
MAX_NAME_BYTES = 255
CHUNK_BYTES = 2**20


class Backup:
    """An archive of which every byte has been checked."""

    def __init__(self, entries: zipfile.ZipFile) -> None:
        self.entries = entries
        self.gallery: list[zipfile.ZipInfo] = []
        self._visits: dict[str, list[zipfile.ZipInfo]] = defaultdict(list)
        self._names = set(entries.namelist())
        if layout.MANIFEST not in self._names:
            raise ValueError(f"it has no {layout.MANIFEST}")
        manifest = json.loads(self.read(layout.MANIFEST, layout.MAX_SMALL_FILE_BYTES))
        if manifest["format"] > layout.FORMAT_VERSION:
            raise EdgefaceError("A newer edgeface made this backup. Upgrade edgeface here.")
        self.secrets_left_out = [str(key) for key in manifest["secrets_left_out"]]
        self._sort_entries()
        self.has_settings = layout.SETTINGS in self._names
        names = [name for name in (layout.MODEL, layout.PREVIOUS_MODEL) if name in self._names]
        self.models: dict[str, Model] = {
            name: parse_model(self.read(name, MAX_MODEL_BYTES), f"{name} in the backup")
            for name in names
        }
        self.settings(Path())
        self.visit_count = sum(1 for _ in self.visits())
        for entry in self.gallery:
            with entries.open(entry) as file:  # its checksum is compared at its end
                while file.read(CHUNK_BYTES):
                    pass

    def read(self, name: str, max_bytes: int) -> bytes:
        if self.entries.getinfo(name).file_size > max_bytes:
            raise ValueError(f"{name!a} is too large")
        return self.entries.read(name)

    def settings(self, folder: Path) -> Settings | None:
        """As they would be read from a file in `folder`."""
        if not self.has_settings:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, layout.SETTINGS)
            file.write_bytes(self.read(layout.SETTINGS, layout.MAX_SMALL_FILE_BYTES))
            try:
                values = load_settings(file).model_dump(mode="json", exclude_defaults=True)
            except EdgefaceError as error:
                raise EdgefaceError(str(error).replace(f"{scratch}/", "The backup's ")) from None
        return Settings.model_validate(_moved(values, scratch, str(folder.absolute())))

    def visits(self) -> Iterator[tuple[StoredVisit, list[bytes]]]:
        for folder, files in sorted(self._visits.items()):
            if sum(entry.file_size for entry in files) > layout.MAX_VISIT_BYTES:
                raise ValueError(f"{folder} is too large")
            record = self.read(f"{folder}/{RECORD}", layout.MAX_SMALL_FILE_BYTES)
            crops = [entry for entry in files if entry.filename.endswith(".jpg")]
            crops.sort(key=lambda entry: (len(entry.filename), entry.filename))
            visit = StoredVisit.model_validate_json(record)
            if not FOLDER_NAME.fullmatch(visit.folder_name):
                raise ValueError(f"{folder} has an impossible time")
            yield visit, [self.entries.read(entry) for entry in crops]

    def size_bytes(self, part: str) -> int:
        entries = self.entries.infolist()
        return sum(entry.file_size for entry in entries if entry.filename.startswith(part))

    def _sort_entries(self) -> None:
        entries = self.entries.infolist()
        if len(entries) > layout.MAX_FILES or self.size_bytes("") > layout.MAX_GIGABYTES * 1e9:
            raise ValueError(f"over {layout.MAX_FILES:,} files or {layout.MAX_GIGABYTES} GB")
        if len(self._names) < len(entries):
            raise ValueError("two files have one name")
        # With neither compression nor overlap, it cannot unpack to more than its own size.
        stored = all(entry.compress_type == zipfile.ZIP_STORED for entry in entries)
        if not stored or self.size_bytes("") > self.entries.start_dir:
            raise ValueError("it has been packed again")
        for entry in entries:
            name, parts = entry.filename, entry.filename.split("/")
            if VISIT_FILE.fullmatch(name):
                self._visits[name.rpartition("/")[0]].append(entry)
            elif parts[0] == layout.GALLERY and _is_plain(parts[1:]):
                self.gallery.append(entry)
            elif name not in (
                layout.MANIFEST,
                layout.SETTINGS,
                layout.MODEL,
                layout.PREVIOUS_MODEL,
            ):
                raise ValueError(f"{name[:100]!a} has no place in one")
        folders = {str(each) for entry in self.gallery for each in Path(entry.filename).parents}
        if folders & self._names:
            raise ValueError("a file has the name of a folder")


def _is_plain(parts: list[str]) -> bool:
    return 0 < len(parts) < layout.MAX_DEPTH and all(
        part not in ("", ".", "..") and len(part.encode()) <= MAX_NAME_BYTES for part in parts
    )


def _moved(value: object, old: str, new: str) -> object:
    if isinstance(value, dict):
        return {key: _moved(each, old, new) for key, each in value.items()}
    return new + value[len(old) :] if isinstance(value, str) and value.startswith(old) else value
