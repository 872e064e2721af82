"""Making a backup. The door may go on running."""

import json
import shutil
import zipfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from edgeface import __version__
from edgeface.backup import layout
from edgeface.backup.layout import Report
from edgeface.backup.secrets import as_yaml, without_secrets
from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of, check_own, hand_to_sudo_user, replacing
from edgeface.history import stored
from edgeface.model.file import MAX_MODEL_BYTES, parse_model
from edgeface.model.install import previous_of
from edgeface.settings.schema import Settings


def save_backup(path: Path, settings: Settings, config: Path | None, gallery: Path) -> Report:
    if not path.parent.is_dir():
        raise EdgefaceError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if path.resolve().is_relative_to(gallery.resolve()):
        raise EdgefaceError(f"{path} is inside the gallery. Name a file elsewhere.")
    check_own(path, "a backup of edgeface's", layout.is_backup)
    with replacing(path) as file:
        report = write_backup(file, settings, config, gallery)
    hand_to_sudo_user(path)
    return report


def write_backup(file: BinaryIO, settings: Settings, config: Path | None, gallery: Path) -> Report:
    """`file` need not seek. `config` is where the settings came from; without it they stay out."""
    values, lost = without_secrets(settings, config.absolute().parent) if config else ({}, [])
    manifest = {
        "format": layout.FORMAT_VERSION,
        "version": __version__,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "secrets_left_out": lost,
    }
    notes = [f"Left out, since it may hold a password: {', '.join(lost)}."] if lost else []
    with zipfile.ZipFile(file, "w") as entries:
        archive = Archive(entries)
        archive.add(layout.MANIFEST, json.dumps(manifest).encode())
        if config:
            archive.add(layout.SETTINGS, as_yaml(values))
        models = _add_models(archive, settings.model, notes)
        with as_owner_of(settings.visits_folder):
            visits = _add_visits(archive, settings.visits_folder)
        with as_owner_of(gallery):  # so that a link in it reaches no more than its owner can
            photos = list(_files(gallery, ())) if gallery.is_dir() else []
            for photo in photos:
                archive.copy(f"{layout.GALLERY}/{photo.relative_to(gallery).as_posix()}", photo)
    if not (config or models or visits or photos):
        raise EdgefaceError("There is nothing to back up. Give --config, --model or --gallery.")
    return Report(config is not None, models, visits, len(photos), tuple(notes))


class Archive:
    """Refuses to grow into a backup that could not be restored."""

    def __init__(self, entries: zipfile.ZipFile) -> None:
        self._entries, self._size_bytes = entries, 0
        self._time = max(datetime.now(), datetime(1980, 1, 1)).timetuple()[:6]  # zip's first day

    def add(self, name: str, content: bytes) -> None:
        self._entries.writestr(self._entry(name, len(content)), content)

    def copy(self, name: str, path: Path) -> None:
        entry = self._entry(name, path.stat().st_size)
        with path.open("rb") as source, self._entries.open(entry, "w") as target:
            shutil.copyfileobj(source, target)

    def _entry(self, name: str, size_bytes: int) -> zipfile.ZipInfo:
        self._size_bytes += size_bytes
        too_many = len(self._entries.filelist) >= layout.MAX_FILES
        if too_many or self._size_bytes > layout.MAX_GIGABYTES * 1e9:
            raise EdgefaceError(
                f"A backup holds at most {layout.MAX_FILES:,} files and {layout.MAX_GIGABYTES} GB."
            )
        if name.count("/") >= layout.MAX_DEPTH:
            raise EdgefaceError(f"{name} is nested over {layout.MAX_DEPTH} deep. Move it up.")
        entry = zipfile.ZipInfo(name.encode(errors="backslashreplace").decode(), self._time)
        entry.file_size, entry.external_attr = size_bytes, 0o600 << 16
        return entry


def _add_models(archive: Archive, model: Path, notes: list[str]) -> int:
    count = 0
    for name, path in ((layout.MODEL, model), (layout.PREVIOUS_MODEL, previous_of(model))):
        if path.exists():
            with as_owner_of(path.parent), path.open("rb") as file:
                content = file.read(MAX_MODEL_BYTES + 1)
            try:
                parse_model(content, str(path))
            except EdgefaceError as error:
                notes.append(f"Left out: {error}")
            else:
                archive.add(name, content)
                count += 1
    return count


def _add_visits(archive: Archive, folder: Path) -> int:
    count = 0
    for name in sorted(stored.visit_names(folder)) if folder.exists() else []:
        if whole := stored.load_visit(folder / name):
            visit, jpegs = whole
            archive.add(f"{layout.VISITS}/{name}/{stored.RECORD}", visit.record())
            for rank, jpeg in enumerate(jpegs, 1):
                archive.add(f"{layout.VISITS}/{name}/{rank}.jpg", jpeg)
            count += 1
    return count


def _files(folder: Path, parents: tuple[Path, ...]) -> Iterator[Path]:
    """Links are followed as training follows them, except into a folder that contains them."""
    parents = (*parents, folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") and path.name not in (stored.RECORD, layout.LEFT_OUT):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not any(each.is_relative_to(path.resolve()) for each in parents):
            yield from _files(path, parents)
