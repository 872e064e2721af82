"""Storing visits. Only this sink's thread touches the disk."""

import logging
import time
from collections.abc import Callable
from datetime import datetime

from edgeface.door.events import Event
from edgeface.errors import EdgefaceError
from edgeface.history.recorder import Recorder
from edgeface.model.model import Model
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Report, Snapshot
from edgeface.service.worker import Worker
from edgeface.trouble import Trouble

log = logging.getLogger(__name__)

CATCH_UP_S = 2.0  # a recording can outrun the disk, and would miss its own last visit
MAX_WAITING_VISITS = 30  # each holds its crops in memory


class VisitStore(Sink):
    """Unless it `keeps` new visits, it only clears out the old ones."""

    def __init__(self, recorder: Recorder, keeps: bool) -> None:
        self._recorder, self._keeps = recorder, keeps
        self._worker = Worker("visits", MAX_WAITING_VISITS)
        self._model: Model | None = None
        self._settled_model = ""
        self._slow, self._failing = Trouble("The disk"), Trouble("Writing to disk")

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def condition(self) -> dict[str, str | None]:
        return {"visits_model": self._settled_model}

    def details(self, event: Event, visit_id: str, now: datetime, live: bool) -> dict[str, object]:
        if not self._keeps or event.event_type != "stranger":
            return {}
        deadline_s = time.monotonic() + CATCH_UP_S
        while not live and self.busy and time.monotonic() < deadline_s:
            time.sleep(0.002)
        visitor = self._recorder.visitor(event, visit_id, now)
        return {"visitor": visitor and visitor.as_json()}

    def event(self, report: Report) -> None:
        event = report.event
        # A ring is stored with the visits of those who were there, or else as one of its own.
        is_lone_ring = event.event_type == "rang" and not any(each.visit for each in event.present)
        if self._keeps and (event.event_type == "left" or is_lone_ring):
            self._later(
                lambda: self._recorder.keep(event, report.visit_id, report.time),
                report.droppable,
            )

    def show(self, snapshot: Snapshot) -> None:
        if (model := snapshot.model) and model is not self._model:
            self._model = model
            self._later(lambda: self._use(model), droppable=False)
        elif not self.busy:
            self._later(self._recorder.tidy)

    def close(self) -> None:
        if self._worker.close():
            log.warning("The disk did not take the last visits in time.")

    def _use(self, model: Model) -> None:
        try:
            self._recorder.use(model)
        finally:
            self._settled_model = model.id

    def _later(self, action: Callable[[], object], droppable: bool = True) -> None:
        if not self._worker.submit(lambda: self._attempt(action), droppable):
            self._slow.report("The disk does not keep up, so visits are not being stored.")

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except EdgefaceError as error:
            self._failing.report(f"{error} The door keeps working.")
