"""When each door could not have seen a visitor: a file a door, with a line for each change."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, ValidationError

from edgeface.files import write_private

FOLDER = "gaps"
ALIVE = timedelta(minutes=15)  # how often a door touches its file, so that a power cut has a time
SHORTEST = timedelta(seconds=1)  # a reload is no gap
MAX_LINES = 5000
NO_WARNING = f"without warning, up to {ALIVE.seconds // 60} minutes later than shown"

State = Literal["watching", "blind", "paused", "stopped", "unrecorded"]


class StateChange(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    time: AwareDatetime
    state: State
    reason: str | None = None


@dataclass(frozen=True)
class Gap:
    device: str
    state: State
    reason: str | None
    time: datetime  # of its start
    until: datetime | None  # None while it lasts


class GapLog:
    """One door's side. Its methods wait for the disk, and raise OSError."""

    def __init__(self, store: Path, device: str, max_age_days: float) -> None:
        self._file = store / FOLDER / f"{device}.jsonl"
        self._max_age = timedelta(max_age_days)
        self._lines: int | None = None

    def note(self, change: StateChange) -> None:
        if change.state == "unrecorded" and not self._file.exists():
            return
        if self._lines is None or self._lines >= 2 * MAX_LINES:
            self._rewrite(change)
            return
        with self._file.open("ab") as file:
            file.write(_line(change))
        self._lines += 1

    def show_life(self) -> None:
        with suppress(FileNotFoundError):
            os.utime(self._file)

    def _rewrite(self, change: StateChange) -> None:
        earlier = _changes(self._file, has_ended=self._lines is None)[-MAX_LINES:]
        pairs = zip(earlier, [*earlier[1:], change], strict=False)
        kept = [each for each, after in pairs if change.time - after.time < self._max_age]
        for folder in (self._file.parent.parent, self._file.parent):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(self._file, b"".join(map(_line, [*kept, change])))
        self._lines = len(kept) + 1


def read_gaps(store: Path) -> Iterator[Gap]:
    for file in sorted((store / FOLDER).glob("[!.]*.jsonl")):
        changes = _changes(file, has_ended=False)
        for change, after in zip_longest(changes, changes[1:]):
            is_long = after is None or after.time - change.time >= SHORTEST
            if is_long and change.state not in ("watching", "unrecorded"):
                until = after.time if after else None
                yield Gap(file.stem, change.state, change.reason, change.time, until)


def _changes(file: Path, has_ended: bool) -> list[StateChange]:
    """`has_ended` if it is known that the door which wrote them no longer runs."""
    changes = []
    try:
        lines, alive = (
            file.read_bytes().splitlines(),
            datetime.fromtimestamp(file.stat().st_mtime, UTC),
        )
    except FileNotFoundError:
        return []
    for line in lines:
        with suppress(ValidationError):  # a power cut can tear one
            changes.append(StateChange.model_validate_json(line))
    is_open = changes and changes[-1].state not in ("stopped", "unrecorded")
    if is_open and (has_ended or datetime.now(UTC) - alive > 2 * ALIVE):
        changes.append(
            StateChange(time=max(alive, changes[-1].time), state="stopped", reason=NO_WARNING)
        )
    return changes


def _line(change: StateChange) -> bytes:
    return change.model_dump_json(exclude_none=True).encode() + b"\n"
