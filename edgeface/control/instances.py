"""The doors of one board: the first, and each that `scripts/install --door NAME` has added."""

from pathlib import Path
from typing import NamedTuple

from edgeface.control.status import Status, read_status, status_path
from edgeface.settings.schema import SERVICE_CONFIG

PATTERN = "door-*.yaml"


class Instance(NamedTuple):
    config: Path | None
    name: str = ""  # the first door has none

    @property
    def unit(self) -> str:
        return f"edgeface@{self.name}" if self.name else "edgeface"

    @property
    def doctor(self) -> str:
        return f"sudo edgeface doctor --door {self.name}" if self.name else "sudo edgeface doctor"

    def status(self) -> Status | None:
        path = status_path()
        return read_status(Path(f"{path.parent}-{self.name}", path.name) if self.name else path)


FIRST = Instance(SERVICE_CONFIG)


def named(name: str) -> Instance:
    return Instance(SERVICE_CONFIG.with_name(PATTERN.replace("*", name.replace("/", ""))), name)


def on_this_board(config: Path | None) -> list[Instance]:
    """The door with these settings and then, if it is one of the installed doors, the others."""
    paths = sorted(SERVICE_CONFIG.parent.glob(PATTERN))
    doors = [Instance(SERVICE_CONFIG), *(named(path.stem.partition("-")[2]) for path in paths)]
    own = [door for door in doors if config and door.config == config.absolute()]
    return own + [door for door in doors if door not in own] if own else [Instance(config)]
