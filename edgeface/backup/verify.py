"""Reading a backup, which may be damaged or made by anybody. Nothing here writes."""

import json
import re
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from edgeface.archives import open_zip
from edgeface.backup import layout
from edgeface.backup.layout import Contents
from edgeface.errors import EdgefaceError
from edgeface.files import HEAD_BYTES
from edgeface.history.stored import FOLDER_NAME, RECORD, StoredVisit
from edgeface.household.edits import Install
from edgeface.household.removals import Removals
from edgeface.model.file import parse_model
from edgeface.model.manifest import MAX_MODEL_BYTES
from edgeface.settings.schema import Settings, load_settings

VISIT_FILE = re.compile(rf"{layout.VISITS}/({FOLDER_NAME.pattern})/(\d+\.jpg|{re.escape(RECORD)})")
SINGLE_FILES = (
    layout.MANIFEST,
    layout.SETTINGS,
    layout.MODEL,
    layout.PREVIOUS_MODEL,
    layout.REMOVALS,
)
MAX_NAME_BYTES = 255
MAX_DOORS = 16
CHUNK_BYTES = 2**20


@contextmanager
def open_backup(file: Path | BinaryIO) -> Iterator["Backup"]:
    """Verifies all of it first."""
    name = file if isinstance(file, Path) else "The file"
    with ExitStack() as cleanup:
        try:
            content = cleanup.enter_context(file.open("rb")) if isinstance(file, Path) else file
            content.seek(0)
            if not layout.is_backup(content.read(HEAD_BYTES)):
                raise ValueError(f"it does not begin with {layout.MANIFEST}")
            backup = Backup(cleanup.enter_context(open_zip(content, layout.MAX_FILES)))
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise EdgefaceError(f"Cannot read the backup {name}: {error.strerror}.") from None
        except EdgefaceError as error:
            raise EdgefaceError(f"{error} Nothing was changed.") from None
        except Exception as error:  # zipfile's errors share no base class
            cause = str(error).partition("\n")[0].rstrip(".")
            raise EdgefaceError(
                f"{name} is damaged or is not an edgeface backup ({cause}). Nothing was changed."
            ) from None
        yield backup


class Backup:
    """An archive of which every byte has been checked."""

    def __init__(self, entries: zipfile.ZipFile) -> None:
        _check_packing(entries)
        parts: dict[str, dict[str, zipfile.ZipInfo]] = defaultdict(dict, {"": {}})
        for entry in entries.infolist():
            prefix = found[0] if (found := layout.OTHER_DOOR.match(entry.filename)) else ""
            parts[prefix][entry.filename.removeprefix(prefix)] = entry
        manifest = json.loads(_read(entries, parts[""][layout.MANIFEST]))
        if manifest["format"] > layout.FORMAT_VERSION:
            raise EdgefaceError("A newer edgeface made this backup. Upgrade edgeface here.")
        if len(parts) > MAX_DOORS:
            raise ValueError(f"over {MAX_DOORS} doors")
        lost = [str(key).rpartition("/") for key in manifest["secrets_left_out"]]
        self.left_out_models = [str(name) for name in manifest.get("models_left_out", [])]
        self.doors = [
            SavedDoor(entries, prefix[:-1], files, [k for at, _, k in lost if at == prefix[:-1]])
            for prefix, files in parts.items()
        ]

    @property
    def contents(self) -> Contents:
        return Contents(
            sum(layout.SETTINGS in door.files for door in self.doors),
            sum(len(door.models) for door in self.doors),
            sum(len(door.visit_names) for door in self.doors),
            sum(len(door.gallery) for door in self.doors),
            tuple(f"It lacks {each}, which was damaged." for each in self.left_out_models),
        )


class SavedDoor:
    """One door's part of a backup. The first door has no `name`."""

    def __init__(
        self,
        entries: zipfile.ZipFile,
        name: str,
        files: dict[str, zipfile.ZipInfo],
        lost: list[str],
    ) -> None:
        self.entries, self.name, self.files, self.secrets_left_out = entries, name, files, lost
        self.gallery: dict[str, zipfile.ZipInfo] = {}  # by their paths in it
        self.visit_names: dict[str, list[zipfile.ZipInfo]] = defaultdict(list)
        self._sort_entries()
        self.models = {
            name: parse_model(self.model_bytes(name), f"{name} in the backup")
            for name in (layout.MODEL, layout.PREVIOUS_MODEL)
            if name in files
        }
        if not self.settings(Path()) and self.name:
            raise ValueError(f"{self.name!a} has no settings")
        Removals.model_validate_json(self._removals())
        for _ in self.visits(self.visit_names):
            pass
        for entry in self.gallery.values():
            with entries.open(entry) as file:  # its checksum is compared at its end
                while file.read(CHUNK_BYTES):
                    pass

    def model_bytes(self, name: str) -> bytes:
        return _read(self.entries, self.files[name], MAX_MODEL_BYTES)

    def install(self, replace: bool) -> Install | None:
        """Of its model or, if that was damaged, of the previous one."""
        for name in self.models:
            content, removals = self.model_bytes(name), self._removals()
            return Install(content=content, origin=name, replace=replace, removals=removals)
        return None

    def settings(self, folder: Path) -> Settings | None:
        """As they would be read from a file in `folder`."""
        if layout.SETTINGS not in self.files:
            return None
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, layout.SETTINGS)
            file.write_bytes(_read(self.entries, self.files[layout.SETTINGS]))
            try:
                values = load_settings(file).model_dump(mode="json", exclude_defaults=True)
            except EdgefaceError as error:
                raise EdgefaceError(str(error).replace(f"{scratch}/", "The backup's ")) from None
        return Settings.model_validate(_moved(values, scratch, str(folder.absolute())))

    def visits(self, names: Iterable[str]) -> Iterator[tuple[StoredVisit, list[bytes]]]:
        for name in sorted(names):
            if sum(entry.file_size for entry in self.visit_names[name]) > layout.MAX_VISIT_BYTES:
                raise ValueError(f"{name} is too large")
            record = _read(self.entries, self.files[f"{layout.VISITS}/{name}/{RECORD}"])
            crops = [entry for entry in self.visit_names[name] if entry.filename.endswith(".jpg")]
            crops.sort(key=lambda entry: (len(entry.filename), entry.filename))
            visit = StoredVisit.model_validate_json(record)
            if not FOLDER_NAME.fullmatch(visit.folder_name):
                raise ValueError(f"{name} has an impossible time")
            yield visit, [self.entries.read(entry) for entry in crops]

    def visit_sizes(self) -> dict[str, int]:
        return {name: sum(e.file_size for e in own) for name, own in self.visit_names.items()}

    def size_bytes(self, part: str) -> int:
        return sum(entry.file_size for name, entry in self.files.items() if name.startswith(part))

    def _removals(self) -> bytes:
        entry = self.files.get(layout.REMOVALS)
        return _read(self.entries, entry, MAX_MODEL_BYTES) if entry else b"[]"

    def _sort_entries(self) -> None:
        for name, entry in self.files.items():
            top, _, rest = name.partition("/")
            if visit := VISIT_FILE.fullmatch(name):
                self.visit_names[visit[1]].append(entry)
            elif top == layout.GALLERY and _is_plain(rest.split("/")):
                self.gallery[rest] = entry
            elif name not in SINGLE_FILES:
                raise ValueError(f"{name[:100]!a} has no place in one")
        if {str(each) for path in self.gallery for each in Path(path).parents} & {*self.gallery}:
            raise ValueError("a file has the name of a folder")


def _check_packing(entries: zipfile.ZipFile) -> None:
    listed = entries.infolist()
    if (size_bytes := sum(entry.file_size for entry in listed)) > layout.MAX_GIGABYTES * 1e9:
        raise ValueError(f"over {layout.MAX_GIGABYTES} GB")
    if len(entries.NameToInfo) < len(listed):
        raise ValueError("two files have one name")
    # With neither compression nor overlap, it cannot unpack to more than its own size.
    stored = all(entry.compress_type == zipfile.ZIP_STORED for entry in listed)
    if not stored or size_bytes > entries.start_dir:
        raise ValueError("it has been packed again")


def _read(
    entries: zipfile.ZipFile, entry: zipfile.ZipInfo, max_bytes: int = layout.MAX_SMALL_FILE_BYTES
) -> bytes:
    if entry.file_size > max_bytes:
        raise ValueError(f"{entry.filename!a} is too large")
    return entries.read(entry)


def _is_plain(parts: list[str]) -> bool:
    return 0 < len(parts) < layout.MAX_DEPTH and all(
        part not in ("", ".", "..") and len(part.encode()) <= MAX_NAME_BYTES for part in parts
    )


def _moved(value: object, old: str, new: str) -> object:
    if isinstance(value, dict):
        return {key: _moved(each, old, new) for key, each in value.items()}
    return new + value[len(old) :] if isinstance(value, str) and value.startswith(old) else value
