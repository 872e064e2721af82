"""Where events and states go: the broker, standard output, stored visits and systemd."""

from collections.abc import Sequence
from datetime import datetime

from edgeface.door.events import Event, FaceInView
from edgeface.media.frame import Frame
from edgeface.service.snapshot import Report, Snapshot


class Sink:
    """The loop calls these, so none but `close` may wait for anything, and it only briefly."""

    @property
    def busy(self) -> bool:
        """Whether events are still on their way. A recording's run waits for them at its end."""
        return False

    @property
    def wants_frames(self) -> bool:
        """While it does, the camera is decoded in full."""
        return False

    def frame(self, frame: Frame, faces: Sequence[FaceInView]) -> None:
        """Called while it `wants_frames`, except in a pause. The frame cannot be kept."""

    def condition(self) -> dict[str, str | None]:
        """The fields of the status that this sink answers for."""
        return {}

    def details(self, event: Event, visit_id: str, now: datetime, live: bool) -> dict[str, object]:
        """The keys of an event that this sink answers for. Only a recording may be kept waiting."""
        return {}

    def event(self, report: Report) -> None:
        """Called after `show` has been given the state that the event left behind."""

    def show(self, snapshot: Snapshot) -> None:
        """Called at each change, and twice a second besides."""

    def close(self) -> None:
        """Deliver what is waiting, unless that takes too long."""
