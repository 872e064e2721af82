"""Noticing a member whose visits score lower week by week, as a growing child's do."""

import sqlite3
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean, pstdev

from edgeface.history.stored import StoredVisit

DAY_S = 86_400
WEEK_DAYS = 7
WEEKS = 12
MIN_FALL = 0.05
MIN_SUDDEN_FALL = 0.10  # from one week to the next, with no third to compare
STANDARD_ERRORS = 3.0
MIN_DAILY_SPREAD = 0.02
MIN_DAYS = 5
VISITS_TO_ADD = 3
# A day is one measurement, since its visits share their light and clothes.
DAYS = (
    "SELECT device, CAST(time_s / 86400 AS INTEGER) AS day, avg(score), max(number) FROM visits"
    " WHERE person = :person AND time_s > :from_s AND score IS NOT NULL AND number > :since"
    " AND number > coalesce((SELECT last_number FROM baselines AS b"
    "   WHERE b.person = :person AND b.device = visits.device), 0)"
    " GROUP BY device, day ORDER BY day"
)


@dataclass(frozen=True)
class Drift:
    person: str
    name: str
    device: str | None
    scores: tuple[float, ...]  # as the door first knew them, if that is known, then week by week
    worth_adding: tuple[StoredVisit, ...]

    def __str__(self) -> str:
        where = f" at {self.device}" if self.device else ""
        course = ", ".join(f"{score:.2f}" for score in self.scores)
        visits = " ".join(each.id for each in self.worth_adding)
        remedy = f"Learn from these visits: edgeface people learn {self.person} --visit {visits}"
        return (
            f"{self.name} scores lower week by week{where}: {course}. "
            f"{remedy if visits else 'Add new photos of them.'}"
        )


def find_drift(db: sqlite3.Connection) -> list[Drift]:
    drifts = []
    people = db.execute("SELECT DISTINCT person FROM visits WHERE person IS NOT NULL").fetchall()
    for (person,) in people:
        for device, days in _daily_scores(db, person).items():
            query = "SELECT score, days FROM baselines WHERE person = ? AND device = ?"
            baseline = db.execute(query, [person, device]).fetchone()
            if scores := falling(days, baseline):
                week = _last_week(db, person, device, max(days))
                name = week[-1].name or person
                drifts.append(Drift(person, name, device, scores, _worth_adding(week)))
    return drifts


def falling(days: dict[int, float], baseline: tuple[float, int] | None) -> tuple[float, ...]:
    """The weekly scores, if they have fallen by more than their noise and stayed down."""
    weeks, last_day = defaultdict(list), max(days)
    for day, score in sorted(days.items()):
        weeks[(last_day - day) // WEEK_DAYS].append(score)
    points = [baseline] if baseline else []
    points += [(fmean(scores), len(scores)) for scores in weeks.values()]
    if len(points) < 2 or len(days) < MIN_DAYS:
        return ()
    scores = tuple(score for score, _ in points)
    # From one day to the next, so that a slow fall does not count as noise.
    steps = [after - before for (_, before), (_, after) in pairwise(sorted(days.items()))]
    spread = max(pstdev(steps) / 2**0.5, MIN_DAILY_SPREAD)
    error = spread * (1 / points[0][1] + 1 / points[-1][1]) ** 0.5
    fall = scores[0] - scores[-1]
    lasting = scores[0] - scores[-2] >= fall / 3 if len(scores) > 2 else fall >= MIN_SUDDEN_FALL
    return scores if lasting and fall >= max(MIN_FALL, STANDARD_ERRORS * error) else ()


def note_baseline(db: sqlite3.Connection, person: str, device: str) -> None:
    """Keep a member's first week as one number, since a child outgrows the age limit of visits."""
    query = (
        "SELECT 1 FROM members WHERE id = ?"
        " AND id NOT IN (SELECT person FROM baselines WHERE device = ?)"
    )
    if not db.execute(query, [person, device]).fetchone():
        return
    days = [row for row in _days(db, person) if row[0] == device][:-1]  # today is not over
    if len(days) >= MIN_DAYS:
        first = days[:WEEK_DAYS]
        row = person, device, fmean(day[2] for day in first), len(first), first[-1][3]
        db.execute("INSERT INTO baselines VALUES (?, ?, ?, ?, ?)", row)


def _days(db: sqlite3.Connection, person: str) -> list[tuple[str | None, int, float, int]]:
    """Since the member was last trained on other photos."""
    since = db.execute("SELECT since FROM members WHERE id = ?", [person]).fetchone() or [0]
    last_s = db.execute("SELECT max(time_s) FROM visits WHERE person = ?", [person]).fetchone()[0]
    from_s = ((last_s or 0) // DAY_S + 1 - WEEKS * WEEK_DAYS) * DAY_S
    return db.execute(DAYS, {"person": person, "from_s": from_s, "since": since[0]}).fetchall()


def _daily_scores(db: sqlite3.Connection, person: str) -> dict[str | None, dict[int, float]]:
    """For each door, since two cameras score one face differently."""
    doors: dict[str | None, dict[int, float]] = defaultdict(dict)
    for device, day, score, _ in _days(db, person):
        doors[device][day] = score
    return doors


def _last_week(
    db: sqlite3.Connection, person: str, device: str | None, last_day: int
) -> list[StoredVisit]:
    rows = db.execute(
        "SELECT record FROM visits WHERE person = ? AND +device IS ? AND time_s >= ?"
        " AND score IS NOT NULL AND record IS NOT NULL ORDER BY time_s",
        [person, device, (last_day + 1 - WEEK_DAYS) * DAY_S],
    )
    return [StoredVisit.model_validate_json(record) for (record,) in rows]


def _worth_adding(week: list[StoredVisit]) -> tuple[StoredVisit, ...]:
    """From different days: those with most crops, and of them the least like the gallery."""
    of_day: dict[object, StoredVisit] = {}
    for visit in sorted(week, key=lambda each: (-each.crops, each.score)):
        if visit.crops:
            of_day.setdefault(visit.time.astimezone().date(), visit)
    return tuple(of_day.values())[:VISITS_TO_ADD]
