"""All that others may ask of the daemon. Any thread or signal handler may put one in its queue."""

from concurrent.futures import Future
from dataclasses import dataclass
from queue import SimpleQueue

from edgeface.service.model_watch import ModelWatch
from edgeface.settings.schema import Settings


@dataclass(frozen=True)
class Stop:
    pass


@dataclass(frozen=True)
class RereadModel:
    pass


@dataclass(frozen=True)
class Switch:
    """Make way for these settings, which have been tried."""

    settings: Settings
    models: ModelWatch


@dataclass(frozen=True)
class SettingsChecked:
    error: str | None  # why the settings file is not fit for use


@dataclass(frozen=True)
class Confirm:
    """Done once every earlier command has been obeyed."""

    done: Future[None]


@dataclass(frozen=True)
class Pause:
    """Stop looking for `pause_hours` from now, or look again."""

    on: bool


@dataclass(frozen=True)
class Rang:
    pass


Command = Stop | RereadModel | Switch | SettingsChecked | Confirm | Pause | Rang
Commands = SimpleQueue[Command]
