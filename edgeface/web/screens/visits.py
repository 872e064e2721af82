"""Who is there now and who came, and naming or deleting a visit."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from starlette.responses import Response

from edgeface.history.gaps import Gap
from edgeface.history.history import History, Selection
from edgeface.history.stored import StoredVisit
from edgeface.household.edits import DeleteVisits, Edit, Effects, Learn, Outdated, Who
from edgeface.household.photos import STRANGERS
from edgeface.household.words import counted, names
from edgeface.model.person import Outcome, Person, short_hash
from edgeface.web.changes import Change, typed_person
from edgeface.web.guard import own_address
from edgeface.web.rendering import link
from edgeface.web.request import ActionReply, NotFound, PageRequest
from edgeface.web.routes import Routes

PAGE_SIZE, MAX_GAPS = 40, 100
FILTERS = "since", "until", "who", "at"
NAMELESS: dict[Outcome, str] = {"stranger": "Strangers", "unsure": "Not sure who"}
GONE = "That visit is not over yet, or has been deleted, or has expired."

routes = Routes()


@routes.get("")
def timeline(request: PageRequest) -> Response:
    history, who, after = request.site.history, request["who"], request["before"]
    outcome = next((each for each in NAMELESS if each == who), None)
    try:
        days = [date.fromisoformat(day) if (day := request[key]) else None for key in FILTERS[:2]]
        since, until = days if None in days else sorted(filter(None, days))
        before = (datetime.fromisoformat(after), request["id"]) if after else None
        person, device = None if outcome else who, request["at"]
        selection = Selection(since, until, person, device, outcome)
        found = history.visits(selection, limit=PAGE_SIZE + 1, before=before, groups_as_one=True)
        gaps = [gap for gap in history.gaps(selection) if not before or gap.time < before[0]]
    except (TypeError, ValueError, OverflowError):
        raise NotFound("There is no such day.") from None
    visits, filters = found[:PAGE_SIZE], {key: request[key] for key in FILTERS}
    last = visits[-1] if found[PAGE_SIZE:] else None
    gaps = [gap for gap in gaps if not last or gap.time >= last.time][:MAX_GAPS]
    rows: list[StoredVisit | Gap] = [*visits, *gaps]
    rows.sort(key=lambda row: row.time, reverse=True)
    visitors = history.visitors({visit.visitor for visit in visits if visit.visitor})
    returning = {key for key, visitor in visitors.items() if visitor.visits > 1}
    people, devices, members, to_review = _summary(history.folder, history.index.revision())
    whom = {each.id: each.name for each in people} | NAMELESS
    if who and who not in whom:  # the filter must say what it is set to
        known = {each.person.id: each.person.name for each in request.site.roster().members}
        whom[who] = known.get(who, who)
    return request.page(
        "visits.html",
        health=[door.ask() for door in request.site.doors],
        days=[(day, list(own)) for day, own in groupby(rows, _day_of)],
        any_visits=bool(visits),
        members=members,
        to_review=to_review,
        that_day={
            each.id: history.count(
                replace(selection, since=_day_of(each), until=_day_of(each), visitor=each.visitor)
            )
            for each in visits
            if each.visitor in returning
        },
        whom=whom,
        devices=devices,
        filters=filters,
        older=last and link("./", **filters, before=last.time.isoformat(), id=last.id),
    )


@routes.get("visit")
def visit(request: PageRequest) -> Response:
    found = _asked(request)
    group = _group(request, found)
    shown = group if request["all"] else [found]
    if not request.is_refresh:
        request.site.expect_a_change()
    return request.page(
        "visit.html",
        visits=shown,
        group_size=len(group),
        shown=short_hash(*_facts(shown)),
        pictured=shown if request["more"] else shown[:PAGE_SIZE],
        members=[each.person for each in request.site.roster().members],
        list=own_address(request["list"]),
    )


@routes.get("review")
def review(request: PageRequest) -> Response:
    members = {each.person.key: each.person for each in request.site.roster().members}
    guesses = [
        (each, members[each.closest.key], short_hash(*_facts([each])))
        for each in request.site.history.worth_a_review()
        if each.closest and each.closest.key in members
    ]
    request.site.expect_a_change()
    return request.page("review.html", guesses=guesses)


@routes.get("crop")
def crop(request: PageRequest) -> Response:
    crops = enumerate(request.site.history.crops(request["id"]), 1)
    if file := {str(rank): file for rank, file in crops}.get(request["rank"] or "1"):
        return request.picture(file.read_bytes())
    raise NotFound(GONE)


@routes.post("name-visit")
def name_visit(request: PageRequest) -> ActionReply:
    return _correct(request, typed_person(request))


@routes.post("mark-stranger")
def mark_stranger(request: PageRequest) -> ActionReply:
    return _correct(request, Who(name=STRANGERS.id))


@routes.post("delete-visit")
def delete_visit(request: PageRequest) -> ActionReply:
    return _change(request, lambda ids: DeleteVisits(visits=ids))


def _correct(request: PageRequest, who: Who) -> ActionReply:
    return _change(request, lambda ids: Learn(who=who, visits=ids, only_name=not request["learn"]))


def _change(request: PageRequest, edit: Callable[[list[str]], Edit]) -> ActionReply:
    def chosen() -> list[StoredVisit]:
        """With `all`, the form's visit is the latest that was shown."""
        visits = [found := _asked(request)]
        if request["all"]:
            group = _group(request, found)
            visits = [each for each in group if (each.time, each.id) <= (found.time, found.id)]
        request.require_as_shown(*_facts(visits))
        return visits

    edits = [edit([each.id for each in chosen()])]
    return Change(edits, lambda done: (request["list"], _told(done)), check=chosen).make(request)


def _told(effects: Effects) -> str:
    visits = counted(effects.visits_named or effects.visits_deleted, "visit")
    if not (person := effects.person):
        return f"Deleted {visits}."
    forgotten = f" The door has forgotten {names(effects.removed)}." * bool(effects.removed)
    if person == STRANGERS:
        return f"Marked {visits} as a stranger's.{forgotten}"
    return f"Named {visits}: {person.name}.{forgotten}"


def _asked(request: PageRequest) -> StoredVisit:
    if found := request.site.history.visit(request["id"]):
        return found
    raise Outdated(GONE)


def _group(request: PageRequest, visit: StoredVisit) -> list[StoredVisit]:
    selection = Selection(visitor=visit.visitor)
    return (visit.visitor and request.site.history.visits(selection, limit=None)) or [visit]


def _facts(visits: list[StoredVisit]) -> list[str]:
    return [f"{each.id} {each.person} {each.corrected}" for each in visits]


def _day_of(visit: StoredVisit | Gap) -> date:
    return visit.time.astimezone().date()


@lru_cache(maxsize=1)
def _summary(
    folder: Path, _revision: object
) -> tuple[list[Person], list[str], dict[str, Person], int]:
    """These read the whole index, and the screen asks again every few seconds."""
    history = History(folder)
    return history.people(), history.devices(), history.members(), len(history.worth_a_review())
