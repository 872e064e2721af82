"""What a backup holds, and its limits. See docs/guides/backup.md."""

import re
from dataclasses import dataclass

from edgeface.household.words import counted

FORMAT_VERSION = 2  # added the removals and the other doors
MANIFEST = "edgeface-backup.json"  # the first entry, and so the file's mark
SETTINGS = "config.yaml"
MODEL, PREVIOUS_MODEL = "model.edgeface", "model.edgeface.previous"
REMOVALS = "model.edgeface.removed"
VISITS, GALLERY = "visits", "gallery"
# Each further door has a folder, with its settings and whatever it does not share.
OTHER_DOOR = re.compile(r"door-[^/]{1,100}/")

MAX_FILES = 1_000_000
MAX_GIGABYTES = 100
MAX_DEPTH = 12
MAX_SMALL_FILE_BYTES = 64_000  # the manifest, the settings and a visit's record
MAX_VISIT_BYTES = 50_000_000
VISITS_WAIT = (
    ". The visits were not added, since the running door refuses its settings file. Once it runs"
    " with that, restore again"
)


@dataclass
class Contents:
    """What went into a backup, or came out of one."""

    settings: int = 0
    models: int = 0
    visits: int = 0
    gallery_files: int = 0
    notes: tuple[str, ...] = ()  # sentences that the owner should read
    visits_wait: bool = False

    def __str__(self) -> str:
        counts = {
            "model": self.models,
            "stored visit": self.visits,
            "gallery file": self.gallery_files,
        }
        doors = f" of {self.settings} doors" * (self.settings > 1)
        parts = [counted(count, what) for what, count in counts.items() if count]
        text = ", ".join([f"the settings{doors}"] * bool(self.settings) + parts) or "nothing"
        return text + VISITS_WAIT * self.visits_wait


def is_backup(head: bytes) -> bool:
    return head.startswith(b"PK\3\4") and head[30:].startswith(MANIFEST.encode())
