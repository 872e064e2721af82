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

    def report(self, event: Event, model: str | None, live: bool) -> Report:
        now, follows = datetime.now(UTC), self._last_said.get(event.visit)
        number = next(self._numbers)
        event_id, visit_id = f"{self._run_id}-e{number}", self._visit_id(event.visit)
        if event.event_type == "rang":
            visit_id = f"{self._run_id}-r{number}"
        else:
            self._last_said[event.visit] = event.event_type
        record = event_record(
            event, event_id=event_id, visit_id=visit_id, device=self._device, time=now, model=model
        )
        if event.event_type == "rang":
            record["visit_ids"] = [
                self._visit_id(each.visit) for each in event.present if each.visit
            ]
        record["follows"] = follows
        for sink in self._sinks:
            record |= sink.details(event, visit_id, now, live)
        return Report(event, visit_id, now, to_json(record), live, event_id)

    def keep_only(self, present: Sequence[Presence]) -> None:
        for visit in self._last_said.keys() - {each.visit for each in present}:
            del self._last_said[visit]

    def _visit_id(self, number: int) -> str:
        return f"{self._run_id}-v{number}"
