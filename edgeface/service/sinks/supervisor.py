"""The daemon's state for systemd, and the status file for other programs on the device."""

from pathlib import Path

from edgeface import systemd
from edgeface.control.status import Status, write_status
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Phase, Snapshot
from edgeface.service.worker import Worker
from edgeface.trouble import Trouble

NOTIFICATIONS = {Phase.RUNNING: "READY=1", Phase.STOPPING: "STOPPING=1"}


class Supervisor(Sink):
    """Says nothing, and writes nothing, unless something has changed."""

    def __init__(self, status_file: Path | None) -> None:
        self._file = status_file
        self._phase = Phase.STARTING
        self._status: Status | None = None
        # A job writes the newest status, so one in hand and one waiting are enough.
        self._worker = Worker("status", max_waiting=2)
        self._trouble = Trouble("Writing the status")

    def show(self, snapshot: Snapshot) -> None:
        if snapshot.phase is not self._phase and snapshot.phase in NOTIFICATIONS:
            systemd.notify(NOTIFICATIONS[snapshot.phase])
        self._phase = snapshot.phase
        if (status := snapshot.status) != self._status:
            self._status = status
            fine = f"Camera {status.camera}, model {status.model}"
            if status.paused:
                fine = f"Paused until {status.paused_until}"
            systemd.notify(f"STATUS={status.problem or fine}")
            self._worker.submit(self._write)

    def close(self) -> None:
        self._worker.close()

    def _write(self) -> None:
        try:
            if self._file and self._status:
                write_status(self._status, self._file)
        except OSError as error:
            self._trouble.report(f"Cannot write {self._file}: {error.strerror}.")
