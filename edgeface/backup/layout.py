"""What a backup holds, and its limits. See docs/guides/backup.md."""

from dataclasses import dataclass
from pathlib import Path

from edgeface.settings.schema import Settings

FORMAT_VERSION = 1
MANIFEST = "edgeface-backup.json"  # the first entry, and so the file's mark
SETTINGS = "config.yaml"
MODEL, PREVIOUS_MODEL = "model.edgeface", "model.edgeface.previous"
VISITS, GALLERY = "visits", "gallery"
LEFT_OUT = ".left-out"  # in the gallery folder of somebody whom a sync has erased

MAX_FILES = 1_000_000
MAX_GIGABYTES = 100
MAX_DEPTH = 12
MAX_SMALL_FILE_BYTES = 64_000  # the manifest, the settings and a visit's record
MAX_VISIT_BYTES = 50_000_000


@dataclass(frozen=True)
class Report:
    """What went into a backup, or came out of one."""

    settings: bool
    models: int
    visits: int
    gallery_files: int
    notes: tuple[str, ...] = ()  # sentences that the owner should read

    def __str__(self) -> str:
        counts = {
            "model": self.models,
            "stored visit": self.visits,
            "gallery file": self.gallery_files,
        }
        parts = [f"{count} {what}{'s' * (count > 1)}" for what, count in counts.items() if count]
        return ", ".join(["the settings"] * self.settings + parts) or "nothing"


def is_backup(head: bytes) -> bool:
    return head.startswith(b"PK\3\4") and head[30:].startswith(MANIFEST.encode())


def gallery_beside(settings: Settings) -> Path:
    return settings.model.parent / GALLERY
