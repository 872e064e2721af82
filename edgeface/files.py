"""Writing files that hold personal data, without harming anybody else's."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from edgeface.errors import EdgefaceError

HEAD_BYTES = 4096  # a file's mark lies within these
FEW_FILES = 10  # for more, waiting for all of the disk is quicker than waiting for each
DRAFT = ".edgeface-"  # hidden, so that training passes over it


def write_private(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_all_private(contents: Mapping[Path, bytes]) -> None:
    """With one wait for the disk, if they are many. The caller has the folders to itself."""
    if len(contents) <= FEW_FILES:
        for path, content in contents.items():
            write_private(path, content)
        return
    drafts = {path: path.with_name(f"{DRAFT}{path.name}") for path in contents}
    try:
        for path, draft in drafts.items():
            draft.unlink(missing_ok=True)
            with create_private(draft) as file:
                file.write(contents[path])
        os.sync()
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
        raise


def create_private(path: Path | str) -> BinaryIO:
    """A new file, which only its owner can read."""
    return os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Replace `path` with a file that only its owner can read. A crash leaves the old one whole."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=DRAFT)
    try:
        with os.fdopen(descriptor, "wb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)  # tells `remove_stale_drafts` that it is in use
            yield file
            file.flush()
            os.fsync(descriptor)
            Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A hidden folder that is deleted afterwards, unless it has been moved."""
    with tempfile.TemporaryDirectory(prefix=DRAFT, dir=parent) as draft, locked(Path(draft)):
        yield Path(draft)


def remove_stale_drafts(folder: Path) -> None:
    """Those that a killed process left behind. One that is being written is locked."""
    for draft in folder.glob(f"{DRAFT}*"):
        with suppress(OSError), ExitStack() as cleanup:
            descriptor = os.open(draft, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            cleanup.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            delete(draft)


def delete(path: Path) -> None:
    """A file, a link or a whole folder, if it is there."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def nearest_existing(path: Path) -> Path:
    return next(each for each in (path.absolute(), *path.absolute().parents) if each.exists())


def check_own(path: Path, kind: str, is_own: Callable[[bytes], object]) -> None:
    """Refuse to replace a file unless it is empty, or `is_own` knows its first bytes as `kind`."""
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
        if not head or is_own(head):
            return
    raise EdgefaceError(
        f"{path} exists and is not {kind}, so it is left alone. Name another file, or move it away."
    )


def hand_to_sudo_user(path: Path) -> None:
    """Or whoever asked for the file could not fetch it."""
    if os.geteuid() == 0 and "SUDO_UID" in os.environ:
        os.chown(path, int(os.environ["SUDO_UID"]), -1, follow_symlinks=False)


@contextmanager
def as_owner_of(path: Path) -> Iterator[None]:
    """Under sudo, act as the service, which must be able to use the result."""
    with ExitStack() as cleanup:
        if os.geteuid() == 0:
            owner = nearest_existing(path).stat()
            if owner.st_uid != 0:
                cleanup.callback(os.setegid, os.getegid())
                os.setegid(owner.st_gid)
                cleanup.callback(os.seteuid, 0)
                os.seteuid(owner.st_uid)
        yield


@contextmanager
def locked(folder: Path) -> Iterator[int]:
    """One change at a time in `folder`, among processes and threads. Yields its descriptor."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield descriptor
    finally:
        os.close(descriptor)
