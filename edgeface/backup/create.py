"""Making a backup. The door may go on running."""

import json
import shutil
import zipfile
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

from edgeface import __version__
from edgeface.backup import layout
from edgeface.backup.layout import Contents
from edgeface.backup.secrets import as_yaml, without_secrets
from edgeface.control.instances import on_this_board
from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of, check_own, hand_to_sudo_user, remove_stale_drafts, replacing
from edgeface.history import stored
from edgeface.household.journal import settle_if_cut_off
from edgeface.household.photos import files_in
from edgeface.household.removals import read_removals
from edgeface.model.file import parse_model, read_model_file
from edgeface.settings.schema import Settings, load_settings


@dataclass(frozen=True)
class Part:
    """One door. Without a `config`, its settings stay out."""

    prefix: str
    settings: Settings
    config: Path | None
    gallery: Path


def board_parts(
    config: Path | None, model: Path | None = None, gallery: Path | None = None
) -> list[Part]:
    """Every door on the board, the first one first."""
    parts: list[Part] = []
    for door in sorted(on_this_board(config), key=lambda door: door.name):
        settings = load_settings(door.config, model=None if parts else model)
        own = (None if parts else gallery) or settings.layout.gallery
        parts.append(Part(f"door-{door.name}/" if parts else "", settings, door.config, own))
    return parts


def save_backup(path: Path, parts: list[Part]) -> Contents:
    if not path.parent.is_dir():
        raise EdgefaceError(f"Cannot write {path}: the folder {path.parent} does not exist.")
    if any(path.resolve().is_relative_to(part.gallery.resolve()) for part in parts):
        raise EdgefaceError(f"{path} is inside the gallery. Name a file elsewhere.")
    check_own(path, "a backup of edgeface's", layout.is_backup)
    remove_stale_drafts(path.parent)
    try:
        with replacing(path) as file:
            contents = write_backup(file, parts)
    except OSError as error:
        raise EdgefaceError(f"No backup was written to {path}: {error}.") from None
    hand_to_sudo_user(path)
    return contents


def write_backup(file: BinaryIO, parts: list[Part]) -> Contents:
    """`file` need not seek."""
    before = _model_files(parts)
    small, lost, damaged = _settings_and_models(parts)
    manifest = {
        "format": layout.FORMAT_VERSION,
        "version": __version__,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "secrets_left_out": lost,
        "models_left_out": list(damaged),
    }
    notes = [f"Left out, since it may hold a password: {', '.join(lost)}."] * bool(lost)
    done = Contents(
        settings=sum(name.endswith(layout.SETTINGS) for name in small),
        models=sum(name.endswith((layout.MODEL, layout.PREVIOUS_MODEL)) for name in small),
        notes=(*notes, *(f"Left out: {why}" for why in damaged.values())),
    )
    with zipfile.ZipFile(file, "w") as entries:
        archive = Archive(entries)
        for name, content in ({layout.MANIFEST: json.dumps(manifest).encode()} | small).items():
            archive.add(name, content)
        for folder, prefix in _once_each({p.prefix: p.settings.visits_folder for p in parts}):
            with as_owner_of(folder):
                done.visits += _add_visits(archive, folder, prefix + layout.VISITS)
        for folder, prefix in _once_each({part.prefix: part.gallery for part in parts}):
            with as_owner_of(folder):  # so that a link in it reaches no more than its owner can
                for photo in files_in(folder, also=stored.RECORD):
                    path = photo.relative_to(folder).as_posix()
                    archive.copy(f"{prefix}{layout.GALLERY}/{path}", photo)
                    done.gallery_files += 1
    if _model_files(parts) != before:  # its photos and visits may have moved under our hands
        raise EdgefaceError("Somebody was added, renamed or removed meanwhile. Back up again.")
    if str(done) == "nothing":
        raise EdgefaceError("There is nothing to back up. Give --config, --model or --gallery.")
    return done


def _model_files(parts: list[Part]) -> list[tuple[int, int]]:
    files = [part.settings.model.stat() for part in parts if part.settings.model.exists()]
    return [(file.st_ino, file.st_mtime_ns) for file in files]


def _settings_and_models(parts: list[Part]) -> tuple[dict[str, bytes], list[str], dict[str, str]]:
    """The entries by name, the keys that lost a secret, and why any model is left out."""
    entries, lost, damaged = {}, [], {}
    for part in parts:
        if part.config:
            values, keys = without_secrets(part.settings, part.config.absolute().parent)
            entries[part.prefix + layout.SETTINGS] = as_yaml(values)
            lost += [part.prefix + key for key in keys]
    layouts = {part.prefix: part.settings.layout for part in parts}
    for _, prefix in _once_each({prefix: each.model for prefix, each in layouts.items()}):
        settle_if_cut_off(places := layouts[prefix])
        names = layout.MODEL, layout.PREVIOUS_MODEL, layout.REMOVALS
        for name, path in zip(names, (places.model, places.previous, places.removals), strict=True):
            if not path.exists():
                continue
            with as_owner_of(path.parent):
                content = read_model_file(path)
            try:
                if name != layout.REMOVALS:
                    parse_model(content, str(path))
                elif read_removals(path) is None:
                    raise EdgefaceError(f"{path} is damaged.")
                entries[prefix + name] = content
            except EdgefaceError as error:
                damaged[prefix + name] = str(error)
    return entries, lost, damaged


def _once_each(places: dict[str, Path]) -> list[tuple[Path, str]]:
    """What doors share goes into the part of the first that has it."""
    first = {path.resolve(): (path, prefix) for prefix, path in reversed(places.items())}
    return sorted(first.values(), key=lambda each: each[1])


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


def _add_visits(archive: Archive, folder: Path, top: str) -> int:
    count = 0
    for name in sorted(stored.visit_names(folder)) if folder.exists() else []:
        if whole := stored.load_visit(folder / name):
            visit, jpegs = whole
            archive.add(f"{top}/{name}/{stored.RECORD}", visit.record())
            for rank, jpeg in enumerate(jpegs, 1):
                archive.add(f"{top}/{name}/{rank}.jpg", jpeg)
            count += 1
    return count
