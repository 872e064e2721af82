"""The photos and videos of an album: folders, single files, and exports that are still zipped."""

import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from edgeface.archives import open_zip
from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import CLOUD_SUFFIX, Note, is_litter, is_media
from edgeface.media.kinds import is_video

MAX_FILES = 20_000
MAX_ENTRIES = 200_000  # with sidecars, folders and all else
WORK = ".edgeface-sort"  # marks a folder that `sort` wrote, whose crops are nobody's album
PREVIEWS = {"thumbs", "encoded-video"}  # Immich's smaller copies
APPLE_LIBRARY, APPLE_ORIGINALS = ".photoslibrary", {"originals", "masters"}
OTHER_ARCHIVES = {".7z", ".gz", ".rar", ".tar", ".tgz"}


@dataclass(frozen=True, eq=False)
class AlbumFile:
    path: Path  # for a zipped file, the archive's path and then its own
    zipped: tuple[zipfile.ZipFile, zipfile.ZipInfo] | None = None
    beside_a_photo: bool = False  # a video with a photo's name, as half of a Live Photo has

    @property
    def size_bytes(self) -> int:
        return self.zipped[1].file_size if self.zipped else self.path.stat().st_size


@dataclass
class Album:
    files: list[AlbumFile] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)


def scan_album(places: Sequence[Path], max_files: int = MAX_FILES) -> Album:
    """No picture is opened, so an album that is too large is refused at once."""
    album, names = Album(), ", ".join(map(str, places))
    entries = (entry for place in places for entry in _entries(place))
    for number, entry in enumerate(entries):
        if isinstance(entry, Note):
            album.skipped.append(entry)
        elif entry:
            album.files.append(entry)
        if len(album.files) > max_files or number >= MAX_ENTRIES:
            what = f"{max_files:,} photos and videos, or {MAX_ENTRIES:,} files of any kind"
            raise EdgefaceError(
                f"{names} has more than the limit of {what}. Choose a part, such as the last year "
                "or two: recent photos serve the door best."
            )
    if not album.files:
        cause = "".join(f" {path}: {reason}." for path, reason in album.skipped[:1])
        raise EdgefaceError(f"{names} has no photos or videos.{cause}")
    stills = {each.path.with_suffix("") for each in album.files if not is_video(each.path)}
    album.files = [
        replace(each, beside_a_photo=is_video(each.path) and each.path.with_suffix("") in stills)
        for each in album.files
    ]
    return album


def _entries(place: Path) -> Iterator[AlbumFile | Note | None]:
    """None for whatever is passed over in silence, which still counts towards the limit."""
    if not place.exists():
        raise EdgefaceError(f"{place} does not exist.")
    pending, visited = [place], set[Path]()
    while pending:
        path = pending.pop()
        if not os.access(path, os.R_OK | os.X_OK * path.is_dir()):
            yield Note(path, "cannot be read" if path.exists() else "a link to a file that is gone")
        elif path.is_dir():
            if path.resolve() not in visited and not (path / WORK).exists():
                visited.add(path.resolve())
                for entry in sorted(path.iterdir(), reverse=True):
                    pending += [] if _is_passed_over(entry) else [entry]
                    yield None
        elif path.suffix.lower() == ".zip" and path.is_file():
            yield from _zipped(path)
        else:
            yield AlbumFile(path) if is_media(path) and path.is_file() else _not_media(path)


def _zipped(path: Path) -> Iterator[AlbumFile | Note | None]:
    try:
        archive = open_zip(path, MAX_ENTRIES)
    except EdgefaceError:
        yield Note(path, f"has over {MAX_ENTRIES:,} files. Unpack it, and choose a part")
        return
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        yield Note(path, "is damaged or cut short. Download it again")
        return
    for member in sorted(archive.infolist(), key=lambda each: each.filename):
        within = Path(*(part for part in re.split(r"[/\\]", member.filename) if part != ".."))
        if member.is_dir() or any(map(_is_passed_over, (within, *within.parents))):
            yield None
        else:
            file = AlbumFile(path / within, (archive, member))
            yield file if is_media(within) else _not_media(file.path)


def _is_passed_over(path: Path) -> bool:
    name = path.name.lower()
    in_library = path.parent.suffix.lower() == APPLE_LIBRARY
    return is_litter(path) or name in PREVIEWS or (in_library and name not in APPLE_ORIGINALS)


def _not_media(path: Path) -> Note:
    if path.suffix == CLOUD_SUFFIX:
        return Note(path, "still in iCloud; download it")
    if path.suffix.lower() in {*OTHER_ARCHIVES, ".zip"}:
        return Note(path, "an archive that must be unpacked first")
    return Note(path, "not a kind of photo or video that edgeface reads")
