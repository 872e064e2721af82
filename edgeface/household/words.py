"""What a change did, in the owner's words."""

from collections.abc import Iterable

from edgeface.household.edits import Effects
from edgeface.model.person import Person

WHAT_STAYS = (
    "These keep their own copies: backups, a laptop's gallery and model, Home Assistant and the"
    " system's log. Visits that ended as unsure stay, as do group photos of other people."
)


def names(people: Iterable[Person]) -> str:
    return ", ".join(person.name for person in people)


def counted(number: int, thing: str, things: str = "") -> str:
    return f"{number:,} {thing if number == 1 else things or thing + 's'}"


def who_changed(effects: Effects) -> str:
    parts = {
        "Added": names(effects.added),
        "Removed": names(effects.removed),
        "Renamed": ", ".join(f"{old.name} to {new.name}" for old, new in effects.renamed),
        "Merged": ", ".join(f"{old.name} into {new.name}" for old, new in effects.merged),
        "Kept, as added at the door": names(effects.kept),
        "No longer among the known strangers": names(effects.not_strangers),
        "Left out, as removed at the door": names(effects.left_out),
    }
    return " ".join(f"{title}: {text}." for title, text in parts.items() if text)


def what_happened(effects: Effects) -> str:
    name = effects.person.name if effects.person else "them"
    photos, visits = effects.photos_deleted, effects.visits_deleted
    gone = [counted(count, what) for count, what in ((photos, "photo"), (visits, "visit")) if count]
    sentences = {
        who_changed(effects): True,
        f"Named {counted(effects.visits_named, 'visit')}: {name}.": effects.visits_named,
        f"Learnt from {counted(effects.photos_learnt, 'photo')}.": effects.photos_learnt,
        "Nothing was learnt.": effects.skipped and not effects.photos_learnt,
        f"The door would still not name {name} in most of these pictures.": effects.still_missed,
        f"Deleted {' and '.join(gone)}.": gone,
        " ".join(each.text for each in effects.doubts if each.kind == "leaves-traces"): True,
        "The disk is too full to note this, so a sync could bring them back.": effects.may_return,
    }
    return " ".join(text for text, holds in sentences.items() if text and holds)


def what_removal_takes(effects: Effects) -> str:
    photos, visits = (
        counted(effects.photos_deleted, "photo"),
        counted(effects.visits_deleted, "visit"),
    )
    where = "every model on this machine" if effects.person else "this door's models"
    return f"This erases {names(effects.removed)} from {where}, with {photos} and {visits}."
