import json
import shutil
import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from edgeface.cli.model import Config, service_config
from edgeface.errors import EdgefaceError
from edgeface.terminal import printable

LATEST = 50


def visits(
    day: Annotated[
        str | None, typer.Option("--day", metavar="DAY", help="today, yesterday or 2026-06-01.")
    ] = None,
    since: Annotated[str | None, typer.Option(metavar="DAY", help="From this day on.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="DAY", help="Up to this day, and including it.")
    ] = None,
    person: Annotated[
        str | None, typer.Option(metavar="NAME", help="A name, an id, stranger or unsure.")
    ] = None,
    device: Annotated[str | None, typer.Option(metavar="ID", help="Only this door.")] = None,
    visitor: Annotated[
        str | None, typer.Option(metavar="ID", help="Only this returning stranger.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=10**9,
            metavar="N",
            help=f"Only the latest; 0 is all. [default: {LATEST} in a terminal, else all]",
        ),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    erase: Annotated[
        str | None, typer.Option(metavar="NAME", help="Delete every visit of this person.")
    ] = None,
    erase_visitor: Annotated[
        str | None, typer.Option(metavar="ID", help="Delete every visit of this stranger.")
    ] = None,
    config: Config = None,
    folder: Annotated[
        Path | None, typer.Option(readable=False, help="The visits. [default: as in the settings]")
    ] = None,
) -> None:
    """List who came, and notice members whose scores are falling."""
    from edgeface.history import listing
    from edgeface.history.history import History, Selection
    from edgeface.household.journal import settle_if_cut_off
    from edgeface.settings.schema import load_settings

    if folder and not folder.is_dir():
        raise EdgefaceError(f"{folder} is not a folder.")
    config = None if folder else config or service_config()
    settings = None if folder else load_settings(config)
    history = History(settings.visits_folder if settings else folder or Path())
    days = day or since or until
    if erase is not None or erase_visitor is not None:
        if days or person or device or visitor or limit or (erase and erase_visitor):
            raise EdgefaceError("Erasing takes all of somebody's visits, so give no other choice.")
        _erase(erase, erase_visitor, config, folder)
        return
    if settings:
        settle_if_cut_off(settings.layout)
    if limit is None:
        limit = LATEST if sys.stdout.isatty() and not (days or as_json) else 0
    outcome = listing.OUTCOMES.get((person or "").lower())
    member = listing.person_in(history, person).id if person and not outcome else None
    chosen = Selection(*_days(day, since, until), member, device, outcome, visitor)
    found = listing.find(history, chosen, limit or None)
    drifts = [each for each in history.drift() if not person or each.person == member]
    if as_json:
        print(json.dumps(listing.as_json(found, drifts)))
        return
    lines = list(listing.as_lines(found))
    if not found.visits:
        lines.append("No stored visits match.")
    if limit and len(found.visits) == limit:
        lines.append(f"These are the latest {limit}. For all, add --limit 0.")
    if settings and not settings.visits.enabled:
        lines.append("This door stores no visits. In its config, set enabled: true under visits.")
    print(*map(printable, lines + [str(each) for each in drifts]), sep="\n")


def _days(day: str | None, since: str | None, until: str | None) -> tuple[date | None, date | None]:
    from edgeface.history.listing import day_named

    if day and (since or until):
        raise EdgefaceError("Give either --day, or --since and --until.")
    if day:
        return day_named(day, "--day"), day_named(day, "--day")
    first, last = day_named(since, "--since"), day_named(until, "--until")
    if first and last and first > last:
        raise EdgefaceError(f"--since {first} is later than --until {last}.")
    return first, last


def _erase(name: str | None, visitor: str | None, config: Path | None, folder: Path | None) -> None:
    """At every door of the board, unless one `folder` is named."""
    from edgeface.control.board import household_of
    from edgeface.history.history import History, Selection
    from edgeface.history.listing import person_in

    home = household_of(config)
    layouts = [] if folder else [each.settled() for each in (home, *home.neighbours)]
    count, who = 0, f"the visitor {visitor}" if visitor else name or "an empty name"
    for history in map(History, [folder] if folder else {f for e in layouts for f in e.visits}):
        if name:
            count += history.erase(person_in(history, name).id)
        elif visitor:
            found = history.visits(Selection(visitor=visitor), limit=None)
            count += history.delete([each.id for each in found])
    if not count:
        raise EdgefaceError(printable(f"No stored visit is of {who}."))
    for layout in layouts:  # or the page's Undo could bring one back
        shutil.rmtree(layout.undo, ignore_errors=True)
    print(printable(f"Stored visits of {who} erased: {count}."))
