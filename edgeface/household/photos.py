"""The door's own gallery: the photos that were added there, in a folder for each person."""

import hashlib
import itertools
import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from edgeface.errors import EdgefaceError
from edgeface.model.person import STRANGERS_FOLDER, Person, person_named

STRANGERS = Person(STRANGERS_FOLDER, "Known strangers", STRANGERS_FOLDER)
MAX_DEPTH = 12
MAX_STEM = 50


def folders_in(gallery: Path) -> dict[Person, Path]:
    """With the strangers', but without any whose name no person can have."""
    found = {}
    for path in sorted(gallery.glob("[!.]*/")):
        with suppress(EdgefaceError):
            found[person_of(path.name)] = path
    return found


def person_of(folder_name: str) -> Person:
    is_strangers = folder_name.strip().casefold() == STRANGERS_FOLDER
    return STRANGERS if is_strangers else person_named(folder_name)


def folder_name(person: Person) -> str:
    return STRANGERS_FOLDER if person == STRANGERS else person.name


def files_in(folder: Path, parents: tuple[Path, ...] = (), also: str = "") -> Iterator[Path]:
    """Those that are not hidden, and any called `also`. Links are followed, but not in a circle."""
    parents = (*parents, folder.resolve())
    with suppress(FileNotFoundError):  # it may be moved meanwhile
        for path in sorted(folder.iterdir()):
            if path.name.startswith(".") and path.name != also:
                continue
            if path.is_file():
                yield path
            elif path.is_dir() and len(parents) <= MAX_DEPTH:
                real = path.resolve()
                if not any(each.is_relative_to(real) for each in parents):
                    yield from files_in(path, parents, also)


def photo_key(path: Path) -> str:
    """Names a photo and its thumbnail. It stays the same when its person is renamed."""
    file = path.stat()
    facts = path.name, file.st_ino, file.st_size, file.st_mtime_ns
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:20]


def plain_name(name: str) -> str:
    """A name from outside is only a suggestion."""
    last = PurePosixPath(name.replace("\\", "/")).name
    path = Path(re.sub(r"[^\w .()-]", "_", last).strip(" .") or "photo")
    return path.stem[:MAX_STEM] + path.suffix[:10]


def free_name(path: Path, taken: Collection[Path] = ()) -> Path:
    numbered = (path.with_stem(f"{path.stem} ({number})") for number in itertools.count(2))
    names = itertools.chain([path], numbered)
    return next(each for each in names if not (os.path.lexists(each) or each in taken))
