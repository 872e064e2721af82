"""Checking the settings file whenever it changes, and trying it out on a reload.

Both happen on a thread, while the door keeps watching with the settings that it has.
"""

import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from queue import Empty, SimpleQueue

from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.service.commands import Commands, Confirm, RereadModel, SettingsChecked, Switch
from edgeface.service.model_watch import ModelWatch, stamp
from edgeface.settings.schema import Settings
from edgeface.sources import open_source

log = logging.getLogger(__name__)

INSIST = "If the setting is right, restart the service."
LOOK_S = 1.0
FIRST_PICTURE_S = 25.0  # longer than a stream may take to open


class SettingsWatch:
    """`status` tells what is working now, and so must not be given up for what is not."""

    def __init__(
        self,
        file: Path | None,
        load: Callable[[], Settings],
        current: Switch,
        status: Callable[[], Status],
        commands: Commands,
    ) -> None:
        self._file = file if file and file.is_file() else None  # a pipe can be read only once
        self._load, self._current = load, current
        self._status, self._commands = status, commands
        self._seen = stamp(self._file) if self._file else None
        self._refused: tuple[Settings, str] | None = None
        self._reloads: SimpleQueue[Future[None]] = SimpleQueue()

    def start(self) -> None:
        threading.Thread(target=self._watch, name="settings", daemon=True).start()

    def reload(self) -> Future[None]:
        """A signal handler may call this. It is done when the status tells the outcome."""
        self._commands.put(RereadModel())
        self._reloads.put(done := Future[None]())
        return done

    def _watch(self) -> None:
        while True:
            try:
                done = self._reloads.get(timeout=LOOK_S)
            except Empty:
                if self._has_changed():
                    self._examine(self._recall_refusal)
            else:
                self._has_changed()
                self._examine(self._apply)
                self._commands.put(Confirm(done))

    def _has_changed(self) -> bool:
        seen, self._seen = self._seen, stamp(self._file) if self._file else None
        return self._seen != seen

    def _examine(self, action: Callable[[Settings], None]) -> None:
        try:
            action(self._load())
        except EdgefaceError as error:
            log.warning("%s Keeping the last settings.", error)
            self._commands.put(SettingsChecked(str(error)))
        else:
            self._commands.put(SettingsChecked(None))

    def _recall_refusal(self, settings: Settings) -> None:
        if self._refused and self._refused[0] == settings:
            raise EdgefaceError(self._refused[1])

    def _apply(self, settings: Settings) -> None:
        self._refused = None
        # A camera in trouble may have been mended, so it is opened again at once.
        is_sound = self._status().camera in ("ok", "starting", "standby")
        if settings == self._current.settings and is_sound:
            log.info("Reloaded: the settings are unchanged.")
            return
        try:
            models = self._try_model(settings.model)
            self._try_source(settings)
            self._try_broker(settings)
        except EdgefaceError as error:
            self._refused = settings, str(error)
            raise
        log.info("Reloaded: starting again with the new settings.")
        self._current = Switch(settings, models)
        self._commands.put(self._current)

    def _try_model(self, path: Path) -> ModelWatch:
        if path == self._current.models.path:
            return self._current.models
        models = ModelWatch(path)
        if models.error and self._current.models.model:
            raise EdgefaceError(f"The new model cannot be used. {models.error}")
        return models

    def _try_source(self, settings: Settings) -> None:
        same = device_of(settings.source) == device_of(self._current.settings.source)
        if same or settings.ring.watch_s or self._status().camera == "missing":
            return
        try:
            _require_a_picture(settings)
        except EdgefaceError as error:
            raise EdgefaceError(f"{error} {INSIST}") from None

    def _try_broker(self, settings: Settings) -> None:
        mqtt, is_working = settings.mqtt, self._status().broker == "connected"
        if not mqtt.url or mqtt == self._current.settings.mqtt or not is_working:
            return
        from edgeface.mqtt.connection import Connection, visitor_id

        try:
            with Connection(mqtt, visitor_id()):
                pass
        except EdgefaceError as error:
            raise EdgefaceError(f"The new broker cannot be used. {error} {INSIST}") from None


def _require_a_picture(settings: Settings) -> None:
    try:
        with open_source(settings.source, settings.camera) as source:
            deadline_s = time.monotonic() + FIRST_PICTURE_S
            while source.read(LOOK_S) is None:
                if time.monotonic() > deadline_s:
                    raise EdgefaceError("It gives no picture.")
    except (EdgefaceError, EOFError, OSError) as error:
        cause = error if isinstance(error, EdgefaceError) else "It cannot be read."
        raise EdgefaceError(f"The new source cannot be used. {cause}") from None


def device_of(source: str) -> str:
    """A camera that is in use cannot be tried under another of its names."""
    if source.isdecimal():
        source = f"/dev/video{source}"
    if source.lower().startswith("picamera"):
        return "picamera"
    return os.path.realpath(source) if source.startswith("/dev/") else source
