"""Taking over from the page of version 0.2, whose gallery could disagree with the model.

It noted in training.json what the next training owed the owner, and in review.json what the last
one had made of the gallery.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, ValidationError

from edgeface.errors import EdgefaceError
from edgeface.household import doubts, erasing, naming
from edgeface.household.draft import Draft
from edgeface.household.edits import Remove, Rename, Who
from edgeface.household.members import Member, vectors_of
from edgeface.household.photos import STRANGERS, person_of
from edgeface.household.reading import read_folder
from edgeface.household.recipes import prepare_to_learn
from edgeface.household.teaching import take_in
from edgeface.model.examples import Example
from edgeface.model.person import Person
from edgeface.training.conflicts import resembled

LEFT_OUT = ".left-out"  # in the folder of somebody whom a sync had erased
NO_FACE = "no usable face"


class PageState(BaseModel, defer_build=True):
    may_drop: set[str] = set()
    erase: set[str] = set()
    renamed: list[tuple[Person, Person]] = []
    model: str | None = None  # the last that the page trained
    advice: dict[str, str] = {}  # on each person that it read then


def upgrade(draft: Draft) -> None:
    state, members = _read_state(draft.layout.older_page_state), draft.members
    is_page_made = bool(state.model) and state.model == members.base.id
    for old, new in state.renamed:
        with suppress(EdgefaceError):
            naming.rename(draft, Rename(who=Who(name=old.name), name=new.name))
    for member in members:
        if folder := draft.stored_folders.get(member.person.id):
            draft.folders.setdefault(member, folder)
    for member in list(members.people):
        if is_page_made:
            member.person = replace(member.person, added_here=True)
        if member in draft.folders:
            continue
        if member.person.id in state.erase:
            erasing.remove(draft, Remove(who=Who(name=member.person.name)))
        elif member.person.id in state.may_drop:
            draft.dismiss(member)
    if STRANGERS.id in state.erase:
        members.strangers.examples.clear()
    with suppress(EdgefaceError):  # then the photos stay, and can be added later
        for folder in draft.stored_folders.values():
            prepare_to_learn(draft)
            _learn_folder(draft, folder, state, is_page_made)
    draft.effects.doubts.clear()
    draft.steps.erase += draft.layout.older_page_state


def _learn_folder(draft: Draft, folder: Path, state: PageState, is_page_made: bool) -> None:
    members, person = draft.members, person_of(folder.name)
    member = members.with_id(person.id)
    was_removed = state.advice.get(person.id, NO_FACE) != NO_FACE or (folder / LEFT_OUT).exists()
    if member is None and (was_removed or any(each.has(person.id) for each in draft.removals)):
        return
    with suppress(EdgefaceError):
        member = member or draft.member_or_new(Who(name=person.name))
        examples = read_folder(members, member, folder)
        if examples and is_page_made:  # its mean was of these very photos
            member.examples = []
        if examples and ((is_page_made and member in members) or _fits(draft, member, examples)):
            take_in(draft, member, examples)


def _fits(draft: Draft, member: Member, examples: list[Example]) -> bool:
    """Nobody is there to ask, so a folder that would raise a doubt is left unlearnt."""
    base, vectors = draft.members.base, vectors_of(examples)
    if member in draft.members:
        return member.person == STRANGERS or not doubts.is_unlike(base, member, vectors)
    return not (base.people and resembled(base, None, vectors))


def _read_state(files: list[Path]) -> PageState:
    values: dict[str, object] = {}
    for file in files:
        with suppress(ValidationError):
            state = PageState.model_validate_json(file.read_bytes())
            values |= state.model_dump(exclude_unset=True)
    return PageState.model_validate(values)
