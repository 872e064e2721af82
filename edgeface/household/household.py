"""The one way to change whom a door knows: check first, then change everything or nothing."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of, locked
from edgeface.household import full_disk
from edgeface.household.draft import Draft
from edgeface.household.edits import (
    Doubtful,
    Edit,
    Effects,
    EraseFormer,
    Outdated,
    Remove,
    Tune,
    Who,
)
from edgeface.household.expiry import forget_expired
from edgeface.household.journal import Transaction, follow_model, settle, settle_if_cut_off
from edgeface.household.layout import Layout
from edgeface.household.plan import Plan, apply_edits, make_plan
from edgeface.household.undo import keep_inverse
from edgeface.household.upgrade import upgrade
from edgeface.model.file import model_at
from edgeface.model.matching import likenesses, successors
from edgeface.model.person import Person

ERASURES = Remove, EraseFormer
AS_USUAL = Tune()
# Puts a model with this id in place, and returns the devices that have confirmed that they run it.
Handover = Callable[[Callable[[], None], str], list[str]]


class Refused(EdgefaceError):
    """A running door would not load the model."""


def without_doors(put_in_place: Callable[[], None], model_id: str) -> list[str]:
    put_in_place()
    return []


@dataclass(frozen=True)
class Household:
    layout: Layout
    handover: Handover = without_doors
    neighbours: Sequence["Household"] = ()  # the board's other models, which a removal reaches too
    first: Tune = AS_USUAL  # for a model that begins at the door

    def settled(self) -> Layout:
        """Finish a change that was cut off, and take over from an older page, before reading."""
        if self.layout.older_page_state:
            with self._turn():
                pass
        settle_if_cut_off(self.layout)
        return self.layout

    def preview(self, *edits: Edit) -> Effects:
        with self._turn():
            return self._plan(edits).draft.effects

    def change(self, *edits: Edit, agreed: Collection[str] = (), undoable: bool = False) -> Effects:
        """Raises Doubtful unless each doubt's id or kind is `agreed`."""
        if self.neighbours and isinstance(edits[0], Remove):
            return self._remove_at_every_door(edits[0], agreed)
        with self._turn():
            plan = self._plan(edits)
            _require_consent(plan.draft.effects, agreed)
            try:
                self._apply(plan, undoable)
            except OSError as error:
                if not (full_disk.is_full(error) and isinstance(edits[0], ERASURES)):
                    raise
                self._erase_on_a_full_disk(full_disk.make_room(plan))
            return plan.draft.effects

    def _plan(self, edits: Sequence[Edit]) -> Plan:
        draft = Draft(self.layout, self.first)
        apply_edits(draft, edits)
        return make_plan(draft)

    def _apply(self, plan: Plan, undoable: bool = False) -> None:
        draft, layout = plan.draft, self.layout
        change = Transaction(layout, draft.steps)
        for history in draft.histories if plan.model else ():  # it must know whom its visits are of
            follow_model(history, layout)
        for cache in draft.caches:
            shutil.rmtree(cache, ignore_errors=True)
        try:
            change.stage(plan.model, plan.previous, plan.removals)
            for number, photo in enumerate(draft.new_photos):
                change.stage_photo(photo.file, f"new-{number}")
            if undoable:
                with as_owner_of(layout.folder):
                    draft.effects.undo = keep_inverse(draft)
            change.stage_steps()
            draft.effects.running_at = self.handover(change.commit, draft.effects.model)
        except Refused as refusal:
            change.take_back()
            raise Refused(f"{refusal} Nothing was changed.") from None
        finally:
            settle(layout)

    def _erase_on_a_full_disk(self, plan: Plan) -> None:
        effects = plan.draft.effects
        try:
            self._apply(plan)
        except OSError:
            effects.running_at = self.handover(full_disk.in_place(plan), effects.model)
            full_disk.make_room(plan)  # a visit may have ended meanwhile

    def _remove_at_every_door(self, edit: Remove, agreed: Collection[str]) -> Effects:
        """This one last, so that a removal that is cut off can be asked for again."""
        _require_consent(effects := self.preview(edit), agreed)
        removals = [(replace(self, neighbours=()), edit)]
        for neighbour in self.neighbours:
            if effects.person and (there := self._next_door(effects.person, neighbour.layout)):
                removals.insert(0, (neighbour, Remove(who=Who(name=there.name))))
        done = []
        for household, removal in removals:
            with suppress(Outdated):  # it has nothing, or only what it shares with another
                done.append(household.change(removal, agreed=agreed))
        if not done:
            raise Outdated(f"The door no longer knows {edit.who.name}.")
        effects.photos_deleted = sum(each.photos_deleted for each in done)
        effects.visits_deleted = sum(each.visits_deleted for each in done)
        effects.running_at = [device for each in reversed(done) for device in each.running_at]
        effects.may_return = any(each.may_return for each in done)
        return effects

    def _next_door(self, person: Person, neighbour: Layout) -> Person | None:
        """Who they are there. None if that door has only a namesake."""
        theirs = model_at(neighbour.model)
        for ours in map(model_at, (self.layout.model, self.layout.previous)):
            if ours and theirs and person in ours.people:
                # Everybody at once, so that a second name is not taken for the first.
                found = successors(likenesses(ours), theirs)[ours.people.index(person)]
                return found or (None if person.id in {p.id for p in theirs.people} else person)
        return person

    def _upgrade(self) -> None:
        """If it fails it is tried again next time, so that it blocks no removal and no restore."""
        with suppress(OSError, EdgefaceError):
            (draft := Draft(self.layout, self.first)).require_a_sound_model()
            upgrade(draft)
            self._apply(make_plan(draft))

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """One at a time, among processes and threads, and never on top of half a change."""
        layout = self.layout
        if os.path.isdir(layout.model):  # noqa: PTH112 (Path.is_dir raises where it may not look)
            raise EdgefaceError(f"{layout.model} is a folder. Name the model file in it.")
        try:
            with locked(layout.folder):
                settle(layout)
                with as_owner_of(layout.folder):
                    forget_expired(layout)
                if layout.older_page_state:
                    self._upgrade()
                yield
        except OSError as error:
            raise EdgefaceError(_explained(error, layout)) from error


def _require_consent(effects: Effects, agreed: Collection[str]) -> None:
    if doubts := [
        each for each in effects.doubts if not (each.id in agreed or each.kind in agreed)
    ]:
        raise Doubtful(doubts)


def _explained(error: OSError, layout: Layout) -> str:
    if isinstance(error, PermissionError):
        if not os.access(layout.folder, os.W_OK):
            return f"Cannot write to {layout.folder}. Run this with sudo."
        return (
            f"Nothing was changed: the owner of {layout.folder} may not use {error.filename}. Give"
            " it to them, with `sudo chown -R`."
        )
    if not os.path.isdir(layout.folder):  # noqa: PTH112
        return f"There is no folder {layout.folder}. Run scripts/install first, or give --model."
    return (
        f"Cannot write to {layout.folder}: {error.strerror}. The model there is unchanged. "
        "Check the disk's free space and health, then try again."
    )
