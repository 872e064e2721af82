"""One program, kept running as systemd keeps the units in systemd/."""

import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from edgeface.errors import BadSettings

log = logging.getLogger(__name__)

START_S, WATCHDOG_S, RESTART_S, STOP_S = 90.0, 30.0, 5.0, 20.0


class Program:
    def __init__(
        self, name: str, command: Sequence[str], config: Path, env: Mapping[str, str]
    ) -> None:
        self._name, self._config = name, config
        self._command = [*command, "--config", str(config)]
        self._notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM | socket.SOCK_NONBLOCK)
        self._notices.bind("")  # Linux chooses an abstract name
        notify = f"@{self._notices.getsockname()[1:].decode()}"
        self._env = {**os.environ, **env, "NOTIFY_SOCKET": notify}
        self._process: subprocess.Popen[bytes] | None = None
        self._due_s = 0.0  # of its next sign of life, or else of its next start
        self._started_with = b""
        self._has_bad_settings = self.is_well = False

    def tend(self) -> None:
        now_s = time.monotonic()
        with suppress(BlockingIOError):
            while True:
                if self._notices.recv(64) in (b"READY=1", b"WATCHDOG=1") and self._process:
                    self.is_well, self._due_s = True, now_s + WATCHDOG_S
        if not self._process:
            is_hopeless = self._has_bad_settings and self._settings() == self._started_with
            if now_s >= self._due_s and not is_hopeless:
                self._started_with, self._due_s = self._settings(), now_s + START_S
                self._process = subprocess.Popen(self._command, env=self._env, process_group=0)
        elif (code := self._process.poll()) is not None:
            self._has_bad_settings = code == BadSettings.exit_code
            when = "once its settings have changed" if self._has_bad_settings else "in a moment"
            log.warning("%s has ended with status %d, and starts again %s.", self._name, code, when)
            self._process, self.is_well, self._due_s = None, False, now_s + RESTART_S
        elif now_s > self._due_s:
            log.warning("%s hangs, and is killed.", self._name)
            # A door answers the first by printing where it hangs.
            self._process.send_signal(signal.SIGABRT if self.is_well else signal.SIGKILL)
            self.is_well, self._due_s = False, now_s + RESTART_S

    def _settings(self) -> bytes:
        with suppress(OSError):
            return self._config.read_bytes()
        return b""


def stop(programs: Sequence[Program]) -> None:
    processes = [each._process for each in programs if each._process]
    deadline_s = time.monotonic() + STOP_S
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, deadline_s - time.monotonic()))
        process.kill()
    for each in programs:
        each._notices.close()
