"""The folder that `edgeface sort` writes: a subfolder for each group, and a contact sheet."""

import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.gallery.folders import OTHERS_FOLDER, is_litter, unnamed_folder
from edgeface.gallery.names import folder_for
from edgeface.pages import render
from edgeface.sorting.album import WORK, Album
from edgeface.sorting.groups import Group, Sorting

SHEET = "contact-sheet.html"


class SheetPart(NamedTuple):
    folder: str
    group: Group | None
    links: list[str]


class SortedFolder:
    """Its hidden work folder has `faces` during the search, then `ready`, and at last `sorted`."""

    def __init__(self, root: Path, album: Album) -> None:
        self.root, self.sheet, self.faces = root, root / SHEET, root / WORK / "faces"
        self._ready, self._mark = root / WORK / "ready", root / WORK / "sorted"
        # Names alone would not do, since every camera begins at IMG_0001.
        files = sorted((each.path.name, each.size_bytes) for each in album.files)
        self._album = hashlib.sha256(ascii(files).encode()).hexdigest()

    @contextmanager
    def opened(self) -> Iterator[bool]:
        """Yields whether the album is sorted already. A folder with anything else is refused."""
        is_new = not (self.root / WORK).is_dir()
        if is_new and self.root.exists() and not _is_empty_folder(self.root):
            raise EdgefaceError(
                f"{self.root} is not empty, so it is left alone. Name a new folder."
            )
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.root / WORK).mkdir(mode=0o700, exist_ok=True)
        with (self.root / WORK / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise EdgefaceError(f"Another `edgeface sort` is writing {self.root}.") from None
            if self._mark.exists():
                self._finish()
                if self._mark.read_text() != self._album:
                    raise EdgefaceError(
                        f"{self.root} holds the faces of other photos, so it is left alone. Sort "
                        "into a new folder, with --model to have the names suggested."
                    )
            yield self._mark.exists()

    def write(self, sorting: Sorting) -> list[str]:
        """Returns each group's folder. Only the crops are left afterwards, and no features."""
        shutil.rmtree(self._ready, ignore_errors=True)
        self._ready.mkdir()
        digits = max(2, len(str(len(sorting.groups))))
        sections = [
            self._section(self._name(group, f"{number:0{digits}}"), group, group.crops)
            for number, group in enumerate(sorting.groups, 1)
        ]
        if others := [crop for each in sorting.others for crop in each.crops]:
            sections.append(self._section(OTHERS_FOLDER, None, others))
        (self._ready / SHEET).touch(mode=0o600)
        (self._ready / SHEET).write_bytes(render("edgeface.sorting", SHEET, sections=sections))
        write_private(self._mark, self._album.encode())
        self._finish()
        return [section.folder for section in sections if section.group]

    def _name(self, group: Group, number: str) -> str:
        if group.suggestion:
            with suppress(EdgefaceError):  # a name from elsewhere need not do for a folder
                name = folder_for(self._ready, group.suggestion.name).name
                return name if group.is_best_match else unnamed_folder(number, name[:50])
        return unnamed_folder(number)

    def _section(self, folder: str, group: Group | None, crops: list[Path]) -> SheetPart:
        (self._ready / folder).mkdir(mode=0o700)
        for crop in crops:  # copied, so that a kill here loses nothing
            shutil.copy(crop, self._ready / folder)
        return SheetPart(folder, group, [quote(os.fsencode(f"{folder}/{c.name}")) for c in crops])

    def _finish(self) -> None:
        """Can be done again after a kill."""
        for entry in sorted(self._ready.glob("*")):
            entry.rename(self.root / entry.name)
        for done in (self._ready, self.faces):
            shutil.rmtree(done, ignore_errors=True)


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and all(map(is_litter, path.iterdir()))
