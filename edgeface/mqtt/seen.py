"""What Home Assistant should remember of an event."""

import threading
import time
from collections.abc import Sequence
from typing import Any

from edgeface.door.events import Event
from edgeface.model.person import Person


class Seen:
    def __init__(self) -> None:
        self._last_visit = 0

    def record(self, event: Event) -> dict[str, str]:
        """`visitor` is the new last visitor, and `member` the id of one who was just seen."""
        if event.event_type == "rang":
            return {}
        record = {"member": event.person.id} if event.person else {}
        # A visit ends some seconds after the face has gone, when the next may have begun.
        passed_by = not event.announced and event.visit > self._last_visit
        if event.event_type != "left" or passed_by:
            self._last_visit = max(self._last_visit, event.visit)
            other = "stranger" if event.event_type == "stranger" else "unsure"
            record["visitor"] = event.person.name if event.person else other
        return record


class Earlier:
    """The sum of those records, for a Home Assistant that may have missed some. Thread-safe.

    It gives ages, not times: the door's clock can be wrong.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._visit: tuple[dict[str, str], float] | None = None
        self._members_s: dict[str, float] = {}

    def note(self, record: dict[str, str]) -> None:
        with self._lock:
            if "visitor" in record:
                self._visit = record, time.monotonic()
            if "member" in record:
                self._members_s[record["member"]] = time.monotonic()

    def keep_only(self, people: Sequence[Person]) -> None:
        """The name of somebody who was removed or renamed is not said again."""
        names = {person.id: person.name for person in people}
        with self._lock:
            self._members_s = {key: at for key, at in self._members_s.items() if key in names}
            if self._visit and (member := self._visit[0].get("member")):
                renamed = {"member": member, "visitor": names.get(member, "")}
                self._visit = (renamed, self._visit[1]) if member in names else None

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {}
        with self._lock:
            now_s = time.monotonic()
            if self._visit:
                record["last_visitor"] = self._visit[0]["visitor"]
                record["visit_ago_s"] = round(now_s - self._visit[1], 1)
            if ages_s := {key: round(now_s - at, 1) for key, at in self._members_s.items()}:
                record["members_ago_s"] = ages_s
        return record
