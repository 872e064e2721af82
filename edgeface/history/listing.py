"""Stored visits in words and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, timedelta
from itertools import groupby

from slugify import slugify

from edgeface.door.events import Outcome
from edgeface.errors import EdgefaceError
from edgeface.history.clock import utc_text
from edgeface.history.drift import Drift
from edgeface.history.history import History
from edgeface.history.stored import StoredVisit, Visitor
from edgeface.model.person import Person

OUTCOMES: dict[str, Outcome] = {"stranger": "stranger", "strangers": "stranger", "unsure": "unsure"}


def day_named(text: str) -> date:
    ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    try:
        day = date.fromisoformat(text.strip()) if ago is None else date.today() - timedelta(ago)
        if 1970 <= day.year < 9999:
            return day
    except ValueError:
        pass
    raise EdgefaceError(f"--day should be today, yesterday or a date such as {date.today()}.")


def person_in(history: History, text: str) -> Person:
    """By id, or by name however it is typed."""
    people = history.people()
    found = [person for person in people if text in (person.id, person.name)]
    found += [person for person in people if slugify(text, max_length=64) == person.id]
    return found[0] if found else Person(text, text)


def as_lines(visits: Sequence[StoredVisit], visitors: Mapping[str, Visitor]) -> Iterator[str]:
    """Oldest first, so that the latest stays on the screen."""
    name_width = max((len(each.name or each.outcome) for each in visits), default=0)
    door_width = max((len(each.device or "") for each in visits), default=0)
    for day, of_day in groupby(reversed(visits), lambda each: each.time.astimezone().date()):
        yield f"{day:%A} {day}"
        for visit in of_day:
            who, door = visit.name or visit.outcome, visit.device or ""
            columns = [f"{visit.time.astimezone():%H:%M}", who.ljust(name_width)]
            columns += [door.ljust(door_width), _remarks(visit, visitors)]
            yield f"  {'  '.join(filter(None, columns))}".rstrip()


def _remarks(visit: StoredVisit, visitors: Mapping[str, Visitor]) -> str:
    visitor, remarks = visitors.get(visit.visitor or ""), [visit.reason]
    if visit.corrected:
        remarks.append("corrected")
    elif visit.person and visit.score is not None:
        remarks.append(f"score {visit.score:.2f}")
    if visitor and visitor.visits > 1:
        since = visitor.first_seen.astimezone().date()
        remarks.append(f"visitor {visitor.id}, {visitor.visits} visits since {since}")
    return "; ".join(filter(None, [*remarks, f"visit {visit.id}"]))


def as_json(
    visits: Sequence[StoredVisit], visitors: Mapping[str, Visitor], drifts: Sequence[Drift]
) -> dict[str, object]:
    return {
        "visits": [_visit(each, visitors.get(each.visitor or "")) for each in visits],
        "drift": [
            {
                "person": each.person,
                "name": each.name,
                "device": each.device,
                "scores": [round(score, 3) for score in each.scores],
                "worth_adding": [visit.id for visit in each.worth_adding],
            }
            for each in drifts
        ],
    }


def _visit(visit: StoredVisit, visitor: Visitor | None) -> dict[str, object]:
    """With the keys of the `left` event."""
    return {
        "visit_id": visit.id,
        "device": visit.device,
        "time": utc_text(visit.time),
        "outcome": visit.outcome,
        "person": visit.person,
        "name": visit.name,
        "score": visit.score and round(visit.score, 3),
        "duration_s": visit.duration_s and round(visit.duration_s, 3),
        "reason": visit.reason,
        "visitor": visitor and visitor.as_json(),
        "corrected": visit.corrected,
        "crops": visit.crops,
        "folder": visit.folder_name,
    }
