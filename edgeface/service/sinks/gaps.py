"""Noting in the history when the door is blind, paused or stopped."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from edgeface.control.status import Status
from edgeface.history.gaps import ALIVE, GapLog, State, StateChange
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Phase, Snapshot
from edgeface.service.worker import Worker
from edgeface.trouble import Trouble

MAX_WAITING_CHANGES = 100


class Gaps(Sink):
    """Unless it `keeps` them, it only closes what an earlier run has left open."""

    def __init__(self, log: GapLog, keeps: bool) -> None:
        self._log, self._keeps = log, keeps
        self._worker = Worker("gaps", MAX_WAITING_CHANGES)
        self._last: tuple[State, str | None] | None = None
        self._alive_s = time.monotonic()
        self._trouble = Trouble("Noting when the door cannot see")

    def show(self, snapshot: Snapshot) -> None:
        if not self._keeps:
            self._note("unrecorded")
        elif snapshot.phase is Phase.STOPPING:
            self._note("stopped")
        elif snapshot.phase is Phase.SWITCHING:
            self._note("unrecorded")
        elif state := _state(snapshot.status):
            self._note(*state)
        if self._keeps and time.monotonic() - self._alive_s >= ALIVE.total_seconds():
            self._alive_s = time.monotonic()
            self._later(self._log.show_life)

    def close(self) -> None:
        self._worker.close()

    def _note(self, state: State, reason: str | None = None) -> None:
        if (state, reason) != self._last:
            self._last = state, reason
            change = StateChange(time=datetime.now(UTC), state=state, reason=reason)
            self._later(partial(self._log.note, change))

    def _later(self, action: Callable[[], None]) -> None:
        def attempt() -> None:
            try:
                action()
            except OSError as error:
                self._trouble.report(f"Cannot note when the door is blind: {error.strerror}.")

        self._worker.submit(attempt)


def _state(status: Status) -> tuple[State, str | None] | None:
    """None until the camera has answered."""
    if status.paused:
        return "paused", None
    if status.model_error and not status.model:
        return "blind", "no model"
    if status.camera in ("missing", "stalled", "frozen"):
        return "blind", f"camera {status.camera}"
    if status.camera == "standby" and status.camera_error:
        return "blind", "the camera did not wake"
    return None if status.camera == "starting" else ("watching", None)
