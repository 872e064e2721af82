"""What the tasks tell the page, besides the household's own answers."""

from pathlib import Path

from edgeface.household.edits import Add, Effects, Skipped, Value

# Of a download. The task and the page wake each other for every one, and on a busy board each
# waking waits for a core.
CHUNK_BYTES = 2**20


class Progress(Value, frozen=True):
    text: str = ""
    done: int = 0
    total: int = 0
    findings: tuple[tuple[str, str, str], ...] = ()  # the doctor's: state, subject and text


class UnpackedGallery(Value, frozen=True):
    edits: list[Add]
    skipped: list[Skipped]


class FaceGroup(Value, frozen=True):
    crops: list[Path]  # the most typical first
    digests: list[str]  # of each, as the model notes them
    photos: int
    suggestion: str  # a member's key, or empty
    may_be: set[int]  # the groups, by number, that may be the same person


class SortedHeap(Value, frozen=True):
    groups: list[FaceGroup]  # the most frequent first
    skipped: list[Skipped]
    max_relatives: int


class DoorRestore(Value, frozen=True):
    device: str
    is_new: bool
    effects: Effects  # with nobody brought back
    lines: list[str]  # all that changes, but for the single settings
    settings: list[tuple[str, str, str]]  # the key, its old value and its new one
    to_fill_in: list[str]


class RestorePreview(Value, frozen=True):
    contents: str
    doors: list[DoorRestore]
    conflict: str = ""  # why it can be restored only by dropping what was done at the door
