"""The doors of one board: the first, and each that `scripts/install --door NAME` has added."""

from pathlib import Path
from typing import NamedTuple

from edgeface.control.channel import Question, ask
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
        """Only a door under systemd or in the container also leaves it in a file."""
        if self.config and (answer := ask(self.config, Question(ask="status"))):
            return answer.status
        path = status_path()
        return read_status(Path(f"{path.parent}-{self.name}", path.name) if self.name else path)


FIRST = Instance(SERVICE_CONFIG)


def named(name: str) -> Instance:
    return Instance(SERVICE_CONFIG.with_name(PATTERN.replace("*", name.replace("/", ""))), name)


def on_this_board(config: Path | None) -> list[Instance]:
    """The door with these settings, and then those whose settings lie beside them."""
    if config is None:
        return [Instance(None)]
    own = config.absolute()
    first = own.with_name(SERVICE_CONFIG.name) if own.match(PATTERN) else own
    doors = [Instance(first)] * (first == own or first.exists())
    for path in sorted({own, *own.parent.glob(PATTERN)} - {first}):
        doors.append(Instance(path, path.stem.partition("-")[2]))
    return sorted(doors, key=lambda door: door.config != own)
