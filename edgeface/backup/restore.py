"""Putting a backup in place. It deletes no photo and no visit, and can be run again if cut off."""

import filecmp
import glob
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

from edgeface.backup import layout
from edgeface.backup.layout import Contents
from edgeface.backup.plan import DoorPlan, RestorePlan
from edgeface.backup.settings import write_settings
from edgeface.control.channel import Question, ask
from edgeface.errors import EdgefaceError
from edgeface.files import (
    as_owner_of,
    draft_folder,
    locked,
    nearest_existing,
    remove_stale_drafts,
    write_private,
)
from edgeface.history.history import History
from edgeface.history.limits import read_limits, write_limits
from edgeface.history.stored import StoredVisit, visit_names
from edgeface.household.edits import EVERY_DOUBT, Effects
from edgeface.household.erasing import showing
from edgeface.household.journal import make_folders
from edgeface.household.photos import folders_in, free_name, person_of
from edgeface.household.removals import read_removals
from edgeface.model.person import Person, former


def restore(plan: RestorePlan, bring_back: Collection[str] = ()) -> Contents:
    """`bring_back` has ids among `plan.removed_here`."""
    done = Contents()
    for door in plan.doors:
        place = door.config and nearest_existing(door.config.parent)
        if door.rewrites_settings and place and not os.access(place, os.W_OK):
            raise EdgefaceError(f"Cannot write to {place}. Run this with sudo.")
    for door in plan.doors:  # first, or a running door would expire visits by its old limits
        done.notes += _restore_settings(door)
        done.settings += door.rewrites_settings
    for door in plan.doors:
        effects = _restore_models(door, bring_back, done)
        people = People(door, effects)
        if door.saved.gallery:
            done.gallery_files += _restore_gallery(door, people)
        if door.saved.visit_names:
            _restore_visits(door, people, plan, done)
    return done


class People:
    """Who each person of the backup is on this door."""

    def __init__(self, door: DoorPlan, effects: Effects) -> None:
        self._effects, self._model = effects, door.saved.models.get(layout.MODEL)
        self._removals = read_removals(door.settings.layout.removals) or []
        self._taken = {person.id for person in (*effects.in_file.values(), *effects.kept)}

    def now(self, then: Person) -> Person | None:
        """None for somebody who has been removed."""
        if person := self._effects.in_file.get(then.id):
            return person
        was_left_out = any(each.id == then.id for each in self._effects.left_out)
        if was_left_out or any(removal.has(then.id) for removal in self._removals):
            return None
        return former(then, self._taken) if then.id in self._taken else then

    def is_erased(self, visit: StoredVisit) -> bool:
        """Whether it shows somebody who has been removed, whatever it was called then."""
        model, left_out = self._model, self._effects.left_out
        return any(removal.has(visit.id) for removal in self._removals) or any(
            model and showing(model, each, [(visit.id, visit.features)]) for each in left_out
        )


def _restore_settings(door: DoorPlan) -> tuple[str, ...]:
    notes = []
    if door.config and door.rewrites_settings:
        is_new_door = door.saved.name and not door.config.exists()
        if kept := write_settings(door.settings, door.config):
            notes.append(f"The settings that were there, with their comments, are now in {kept}.")
        if is_new_door:
            name = door.saved.name.removeprefix("door-")
            notes.append(f"To start the door {name}: sudo scripts/install --door {name}")
        ask(door.config, Question(ask="reload"))
    if door.to_fill_in:
        notes.append(f"A backup holds no passwords. Complete these: {', '.join(door.to_fill_in)}.")
    return tuple(notes)


def _restore_models(door: DoorPlan, bring_back: Collection[str], done: Contents) -> Effects:
    if not door.install:
        return Effects()
    places, saved = door.settings.layout, door.saved
    with as_owner_of(places.folder):
        make_folders(places.folder)
    has_history = places.previous.exists() or places.removals.exists()
    install = door.install.model_copy(update={"bring_back": list(bring_back)})
    effects = door.household.change(install, agreed=EVERY_DOUBT)
    done.models += 1
    if len(saved.models) > 1 and not (has_history or places.previous.exists()):
        with as_owner_of(places.folder):
            write_private(places.previous, saved.model_bytes(layout.PREVIOUS_MODEL))
        done.models += 1
    return effects


def _restore_gallery(door: DoorPlan, people: People) -> int:
    """Returns how many files were missing here."""
    gallery, moves = door.gallery.resolve(), []
    places = _places(door, people, gallery)
    with as_owner_of(gallery), ExitStack() as cleanup:
        make_folders(gallery)
        remove_stale_drafts(gallery)
        draft = cleanup.enter_context(draft_folder(gallery))
        for number, (path, place) in enumerate(places.items()):
            (staged := draft / str(number)).touch(mode=0o600)
            entry = door.saved.gallery[path]
            with door.saved.entries.open(entry) as source, staged.open("wb") as target:
                shutil.copyfileobj(source, target)
            moves.append((staged, place))
        os.sync()
        missing = [(staged, place) for staged, place in moves if not _is_there(staged, place)]
        for staged, place in missing:
            if not place.parent.resolve().is_relative_to(gallery) or place.parent.is_file():
                place = gallery / "restored" / place.name  # never through a link, or over a file
            make_folders(place.parent)
            staged.rename(free_name(place))
    return len(missing)


def _places(door: DoorPlan, people: People, gallery: Path) -> dict[str, Path]:
    """Each file goes to its person's folder, whatever they are called now."""
    there = {person.id: folder for person, folder in folders_in(gallery).items()}
    places = {}
    for path in door.saved.gallery:
        top, _, rest = path.partition("/")
        try:
            then = person_of(top if rest else "")
        except EdgefaceError:  # it is nobody's
            places[path] = gallery / path
        else:
            if person := people.now(then):
                folder = gallery / (top if person == then else person.name)
                places[path] = there.get(person.id, folder) / rest
    return places


def _is_there(staged: Path, place: Path) -> bool:
    """Also under the number that an earlier restore gave it."""
    numbered = f"{glob.escape(place.stem)} (*){glob.escape(place.suffix)}"
    alike = chain([place], place.parent.glob(numbered)) if place.exists() else ()
    return any(each.is_file() and filecmp.cmp(staged, each, shallow=False) for each in alike)


def _restore_visits(door: DoorPlan, people: People, plan: RestorePlan, done: Contents) -> None:
    folder = door.settings.visits_folder
    sharing = [each for each in plan.doors if each.settings.visits_folder == folder]
    restored = [e.settings for e in sharing if e.config and layout.SETTINGS in e.saved.files]
    answers = [ask(each.config, Question(ask="status")) for each in sharing if each.config]
    if any(answer and answer.status.settings_error for answer in answers):
        done.visits_wait = True  # that door would delete them by its old limits
        return
    with as_owner_of(folder):
        make_folders(folder)
        with locked(folder):  # or the first door to start would expire the others' visits early
            limits = {each.device: each.visits.limits for each in restored}
            write_limits(folder, read_limits(folder) | limits)
    done.visits += History(folder).add(_visits(door, people))


def _visits(door: DoorPlan, people: People) -> Iterator[tuple[StoredVisit, list[bytes]]]:
    missing = door.saved.visit_names.keys() - visit_names(door.settings.visits_folder)
    for visit, jpegs in door.saved.visits(missing):
        if people.is_erased(visit):
            continue
        if not visit.person:
            yield visit, jpegs
        elif person := people.now(Person(visit.person, visit.name or visit.person)):
            yield visit.model_copy(update={"person": person.id, "name": person.name}), jpegs
