"""What the daemon gives out. Both are immutable, so any thread may read them."""

from dataclasses import dataclass
from datetime import datetime
from enum import Enum, auto

from edgeface.control.status import Status
from edgeface.door.events import Event, Presence
from edgeface.model.model import Model


class Phase(Enum):
    """A daemon's life runs down this list, and ends in one of the last two."""

    STARTING = auto()
    RUNNING = auto()
    FINISHING = auto()  # a recording is over, and the sinks are catching up
    SWITCHING = auto()  # a new daemon follows, with other settings
    STOPPING = auto()


@dataclass(frozen=True, eq=False)
class Snapshot:
    status: Status
    phase: Phase = Phase.STARTING
    present: tuple[Presence, ...] = ()
    model: Model | None = None


@dataclass(frozen=True)
class Report:
    """An event with its ids and its time of day."""

    event: Event
    visit_id: str
    time: datetime
    json: str
    droppable: bool  # a camera's events never end, so only a recording's can all be held
    event_id: str = ""
