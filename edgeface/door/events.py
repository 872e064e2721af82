"""What the door reports."""

from dataclasses import dataclass, field
from typing import Literal

from edgeface.media.types import Array, Box, Image
from edgeface.model.decision import Outcome as Outcome
from edgeface.model.person import Person

Announcement = Literal["recognized", "stranger", "spoof", "waiting"]


@dataclass(frozen=True)
class Presence:
    """One open visit. It is `unsure` until it has been decided."""

    visit: int
    outcome: Outcome
    person: Person | None


@dataclass(frozen=True)
class Guess:
    """The member to whom an `unsure` visit came closest. It is for the owner's eyes only."""

    person: Person
    needed: float  # the score
    usefulness: float  # to learn from, from 0 to 1


@dataclass(frozen=True)
class Event:
    event_type: Announcement | Literal["left", "rang"]
    visit: int  # unique in each Door. A ring belongs to no visit, and has 0
    source_time_s: float
    person: Person | None
    score: float | None  # a similarity, never a probability; None if no view was scored
    frames: int  # views that were scored
    outcome: Outcome | None = None  # `left` only
    duration_s: float | None = None  # `left` only
    reason: str | None = None  # why a visit is, or ended, `unsure`
    live: bool | None = None  # `recognized` only; None if the model or the picture cannot tell
    repeat: bool = False  # this caller has just been here
    rings: int = 0  # `left` only
    announced: bool = False  # `left` only: in this visit or, by their body, in the one before
    guess: Guess | None = None  # `left` only
    present: tuple[Presence, ...] = ()  # `rang` only
    # All three are opt-in.
    portraits: tuple[Image, ...] = field(default=(), compare=False)  # best first
    scene: Image | None = field(default=None, compare=False)  # never on `left`
    features: Array | None = field(default=None, compare=False)  # the mean, of unit length


@dataclass(frozen=True)
class FaceInView:
    """For somebody who is aiming the camera."""

    box: Box
    outcome: Outcome
    person: Person | None
    reason: str | None  # why it is `unsure`
