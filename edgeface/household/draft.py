"""A household as it would be after some edits. Nothing here writes."""

import os
import secrets
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import OTHERS_FOLDER, UNNAMED_FOLDER
from edgeface.gallery.names import folder_for
from edgeface.history.history import History
from edgeface.history.stored import StoredVisit
from edgeface.household.edits import Doubt, DoubtKind, Effects, Outdated, Tune, Who
from edgeface.household.journal import Steps
from edgeface.household.layout import Layout
from edgeface.household.members import Member, Members
from edgeface.household.photos import STRANGERS, folder_name, folders_in, person_of
from edgeface.household.removals import read_removals
from edgeface.media.types import Array
from edgeface.model.examples import Example
from edgeface.model.file import model_at
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import RECIPES
from edgeface.training.train import FRIGATE_UNSORTED


class Photo(NamedTuple):
    owner: Member
    path: str  # in their folder
    file: Path  # where it is now


class Draft:
    def __init__(self, layout: Layout, first: Tune) -> None:
        self.first = first  # for a model that begins here
        self.layout, self.running = layout, model_at(layout.model)
        self.members = Members(self.running or Model.of_nobody(Pipeline(RECIPES["dct"]), "normal"))
        self.effects, self.steps = Effects(), Steps(visit_folders=layout.visits)
        self.removals = read_removals(layout.removals) or []
        self.stored_folders = {
            person.id: path for person, path in folders_in(layout.gallery).items()
        }
        # Where each member's photos are now. The folder follows their name.
        self.folders = {
            member: self.stored_folders[member.person.id]
            for member in self.members
            if member.person.id in self.stored_folders
        }
        self.vacated: list[Path] = []  # folders of former people whose name another now has
        self.caches: list[Path] = []  # to erase, as far as this user may
        self.new_photos: list[Photo] = []
        self.taken_photos: list[Photo] = []
        self.taught: list[tuple[Member, Array]] = []
        self.changed_visits: list[tuple[History, StoredVisit]] = []  # as they are now
        self.installed: bytes | Path | None = None  # the file that `members` came from
        self.leaving: list[Member] = []  # to be taken out of the previous model too

    @cached_property
    def previous(self) -> Model | None:
        return model_at(self.layout.previous)

    @property
    def histories(self) -> list[History]:
        return [History(folder) for folder in self.layout.visits]

    def require_a_sound_model(self) -> None:
        """A running door keeps its last one, so no edit would reach it."""
        if self.running is None and self.layout.model.exists():
            raise EdgefaceError(
                f"Nothing was changed: the model {self.layout.model} is damaged. Roll back, sync or"
                f" restore it. Or delete it, and add each person again from {self.layout.gallery}."
            )

    def doubt(
        self, kind: DoubtKind, text: str, person: Person | None = None, other: Person | None = None
    ) -> None:
        self.effects.doubts.append(Doubt(kind=kind, text=text, person=person, other=other))

    def find(self, who: Who) -> Member | None:
        if who.key:
            if member := self.members.with_key(who.key):
                return member
            raise Outdated(f"The door no longer knows {who.name}.")
        member = self.members.with_id((typed := person_of(who.name)).id)
        # Two names in another script can have one spelling in ASCII, and so one id.
        if member and not (
            typed.name.isascii() or typed.name.casefold() == member.person.name.casefold()
        ):
            raise EdgefaceError(
                f"The door knows {member.person.name}. For them use that spelling; for somebody"
                " else, a name that also differs in plain letters."
            )
        return member

    def member(self, who: Who) -> Member:
        if member := self.find(who):
            return member
        known = ", ".join(each.person.name for each in self.members.people[:20]) or "nobody"
        raise Outdated(f"The door does not know {who.name}. It knows {known}.")

    def member_or_new(self, who: Who) -> Member:
        """A new one is not yet in `members`."""
        return self.find(who) or Member(
            replace(new_person(who.name), key=secrets.token_hex(8), added_here=True)
        )

    def folder_of(self, member: Member) -> Path:
        """Where their photos are now, or would go."""
        stored = self.folders.get(member) or self.stored_folders.get(member.person.id)
        return stored or self.layout.gallery / folder_name(member.person)

    def admit(self, member: Member) -> None:
        if member not in self.members:
            self.members.people.append(member)
            self.effects.added.append(member.person)
            folder = self.stored_folders.get(member.person.id)
            if folder and folder not in self.folders.values():
                self.folders[member] = folder

    def dismiss(self, member: Member) -> None:
        self.members.people.remove(member)
        self.folders.pop(member, None)
        self.effects.removed.append(member.person)
        self.leaving.append(member)

    def untrain(self, member: Member, wrong: list[Example]) -> None:
        """With their photos. Somebody goes with their last example."""
        folder = self.folder_of(member)
        member.examples = [each for each in member.examples if each not in wrong]
        kept = {"", *(each.origin.photo for each in member.examples)}
        for photo in sorted({each.origin.photo for each in wrong} - kept):
            if (folder / photo).exists():
                self.taken_photos.append(Photo(member, photo, folder / photo))
        if wrong and not member.examples and member is not self.members.strangers:
            text = (
                f"No other picture of {member.person.name} is left, so the door would forget them."
            )
            self.doubt("last-photo", text, member.person)
            self.dismiss(member)

    def visit(self, visit_id: str) -> tuple[History, StoredVisit]:
        for history in self.histories:
            if visit := history.visit(visit_id):
                return history, visit
        raise Outdated(f"There is no stored visit {visit_id}. It may have expired.")


def new_person(name: str) -> Person:
    person = person_of(name)
    folder_for(Path(os.devnull), person.name)  # which refuses a name that no folder can have
    is_unnamed = UNNAMED_FOLDER.fullmatch(person.name) or person.name == OTHERS_FOLDER
    if is_unnamed or person == STRANGERS or person.name == FRIGATE_UNSORTED:  # `train` skips these
        raise EdgefaceError(f"The name {name.strip()!r} is reserved. Choose another.")
    return person
