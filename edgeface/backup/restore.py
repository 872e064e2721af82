"""Putting a backup in place. Where things go is for this machine to say, never for the archive."""

import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO

from edgeface.backup import layout
from edgeface.backup.layout import Report
from edgeface.backup.secrets import as_yaml, for_this_machine
from edgeface.backup.verify import Backup
from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of, check_own, replacing, write_private
from edgeface.history.history import History
from edgeface.model.changes import Changes, changes, likenesses
from edgeface.model.file import MAX_MODEL_BYTES, check_replaceable
from edgeface.model.install import install_model, model_at
from edgeface.settings.schema import SERVICE_CONFIG, Settings, load_settings

HEADING = b"# Restored from a backup. docs/reference/settings.md lists every setting.\n"


@contextmanager
def open_backup(file: Path | BinaryIO) -> Iterator[Backup]:
    """Verifies all of it first."""
    name = file if isinstance(file, Path) else "The file"
    with ExitStack() as cleanup:
        try:
            backup = Backup(cleanup.enter_context(zipfile.ZipFile(file)))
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


@dataclass(frozen=True)
class Plan:
    """What a restore would do. Making one changes nothing."""

    backup: Backup
    settings: Settings  # its model and its folder of visits are the targets
    config: Path | None  # None if the settings file stays as it is
    gallery: Path
    changes: Changes | None  # None unless a model replaces another
    to_fill_in: list[str]


def plan_restore(
    backup: Backup, config: Path | None, model: Path | None = None, gallery: Path | None = None
) -> Plan:
    """With no `config`, the backup's settings are passed over."""
    current = _current_settings(config) if config else None
    saved = backup.settings(config.parent) if config else None
    settings, to_fill_in = current or Settings(), list[str]()
    if config and saved:
        settings, to_fill_in = for_this_machine(saved, backup.secrets_left_out, current, config)
    if model:
        settings = settings.model_copy(update={"model": model.absolute()})
    if backup.models and not (current and current.model == settings.model):
        check_replaceable(settings.model)
    gallery = gallery or layout.gallery_beside(settings)
    if backup.gallery and gallery.exists():
        _check_gallery(gallery.resolve(), [settings.model, settings.visits_folder, config, Path()])
    _check_space(
        backup, {"model": settings.model, "visits/": settings.visits_folder, "gallery/": gallery}
    )
    running, coming = model_at(settings.model), next(iter(backup.models.values()), None)
    difference = changes(likenesses(running), coming) if running and coming else None
    rewrite = config if saved and settings != current else None
    return Plan(backup, settings, rewrite, gallery, difference, to_fill_in)


def restore(plan: Plan) -> Report:
    """Deletes nothing: visits are added, and what is replaced is kept beside its successor."""
    backup, settings, notes = plan.backup, plan.settings, list[str]()
    if plan.config and not os.access(_nearest(plan.config.parent), os.W_OK):
        raise EdgefaceError(f"Cannot write to {plan.config.parent}. Run this with sudo.")
    if backup.gallery:
        with as_owner_of(plan.gallery):
            notes += _restore_gallery(backup, plan.gallery.resolve())
    models = _restore_models(backup, settings.model)
    visits = 0
    if backup.visit_count:
        with as_owner_of(settings.visits_folder):
            visits = History(settings.visits_folder).add(backup.visits())
    if plan.config:
        notes += _restore_settings(settings, plan.config)
    if plan.to_fill_in:
        notes.append(f"A backup holds no passwords. Complete these: {', '.join(plan.to_fill_in)}.")
    return Report(plan.config is not None, models, visits, len(backup.gallery), tuple(notes))


def _current_settings(config: Path) -> Settings | None:
    if not config.exists():
        return None
    try:
        return load_settings(config)
    except EdgefaceError:  # which may be the reason for restoring
        if config != SERVICE_CONFIG:
            key = re.compile(rf"^({'|'.join(Settings.model_fields)}):".encode(), re.MULTILINE)
            check_own(config, "a settings file", key.search)
        config.open("rb").close()  # a lack of rights is no damage
        return None


def _check_gallery(gallery: Path, others: list[Path | None]) -> None:
    if not gallery.is_dir() or any(
        each and each.resolve().is_relative_to(gallery) for each in others
    ):
        raise EdgefaceError(f"{gallery} is not a folder for a gallery alone. Name another.")


def _check_space(backup: Backup, targets: dict[str, Path]) -> None:
    needed: dict[int, int] = {}
    for part, target in targets.items():
        place = _nearest(target)
        disk = place.stat().st_dev
        needed[disk] = needed.get(disk, 0) + backup.size_bytes(part)
        if needed[disk] > shutil.disk_usage(place).free:
            raise EdgefaceError(f"{place} needs {needed[disk] / 1e6:.0f} MB free to restore this.")


def _nearest(path: Path) -> Path:
    return next(each for each in (path.absolute(), *path.absolute().parents) if each.exists())


def _restore_gallery(backup: Backup, gallery: Path) -> list[str]:
    gallery.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # A new folder has no link in it that a file could be written through.
    with tempfile.TemporaryDirectory(dir=gallery.parent, prefix=".edgeface-") as scratch:
        fresh = Path(scratch, layout.GALLERY)
        for entry in backup.gallery:
            path = Path(scratch, entry.filename)
            for folder in reversed(path.relative_to(scratch).parents):
                Path(scratch, folder).mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600, exist_ok=False)
            with backup.entries.open(entry) as source, path.open("wb") as target:
                shutil.copyfileobj(source, target)
        os.sync()
        kept = gallery.rename(_beside(gallery)) if any(gallery.glob("*")) else None
        fresh.replace(gallery)
    return [f"The gallery that was there is now {kept}. Delete it when you are sure."] * bool(kept)


def _restore_models(backup: Backup, path: Path) -> int:
    names = list(backup.models)
    if model_at(path):  # that one becomes the rollback copy
        del names[1:]
    for name in reversed(names):
        with as_owner_of(path):
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        install_model(backup.read(name, MAX_MODEL_BYTES), name, path, configured=True)
    return len(names)


def _restore_settings(settings: Settings, config: Path) -> list[str]:
    config, notes = config.resolve(), []
    config.parent.mkdir(parents=True, exist_ok=True)
    old = config.stat() if config.exists() else None
    if old:
        write_private(kept := _beside(config), config.read_bytes())
        notes.append(f"The settings that were there, with their comments, are now in {kept}.")
    with replacing(config) as file:
        file.write(HEADING + as_yaml(settings.model_dump(mode="json", exclude_defaults=True)))
        if os.geteuid() == 0:  # the service must still be able to read it
            owner = old or _nearest(settings.model.parent).stat()
            os.fchown(file.fileno(), old.st_uid if old else 0, owner.st_gid)
            os.fchmod(
                file.fileno(), old.st_mode & 0o770 if old else 0o640 if owner.st_gid else 0o600
            )
    return notes


def _beside(path: Path) -> Path:
    name = f"{path.name}.before-{datetime.now():%Y-%m-%d_%H%M%S}"
    while path.with_name(name).exists():
        name += "+"
    return path.with_name(name)
