"""Noticing a flipped bit in the index. SQLite checks the structure of its file, but not the rows.

Call these only under the folder's lock: closing a file ends all of the process's locks on it.
"""

import zlib
from contextlib import suppress
from pathlib import Path

COMMITS = slice(24, 28)  # SQLite's header counts them here
CHUNK_BYTES = 2**18


def sum_file(index: Path) -> Path:
    return index.with_name(f"{index.name}-sum")


def save_sum(index: Path) -> None:
    with suppress(OSError), sum_file(index).open("r+b") as file:  # in place, for a full disk
        file.write(_sum(index))


def is_intact(index: Path) -> bool | None:
    """None if a change was cut off, so that the sum is of another state of the file."""
    journal = index.with_name(f"{index.name}-journal")
    if not sum_file(index).exists() or (journal.exists() and journal.stat().st_size):
        return None
    then, now = sum_file(index).read_bytes(), _sum(index)
    return then == now if then[:4] == now[:4] else None


def _sum(index: Path) -> bytes:
    with index.open("rb") as file:
        chunk, crc = file.read(CHUNK_BYTES), 0
        commits = chunk[COMMITS].ljust(4)
        while chunk:
            chunk, crc = file.read(CHUNK_BYTES), zlib.crc32(chunk, crc)
    return commits + crc.to_bytes(4)
