"""Who came: reading and correcting the stored visits, from any thread or process.

`members` brings in OpenCV, which the page must not load, so it is imported only where it is used.
"""

import os
import sqlite3
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from edgeface.files import as_owner_of
from edgeface.history import clock
from edgeface.history.drift import Drift, find_drift
from edgeface.history.gaps import Gap, read_gaps
from edgeface.history.index import Index, T
from edgeface.history.session import Session
from edgeface.history.stored import StoredVisit, Visitor, crop_files, read_visit
from edgeface.model.person import Outcome, Person

if TYPE_CHECKING:
    from edgeface.model.model import Model

PAGE_SIZE = 50
FIRST_DAY, LAST_DAY = date(1970, 1, 2), date(9998, 12, 31)
ASKED = "its owner asked"


@dataclass(frozen=True)
class Selection:
    """The visits that match all that is given."""

    since: date | None = None  # both are inclusive, and in this machine's time zone
    until: date | None = None
    person: str | None = None  # an id
    device: str | None = None
    outcome: Outcome | None = None
    visitor: str | None = None

    @property
    def span_s(self) -> tuple[float, float]:
        since, until = self.since or FIRST_DAY, self.until or LAST_DAY
        starts = (datetime.combine(day, time.min) for day in (since, until + timedelta(1)))
        return next(starts).timestamp(), next(starts).timestamp()

    def sql(self) -> tuple[str, dict[str, object]]:
        given = {key: value for key, value in vars(self).items() if value}
        values = {key: given[key] for key in given if key not in ("since", "until")}
        # The + keeps SQLite off the index of doors, which narrows least and is in no useful order.
        tests = [f"{'+' * (key == 'device')}{key} = :{key}" for key in values]
        if self.since or self.until:
            values["from_s"], values["to_s"] = self.span_s
            tests.append("time_s >= :from_s AND time_s < :to_s")
        return " AND ".join(["record IS NOT NULL", *tests]), values


EVERY_VISIT = Selection()


class OwnersIndex(Index):
    """Under sudo it acts as the service, which must be able to go on using the files."""

    def read(self, job: Callable[[sqlite3.Connection], T]) -> T:
        with as_owner_of(self._folder):
            return super().read(job)

    def change(self, job: Callable[[Session], T], create: bool = False) -> T:
        with as_owner_of(self._folder):
            return super().change(job, create)


class History:
    """Any method may raise an EdgefaceError. Only `add` creates the folder."""

    def __init__(self, folder: Path, now: Callable[[], clock.Moment] = clock.now) -> None:
        self.folder, self.index = folder, OwnersIndex(folder, now)

    def visits(
        self,
        selection: Selection = EVERY_VISIT,
        *,
        limit: int | None = PAGE_SIZE,
        before: tuple[datetime, str] | None = None,
        groups_as_one: bool = False,
    ) -> list[StoredVisit]:
        """Newest first, without features. For the next page, give the last one's time and id.

        With `groups_as_one`, a returning stranger has only their latest visit of each day.
        """
        chosen, values = selection.sql()
        query = f"SELECT record FROM visits AS this WHERE {chosen}"
        if before:
            query += " AND (time_s, id) < (:before_s, :before_id)"
            values |= {"before_s": before[0].timestamp(), "before_id": before[1]}
        if groups_as_one:
            query += (
                " AND (visitor IS NULL OR NOT EXISTS (SELECT 1 FROM visits INDEXED BY by_visitor"
                " WHERE visitor = this.visitor AND time_s >= this.time_s"
                " AND time_s < 0 + strftime('%s', this.time_s, 'unixepoch', 'localtime',"
                " 'start of day', '+1 day', 'utc')"
                f" AND (time_s > this.time_s OR id > this.id) AND {chosen}))"
            )
        query += " ORDER BY time_s DESC, id DESC LIMIT :limit"
        return self._records(query, values | {"limit": -1 if limit is None else limit})

    def gaps(self, selection: Selection) -> list[Gap]:
        """Newest first: those that overlap the days. A choice of people has none."""
        if selection.person or selection.outcome or selection.visitor:
            return []
        from_s, to_s = selection.span_s
        with as_owner_of(self.folder):
            found = [
                gap
                for gap in read_gaps(self.folder)
                if selection.device in (None, "", gap.device)
                and gap.time.timestamp() < to_s
                and (gap.until.timestamp() if gap.until else clock.now().wall_s) >= from_s
            ]
        return sorted(found, key=lambda gap: gap.time, reverse=True)

    def worth_a_review(self) -> list[StoredVisit]:
        """The `unsure` visits that came near a member, the most useful to learn from first."""
        query = (
            "SELECT record, json_extract(record, '$.closest.usefulness') AS usefulness FROM visits"
            " WHERE outcome = 'unsure' AND usefulness > 0 AND json_extract(record, '$.crops')"
            " AND json_extract(record, '$.closest.key') IN (SELECT key FROM members)"
            " ORDER BY usefulness DESC LIMIT :limit"
        )
        return self._records(query, {"limit": PAGE_SIZE})

    def members(self) -> dict[str, Person]:
        """By inner id, as of the last model that the visits followed."""
        query = "SELECT id, name, key FROM members WHERE key != ''"
        return {row[2]: Person(*row) for row in self.index.read(lambda db: [*db.execute(query)])}

    def count(self, selection: Selection) -> int:
        chosen, values = selection.sql()
        return int(self._rows(f"SELECT count(*) FROM visits WHERE {chosen}", values)[0][0])

    def visit(self, visit_id: str) -> StoredVisit | None:
        """The whole record, which `add` can put back after a `delete`."""
        place = self._place(visit_id)
        if place is None:
            return None
        query = "SELECT record FROM visits WHERE folder = :name AND record IS NOT NULL"
        for visit in self._records(query, {"name": place.name}):
            features = getattr(read_visit(place), "features", None)
            return visit.model_copy(update={"features": features})
        return None

    def crops(self, visit_id: str) -> list[Path]:
        """JPEG files, best first. They may expire at any moment."""
        place = self._place(visit_id)
        return crop_files(place) if place else []

    def visitors(self, ids: Collection[str]) -> dict[str, Visitor]:
        query = "SELECT id, visits, first_s, last_s FROM visitors WHERE id = ?"
        rows = self.index.read(lambda db: [db.execute(query, [each]).fetchone() for each in ids])
        return {row[0]: Visitor.of_row(*row) for row in rows if row}

    def people(self) -> list[Person]:
        """Everybody who has a visit, by their latest name."""
        query = (
            "SELECT record FROM visits WHERE record IS NOT NULL AND number IN"
            " (SELECT max(number) FROM visits WHERE person IS NOT NULL GROUP BY person)"
        )
        visits = self._records(query, {})
        people = [Person(each.person, each.name or each.person) for each in visits if each.person]
        return sorted(people, key=lambda person: person.id)

    def devices(self) -> list[str]:
        query = "SELECT DISTINCT device FROM visits WHERE device IS NOT NULL ORDER BY device"
        return [device for (device,) in self._rows(query, {})]

    def size_bytes(self) -> int:
        return int(self._rows("SELECT size_bytes FROM state", {})[0][0])

    def drift(self) -> list[Drift]:
        return self.index.read(find_drift)

    def add(self, visits: Iterable[tuple[StoredVisit, Sequence[bytes]]]) -> int:
        """Take in visits with their JPEGs, but for those that are there already."""

        def add_all(session: Session) -> int:
            count = sum(session.add(visit, jpegs, durable=False) for visit, jpegs in visits)
            os.sync()  # once, since a backup may bring very many
            return count

        return self.index.change(add_all, create=True)

    def correct(self, visit_ids: Collection[str], person: Person | None) -> int:
        """Say who these visits show. None is a stranger. No model learns from this."""
        return self.index.change(lambda it: it.label(_names(it, visit_ids), person, corrected=True))

    def put_back(self, visits: Iterable[StoredVisit]) -> int:
        """Undo a correction, given the visits as `visit` returned them before it."""
        return self.index.change(
            lambda it: sum(it.amend(_names(it, [each.id]), **dict(each)) for each in visits)
        )

    def delete(self, visit_ids: Collection[str]) -> int:
        if not visit_ids:
            return 0
        return self.index.erase(lambda it: it.delete(_names(it, visit_ids), ASKED))

    def erase(self, person_id: str) -> int:
        """Delete a person's visits at every door, and what the index knows of their face."""

        def erase(session: Session) -> int:
            count = session.delete(session.names("person = ?", person_id), "its person was erased")
            session.forget_member(person_id)
            return count

        return self.index.erase(erase)

    def follow(self, model: "Model") -> None:
        """As a running door does by itself."""
        from edgeface.history import members

        self.index.change(lambda session: members.follow(session, model))

    def ids_of(self, model: "Model", person: Person) -> set[str]:
        from edgeface.history import members

        return self.index.read(lambda db: members.find(db, model, person))

    def stranger_features(self) -> list[tuple[str, bytes]]:
        """By visit's id, in float16."""
        query = "SELECT id, features FROM visits WHERE features IS NOT NULL"
        return self.index.read(lambda db: db.execute(query).fetchall())

    def _place(self, visit_id: str) -> Path | None:
        rows = self._rows("SELECT folder FROM visits WHERE id = :id", {"id": visit_id})
        return self.folder / rows[0][0] if rows else None

    def _records(self, query: str, values: dict[str, object]) -> list[StoredVisit]:
        """Parsed within the job, so that a row that has gone bad has the index built again."""
        parse = StoredVisit.model_validate_json
        return self.index.read(lambda db: [parse(row[0]) for row in db.execute(query, values)])

    def _rows(self, query: str, values: dict[str, object]) -> list[tuple[str]]:
        return self.index.read(lambda db: db.execute(query, values).fetchall())


def _names(session: Session, visit_ids: Collection[str]) -> list[str]:
    return [name for each in visit_ids for name in session.names("id = ?", each)]
