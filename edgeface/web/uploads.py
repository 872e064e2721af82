"""How much the page takes, and putting it on the disk. docs/guides/page.md states the limits."""

import shutil
from pathlib import Path
from typing import IO, NamedTuple

from edgeface.errors import EdgefaceError


class BodyLimit(NamedTuple):
    size_bytes: int
    files: int

    def __str__(self) -> str:
        return f"{self.size_bytes / 1e6:,g} MB" + f" or {self.files:,} files" * (self.files > 1)


FORM = BodyLimit(64_000, 0)
PHOTOS = BodyLimit(2_000_000_000, 300)
HEAP = BodyLimit(8_000_000_000, 2000)
ARCHIVE = BodyLimit(8_000_000_000, 1)  # a backup, or a gallery's zip, packed or unpacked
MAX_ARCHIVE_FILES = 20_000
MAX_FILE_BYTES = 200_000_000  # a photo or a video
SPARE_BYTES = 200_000_000  # left free for the door's own use


def write_new(path: Path, content: IO[bytes]) -> Path:
    path.touch(mode=0o600, exist_ok=False)
    with path.open("wb") as file:
        shutil.copyfileobj(content, file)
    return path


def require_space(folder: Path, size_bytes: int) -> None:
    if shutil.disk_usage(folder).free < size_bytes + SPARE_BYTES:
        needed_mb = (size_bytes + SPARE_BYTES) / 1e6
        raise EdgefaceError(f"The door's disk is too full for this: it needs {needed_mb:.0f} MB.")
