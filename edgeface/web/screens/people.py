"""Whom the door knows, and their photos."""

import re
from contextlib import suppress
from pathlib import Path

from starlette.responses import Response

from edgeface.errors import EdgefaceError
from edgeface.history.history import Selection
from edgeface.household import edits
from edgeface.household.edits import Effects, Outdated, Who
from edgeface.household.photos import STRANGERS, photo_key
from edgeface.household.roster import Entry, Roster
from edgeface.household.words import WHAT_STAYS, counted, what_removal_takes, who_changed
from edgeface.model.manifest import read_manifest
from edgeface.web import uploads
from edgeface.web.changes import Change, require_learnt, typed_person
from edgeface.web.processes import Job, Task
from edgeface.web.rendering import link
from edgeface.web.replies import Prompt
from edgeface.web.request import ActionReply, NotFound, PageRequest
from edgeface.web.routes import Routes
from edgeface.web.site import Site

FIRST_PHOTOS = 6  # which leaves the forms within reach on a phone

routes = Routes(overview="people")


@routes.get("people")
def people(request: PageRequest) -> Response:
    site, roster = request.site, request.site.roster()
    entries = [each for each in _everybody(roster) if each.person != STRANGERS or each.faces]
    photos = [_photos(each) for each in entries]
    ready = _with_thumbnails(site, [key for own in photos for key in list(own)[:1]])
    if not request.is_refresh:
        site.expect_a_change()
    return request.page(
        "people.html",
        roster=roster,
        rows=list(zip(entries, photos, strict=True)),
        ready=ready,
        previous=read_manifest(site.layout.previous),
    )


@routes.get("person")
def person(request: PageRequest) -> Response:
    roster = request.site.roster()
    photos = _photos(entry := _asked(request, roster))
    shown = list(photos)[: None if request["all"] else FIRST_PHOTOS]
    if not request.is_refresh:
        request.site.expect_a_change()
    return request.page(
        "person.html",
        entry=entry,
        photos=photos,
        shown=shown,
        ready=_with_thumbnails(request.site, shown),
        others=[each for each in roster.members if each is not entry],
    )


@routes.get("thumbnail")
def thumbnail(request: PageRequest) -> Response:
    file = request.site.layout.thumbnails / f"{request['key']}.jpg"
    if re.fullmatch("[0-9a-f]{20}", request["key"]) and file.exists():
        return request.picture(file.read_bytes())
    raise NotFound("There is no such photo.")


@routes.post("add-photos", limit=uploads.PHOTOS)
def add_photos(request: PageRequest) -> ActionReply:
    who = named_in_form(request)
    return adding(who, request.hold("photos", "Choose one or more photos.")).make(request)


@routes.post("learn-again")
def learn_again(request: PageRequest) -> ActionReply:
    entry = _asked(request)
    if entry.folder and entry.photos():
        return adding(_who(entry), sorted(entry.folder.glob("[!.]*"))).make(request)
    visits = request.site.history.visits(Selection(person=entry.person.id))
    edit = edits.Learn(who=_who(entry), visits=[each.id for each in visits])
    return Change([edit], added, undoable=False).make(request)


@routes.post("remove-photo")
def remove_photo(request: PageRequest) -> ActionReply:
    entry = _asked(request)
    if not (entry.folder and (photo := _photos(entry).get(request["key"]))):
        raise Outdated("That photo is gone already.")

    def report(effects: Effects) -> tuple[str, str]:
        if effects.removed:
            return "people", f"Photo removed. The door has forgotten {entry.person.name}."
        return request.here, "Photo removed."

    edit = edits.TakeOut(who=_who(entry), photos=[photo.relative_to(entry.folder).as_posix()])
    return Change([edit], report).make(request)


@routes.post("rename")
def rename(request: PageRequest) -> ActionReply:
    entry, name = _asked(request), typed_person(request).name
    if name == entry.person.name:
        raise EdgefaceError(f"They are called {name} already.")
    text = f"{entry.person.name} is now {name}."
    edit = edits.Rename(who=_who(entry), name=name)
    return Change([edit], lambda done: (_screen_of(done), text)).make(request)


@routes.post("merge")
def merge(request: PageRequest) -> ActionReply:
    roster = request.site.roster()
    entry, into = _asked(request, roster), _with_key(roster, request["into"])
    one, other = entry.person.name, into.person.name
    edit = edits.Merge(who=_who(entry), into=_who(into))
    text = f"Merged {one} into {other}."
    change = Change([edit], lambda done: (_screen_of(done), text), undoable=False)
    return Prompt(
        f"Merge {one} into {other}?",
        f"{other} gets the faces, photos and visits of {one}. It cannot be undone.",
        {"Merge": change.make},
    )


@routes.get("remove")
def confirm_removal(request: PageRequest) -> Response:
    entry = _asked(request)
    edit = edits.Remove(who=_who(entry))
    effects = request.site.people_task("preview", edits=[edit]).result(Effects)
    request.site.expect_a_change()
    takes, doubts = what_removal_takes(effects), effects.doubts
    return request.page("remove.html", entry=entry, takes=takes, stays=WHAT_STAYS, doubts=doubts)


@routes.post("remove")
def remove(request: PageRequest) -> ActionReply:
    site, entry = request.site, _asked(request)

    def stop_making_copies() -> None:
        request.require_as_shown(*_asked(request).person.merged_keys)  # or more people would go
        site.drop_uploads()
        if job := site.jobs.get("thumbnails"):
            job.stop()

    def report(effects: Effects) -> tuple[str, str]:
        photos = counted(effects.photos_deleted, "photo")
        visits = counted(effects.visits_deleted, "visit")
        return "people", f"Erased {entry.person.name}, with {photos} and {visits}."

    edit, agreed = edits.Remove(who=_who(entry)), request["agreed"].split()
    return Change([edit], report, False, stop_making_copies, agreed).make(request)


@routes.post("roll-back")
def roll_back(request: PageRequest) -> ActionReply:
    def check() -> None:
        previous = read_manifest(request.site.layout.previous)
        request.require_as_shown(previous.id if previous else "")

    def report(effects: Effects) -> tuple[str, str]:
        return request.here, f"The door is back on the previous model. {who_changed(effects)}"

    return Change([edits.RollBack()], report, False, check).make(request)


def named_in_form(request: PageRequest) -> Who:
    return _who(_asked(request)) if request["person"] else typed_person(request)


def adding(who: Who, files: list[Path]) -> Change:
    return Change([edits.Add(who=who, files=files)], added, owners_files=True)


def added(effects: Effects) -> tuple[str, str]:
    assert effects.person
    require_learnt(effects)
    text = f"Added {counted(effects.photos_learnt, 'photo')} of {effects.person.name}."
    return _screen_of(effects), text


def _screen_of(effects: Effects) -> str:
    return link("person", id=effects.person and effects.person.id)


def _everybody(roster: Roster) -> list[Entry]:
    return [*roster.members, *roster.former, roster.strangers]


def _asked(request: PageRequest, roster: Roster | None = None) -> Entry:
    """A form names the very person that it showed. An address may have an older name."""
    roster, wanted = roster or request.site.roster(), request["id"]
    if request["person"]:
        return _with_key(roster, request["person"])
    entries = _everybody(roster)
    found = [each for each in entries if each.person.id == wanted]
    for entry in found or [each for each in entries if wanted in each.person.former_ids]:
        return entry
    raise Outdated("That person is no longer on the door.")


def _with_key(roster: Roster, key: str) -> Entry:
    """Somebody whom the model does not know has no key, and goes by their id."""
    for entry in _everybody(roster):
        if key == (entry.person.key or entry.person.id):
            return entry
    raise Outdated("That person changed while you were looking at them. Nothing was done.")


def _who(entry: Entry) -> Who:
    person = entry.person
    return Who(name=person.id if person == STRANGERS else person.name, key=person.key)


def _photos(entry: Entry) -> dict[str, Path]:
    photos = {}
    for path in entry.photos():
        with suppress(FileNotFoundError):
            photos[photo_key(path)] = path
    return photos


def _with_thumbnails(site: Site, keys: list[str]) -> set[str]:
    """Those of the photos that have one. The others' are made in the background."""
    sizes, folder = {}, site.layout.thumbnails
    for key in keys:
        with suppress(FileNotFoundError):
            sizes[key] = (folder / f"{key}.jpg").stat().st_size
    if len(sizes) < len(keys) and site.may_start("thumbnails"):
        task = Task("thumbnails").start("make_thumbnails", config=site.config)
        site.jobs["thumbnails"] = Job(task, lambda it: it.result(object))
    return {key for key, size in sizes.items() if size}
