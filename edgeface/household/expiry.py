"""How long an edit can be undone. The page clears out the rest, so this needs no numpy."""

import time
from pathlib import Path

from edgeface.files import delete
from edgeface.household.layout import Layout

UNDO_S = 600.0
MAX_KEPT = 50
RECORD = "inverse.json"


def is_fresh(folder: Path) -> bool:
    record = folder / RECORD
    return record.exists() and abs(time.time() - record.stat().st_mtime) < UNDO_S


def forget_expired(layout: Layout) -> None:
    """Under the household's lock, and with no change left to finish."""
    folders = sorted(layout.undo.glob("*"), key=lambda folder: -folder.stat().st_mtime)
    for rank, folder in enumerate(folders):
        if rank >= MAX_KEPT or not is_fresh(folder):
            delete(folder)
