"""The gallery as a zip: a folder for each person, as on a laptop."""

import os
import re
import stat
import zipfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import LITTER_NAMES, MAX_MEMBERS, is_media
from edgeface.settings.schema import load_settings
from edgeface.web.album import MAX_DEPTH, Album, files_in, free_name, require_space, write_new
from edgeface.web.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_FILES, MAX_FILE_BYTES
from edgeface.web.places import Places
from edgeface.web.records import Roster

TOP = "gallery"
UTF8_FLAG = 0x800
MAX_PACKING = 20  # photos hardly shrink, and even a bitmap of one not by this much
ALWAYS_FITS_BYTES = 50_000_000

Entries = list[tuple[tuple[str, ...], zipfile.ZipInfo]]


def export_gallery(config: Path, descriptor: int) -> None:
    root = Places.of(load_settings(config)).gallery
    with (
        os.fdopen(descriptor, "wb") as stream,
        zipfile.ZipFile(stream, "w", strict_timestamps=False) as archive,
    ):
        for path in files_in(root):
            name = f"{TOP}/{path.relative_to(root)}".encode(errors="backslashreplace").decode()
            archive.write(path, name)


def import_gallery(config: Path, descriptor: int) -> dict[str, int]:
    """It adds to the gallery, and only once all of it has been unpacked."""
    places = Places.of(load_settings(config))
    album, roster = Album(places.gallery), Roster.read(places.model)
    known = {each.name for each in (roster.people if roster else [])}
    known |= {folder.path.name for folder in album.folders().values()}
    with os.fdopen(descriptor, "rb") as file, album.draft() as draft:
        try:
            with zipfile.ZipFile(file) as archive:
                photos = _photos(archive, known)
                _check_size(archive, photos, draft)
                _unpack(archive, photos, Album(draft))
        except EdgefaceError as error:
            raise EdgefaceError(f"Nothing was imported. {error}") from None
        except Exception as error:  # zipfile's errors share no base class
            cause = getattr(error, "strerror", None) or "it is damaged, encrypted or not a zip"
            raise EdgefaceError(f"Nothing was imported: {cause}.") from None
        moves = {folder: album.folder_named(folder.name).path for folder in draft.iterdir()}
        if len({*moves.values(), *(each.path for each in album.folders().values())}) > MAX_MEMBERS:
            raise EdgefaceError(f"Nothing was imported: the limit is {MAX_MEMBERS} people.")
        for folder, place in moves.items():
            album.merge(folder, place)
    return {"folders": len(moves), "files": len(photos)}


def _photos(archive: zipfile.ZipFile, known: Collection[str]) -> Entries:
    if len(archive.infolist()) > MAX_ARCHIVE_FILES:
        raise EdgefaceError(f"The zip has over {MAX_ARCHIVE_FILES:,} files.")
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
    if sum(sizes) > min(MAX_ARCHIVE_BYTES, ALWAYS_FITS_BYTES + MAX_PACKING * archive.start_dir):
        raise EdgefaceError(
            f"It unpacks to over {MAX_ARCHIVE_BYTES / 1e9:g} GB or {MAX_PACKING} times its size."
        )
    require_space(place, sum(sizes))


def _unpack(archive: zipfile.ZipFile, photos: Entries, draft: Album) -> None:
    folders: dict[str, Path] = {}
    for (person, *inner, name), entry in photos:
        if len(folders) > MAX_MEMBERS:
            raise EdgefaceError(f"The limit is {MAX_MEMBERS} people.")
        folder = folders[person] = folders.get(person) or draft.folder_named(person).path
        for part in ("", *inner):
            (folder := folder / part).mkdir(mode=0o700, exist_ok=True)
        with archive.open(entry) as content:
            write_new(free_name(folder / name), content)
