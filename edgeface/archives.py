"""Opening a zip that may be made by anybody."""

import zipfile
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from edgeface.errors import EdgefaceError

ENTRY_BYTES = 400  # of the zip's table, on average: a long path, and what packers add
TABLE_ENTRIES, TABLE_BYTES = 4, 5  # in the record at a zip's end


def open_zip(file: BinaryIO | Path, max_files: int) -> zipfile.ZipFile:
    """zipfile reads the whole table before it can count, which takes 600 bytes an entry."""
    with file.open("rb") if isinstance(file, Path) else nullcontext(file) as content:
        end = zipfile._EndRecData(content)  # type: ignore[attr-defined]
    if not end or (end[TABLE_ENTRIES] <= max_files and end[TABLE_BYTES] <= max_files * ENTRY_BYTES):
        archive = zipfile.ZipFile(file)
        if len(archive.infolist()) <= max_files:
            return archive
    raise EdgefaceError(f"The zip has over {max_files:,} files.")
