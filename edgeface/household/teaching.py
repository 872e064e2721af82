"""Adding photos and visits to a person, and taking them out again."""

from collections.abc import Mapping
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import MAX_MEMBERS, is_media
from edgeface.household import doubts
from edgeface.household.draft import Draft, Photo
from edgeface.household.edits import Add, Learn, Outdated, Skipped, TakeOut
from edgeface.household.members import Member, vectors_of
from edgeface.household.photos import STRANGERS, files_in, free_name, plain_name
from edgeface.household.reading import read_examples
from edgeface.household.recipes import prepare_to_learn
from edgeface.model.examples import Example
from edgeface.training.examples import bounded

MAX_LEARNT_VISITS = 10  # the latest of a group


def add(draft: Draft, edit: Add) -> None:
    member = draft.member_or_new(edit.who)
    for file in edit.files:
        if not file.exists():
            raise EdgefaceError(f"{file} does not exist. Nothing was changed.")
    files = _with_free_names(draft, member, {file: file.name for file in edit.files})
    unread = [file for file in edit.files if not (file.is_dir() or is_media(file))]
    draft.effects.skipped += [Skipped(file=each.name, reason="not a photo") for each in unread]
    if not teach(draft, member, {name: file for name, file in files.items() if file not in unread}):
        if not edit.optional:
            raise _nothing_usable(draft)
        draft.effects.skipped.append(Skipped(file=member.person.name, reason="no usable face"))
    draft.effects.person = member.person


def learn(draft: Draft, edit: Learn) -> None:
    member, found = draft.member_or_new(edit.who), [draft.visit(each) for each in edit.visits]
    found.sort(key=lambda each: each[1].time, reverse=True)
    for other in [each for each in draft.members if each is not member]:
        draft.untrain(other, [each for each in other.examples if each.origin.visit in edit.visits])
    if not edit.only_name:
        pictured = [(history, visit) for history, visit in found if visit.crops]
        places = {h.folder / v.folder_name: v.folder_name for h, v in pictured[:MAX_LEARNT_VISITS]}
        if not places:
            draft.effects.skipped.append(Skipped(file=edit.visits[0], reason="it has no picture"))
        teach(draft, member, _with_free_names(draft, member, places))
        if member not in draft.members:
            raise _nothing_usable(draft)
    draft.steps.label.append((edit.visits, None if member.person == STRANGERS else member.person))
    draft.changed_visits += found
    draft.effects.visits_named += len(found)
    draft.effects.person = member.person


def take_out(draft: Draft, edit: TakeOut) -> None:
    member = draft.member(edit.who)
    if not draft.members.can_be_refitted:
        prepare_to_learn(draft)
    folder = draft.folder_of(member)
    there = {file.relative_to(folder).as_posix(): file for file in files_in(folder)}
    if not there.keys() >= set(edit.photos):
        raise Outdated("That photo is gone already.")
    draft.untrain(member, [each for each in member.examples if each.origin.photo in edit.photos])
    taken = {photo.path for photo in draft.taken_photos if photo.owner is member}
    draft.taken_photos += [Photo(member, each, there[each]) for each in {*edit.photos} - taken]
    draft.effects.photos_deleted += len(edit.photos)
    draft.effects.person = member.person


def teach(draft: Draft, member: Member, files: Mapping[str, Path]) -> bool:
    """Returns whether any of the files shows the person, even if the door has it already."""
    prepare_to_learn(draft)
    if member not in draft.members and len(draft.members.people) >= MAX_MEMBERS:
        raise EdgefaceError(f"The door knows its limit of {MAX_MEMBERS} people.")
    found, skipped = read_examples(draft.members, member, files)
    had = {each.origin.digest for each in member.examples if each.origin.photo}
    new = [each for each in found if each.origin.digest not in had]
    again = {each.origin.photo for each in found if each not in new}
    skipped += [Skipped(file=photo, reason="the door has it already") for photo in sorted(again)]
    for each in skipped:  # by the owner's name for the file, which may be taken in the folder
        name, slash, inside = each.file.partition("/")
        given = files[name].name if name in files else name
        draft.effects.skipped.append(Skipped(file=given + slash + inside, reason=each.reason))
    if new:
        doubts.before_learning(draft, member, new)
        draft.taught.append((member, vectors_of(new)))
        take_in(draft, member, new)
        photos = sorted({each.origin.photo for each in new})
        for photo in photos:
            name, _, inside = photo.partition("/")
            if (file := files[name] / inside) != draft.folder_of(member) / photo:
                draft.new_photos.append(Photo(member, photo, file))
        draft.effects.photos_learnt += len(photos)
    return bool(found)


def take_in(draft: Draft, member: Member, new: list[Example]) -> None:
    digests = {each.origin.digest for each in new} - {""}
    examples = [each for each in member.examples if each.origin.digest not in digests] + new
    member.examples = examples if member.person == STRANGERS else list(bounded(examples))
    draft.admit(member)


def _with_free_names(draft: Draft, member: Member, wishes: Mapping[Path, str]) -> dict[str, Path]:
    """A file that is in the person's folder already stays where it is."""
    folder, files = draft.folder_of(member), dict[str, Path]()
    taken = {folder / Path(each.path).parts[0] for each in draft.new_photos if each.owner is member}
    for file, wish in wishes.items():
        is_there = file.absolute().parent == folder.absolute()
        place = folder / file.name if is_there else free_name(folder / plain_name(wish), taken)
        taken.add(place)
        files[place.name] = place if is_there else file
    return files


def _nothing_usable(draft: Draft) -> EdgefaceError:
    reasons = [f"{each.file}: {each.reason}" for each in draft.effects.skipped]
    more = f"; and {len(reasons) - 5} more" * (len(reasons) > 5)
    why = "; ".join(reasons[:5]) + more or "there is none"
    return EdgefaceError(f"Nothing was changed, since no picture has a usable face ({why}).")
