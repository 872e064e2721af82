"""The pause: when it ends, and the one small file through which it outlasts the process.

It is timed on the clock that counts from the boot, which nobody can set. The time of day is asked
only how long the board was off, and only if it was synchronized both before and after.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from edgeface.files import write_private
from edgeface.history.clock import clock_is_synchronized
from edgeface.service.worker import Worker
from edgeface.settings.mqtt import MAX_PAUSE_HOURS
from edgeface.trouble import Trouble

log = logging.getLogger(__name__)

BOOT_ID = Path("/proc/sys/kernel/random/boot_id")
SAVE_EVERY_S = 600.0  # the most that a power cut can lose of the time already served
MIN_SAVE_GAP_S = 1.0  # a flood of commands must not wear out the card
SAVE_WAIT_S = 0.5
CLOCK_JUMP_S = 60.0


class BootMoment(NamedTuple):
    boot: str
    uptime_s: float
    wall_s: float
    synchronized: bool


class Term(BaseModel, frozen=True, allow_inf_nan=False, defer_build=True):
    """What was left of a pause at some moment."""

    left_s: float = Field(le=MAX_PAUSE_HOURS * 3600)
    boot: str
    uptime_s: float
    ends_wall_s: float | None = None  # only from a synchronized clock
    was_off: bool = False  # for a time that is not yet known, so `left_s` may be too long

    def at(self, now: BootMoment) -> "Term":
        rebooted = now.boot != self.boot
        left_s = self.left_s - max(0, now.uptime_s - (0 if rebooted else self.uptime_s))
        ends_wall_s, was_off = self.ends_wall_s, self.was_off or rebooted
        if now.synchronized:
            if was_off and ends_wall_s is not None:
                left_s = min(left_s, ends_wall_s - now.wall_s)
            ends_wall_s, was_off = now.wall_s + left_s, False
        return Term(
            left_s=left_s,
            boot=now.boot,
            uptime_s=now.uptime_s,
            ends_wall_s=ends_wall_s,
            was_off=was_off,
        )


@cache
def _boot() -> str:
    return BOOT_ID.read_text().strip() if BOOT_ID.exists() else ""


def now() -> BootMoment:
    synchronized = clock_is_synchronized()  # first, in case the clock is being set just now
    return BootMoment(_boot(), time.monotonic(), time.time(), synchronized)


class PauseTimer:
    """For the loop's thread. Without a `file`, a pause ends with the process."""

    def __init__(self, file: Path | None = None, clock: Callable[[], BootMoment] = now) -> None:
        self._file, self._clock = file, clock
        self._term = _read(file) if file else None
        self._saved_s = float("-inf")
        self._is_unsaved = False
        self._until_s = 0.0
        self._worker: Worker | None = None  # most doors never pause
        self._trouble = Trouble("Saving the pause")

    @property
    def until(self) -> datetime | None:
        """The end as a time of day, to show to people. None while the door is not paused."""
        return datetime.fromtimestamp(round(self._until_s), UTC) if self._term else None

    def begin(self, hours: float) -> None:
        moment, left_s = self._clock(), min(hours, MAX_PAUSE_HOURS) * 3600
        self._term = Term(left_s=left_s, boot=moment.boot, uptime_s=moment.uptime_s)
        self._is_unsaved, self._until_s = True, 0.0
        self.tick()

    def end(self) -> None:
        self._is_unsaved |= self._term is not None
        self._term = None
        self.tick()

    def tick(self) -> None:
        """Call this every second or so."""
        if not (self._term or self._is_unsaved):
            return
        moment = self._clock()
        if self._term:
            self._term = self._term.at(moment)
            until_s = moment.wall_s + self._term.left_s
            if self._term.left_s <= 0:
                self._term, self._is_unsaved = None, True
            elif abs(until_s - self._until_s) > CLOCK_JUMP_S:
                self._until_s, self._is_unsaved = until_s, True
        if moment.uptime_s - self._saved_s >= (
            MIN_SAVE_GAP_S if self._is_unsaved else SAVE_EVERY_S
        ):
            self._saved_s = moment.uptime_s
            self._save()

    def move(self, file: Path) -> None:
        """Follow a door whose name or folder has changed."""
        old, self._file = self._file, file
        if old != file and (self._term or self._is_unsaved):
            self._save()
            self._store(old, None)

    def close(self) -> None:
        if self._term or self._is_unsaved:
            self._save()
        if self._worker:
            self._worker.close()

    def _save(self) -> None:
        self._is_unsaved = not self._store(self._file, self._term)

    def _store(self, file: Path | None, term: Term | None) -> bool:
        """Waits a moment, so that a pause that has been confirmed is on a healthy card."""
        if file is None:
            return True
        self._worker = self._worker or Worker("pause", max_waiting=2)
        done = threading.Event()
        if taken := self._worker.submit(partial(self._write, file, term, done)):
            done.wait(SAVE_WAIT_S)
        return taken

    def _write(self, file: Path, term: Term | None, done: threading.Event) -> None:
        try:
            if term:
                write_private(file, term.model_dump_json().encode())
                file.chmod(0o644)  # a run under sudo must not hide it from the service
            else:
                file.unlink(missing_ok=True)
            folder = os.open(file.parent, os.O_RDONLY)
            try:
                os.fsync(folder)  # or a power cut could undo the change
            finally:
                os.close(folder)
        except OSError as error:
            self._trouble.report(
                f"Cannot write {file}: {error.strerror}. A restart may undo the last change of"
                " the pause."
            )
        done.set()


def _read(file: Path) -> Term | None:
    try:
        return Term.model_validate_json(file.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValidationError):
        log.warning("%s cannot be read as a pause, so the door is watching.", file)
        return None
