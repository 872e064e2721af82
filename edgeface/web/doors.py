"""The doors that the page serves: their settings files, and their daemons."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from edgeface.address import shown
from edgeface.control import channel
from edgeface.control.channel import Answer, Ask, Question
from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.model.manifest import read_manifest
from edgeface.settings.edit import save_changes
from edgeface.settings.schema import Settings, load_settings
from edgeface.web.processes import Job, Task
from edgeface.web.words import door_title

ADVICE_S = 5.0  # the doctor stops this long after the last look at the camera
CONFIRMING_S = 15.0
# A form sends all of its fields, so one that is out of date would undo another phone's change.
FORMS: dict[str, Callable[[Settings], object]] = {  # what each shows, by its action. No secrets
    "areas": lambda it: (it.camera.zone, it.camera.ignore),
    "save-broker": lambda it: (shown(it.mqtt.url or ""), it.mqtt.username, it.device),
    "save-camera": lambda it: (
        [shown(each or "") for each in (it.source, it.camera.substream)],
        it.camera.rotation,
        it.ring,
    ),
    "save-recognition": lambda it: (it.web.strictness, it.web.liveness),
    "save-sharing": lambda it: it.home_assistant,
    "save-visits": lambda it: it.visits,
}


class DoorClient:
    """`settings` are the last that could be read, and `error` says why the file's could not."""

    def __init__(self, config: Path, key: str, settings: Settings) -> None:
        self.config, self.key, self.settings = config, key, settings
        self.error: str | None = None
        self._content: bytes | None = None
        self._saving, self._advising = threading.Lock(), threading.Lock()
        self._doctor: Job[object] | None = None
        self._looked_s = 0.0

    @property
    def title(self) -> str:
        return door_title(self.settings.device)

    def facts(self, action: str) -> str:
        """Empty if that form saves no settings."""
        return repr(FORMS[action](self.settings)) if action in FORMS else ""

    def refresh(self) -> None:
        try:
            content = self.config.read_bytes() if self.config.is_file() else None
            if content is None or content != self._content:
                self.settings, self.error = load_settings(self.config), None
                self._content = content
        except (EdgefaceError, OSError) as error:
            self.error, self._content = str(error), None

    def ask(self, what: Ask = "status") -> "Health":
        return Health(self, channel.ask(self.config, Question(ask=what)))

    def wait_for(self, condition: Callable[[Status], object]) -> "Health":
        """For a while. The caller sees whether it has come true."""
        deadline_s = time.monotonic() + CONFIRMING_S
        while (health := self.ask()).status and not condition(health.status):
            if time.monotonic() > deadline_s:
                break
            time.sleep(0.05)
        return health

    def write(self, changes: Mapping[str, object]) -> None:
        with self._saving:
            if changes:
                save_changes(self.config, changes)
            self.refresh()
        self.stop_doctor(after_s=0)  # it has the old zone

    def save(self, changes: Mapping[str, object]) -> "Health":
        """Returns once the door runs with the new settings, or if it does not run at all."""
        self.write(changes)
        health = self.ask("reload")
        if not health.status and self.ask().status:
            raise EdgefaceError("The door has not taken up the change yet. See Health in Settings.")
        if refusal := health.status and health.status.settings_error:
            raise EdgefaceError(
                f"The door refuses its settings, and goes on as before. {refusal} Your change waits"
                " until that is put right."
            )
        return health

    def advice(self) -> Sequence[tuple[str, str, str]]:
        """The doctor's latest findings. It looks only while somebody keeps asking."""
        with self._advising:
            self._looked_s = time.monotonic()
            if not self._doctor:
                task = Task("camera").start("advise", config=self.config)
                self._doctor = Job(task, lambda it: it.result(object))
            return self._doctor.task.progress.findings

    def stop_doctor(self, after_s: float = ADVICE_S) -> None:
        with self._advising:
            if self._doctor and time.monotonic() >= self._looked_s + after_s:
                self._doctor.stop()
                self._doctor = None


@dataclass(frozen=True)
class Health:
    door: DoorClient
    answer: Answer | None

    @property
    def status(self) -> Status | None:
        return self.answer.status if self.answer else None

    @property
    def paused_until(self) -> str | None:
        until = self.status and self.status.paused_until
        return f"{datetime.fromisoformat(until).astimezone():%H:%M %Z}" if until else None

    @cached_property
    def knows_anybody(self) -> bool:
        manifest = read_manifest(self.door.settings.model)
        return bool(manifest.people if manifest else self.status and self.status.model)

    @property
    def why_not_watching(self) -> str | None:
        if self.status is None:
            return "The door is not running."
        if self.paused_until:
            return f"The door is paused until {self.paused_until}."
        if self.status.camera == "standby":
            return self.status.camera_error or "The camera rests until the bell rings."
        return None if self.status.camera == "ok" else self.status.camera_error

    @property
    def state(self) -> tuple[Literal["good", "warn", "bad"], str]:
        status = self.status
        if status is None:
            return "bad", "Not running"
        if self.paused_until:
            return "warn", f"Paused until {self.paused_until}"
        if status.camera_error:
            return "bad", "Camera trouble"
        if not self.knows_anybody:
            return "warn", "Knows nobody yet"
        if status.problem or self.door.error:
            return "warn", "Needs attention"
        if status.camera == "standby":
            hears = status.broker == "connected"
            return ("good", "Waiting for a ring") if hears else ("warn", "Cannot hear the bell")
        return ("good", "Watching") if status.camera == "ok" else ("warn", "Starting")
