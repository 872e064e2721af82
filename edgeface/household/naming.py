"""Renaming and merging. Neither needs a photo."""

from dataclasses import replace
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.household import doubts
from edgeface.household.draft import Draft, Photo, new_person
from edgeface.household.edits import Merge, Rename, Who
from edgeface.household.members import Member, vectors_of
from edgeface.household.photos import STRANGERS, files_in, free_name
from edgeface.household.reading import at
from edgeface.household.recipes import prepare_to_learn
from edgeface.household.teaching import take_in
from edgeface.model.person import Person


def rename(draft: Draft, edit: Rename) -> None:
    member, new = _a_person(draft, edit.who), new_person(edit.name)
    if (holder := draft.members.with_id(new.id)) and holder is not member:
        raise EdgefaceError(
            f"There is already somebody called {holder.person.name}. If they are one person, merge"
            " the two."
        )
    if new != (old := member.person):
        member.person = renamed(old, new)
        draft.effects.renamed.append((old, member.person))
    draft.effects.person = member.person


def renamed(person: Person, new: Person) -> Person:
    former_ids = tuple(sorted({*person.former_ids, *new.former_ids, person.id}))
    return replace(person, id=new.id, name=new.name, former_ids=former_ids)


def merge(draft: Draft, edit: Merge) -> None:
    member, into = _a_person(draft, edit.who), _a_person(draft, edit.into)
    if member is into:
        raise EdgefaceError("Name two different people.")
    prepare_to_learn(draft)
    if doubts.is_unlike(draft.members.base, into, vectors_of(member.examples)):
        text = (
            f"{member.person.name} does not look like {into.person.name}. Merge them all the same?"
        )
        draft.doubt("unlike", text, into.person, member.person)
    if folder := draft.folders.pop(member, None):
        _move_photos(draft, member, folder, into)
    absorb(draft, member, into)
    draft.effects.merged.append((member.person, into.person))
    draft.effects.person = into.person


def absorb(draft: Draft, member: Member, into: Member) -> None:
    one, other = into.person, member.person
    into.person = replace(
        one,
        added_here=one.added_here and other.added_here,
        former_ids=tuple(sorted({*one.former_ids, *other.former_ids, other.id})),
        merged_keys=tuple(sorted({*one.merged_keys, *other.merged_keys, other.key})),
    )
    draft.members.people.remove(member)
    take_in(draft, into, member.examples)


def _move_photos(draft: Draft, member: Member, folder: Path, into: Member) -> None:
    target, moved = draft.folder_of(into), dict[str, Path]()
    had = {each.origin.digest for each in into.examples if each.origin.photo}
    doubled = {each.origin.photo for each in member.examples if each.origin.digest in had}
    member.examples = [each for each in member.examples if each.origin.digest not in had]
    for file in files_in(folder):
        if (photo := file.relative_to(folder).as_posix()) not in doubled:
            moved[photo] = free_name(target / photo, moved.values())
    photos = {old: new.relative_to(target).as_posix() for old, new in moved.items()}
    draft.new_photos += [Photo(into, new, folder / old) for old, new in photos.items()]
    member.examples = [at(each, photos.get(each.origin.photo, "")) for each in member.examples]
    draft.steps.erase.append(folder)


def _a_person(draft: Draft, who: Who) -> Member:
    if (member := draft.member(who)).person == STRANGERS:
        raise EdgefaceError("The known strangers have no name to change.")
    return member
