"""Removing somebody from all that edgeface keeps on the board, and deleting visits."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.history.history import History, Selection
from edgeface.household.draft import Draft
from edgeface.household.edits import DeleteVisits, Outdated, Remove
from edgeface.household.members import Member, Members
from edgeface.household.photos import STRANGERS, files_in, folders_in, person_of
from edgeface.household.reading import likeness_in
from edgeface.household.recipes import relearn
from edgeface.household.removals import Removal
from edgeface.household.roster import known_next_door
from edgeface.model.matching import compare, likenesses, successors
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.weights import cache_folder


def remove(draft: Draft, edit: Remove) -> None:
    member = draft.find(edit.who)
    if member and member.person == STRANGERS:
        member.examples.clear()
        draft.leaving.append(member)
        draft.effects.removed.append(STRANGERS)
        _erase_folder(draft, draft.folders.pop(member, None))
    elif member:
        _remove_member(draft, member)
    else:
        _remove_former(draft, person_of(edit.who.name))
    _erase_copies(draft)


def erase_former(draft: Draft) -> None:
    """But for whom another door of the board still knows."""
    layout, previous = draft.layout, draft.previous
    next_door = known_next_door(layout)
    known = next_door | {person.id for person in draft.members.base.people}
    gone = [each for each in _former_members(draft) if each.person.id not in next_door]
    for history in draft.histories:
        for person in history.people():
            if person.id not in known:  # a door elsewhere that shares the folder may know them
                visits = history.visits(Selection(person=person.id), limit=None)
                _delete_visits(draft, [v.id for v in visits if v.device in (None, *layout.devices)])
                _erase_folder(draft, draft.stored_folders.get(person.id))
    for member in gone:
        _erase_stored(draft, member, previous, by_a_sync=True)
    draft.steps.erase.append(layout.previous)
    if gone or draft.steps.delete_visits:
        _erase_copies(draft)


def delete_visits(draft: Draft, edit: DeleteVisits) -> None:
    draft.changed_visits += map(draft.visit, edit.visits)
    _delete_visits(draft, edit.visits)


def _former_members(draft: Draft) -> list[Member]:
    """Of the previous model, those whom the running one lacks."""
    if not (previous := draft.previous):
        return []
    now = successors(likenesses(previous), draft.members.base)
    return [old for old, new in zip(Members(previous).people, now, strict=True) if new is None]


def showing(model: Model, person: Person, faces: Iterable[tuple[str, bytes | None]]) -> list[str]:
    """Of strangers' stored features by their visits' ids, those that would earn this name."""
    length = model.recipe.embedder.length
    usable = {key: face for key, face in faces if face and len(face) == 2 * length}
    if not (model.recipe.scale and usable):
        return []
    vectors = np.frombuffer(b"".join(usable.values()), "<f2").reshape(-1, length).astype(np.float32)
    row, ids = model.people.index(person), list(usable)
    scores = model.scorer.scores(vectors)[:, : len(model.people)]
    return [
        ids[each]
        for each in np.flatnonzero(scores.argmax(axis=1) == row)
        if scores[each, row] >= model.plain_thresholds(model.crowding(vectors[each]))[row]
    ]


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
    draft.untrain(members.strangers, members.strangers_like(member))
    _erase_folder(draft, folder)
    _erase_stored(draft, member, members.base)
    draft.effects.person = person


def _remove_former(draft: Draft, person: Person) -> None:
    earlier = [each for each in _former_members(draft) if each.person.id == person.id][:1]
    [member] = earlier or [Member(person)]
    draft.leaving += earlier
    _erase_folder(draft, draft.stored_folders.get(person.id))
    _erase_stored(draft, member, draft.previous if earlier else None)
    if not (earlier or draft.steps.erase or draft.steps.delete_visits):
        if person.id in known_next_door(draft.layout):
            raise Outdated(
                f"Only another door of this board knows {person.name}. Remove them there: name its"
                " settings with --config."
            )
        raise Outdated(f"The door has nothing of {person.name}.")
    draft.effects.removed.append(member.person)
    draft.effects.person = member.person


def _erase_stored(
    draft: Draft, member: Member, model: Model | None, by_a_sync: bool = False
) -> None:
    """Their visits and photos under any name. `model` knows their face."""
    person, layout, steps = member.person, draft.layout, draft.steps
    others, ids = {each.person.id for each in draft.members}, set[str]()
    as_strangers = []  # visits that a backup may have without their name
    for history in draft.histories:
        for each in (history.ids_of(model, person) if model else {person.id}) - others:
            visits = history.visits(Selection(person=each), limit=None)
            _delete_visits(draft, [visit.id for visit in visits])
            as_strangers += [v.id for v in visits if v.corrected or v.score is None]
            steps.erase_people.append(each)
            ids.add(each)
    steps.other_folders = [folder for each in layout.neighbours for folder in each.visits]
    for folder in {*layout.visits, *steps.other_folders} if model else ():
        assert model
        as_strangers += showing(model, person, History(folder).stranger_features())
    _delete_visits(draft, as_strangers)
    for gallery in (layout.gallery, *layout.older_galleries):
        for named, folder in folders_in(gallery).items():
            is_free = named != STRANGERS and folder not in (*draft.folders.values(), *steps.erase)
            if is_free and _is_theirs(folder, named, person, model):
                _erase_folder(draft, folder)
                ids.add(named.id)
    shared = {digest for each in draft.members for digest in each.digests}  # group photos
    facts = [*member.digests - shared, *ids - others, *as_strangers]
    draft.removals.append(Removal.of(person, facts, by_a_sync))


def _is_theirs(folder: Path, named: Person, person: Person, model: Model | None) -> bool:
    """Under another name only if it is surely their face: a relative's photos must stay."""
    if not model:
        return named.id == person.id
    [same], [other] = compare([likeness_in(folder, model)], model)
    row = model.people.index(person)
    if (same > 0).any():  # a second name must not take the first one's photos with it
        return bool(same[row] > 0 and (named.id == person.id or (same > 0).sum() == 1))
    return named.id == person.id or (named.id in person.former_ids and not other[row])


def _erase_folder(draft: Draft, folder: Path | None) -> None:
    if folder and folder not in draft.steps.erase:
        if not folder.is_symlink():  # of which only the link goes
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
