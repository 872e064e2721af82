"""What the door reports."""

from dataclasses import dataclass, field
from typing import Literal

from edgeface.model.decision import Outcome as Outcome
from edgeface.model.person import Person
from edgeface.vision.types import Image


@dataclass(frozen=True)
class Event:
    event_type: Literal["recognized", "stranger", "left"]
    visit: int  # counts up from 1 in each Door
    source_time_s: float
    person: Person | None
    score: float | None  # a similarity, never a probability; None if no view was scored
    frames: int  # views that were scored
    outcome: Outcome | None = None  # `left` only
    duration_s: float | None = None  # `left` only
    reason: str | None = None  # why a visit ended `unsure`
    portraits: tuple[Image, ...] = field(default=(), compare=False)  # best first; opt-in


@dataclass(frozen=True)
class Presence:
    """One open visit. It is `unsure` until it has been decided."""

    visit: int
    outcome: Outcome
    person: Person | None
