"""The doors that the page serves: their settings files, and their daemons."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from edgeface.control import channel
from edgeface.control.channel import Answer, Ask, Question
from edgeface.control.instances import PATTERN
from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.settings.edit import save_changes
from edgeface.settings.schema import Settings, load_settings
from edgeface.web.children import Job

ADVICE_S = 5.0  # after the last look at the camera, the doctor goes home


class Door:
    """`settings` are the last that could be read, and `error` says why the file's could not."""

    def __init__(self, config: Path, key: str = "") -> None:
        self.config, self.key = config, key
        self.settings = Settings(device="unknown")
        self.error: str | None = None
        self._content: bytes | None = None
        self._saving = threading.Lock()
        self._doctor, self._looked_s = Job("advise"), 0.0
        self.refresh()

    @property
    def title(self) -> str:
        return title_of(self.settings.device)

    def refresh(self) -> None:
        try:
            content = self.config.read_bytes() if self.config.is_file() else None
            if content is None or content != self._content:
                self.settings, self.error = load_settings(self.config), None
                self._content = content
        except (EdgefaceError, OSError) as error:
            self.error, self._content = str(error), None

    def ask(self, what: Ask = "status") -> Answer | None:
        return channel.ask(self.config, Question(ask=what))

    def wait_for(self, condition: Callable[[Status], object], timeout_s: float) -> bool:
        """Also true if the daemon is not running."""
        deadline_s = time.monotonic() + timeout_s
        while (answer := self.ask()) and not condition(answer.status):
            if time.monotonic() > deadline_s:
                return False
            time.sleep(0.05)
        return True

    def save(self, changes: Mapping[str, object]) -> None:
        if not changes:
            return
        with self._saving:
            save_changes(self.config, changes)
            self.refresh()
        self._doctor.stop()  # it has the old zone
        if not all(key.startswith("web.") for key in changes):
            self.ask("reload")

    def advice(self) -> list[list[str]]:
        """The doctor's latest findings. It looks only while somebody keeps asking."""
        self._looked_s = time.monotonic()
        if not self._doctor.error and self._doctor.start(self.config):
            threading.Thread(target=self._dismiss_doctor, daemon=True).start()
        return self._doctor.progress.get("findings", [])

    def _dismiss_doctor(self) -> None:
        while (left_s := self._looked_s + ADVICE_S - time.monotonic()) > 0:
            time.sleep(left_s)
        self._doctor.stop()
        self._doctor.error = None


@dataclass(frozen=True)
class Health:
    door: Door
    answer: Answer | None

    @property
    def status(self) -> Status | None:
        return self.answer.status if self.answer else None

    @property
    def paused_until(self) -> datetime | None:
        until = self.status and self.status.paused_until
        return datetime.fromisoformat(until).astimezone() if until else None

    @property
    def state(self) -> tuple[Literal["good", "warn", "bad"], str]:
        status = self.status
        if status is None:
            return "bad", "Not running"
        if until := self.paused_until:
            return "warn", f"Paused until {until:%H:%M}"
        if status.camera_error:
            return "bad", "Camera trouble"
        if not status.model:
            return "warn", "Knows nobody yet"
        if status.problem or self.door.error:
            return "warn", "Needs attention"
        return ("good", "Watching") if status.camera == "ok" else ("warn", "Starting")


def other_configs(config: Path) -> dict[str, Path]:
    """Those that `scripts/install --door NAME` puts beside the first, by name."""
    paths = sorted(config.parent.glob(PATTERN))
    return {path.stem.partition("-")[2]: path for path in paths if path != config}


def title_of(device: str) -> str:
    words = device.replace("-", " ").replace("_", " ")
    return words[:1].upper() + words[1:]
