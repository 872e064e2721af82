"""Giving each event its ids, its time of day, and its place in the visit."""

import itertools
import os
from collections.abc import Sequence
from datetime import UTC, datetime

from edgeface.door.events import Event, Presence
from edgeface.mqtt.messages import event_record, to_json
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Report


class Reporter:
    def __init__(self, device: str, sinks: Sequence[Sink]) -> None:
        self._device, self._sinks = device, sinks
        self._run_id = os.urandom(6).hex()  # the wall clock may repeat itself after a reboot
        self._numbers = itertools.count(1)
        self._last_said: dict[int, str] = {}  # of each open visit

    def report(self, event: Event, model: str, live: bool) -> Report:
        now, follows = datetime.now(UTC), self._last_said.get(event.visit)
        self._last_said[event.visit] = event.event_type
        event_id = f"{self._run_id}-e{next(self._numbers)}"
        visit_id = f"{self._run_id}-v{event.visit}"
        record = event_record(
            event, event_id=event_id, visit_id=visit_id, device=self._device, time=now, model=model
        )
        record["follows"] = follows
        for sink in self._sinks:
            record |= sink.details(event, visit_id, now, live)
        return Report(event, visit_id, now, to_json(record), live, event_id, follows)

    def keep_only(self, present: Sequence[Presence]) -> None:
        for visit in self._last_said.keys() - {each.visit for each in present}:
            del self._last_said[visit]
