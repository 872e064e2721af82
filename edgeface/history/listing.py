"""Stored visits in words and as JSON."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby

from slugify import slugify

from edgeface.errors import EdgefaceError
from edgeface.history.clock import utc_text
from edgeface.history.drift import Drift
from edgeface.history.gaps import Gap
from edgeface.history.history import History, Selection
from edgeface.history.stored import StoredVisit, Visitor
from edgeface.model.person import Outcome, Person

OUTCOMES: dict[str, Outcome] = {"stranger": "stranger", "strangers": "stranger", "unsure": "unsure"}


@dataclass(frozen=True)
class Listing:
    """Both lists are newest first."""

    visits: Sequence[StoredVisit]
    gaps: Sequence[Gap]
    visitors: Mapping[str, Visitor]
    members: Mapping[str, Person]


def find(history: History, selection: Selection, limit: int | None) -> Listing:
    visits, gaps = history.visits(selection, limit=limit), history.gaps(selection)
    if len(visits) == limit:
        gaps = [gap for gap in gaps if gap.until is None or gap.until >= visits[-1].time]
    visitors = history.visitors({each.visitor for each in visits if each.visitor})
    return Listing(visits, gaps[:limit], visitors, history.members())


def day_named(text: str | None, option: str) -> date | None:
    if text is None:
        return None
    ago = {"today": 0, "yesterday": 1}.get(text.strip().lower())
    try:
        day = date.fromisoformat(text.strip()) if ago is None else date.today() - timedelta(ago)
        if 1970 <= day.year < 9999:
            return day
    except ValueError:
        pass
    raise EdgefaceError(f"{option} should be today, yesterday or a date such as {date.today()}.")


def person_in(history: History, text: str) -> Person:
    """By id, or by name however it is typed."""
    people = history.people()
    found = [person for person in people if text in (person.id, person.name)]
    found += [person for person in people if slugify(text, max_length=64) == person.id]
    return found[0] if found else Person(text, text)


def as_lines(found: Listing) -> Iterator[str]:
    """Oldest first, so that the latest stays on the screen."""
    rows = [(v.time, v.name or v.outcome, v.device or "", _remarks(v, found)) for v in found.visits]
    rows += [(gap.time, gap.state, gap.device, _gap_remarks(gap)) for gap in found.gaps]
    name_width = max((len(who) for _, who, _, _ in rows), default=0)
    door_width = max((len(door) for _, _, door, _ in rows), default=0)
    rows.reverse()
    rows.sort(key=lambda row: row[0])
    for day, of_day in groupby(rows, lambda row: row[0].astimezone().date()):
        yield f"{day:%A} {day}"
        for time, who, door, remarks in of_day:
            columns = [f"{time.astimezone():%H:%M}", who.ljust(name_width), door.ljust(door_width)]
            yield f"  {'  '.join(filter(None, [*columns, remarks]))}".rstrip()


def _gap_remarks(gap: Gap) -> str:
    if gap.until is None:
        return "; ".join(filter(None, ["until now", gap.reason]))
    until = gap.until.astimezone()
    day = "" if until.date() == gap.time.astimezone().date() else f"{until.date()} "
    return "; ".join(filter(None, [f"until {day}{until:%H:%M}", gap.reason]))


def _remarks(visit: StoredVisit, found: Listing) -> str:
    visitor = found.visitors.get(visit.visitor or "")
    remarks = [{0: None, 1: "rang"}.get(visit.rings, f"rang {visit.rings} times"), visit.reason]
    if visit.closest and (member := found.members.get(visit.closest.key)):
        remarks.append(
            f"closest to {member.name}, {visit.score:.2f} of {visit.closest.needed:.2f} needed"
        )
    if visit.corrected:
        remarks.append("corrected")
    elif visit.person and visit.score is not None:
        remarks.append(f"score {visit.score:.2f}")
    if visitor and visitor.visits > 1:
        since = visitor.first_seen.astimezone().date()
        remarks.append(f"visitor {visitor.id}, {visitor.visits} visits since {since}")
    return "; ".join(filter(None, [*remarks, f"visit {visit.id}"]))


def as_json(found: Listing, drifts: Sequence[Drift]) -> dict[str, object]:
    return {
        "visits": [_visit(each, found) for each in found.visits],
        "gaps": [
            {
                "device": each.device,
                "state": each.state,
                "reason": each.reason,
                "since": utc_text(each.time),
                "until": each.until and utc_text(each.until),
            }
            for each in found.gaps
        ],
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


def _visit(visit: StoredVisit, found: Listing) -> dict[str, object]:
    """With the keys of the `left` event."""
    visitor, closest = found.visitors.get(visit.visitor or ""), None
    if visit.closest and (member := found.members.get(visit.closest.key)):
        closest = {
            "person": member.id,
            "name": member.name,
            "needed": round(visit.closest.needed, 3),
        }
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
        "rings": visit.rings,
        "closest": closest,
        "corrected": visit.corrected,
        "crops": visit.crops,
        "folder": visit.folder_name,
    }
