"""The gallery as a zip: a folder for each person, as on a laptop."""

import os
import re
import stat
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from edgeface.archives import open_zip
from edgeface.backup.layout import MANIFEST
from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import LITTER_NAMES, MAX_DEPTH, MAX_MEMBERS, is_media
from edgeface.gallery.names import folder_for
from edgeface.household.draft import new_person
from edgeface.household.edits import Add, Skipped, Who
from edgeface.household.journal import make_folders
from edgeface.household.photos import STRANGERS, files_in, free_name
from edgeface.household.roster import read_roster
from edgeface.settings.schema import load_settings
from edgeface.web.results import CHUNK_BYTES, UnpackedGallery
from edgeface.web.uploads import (
    ARCHIVE,
    MAX_ARCHIVE_FILES,
    MAX_FILE_BYTES,
    require_space,
    write_new,
)

TOP = "gallery"
UTF8_FLAG = 0x800
MAX_PACKING = 20  # photos hardly shrink, and even a bitmap of one not by this much
ALWAYS_FITS_BYTES = 50_000_000

Entries = list[tuple[tuple[str, ...], zipfile.ZipInfo]]


def write_zip(config: Path, descriptor: int) -> None:
    root = load_settings(config).layout.gallery
    with (
        os.fdopen(descriptor, "wb", CHUNK_BYTES) as stream,
        zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive,
    ):
        for path in files_in(root):
            name = f"{TOP}/{path.relative_to(root)}".encode(errors="backslashreplace").decode()
            archive.write(path, name)


def unpack(config: Path, archive: Path) -> UnpackedGallery:
    """Into a folder beside the zip."""
    roster, root = read_roster(load_settings(config).layout), free_name(archive.with_name(TOP))
    known = {each.person.name for each in (*roster.members, *roster.former)}
    root.mkdir(mode=0o700)
    try:
        with archive.open("rb") as file, open_zip(file, MAX_ARCHIVE_FILES) as entries:
            photos = _photos(entries, known)
            _check_size(entries, photos, root)
            skipped = _unpack(entries, photos, root)
    except EdgefaceError as error:
        raise EdgefaceError(f"Nothing was imported. {error}") from None
    except Exception as error:  # zipfile's errors share no base class
        cause = getattr(error, "strerror", None) or "it is damaged, encrypted or not a zip"
        raise EdgefaceError(f"Nothing was imported: {cause}.") from None
    archive.unlink()
    edits = [
        Add(who=Who(name=folder.name), files=sorted(folder.iterdir()), optional=True)
        for folder in sorted(root.iterdir())
    ]
    if not edits:
        raise EdgefaceError("Nothing was imported: no folder of the zip has a person's name.")
    return UnpackedGallery(edits=edits, skipped=skipped)


def _photos(archive: zipfile.ZipFile, known: Collection[str]) -> Entries:
    if MANIFEST in archive.namelist():  # its folders would become people called gallery and visits
        raise EdgefaceError("This is a backup. Restore it under Settings.")
    photos = []
    for entry in archive.infolist():
        name = _name(entry).replace("\\", "/")
        parts = PurePosixPath(name).parts
        if re.match(r"/|\w:/", name) or ".." in parts or stat.S_ISLNK(entry.external_attr >> 16):
            raise EdgefaceError("The zip has a link, or a path that leads out of it.")
        if len(parts) > MAX_DEPTH + 2:
            raise EdgefaceError(f"The zip has folders nested over {MAX_DEPTH} deep.")
        is_litter = any(part[0] == "." or part.lower() in LITTER_NAMES for part in parts)
        if is_media(Path(name)) and not (is_litter or entry.is_dir()):
            photos.append((parts, entry))
    if _has_top_folder([parts for parts, _ in photos], known):
        photos = [(parts[1:], entry) for parts, entry in photos]
    if photos := [(parts, entry) for parts, entry in photos if len(parts) > 1]:
        return photos
    raise EdgefaceError("The zip needs a folder for each person, with their photos inside.")


def _has_top_folder(paths: list[tuple[str, ...]], known: Collection[str]) -> bool:
    """The gallery's own folder, as against one person with recordings, which are named by date."""
    tops, below = {path[0] for path in paths}, {path[1] for path in paths if len(path) > 2}
    if len(tops) != 1 or not below or (top := tops.pop()) in known:
        return False
    has_people = any(name in known or not re.search(r"\d", name) for name in below)
    return TOP in top.lower() or (has_people and all(len(path) > 2 for path in paths))


def _name(entry: zipfile.ZipInfo) -> str:
    """macOS writes UTF-8 without saying so."""
    if not entry.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            return entry.filename.encode("cp437").decode()
    return entry.filename


def _check_size(archive: zipfile.ZipFile, photos: Entries, place: Path) -> None:
    """zipfile reads no more of an entry than it declares."""
    sizes = [entry.file_size for _, entry in photos]
    if max(sizes) > MAX_FILE_BYTES:
        raise EdgefaceError(f"The zip has a file of over {MAX_FILE_BYTES / 1e6:g} MB.")
    if sum(sizes) > min(ARCHIVE.size_bytes, ALWAYS_FITS_BYTES + MAX_PACKING * archive.start_dir):
        raise EdgefaceError(
            f"It unpacks to over {ARCHIVE.size_bytes / 1e9:g} GB or {MAX_PACKING} times its size."
        )
    require_space(place, sum(sizes))


def _unpack(archive: zipfile.ZipFile, photos: Entries, root: Path) -> list[Skipped]:
    """Returns the folders that are nobody's, such as those that `sort` left unnamed."""
    tops, skipped = sorted({parts[0] for parts, _ in photos}), []
    folders: dict[str, Path] = {}
    for top in tops:
        try:
            name = STRANGERS.id if top.strip().casefold() == STRANGERS.id else new_person(top).name
        except EdgefaceError:
            skipped.append(Skipped(file=top, reason="not a name that a person can have"))
            continue
        if len(folders) > MAX_MEMBERS:
            raise EdgefaceError(f"The limit is {MAX_MEMBERS} people.")
        folders[top] = folder_for(root, name)
        folders[top].mkdir(mode=0o700, exist_ok=True)
    for (top, *inner, name), entry in photos:
        if folder := folders.get(top):
            make_folders(folder := folder.joinpath(*inner))
            with archive.open(entry) as content:
                write_new(free_name(folder / name), content)
    return skipped
