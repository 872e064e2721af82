"""The inverse of an edit, kept on disk for ten minutes so that it outlasts a restart."""

import re
import secrets
import shutil
import time
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from edgeface.files import write_private
from edgeface.history.history import Selection
from edgeface.history.stored import StoredVisit
from edgeface.household import doubts, naming
from edgeface.household.draft import Draft, Photo
from edgeface.household.edits import Outdated, Rename, Undo, Who
from edgeface.household.expiry import RECORD, is_fresh
from edgeface.household.journal import make_folders
from edgeface.household.members import Member, Members, vectors_of
from edgeface.household.photos import STRANGERS, free_name
from edgeface.household.reading import at, read_examples
from edgeface.model.examples import Example
from edgeface.model.manifest import Origin
from edgeface.model.person import Person

TOO_LATE = "That can no longer be undone."


class Inverse(BaseModel, defer_build=True):
    time_s: float
    kind: str  # of the features
    people: dict[str, Person]  # by key, as they were called
    renamed: list[str]  # keys
    added: list[tuple[str, str]]  # a key and a digest
    lost: list[tuple[str, Origin, list[list[float]]]]
    photos: list[tuple[str, str]]  # a key and a path; the files lie beside this, numbered
    visits: list[tuple[Path, StoredVisit, bool]]  # their folder, and whether they were deleted


def keep_inverse(draft: Draft) -> str:
    before, after = Members(draft.members.base), draft.members
    had = {each: member.person.key for member in before for each in member.examples}
    has = {each: member.person.key for member in after for each in member.examples}
    same_kind = after.pipeline.recipe.features == before.pipeline.recipe.features
    taught = {member.person.key for member, _ in draft.taught}
    new_photos = {(each.owner.person.key, each.path) for each in draft.new_photos}
    inverse = Inverse(
        time_s=time.time(),
        kind=after.pipeline.recipe.features,
        people={member.person.key: member.person for member in before},
        renamed=[old.key for old, _ in draft.effects.renamed],
        added=[
            (key, each.origin.digest)
            for each, key in has.items()
            if each not in had and key in taught and (key, each.origin.photo) in new_photos
        ],
        lost=[
            (key, each.origin, each.vectors.tolist())
            for each, key in had.items()
            if each not in has and same_kind
        ],
        photos=[(each.owner.person.key, each.path) for each in draft.taken_photos],
        visits=[
            (history.folder, visit, visit.id in draft.steps.delete_visits)
            for history, visit in draft.changed_visits
        ],
    )
    make_folders(folder := draft.layout.undo / secrets.token_hex(8))
    for number, photo in enumerate(draft.taken_photos):
        shutil.copy(photo.file, folder / str(number))
    for home, visit, was_deleted in inverse.visits:
        if was_deleted:
            shutil.copytree(home / visit.folder_name, folder / visit.folder_name)
    write_private(folder / RECORD, inverse.model_dump_json().encode())
    return folder.name


def undo(draft: Draft, edit: Undo) -> None:
    folder = draft.layout.undo / edit.id
    if not (re.fullmatch("[0-9a-f]{16}", edit.id) and is_fresh(folder)):
        raise Outdated(TOO_LATE)
    inverse = Inverse.model_validate_json((folder / RECORD).read_bytes())
    if inverse.kind != draft.members.pipeline.recipe.features:
        raise Outdated(TOO_LATE)
    for key in inverse.renamed:
        old = inverse.people[key]
        naming.rename(draft, Rename(who=Who(name=old.name, key=key), name=old.name))
    _take_back_examples(draft, inverse, folder)
    now = {old.id: draft.members.with_key(key) for key, old in inverse.people.items()}
    for home, visit, was_deleted in inverse.visits:
        if member := now.get(visit.person or ""):
            visit = visit.model_copy(
                update={"person": member.person.id, "name": member.person.name}
            )
        draft.steps.add_visits += [(folder / visit.folder_name, home)] * was_deleted
        draft.steps.put_back.append(visit)
    draft.effects.doubts.clear()
    draft.steps.erase_last.append(folder)


def _take_back_examples(draft: Draft, inverse: Inverse, folder: Path) -> None:
    members, restored = draft.members, dict[str, Member]()

    def owner(key: str) -> Member:
        person = inverse.people[key]
        if not (member := members.with_key(key)) and members.with_id(person.id):
            raise Outdated(f"{TOO_LATE} Somebody else is called {person.name} now.")
        return member or restored.setdefault(key, Member(person))

    paths = {}
    for number, (key, path) in enumerate(inverse.photos):
        place = draft.folder_of(member := owner(key))
        paths[key, path] = free_name(place / path).relative_to(place).as_posix()
        draft.new_photos.append(Photo(member, paths[key, path], folder / str(number)))
    learners = {each for key, _ in inverse.added if (each := members.with_key(key))}
    added = {digest for _, digest in inverse.added}
    wrong = {one: [e for e in one.examples if e.origin.digest in added] for one in learners}
    for key, origin, vectors in inverse.lost:
        example = Example(origin, np.array(vectors, np.float32))
        member = owner(key)
        member.examples.append(at(example, paths.get((key, origin.photo), origin.photo)))
        draft.admit(member)
    for member, examples in wrong.items():
        draft.untrain(member, examples)
        if member.person != STRANGERS:
            _disown_later_visits(draft, member, inverse)


def _disown_later_visits(draft: Draft, member: Member, inverse: Inverse) -> None:
    """The door may have given the name meanwhile, to the face that it has now unlearnt."""
    undone, wrong = {visit.id for _, visit, _ in inverse.visits}, []
    for history in draft.histories:
        for visit in history.visits(Selection(person=member.person.id)):
            if visit.time.timestamp() < inverse.time_s or visit.corrected or visit.id in undone:
                continue
            if member in draft.members:
                place = {visit.folder_name: history.folder / visit.folder_name}
                seen = read_examples(draft.members, Member(STRANGERS), place)[0]
                if not (seen and doubts.is_unlike(draft.members.model(), member, vectors_of(seen))):
                    continue
            wrong.append(visit.id)
    draft.steps.label += [(wrong, None)] * bool(wrong)
