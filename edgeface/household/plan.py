"""From edits to all that would have to be written."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import assert_never

from edgeface.household import doubts, edits, erasing, installing, naming, recipes, teaching, undo
from edgeface.household.draft import Draft
from edgeface.household.members import Members
from edgeface.household.photos import folder_name, folders_in, person_of, photo_key
from edgeface.household.reading import likeness_in
from edgeface.household.removals import read_removals, removals_bytes
from edgeface.model.file import id_of, model_bytes
from edgeface.model.matching import compare, likenesses, successors
from edgeface.model.model import Model
from edgeface.model.person import former


@dataclass(frozen=True)
class Plan:
    """Each file is None if it stays as it is."""

    draft: Draft
    model: bytes | Path | None
    previous: bytes | Path | None
    removals: bytes | None


def apply_edits(draft: Draft, wanted: Iterable[edits.Edit]) -> None:
    for edit in wanted:
        if not isinstance(edit, edits.Install | edits.RollBack | edits.DeleteVisits):
            draft.require_a_sound_model()
        match edit:
            case edits.Add():
                teaching.add(draft, edit)
            case edits.Learn():
                teaching.learn(draft, edit)
            case edits.TakeOut():
                teaching.take_out(draft, edit)
            case edits.Rename():
                naming.rename(draft, edit)
            case edits.Merge():
                naming.merge(draft, edit)
            case edits.Remove():
                erasing.remove(draft, edit)
            case edits.DeleteVisits():
                erasing.delete_visits(draft, edit)
            case edits.EraseFormer():
                erasing.erase_former(draft)
            case edits.Tune():
                recipes.tune(draft, edit)
            case edits.Install():
                installing.install(draft, edit)
            case edits.RollBack():
                installing.roll_back(draft)
            case edits.Undo():
                undo.undo(draft, edit)
            case _:
                assert_never(edit)


def make_plan(draft: Draft) -> Plan:
    layout, effects, running = draft.layout, draft.effects, draft.running
    model = draft.members.model()
    doubts.after_learning(draft, model)
    content, effects.model, effects.people = draft.installed, model.id, len(model.people)
    if model is not draft.members.base:
        content = model_bytes(model)
        effects.model = id_of(content)
    if running and effects.model == running.id:  # twice must not push out the real previous model
        content = None
    previous = layout.model if content and draft.installed and running else _cut_previous(draft)
    if draft.installed == layout.previous and not running:
        draft.steps.erase.append(layout.previous)
    _move_folders(draft, model)
    stored = read_removals(layout.removals)  # if damaged, only an install or a removal replaces it
    is_same = draft.removals == (stored if isinstance(draft.installed, bytes) else stored or [])
    return Plan(draft, content, previous, None if is_same else removals_bytes(draft.removals))


def _cut_previous(draft: Draft) -> bytes | None:
    """The previous model without those who leave. It goes if it cannot do without them."""
    if not (draft.leaving and draft.layout.previous.exists()):
        return None
    if previous := draft.previous:
        members, before = Members(previous), likenesses(previous)
        now = successors(before, draft.running) if draft.running else [None] * len(before)
        keys = {member.person.key for member in draft.leaving}
        pairs = zip(members.people, now, strict=True)
        for member in [each for each, new in pairs if (new or each.person).key in keys]:
            members.people.remove(member)
        for member in draft.leaving:  # they may have been a known stranger then
            same = members.strangers_like(member)
            members.strangers.examples = [e for e in members.strangers.examples if e not in same]
        if not members.leaves_traces:
            return None if (model := members.model()) is previous else model_bytes(model)
    draft.steps.erase.append(draft.layout.previous)
    return None


def _move_folders(draft: Draft, model: Model) -> None:
    """Each member's folder takes their name, and a former person's makes way."""
    layout, steps = draft.layout, draft.steps
    _disown_namesakes(draft, model)
    moves = {}
    for member, folder in draft.folders.items():
        if person_of(folder.name) != member.person and folder not in steps.erase:
            moves[folder] = layout.gallery / folder_name(member.person)
    newcomers = {member.person.id for member in draft.folders if draft.folders[member] in moves}
    for person, folder in folders_in(layout.gallery).items():
        is_owned = folder in draft.folders.values() or folder in steps.erase
        if not is_owned and (person.id in newcomers or folder in draft.vacated):
            moves[folder] = layout.gallery / former(person, draft.stored_folders).name
    stage = layout.stage
    for number, photo in enumerate(draft.taken_photos):
        steps.take_out.append((photo.file, stage / f"taken-{number}"))
        steps.erase.append(layout.thumbnails / f"{photo_key(photo.file)}.jpg")
    for number, (folder, target) in enumerate(moves.items()):
        steps.take_out.append((folder, stage / f"folder-{number}"))
        steps.put_in.append((stage / f"folder-{number}", target))
    for number, photo in enumerate(draft.new_photos):
        own = draft.folders.get(photo.owner)
        place = moves.get(own, own) if own else layout.gallery / folder_name(photo.owner.person)
        steps.put_in.append((stage / f"new-{number}", place / photo.path))


def _disown_namesakes(draft: Draft, model: Model) -> None:
    """Whoever takes a former person's name does not get their photos with it."""
    renamed = [new for old, new in draft.effects.renamed if old.id != new.id]
    for person in [*draft.effects.added, *renamed] if draft.running else ():
        member, folder = draft.members.with_id(person.id), draft.stored_folders.get(person.id)
        others = [each for owner, each in draft.folders.items() if owner is not member]
        if not (member and folder and person in model.people) or folder in others:
            continue
        if compare([likeness_in(folder, model)], model)[1][0, model.people.index(person)]:
            draft.vacated.append(folder)
            if draft.folders.get(member) == folder:
                del draft.folders[member]
