"""The folders of a gallery: who is in it, and which files make up each recording."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from edgeface.errors import EdgefaceError
from edgeface.media.kinds import is_photo, is_video
from edgeface.model.person import STRANGERS_FOLDER, Person, person_named

MAX_MEMBERS = 500
MAX_FILES = 100_000
MAX_DEPTH = 8
LITTER_NAMES = {
    *("thumbs.db", "desktop.ini", "ehthumbs.db", "$recycle.bin", "system volume information"),
    *("icon\r", "__macosx", "@eadir", "#recycle", "lost+found", "archive_browser.html"),
}
LITTER_SUFFIXES = {".aae", ".json", ".mp", ".thm", ".xmp"}  # what photo apps keep beside a photo
CLOUD_SUFFIX = ".icloud"  # a hidden stand-in for a file that has not been downloaded
LAYOUT = "Make one folder for each person in it, named after them, with their photos inside."
# What `edgeface sort` writes. Neither is a person until the owner renames it.
OTHERS_FOLDER, UNNAMED_FOLDER = "_others", re.compile(r"unnamed-\d\d+( maybe .+)?")
CROP_OF_A_VIDEO = re.compile(r"(?s)(.+-[0-9a-f]{8})-\d+\.\ds-\d+\.jpg")


class Note(NamedTuple):
    path: Path
    reason: str


@dataclass(frozen=True)
class Recording:
    """A subfolder, a video or its crops, a single photo or a Live Photo."""

    path: Path
    files: tuple[Path, ...]


@dataclass
class Gallery:
    root: Path
    members: dict[Person, list[Recording]] = field(default_factory=dict)
    strangers: list[Recording] = field(default_factory=list)  # each is one person
    skipped: list[Note] = field(default_factory=list)
    unnamed: list[Path] = field(default_factory=list)  # the most frequent face first
    file_count: int = 0  # photos and videos
    entries_seen: int = 0


def scan_gallery(root: Path, max_members: int = MAX_MEMBERS) -> Gallery:
    if not root.is_dir():
        problem = "is not a folder" if root.exists() else "does not exist"
        raise EdgefaceError(f"The gallery {root} {problem}. {LAYOUT}")
    gallery = Gallery(root)
    folders: dict[str, Path] = {}
    for path in _entries(root):
        if not path.is_dir():
            if is_media(path):
                gallery.skipped.append(Note(path, "not in a person's folder"))
        elif path.name.strip().casefold() == STRANGERS_FOLDER:
            gallery.strangers += _recordings(path, gallery)
        elif UNNAMED_FOLDER.fullmatch(path.name):
            gallery.unnamed.append(path)
        elif path.name != OTHERS_FOLDER:
            person = person_named(path.name)
            if (twin := folders.setdefault(person.id, path)) != path:
                raise EdgefaceError(
                    f"The folders {twin.name!r} and {path.name!r} would both get the id "
                    f"{person.id!r}. Rename one, or merge them if they are the same person."
                )
            if len(folders) > max_members:
                raise EdgefaceError(f"{root} has more than the limit of {max_members} people.")
            gallery.members[person] = _with_crops_joined(_recordings(path, gallery))
    if not gallery.members:
        raise EdgefaceError(f"The gallery {root} is empty: it has no people. {_remedy(gallery)}")
    gallery.members = dict(sorted(gallery.members.items(), key=lambda item: item[0].id))
    return gallery


def has_people(root: Path) -> bool:
    names = (path.name for path in _entries(root) if path.is_dir())
    reserved = (OTHERS_FOLDER, STRANGERS_FOLDER)
    return any(not UNNAMED_FOLDER.fullmatch(n) and n.casefold() not in reserved for n in names)


def unnamed_folder(number: str, maybe: str = "") -> str:
    return f"unnamed-{number} maybe {maybe}" if maybe else f"unnamed-{number}"


def _remedy(gallery: Gallery) -> str:
    if gallery.unnamed:
        return f"Rename each member's folder, such as {gallery.unnamed[0].name!r}, to their name."
    return f"{LAYOUT} `edgeface sort` makes those folders from a heap of photos."


def is_media(path: Path) -> bool:
    return is_photo(path) or is_video(path)


def _entries(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not is_litter(path))


def is_litter(path: Path) -> bool:
    name, suffix = path.name.lower(), path.suffix.lower()
    hidden = name.startswith(".") and suffix != CLOUD_SUFFIX
    return hidden or name in LITTER_NAMES or (suffix in LITTER_SUFFIXES and not path.is_dir())


def _recordings(folder: Path, gallery: Gallery) -> list[Recording]:
    found = {path: tuple(_files(path, gallery)) for path in _entries(folder)}
    found = {path: files for path, files in found.items() if files}
    # A Live Photo is saved as a photo and a video of the same moment, under the same name.
    stills = {path.stem: path for path in found if is_photo(path)}
    for path in list(found):
        if is_video(path) and path.stem in stills:
            found[stills[path.stem]] += found.pop(path)
    return [Recording(path, files) for path, files in found.items()]


def _with_crops_joined(recordings: list[Recording]) -> list[Recording]:
    """Those that `sort` took from one video must neither test each other nor outvote photos."""
    joined: dict[str, Recording] = {}
    for each in recordings:
        crop = CROP_OF_A_VIDEO.fullmatch(each.path.name)
        first = joined.get(key := crop[1] if crop else each.path.name, Recording(each.path, ()))
        joined[key] = Recording(first.path, first.files + each.files)
    return list(joined.values())


def _files(path: Path, gallery: Gallery, parents: tuple[Path, ...] = ()) -> Iterator[Path]:
    gallery.entries_seen += 1
    if gallery.entries_seen > MAX_FILES:
        raise EdgefaceError(f"{gallery.root} has more than the limit of {MAX_FILES} files.")
    if path.is_dir():
        if any(above.is_relative_to(path.resolve()) for above in (*parents, path.parent.resolve())):
            gallery.skipped.append(Note(path, "a link to a folder that contains it"))
        elif len(parents) >= MAX_DEPTH:
            raise EdgefaceError(f"{path} is nested more than {MAX_DEPTH} folders deep. Move it up.")
        elif not os.access(path, os.R_OK | os.X_OK):
            gallery.skipped.append(Note(path, "cannot be read: Permission denied"))
        else:
            for entry in _entries(path):
                yield from _files(entry, gallery, (*parents, path.resolve()))
    elif is_media(path) and path.is_file():
        gallery.file_count += 1
        yield path
    elif path.suffix == CLOUD_SUFFIX:
        gallery.skipped.append(Note(path, "still in iCloud; download it"))
    elif not path.exists():
        gallery.skipped.append(Note(path, "a link to a file that is gone"))
    else:
        gallery.skipped.append(Note(path, "not a kind of photo or video that edgeface reads"))
