"""Removing somebody from all that edgeface keeps on the board, and deleting visits."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.history.history import Selection
from edgeface.household.draft import Draft
from edgeface.household.edits import DeleteVisits, Outdated, Remove
from edgeface.household.members import Member
from edgeface.household.photos import STRANGERS, files_in, folders_in, person_of
from edgeface.household.recipes import relearn
from edgeface.household.removals import Removal
from edgeface.model.matching import likenesses, successors
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.weights import cache_folder

PHOTOS_TO_TELL = 3  # whose a folder is


def remove(draft: Draft, edit: Remove) -> None:
    member = draft.find(edit.who)
    if member and member.person == STRANGERS:
        member.examples.clear()
        _erase_folder(draft, draft.folders.pop(member, None))
    elif member:
        _remove_member(draft, member)
    else:
        _remove_former(draft, person_of(edit.who.name))
    _erase_copies(draft)


def erase_former(draft: Draft) -> None:
    running, previous, devices = draft.members.base, draft.previous, {None, *draft.layout.devices}
    gone = former_people(previous, running)
    known = {person.id for person in running.people}
    for history in draft.histories:
        for person in history.people():
            if person.id not in known:  # a door elsewhere that shares the folder may know them
                visits = history.visits(Selection(person=person.id), limit=None)
                _delete_visits(draft, [each.id for each in visits if each.device in devices])
                _erase_folder(draft, draft.stored_folders.get(person.id))
    for person in gone:
        _erase_stored(draft, person, previous)
    draft.steps.erase.append(draft.layout.previous)
    if gone or draft.steps.delete_visits:
        _erase_copies(draft)


def delete_visits(draft: Draft, edit: DeleteVisits) -> None:
    draft.changed_visits += map(draft.visit, edit.visits)
    _delete_visits(draft, edit.visits)


def former_people(previous: Model | None, running: Model) -> list[Person]:
    before = likenesses(previous)
    pairs = zip(before, successors(before, running), strict=True)
    return [old.person for old, new in pairs if new is None]


def shows(model: Model, person: Person, features: bytes | None) -> bool:
    """Whether a stranger's stored features would earn this person's name."""
    vector = np.frombuffer(features or b"", "<f2").astype(np.float32)
    if not model.recipe.scale or len(vector) != model.recipe.embedder.length:
        return False
    row, scores, crowding = model.people.index(person), model.scores(vector), model.crowding(vector)
    is_closest = scores[: len(model.people)].argmax() == row
    return bool(is_closest and scores[row] >= model.plain_thresholds(crowding)[row])


def _remove_member(draft: Draft, member: Member) -> None:
    members, person, folder = draft.members, member.person, draft.folders.get(member)
    draft.dismiss(member)
    if members.leaves_traces and not members.lacks_libraries:
        with suppress(EdgefaceError):
            relearn(draft)
    if members.leaves_traces:
        text = (
            f"The door will never name {person.name} again, but this model learnt to tell the"
            " others from them, so it keeps nameless traces of their face until you train and sync."
        )
        draft.doubt("leaves-traces", text, person)
    shared = {digest for each in members for digest in each.digests}  # group photos
    draft.removals.append(Removal.of(person, member.digests - shared))
    _erase_folder(draft, folder)
    _erase_stored(draft, person, members.base)
    draft.effects.person = person


def _remove_former(draft: Draft, person: Person) -> None:
    previous, digests = draft.previous, set[str]()
    earlier = [each for each in former_people(previous, draft.members.base) if each.id == person.id]
    if earlier and previous:
        person = earlier[0]
        own = previous.examples[previous.people.index(person)] if previous.examples else ()
        digests = {each.origin.digest for each in own}
        draft.leaving.append(person)
    _erase_folder(draft, draft.stored_folders.get(person.id))
    _erase_stored(draft, person, previous if earlier else None)
    if not (earlier or draft.steps.erase or draft.steps.delete_visits):
        raise Outdated(f"The door has nothing of {person.name}.")
    draft.removals.append(Removal.of(person, digests))
    draft.effects.removed.append(person)
    draft.effects.person = person


def _erase_stored(draft: Draft, person: Person, model: Model | None) -> None:
    """Their visits and photos under any name. `model` knows their face."""
    others = {member.person.id for member in draft.members}
    for history in draft.histories:
        ids = history.ids_of(model, person) if model else {person.id}
        for each in ids - others:
            _delete_visits(
                draft, [v.id for v in history.visits(Selection(person=each), limit=None)]
            )
            draft.steps.erase_people.append(each)
        if model:
            strangers = history.stranger_features()
            _delete_visits(draft, [key for key, face in strangers if shows(model, person, face)])
    for gallery in (draft.layout.gallery, *draft.layout.older_galleries):
        for named, folder in folders_in(gallery).items():
            if (
                named == STRANGERS
                or folder in draft.folders.values()
                or folder in draft.steps.erase
            ):
                continue
            shown = _shown_in(folder, model) if model else None
            by_name = named.id in {person.id, *person.former_ids} - others
            if shown == person or (by_name and not shown):
                _erase_folder(draft, folder)


def _shown_in(folder: Path, model: Model) -> Person | None:
    """The one member whom its first photos show most often."""
    from edgeface.media.photo import read_photo
    from edgeface.model.identify import identify

    seen: list[Person] = []
    for file in islice(files_in(folder), PHOTOS_TO_TELL):
        with suppress(EdgefaceError):
            faces = identify(model, read_photo(file))
            seen += [faces[0].person] if len(faces) == 1 and faces[0].person else []
    return max(seen, key=seen.count, default=None)


def _erase_folder(draft: Draft, folder: Path | None) -> None:
    if folder and folder not in draft.steps.erase:
        draft.effects.photos_deleted += sum(1 for _ in files_in(folder))
        draft.steps.erase.append(folder)


def _delete_visits(draft: Draft, visit_ids: list[str]) -> None:
    draft.steps.delete_visits = sorted({*draft.steps.delete_visits, *visit_ids})
    draft.effects.visits_deleted = len(draft.steps.delete_visits)


def _erase_copies(draft: Draft) -> None:
    """Whole, since all of it can be made again, or was to go within minutes."""
    layout = draft.layout
    draft.steps.erase += [layout.thumbnails, layout.undo, layout.uploads]
    draft.caches = [cache_folder() / "features", layout.folder / ".cache/edgeface/features"]
