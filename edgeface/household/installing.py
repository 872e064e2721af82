"""Putting another model in place, together with what was done at the door."""

from dataclasses import replace
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.household.draft import Draft
from edgeface.household.edits import Install
from edgeface.household.members import Member, Members
from edgeface.household.naming import absorb, renamed
from edgeface.household.photos import files_in
from edgeface.household.reading import read_folder
from edgeface.household.removals import Removals, read_removals
from edgeface.household.teaching import take_in
from edgeface.household.words import who_changed
from edgeface.model.examples import Example
from edgeface.model.file import load_model, parse_model
from edgeface.model.manifest import read_manifest
from edgeface.model.matching import feature_kind, likenesses, successors
from edgeface.model.person import Person, former

DROP_EDITS = "Nothing was changed. To drop what was done at the door, add --replace."


def install(draft: Draft, edit: Install) -> None:
    draft.installed = edit.content
    model = parse_model(edit.content, edit.origin)
    if edit.replace:
        draft.removals = []
    elif read_removals(draft.layout.removals) is None:
        raise EdgefaceError(
            f"Nothing was changed: {draft.layout.removals} is damaged, so the door cannot tell who"
            " was removed there. To take everybody in this model, delete that file."
        )
    _take_over(draft, Members(model), edit)
    if edit.removals is None:
        _free_names(draft, draft.effects.left_out)
    else:
        theirs = Removals.model_validate_json(edit.removals).root
        draft.removals += [each for each in theirs if each not in draft.removals]
    draft.removals = [  # somebody who is back is removed no longer
        each
        for each in draft.removals
        if not any(each.is_of(member.person, member.digests) for member in draft.members.people)
    ]


def roll_back(draft: Draft) -> None:
    layout = draft.layout
    if not layout.previous.exists():
        raise EdgefaceError(
            f"There is no previous model beside {layout.model}. One is kept from the second"
            " install on."
        )
    draft.installed = layout.previous
    _take_over(draft, Members(load_model(layout.previous)), None)


def _take_over(draft: Draft, new: Members, edit: Install | None) -> None:
    """Without an `edit` it is a rollback."""
    keeps_edits = not (edit and edit.replace)
    if draft.running is None:
        _salvage_door_s_people(draft, new)
    old, old_folders, effects = draft.members, draft.folders, draft.effects
    draft.members, draft.folders = new, {}
    found = successors(likenesses(new.base), old.base)
    pairs: dict[Member, Member] = {}  # from each old member to the new one
    ids = {member: member.person.id for member in new.people}
    heirs = {member: member for member in new.people}
    for member, person in zip(list(new.people), found, strict=True):
        before = person and old.with_key(person.key)
        if not before:
            if _stays_out(draft, member, edit):
                new.people.remove(member)
                effects.left_out.append(heirs.pop(member).person)
        elif before not in pairs:
            pairs[before] = member
        elif keeps_edits:
            _require_examples(new)
            absorb(draft, member, pairs[before])
            heirs[member] = pairs[before]
    if edit is None or edit.removals is not None:  # no laptop has sent this model
        for before, member in pairs.items():
            if before.person.added_here and keeps_edits and not member.digests:  # 0.2 did not say
                member.person = replace(member.person, added_here=True)
    if keeps_edits:
        _keep_names(draft, old, pairs)
        _keep_faces(draft, old, old_folders, pairs, is_rollback=edit is None)
        _settle_strangers(draft, pairs)
    for before, folder in old_folders.items():
        # Any other folder may be a laptop's gallery, which has its new names already.
        if before in pairs and (before.has_photos_here or pairs[before].has_photos_here):
            draft.folders[pairs[before]] = folder
        elif before.has_photos_here and before in old.people and new.with_id(before.person.id):
            draft.vacated.append(folder)
    for member in new.people:  # back again, to photos that had made way for a namesake's
        set_aside = draft.stored_folders.get(former(member.person, ()).id)
        if set_aside and member.has_photos_here and member not in pairs.values():
            draft.folders[member] = set_aside
    effects.in_file = {ids[member]: heir.person for member, heir in heirs.items()}
    _report(draft, old, pairs)


def _keep_names(draft: Draft, old: Members, pairs: dict[Member, Member]) -> None:
    for before in old.people:
        person, member = before.person, pairs.get(before)
        if member is None and person.added_here:
            pairs[before] = Member(person)
            draft.effects.kept.append(person)
        elif member and member.person != person and (person.former_ids or person.added_here):
            member.person = renamed(member.person, person)
    people = [each.person for each in {*draft.members.people, *pairs.values()}]
    ids = [person.id for person in people]
    if twice := [person for person in people if ids.count(person.id) > 1]:
        raise EdgefaceError(
            f"At the door, {twice[0].name} is somebody else than in this model. Rename one of"
            f" them. {DROP_EDITS}"
        )


def _keep_faces(
    draft: Draft,
    old: Members,
    folders: dict[Member, Path],
    pairs: dict[Member, Member],
    is_rollback: bool,
) -> None:
    new = draft.members
    added = {member: [each for each in member.examples if each.origin.photo] for member in old}
    named_here = {each.origin.visit for own in added.values() for each in own} - {""}
    in_file = {member: member.examples for member in new.people}
    couples = [*pairs.items(), (old.strangers, new.strangers)]
    for member in new:
        member.examples = [each for each in member.examples if each.origin.visit not in named_here]
    for before, member in couples if is_rollback else ():
        # Of its own photos from the door, some may have been taken out since.
        folder = folders.get(before)
        unused = {f.relative_to(folder).as_posix() for f in files_in(folder)} if folder else set()
        unused -= {each.origin.photo for each in before.examples}
        member.examples = [e for e in member.examples if e.origin.photo in ("", *unused)]
    for before, member in couples:
        examples = added[before] if member in new else before.examples
        if examples or member not in new:
            _require_examples(new)
            if feature_kind(old.base) != feature_kind(new.base) or not examples:
                examples = _read_again(new, member, folders.get(before))
            take_in(draft, member, examples)
    for member, examples in in_file.items():
        member.examples = member.examples or examples


def _require_examples(new: Members) -> None:
    if new.base.people and not new.base.examples:
        raise EdgefaceError(
            "This model cannot take in the faces that were learnt at the door. Train it again with"
            f" this version, and the recipe sface or dct. {DROP_EDITS}"
        )


def _read_again(new: Members, member: Member, folder: Path | None) -> list[Example]:
    """The door's photos, with the features of the new model's recipe."""
    examples = read_folder(new, member, folder) if folder else []
    if not (examples or member in new):
        raise EdgefaceError(
            f"This model's recipe finds no usable face of {member.person.name}, who was added at"
            f" the door. {DROP_EDITS}"
        )
    return examples


def _settle_strangers(draft: Draft, pairs: dict[Member, Member]) -> None:
    """Where one side has somebody as a member and the other as a stranger, the member counts."""
    new = draft.members
    for member in new.people:
        if member.person.added_here or member not in pairs.values():
            is_the_door_s = member.person.added_here
            same = [e for e in new.strangers_like(member) if bool(e.origin.photo) != is_the_door_s]
            draft.untrain(new.strangers, same)
            draft.effects.not_strangers += [member.person] * bool(same)


def _salvage_door_s_people(draft: Draft, new: Members) -> None:
    """From a damaged model's list, to be learnt again from their photos."""
    manifest = read_manifest(draft.layout.model)
    for person in manifest.people if manifest else ():
        is_in_file = new.with_key(person.key) or new.with_id(person.id)
        if person.added_here and not is_in_file and (folder := draft.stored_folders.get(person.id)):
            draft.members.people.append(member := Member(person))
            draft.folders[member] = folder


def _stays_out(draft: Draft, member: Member, edit: Install | None) -> bool:
    """Of somebody whom the running model lacks."""
    person, is_restore = member.person, bool(edit and edit.removals is not None)
    if edit and person.id in edit.bring_back:
        return False
    if is_restore and draft.running and draft.removals and not member.digests:
        return True  # an older backup may have them under a name that the door never noted
    return any(
        each.is_of(person, member.digests)
        or (each.has(person.id) and (each.holds_the_name or is_restore))
        for each in draft.removals
        if is_restore or not each.by_a_sync
    )


def _free_names(draft: Draft, left_out: list[Person]) -> None:
    draft.removals = [
        each
        if any(each.has(person.id) or each.has(person.key) for person in left_out)
        else each.model_copy(update={"holds_the_name": False})
        for each in draft.removals
    ]


def _report(draft: Draft, old: Members, pairs: dict[Member, Member]) -> None:
    effects = draft.effects
    effects.added = [each.person for each in draft.members.people if each not in pairs.values()]
    effects.removed = [each.person for each in old.people if each not in pairs]
    effects.renamed = [(a.person, b.person) for a, b in pairs.items() if a.person != b.person]
    if effects.removed:
        everybody = len(effects.removed) == len(old.people) - len(effects.kept)
        whom = "everybody" if everybody else "somebody"
        text = f"This model would remove {whom}. {who_changed(effects)}"
        draft.doubt("removes-everybody" if everybody else "removes", text)
