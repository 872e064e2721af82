"""Changing model, gallery and history together or not at all, whatever cuts the change off.

All that is new is first written to hidden drafts, beginning with `incoming`. The change is made at
the moment that this file takes the model's place. So whoever finds `incoming` deletes the drafts,
and whoever finds drafts without it finishes the change. Hold the model's folder locked throughout.
"""

import errno
import io
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import BaseModel, ValidationError

from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of, delete, locked, nearest_existing, remove_stale_drafts
from edgeface.history.history import History
from edgeface.history.stored import RECORD, StoredVisit, load_visit
from edgeface.household.layout import ROLES, Layout
from edgeface.household.photos import free_name
from edgeface.model.person import Person


class Steps(BaseModel, defer_build=True):
    """What is left to do once the model is in place. Each can be done twice without harm."""

    take_out: list[tuple[Path, Path]] = []  # to the stage, so that two folders can swap names
    put_in: list[tuple[Path, Path]] = []
    erase: list[Path] = []
    visit_folders: tuple[Path, ...] = ()
    erase_people: list[str] = []
    delete_visits: list[str] = []
    other_folders: list[Path] = []  # of doors with another model, to whom they were a stranger
    label: list[tuple[list[str], Person | None]] = []
    put_back: list[StoredVisit] = []
    add_visits: list[tuple[Path, Path]] = []  # a kept visit, and the folder that it came from
    erase_last: list[Path] = []  # what the other steps still need


class Transaction:
    def __init__(self, layout: Layout, steps: Steps) -> None:
        self._layout, self._steps, self._incoming = layout, steps, layout.draft("incoming")
        self._replaces_model = False

    def stage(
        self, model: bytes | Path | None, previous: bytes | Path | None, removals: bytes | None
    ) -> None:
        """A path is linked, not copied, so a rollback needs no free space."""
        layout, self._replaces_model = self._layout, model is not None
        before = layout.model if self._replaces_model and layout.model.exists() else None
        drafts = {"incoming": model or b"", "before": before, "outgoing": previous}
        with as_owner_of(layout.folder):
            _require_a_clear_way(self._steps)
            for role, content in (drafts | {"removals": removals}).items():
                if content is not None:
                    _write(layout.draft(role), content)

    def stage_photo(self, source: Path, name: str) -> None:
        with source.open("rb") as content, as_owner_of(self._layout.folder):
            make_folders(self._layout.stage)
            _write(self._layout.stage / name, content)

    def stage_steps(self) -> None:
        layout = self._layout
        with as_owner_of(layout.folder):
            if self._steps.model_dump(exclude_defaults=True, exclude={"visit_folders"}):
                _write(layout.draft("steps"), self._steps.model_dump_json().encode())
            _flush(layout.stage, layout.gallery, layout.folder)

    def commit(self) -> None:
        if self._replaces_model:
            self._incoming.replace(self._layout.model)
        else:
            self._incoming.unlink()
        _flush(self._layout.folder)

    def take_back(self) -> None:
        """After `commit`, for a model that a door refuses. `settle` then deletes the rest."""
        with as_owner_of(self._layout.folder):
            self._incoming.touch()
            if (before := self._layout.draft("before")).exists():
                before.replace(self._layout.model)
            elif self._replaces_model:
                self._layout.model.unlink()


def settle_if_cut_off(layout: Layout) -> None:
    """For whoever is about to read the household. It costs nothing if all is well."""
    if layout.has_drafts:
        with locked(layout.folder):
            settle(layout)


def settle(layout: Layout) -> None:
    with as_owner_of(layout.folder):
        if not layout.draft("incoming").exists():
            try:
                _finish(layout)
            except (OSError, EdgefaceError) as error:
                raise EdgefaceError(
                    "The last change is in the model, but not yet in all photos and visits"
                    f" ({error}). Once that is mended, `sudo edgeface people` finishes it."
                ) from error
        for stranded in layout.stage.glob("folder-*"):  # by steps that were damaged, or moved
            stranded.rename(free_name(layout.gallery / "Recovered"))
        delete(layout.stage)
        for role in ROLES:
            layout.draft(role).unlink(missing_ok=True)
        for folder in {layout.folder, layout.gallery, layout.gallery.resolve().parent, layout.page}:
            remove_stale_drafts(folder)


def _finish(layout: Layout) -> None:
    for role, target in (("outgoing", layout.previous), ("removals", layout.removals)):
        with suppress(FileNotFoundError):
            layout.draft(role).replace(target)
    begun, halfway = layout.draft("steps"), layout.draft("moving")
    if begun.exists():
        _move(_read(begun).take_out)
        begun.replace(halfway)
        _flush(layout.folder)
    if not (halfway.exists() or layout.draft("before").exists()):
        return
    steps = _read(halfway)
    _move(steps.put_in)
    for path in steps.erase:
        delete(path)
    for taken, _ in steps.take_out:
        _delete_emptied(taken.parent, layout.gallery)
    for folder in steps.visit_folders or layout.visits:
        _change_visits(History(folder), steps, layout)
    for folder in steps.other_folders:
        History(folder).delete(steps.delete_visits)
    for path in steps.erase_last:
        delete(path)


def _read(draft: Path) -> Steps:
    """If they are damaged, `people` lists what they would have moved or erased."""
    try:
        return Steps.model_validate_json(draft.read_bytes())
    except (FileNotFoundError, ValidationError):
        return Steps()


def _require_a_clear_way(steps: Steps) -> None:
    """Beforehand, since a step that fails after the model has changed cannot be taken back."""
    leaving = [*(source for source, _ in steps.take_out), *steps.erase]
    leaving = [path for path in leaving if os.path.lexists(path)]
    folders = {path.parent for path in leaving}
    for top in (path for path in leaving if not path.is_symlink()):
        folders |= {
            path for path in (top, *top.rglob("*")) if path.is_dir() and not path.is_symlink()
        }
    vacated = [source for source, _ in steps.take_out if source.exists()]
    for _, target in steps.put_in:
        there = nearest_existing(target)
        if any(there.samefile(each) or each in there.parents for each in vacated):
            continue
        if there == target or not there.is_dir():
            raise EdgefaceError(f"Nothing was changed: {there} is in the way. Move it away.")
        folders.add(there)
    for folder in folders:
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK, effective_ids=True):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def _change_visits(history: History, steps: Steps, layout: Layout) -> None:
    history.delete(steps.delete_visits)
    for person in steps.erase_people:
        history.erase(person)
    follow_model(history, layout)
    kept = [load_visit(place) for place, home in steps.add_visits if home == history.folder]
    if visits := list(filter(None, kept)):
        history.add(visits)
    if steps.put_back:
        history.put_back(steps.put_back)
    for visit_ids, owner in steps.label:
        history.correct(visit_ids, owner)


def follow_model(history: History, layout: Layout) -> None:
    """On a full disk this can wait: the door and the next change try again."""
    from edgeface.model.file import model_at  # which the page must not load

    with suppress(EdgefaceError):
        if history.folder.exists() and (model := model_at(layout.model)):
            history.follow(model)


def make_folders(path: Path) -> None:
    """Private at every level, which `mkdir` would make only the last."""
    for folder in (*reversed(path.parents), path):
        if not folder.exists():
            folder.mkdir(mode=0o700)


def _move(pairs: list[tuple[Path, Path]]) -> None:
    for source, target in pairs:
        if os.path.lexists(source):
            make_folders(target.parent)
            shutil.move(source, target)  # a person's folder may be a link to another disk
    _flush(*{path.parent for pair in pairs for path in pair})


def _delete_emptied(folder: Path, gallery: Path) -> None:
    for each in (folder, *folder.parents):
        if gallery in each.parents and {path.name for path in each.glob("*")} <= {RECORD}:
            delete(each)


def _write(draft: Path, content: bytes | Path | BinaryIO) -> None:
    if isinstance(content, Path):
        with suppress(PermissionError):  # Linux links only one's own files; `sudo cp` makes root's
            return draft.hardlink_to(content)
        content = content.read_bytes()
    draft.touch(mode=0o600, exist_ok=False)
    with draft.open("wb") as file:
        shutil.copyfileobj(io.BytesIO(content) if isinstance(content, bytes) else content, file)
        file.flush()
        os.fsync(file.fileno())
    return None


def _flush(*folders: Path) -> None:
    for folder in filter(Path.exists, folders):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
