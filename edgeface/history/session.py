"""One change to the stored visits, made to their folders and to the index together."""

import logging
import math
import os
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from edgeface.files import remove_stale_drafts, write_all_private
from edgeface.history import stored
from edgeface.history.clock import Moment
from edgeface.history.stored import StoredVisit
from edgeface.model.person import Person

log = logging.getLogger(__name__)

BLOCK_BYTES = 4096  # a file takes whole blocks of the card
ROW_BYTES = 2048  # at most, for a visit's share of the index
UNDATED = math.inf
CLOCK_SLACK_S = 3600.0
AFTER_A_START_S = 86_400.0


class Session:
    def __init__(self, db: sqlite3.Connection, folder: Path, now: Moment) -> None:
        self.db, self.folder, self.now = db, folder, now
        self._touched_visitors: set[str | None] = set()
        query = "SELECT running_s, uptime_s, offset_s, doubted_until_s FROM state"
        saved_s, uptime_s, offset_s, self._doubted_until_s = db.execute(query).fetchone()
        self.rebooted = now.uptime_s < uptime_s
        self.unsaved_s = now.uptime_s - (0 if self.rebooted else uptime_s)
        self.running_s = saved_s + self.unsaved_s  # never gains on real time
        ahead_s = 0 if offset_s is None else now.wall_s - self.running_s - offset_s
        self.clock_jumped = now.synchronized and ahead_s > CLOCK_SLACK_S
        if self.clock_jumped:
            # Just after a start the board may simply have been off, which takes less proof.
            was_off = self.rebooted or now.uptime_s < CLOCK_SLACK_S
            until_s = self.running_s + (min(ahead_s, AFTER_A_START_S) if was_off else ahead_s)
            self._doubted_until_s = max(self._doubted_until_s, until_s)

    @property
    def clock_may_age_visits(self) -> bool:
        """A time server can be wrong, so a jump ahead counts only once it has lasted."""
        return self.now.synchronized and self.running_s >= self._doubted_until_s

    @property
    def time_is_sure(self) -> bool:
        """A time server can be wrong too. A clock that is behind makes new visits seem old."""
        query = "SELECT max(stored_s) FROM visits WHERE stored_s < ?"
        latest_s = self.db.execute(query, [UNDATED]).fetchone()[0] or 0
        return self.now.synchronized and self.now.wall_s > latest_s - CLOCK_SLACK_S

    def add(self, visit: StoredVisit, jpegs: Sequence[bytes], durable: bool = True) -> bool:
        """False if it is there already."""
        place = self.folder / (name := visit.folder_name)
        if place.exists():
            return False
        if visit.crops != len(jpegs):
            visit = visit.model_copy(update={"crops": len(jpegs)})
        sizes_bytes = stored.write_visit(place, visit, jpegs, durable)
        self._unlist(name)
        self._list(name, visit, sizes_bytes)
        return True

    def delete(self, names: Iterable[str], why: str, in_service: bool = False) -> int:
        names = list(names)
        for name in names:  # before the index is written, which a full disk would refuse
            stored.delete_visit(self.folder / name)
            if in_service:
                log.info("Deleted the stored %s: %s.", name, why)
        for name in names:
            self._unlist(name)
            if not in_service:
                line = f"Deleted the stored {name}: {why}."
                self.db.execute("INSERT INTO unlogged VALUES (?)", [line])
        return len(names)

    def amend(self, names: Iterable[str], **changes: object) -> int:
        names = list(names)
        if names:  # saved first, so that after a power cut these records are read again
            self.db.executemany("UPDATE visits SET record = NULL WHERE folder = ?", zip(names))
            self.db.execute("UPDATE state SET stamp = NULL")
            self.db.commit()
        records = {}
        for name in names:
            if visit := self._read(name):
                amended = StoredVisit.model_validate(dict(visit) | changes)
                records[self.folder / name / stored.RECORD] = amended.record()
        write_all_private(records)
        for name in names:
            self._relist(name)
        return len(names)

    def label(self, names: Iterable[str], person: Person | None, **changes: object) -> int:
        """Say whom these visits show. None is a stranger."""
        if person:
            changes |= {"outcome": "recognized", "person": person.id, "name": person.name}
            changes |= {"visitor": None, "features": None}
        else:
            changes |= {"outcome": "stranger", "person": None, "name": None}
        return self.amend(names, reason=None, closest=None, **changes)

    def forget_member(self, person_id: str) -> None:
        self.db.execute("DELETE FROM members WHERE id = ?", [person_id])

    def catch_up(self) -> None:
        stored.remove_drafts(self.folder)
        remove_stale_drafts(self.folder)
        found, listed = stored.visit_names(self.folder), set(self.names("1"))
        for name in listed - found:
            self._unlist(name)
        for name in self.names("record IS NULL"):
            remove_stale_drafts(self.folder / name)
            self._relist(name)
        for name in sorted(found - listed):
            if visit := self._read(name):
                files = [*os.scandir(self.folder / name)]
                self._list(name, visit, [f.stat(follow_symlinks=False).st_size for f in files])

    def finish(self) -> None:
        for visitor in filter(None, self._touched_visitors):
            from edgeface.history.visitors import summarise  # the page reads without numpy

            summarise(self.db, visitor)
        self.save_running_time()

    def save_running_time(self) -> None:
        query = "UPDATE state SET running_s = ?, uptime_s = ?"
        self.db.execute(query, [self.running_s, self.now.uptime_s])
        if self.now.synchronized:
            query = "UPDATE state SET offset_s = ?, doubted_until_s = ?"
            self.db.execute(query, [self.now.wall_s - self.running_s, self._doubted_until_s])

    def names(self, condition: str, *values: object) -> list[str]:
        """The folders of the visits that meet a condition in SQL."""
        rows = self.db.execute(f"SELECT folder FROM visits WHERE {condition}", values)
        return [name for (name,) in rows]

    def _read(self, name: str) -> StoredVisit | None:
        place = self.folder / name
        visit = stored.visit_at_a_door(place)
        return visit and visit.model_copy(update={"crops": len(stored.crop_files(place))})

    def _list(self, name: str, visit: StoredVisit, sizes_bytes: list[int]) -> None:
        blocks = 1 + sum(-(-size // BLOCK_BYTES) for size in sizes_bytes)
        row = _columns(visit) | {
            "folder": name,
            "stored_s": visit.time.timestamp() if visit.time_is_sure else UNDATED,
            "running_s": self.running_s,
            "size_bytes": blocks * BLOCK_BYTES + ROW_BYTES,
        }
        query = f"INSERT INTO visits ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        self.db.execute(query, [*row.values()])
        self._touched_visitors.add(visit.visitor)

    def _relist(self, name: str) -> None:
        if not (visit := self._read(name)):
            self._unlist(name)
            return
        self._touch_visitor_of(name)
        row = _columns(visit)
        assignments = ", ".join(f"{column} = :{column}" for column in row)
        self.db.execute(f"UPDATE visits SET {assignments} WHERE folder = :at", row | {"at": name})
        self._touched_visitors.add(visit.visitor)

    def _unlist(self, name: str) -> None:
        self._touch_visitor_of(name)
        self.db.execute("DELETE FROM visits WHERE folder = ?", [name])

    def _touch_visitor_of(self, name: str) -> None:
        rows = self.db.execute("SELECT visitor FROM visits WHERE folder = ?", [name])
        self._touched_visitors.update(visitor for (visitor,) in rows)


def _columns(visit: StoredVisit) -> dict[str, object]:
    return {
        "id": visit.id,
        "time_s": visit.time.timestamp(),
        "seen_s": (visit.announced or visit.time).timestamp(),
        "device": visit.device,
        "outcome": visit.outcome,
        "person": visit.person,
        "visitor": visit.visitor,
        "score": None if visit.corrected else visit.score,
        "features": visit.features,
        "record": visit.model_dump_json(exclude={"features"}, exclude_defaults=True),
    }
