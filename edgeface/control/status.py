"""How the service is doing, for the `health` topic and for other programs on the device."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path

from edgeface import __version__


@dataclass(frozen=True)
class Status:
    source: str  # without its password
    camera: str = "starting"  # then ok, standby, ended, or one of the sources' faults
    camera_error: str | None = None  # beside "ok", only that the picture needs turning
    fps: float = 0.0  # frames a second that reach the loop
    model: str | None = None  # the id of the model in use
    model_error: str | None = None  # why the file on disk is not in use
    settings_error: str | None = None  # why the settings file is not fit for the next start
    paused: bool = False
    paused_until: str | None = None  # in UTC, by this device's clock
    refusals: int = 0  # model files refused since the start
    visits_model: str | None = (
        None  # every visit from before this model is on disk, if any are kept
    )
    broker: str | None = None  # connecting, connected or failing; None without a broker
    broker_error: str | None = None
    version: str = __version__
    pid: int = 0

    @property
    def problem(self) -> str | None:
        return self.settings_error or self.camera_error or self.model_error or self.broker_error

    def health(self) -> dict[str, object]:
        local = ("refusals", "visits_model", "broker", "broker_error", "pid")
        return {key: value for key, value in asdict(self).items() if key not in local}


def status_path() -> Path:
    return Path(os.environ.get("RUNTIME_DIRECTORY", "/run/edgeface"), "status.json")


def write_status(status: Status, path: Path) -> None:
    draft = path.with_suffix(".new")
    draft.write_text(json.dumps(asdict(status)))
    draft.replace(path)


def read_status(path: Path | None = None) -> Status | None:
    """None if no service is running."""
    try:
        status = Status(**json.loads((path or status_path()).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):  # TypeError: another version wrote it
        return None
    try:
        os.kill(status.pid, 0)  # only asks whether it exists
    except ProcessLookupError:
        return None
    except PermissionError:
        pass
    return status
