"""Whom the door knows, and whom it only has photos or visits of. This needs no numpy."""

from dataclasses import dataclass
from pathlib import Path

from edgeface.history.history import History
from edgeface.household.layout import Layout
from edgeface.household.photos import STRANGERS, files_in, folder_name, folders_in
from edgeface.household.words import counted
from edgeface.model.manifest import Concern, Manifest, Origin, read_manifest
from edgeface.model.person import Person

CONCERNS: dict[Concern, str] = {
    "double": "never named, since somebody else has the same face; merge the two",
    "infant": "often unsure, as all babies are; keep the photos recent",
    "sunglasses": "often unsure; add photos without sunglasses",
}


@dataclass(frozen=True)
class Entry:
    person: Person
    is_known: bool
    faces: int = 0
    origins: tuple[Origin, ...] = ()
    concern: Concern | None = None
    folder: Path | None = None  # of their photos at the door

    def photos(self) -> list[Path]:
        return list(files_in(self.folder)) if self.folder else []

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.person.id,
            "name": self.person.name,
            "key": self.person.key or None,
            "faces": self.faces,
            "photos": len(self.photos()),
            "added_at_the_door": self.person.added_here,
            "concern": self.concern,
        }


@dataclass(frozen=True)
class Roster:
    manifest: Manifest | None
    members: list[Entry]
    former: list[Entry]  # not in the model, but with photos or visits here
    strangers: Entry

    def as_json(self) -> dict[str, object]:
        return {
            "model": self.manifest.id if self.manifest else None,
            "people": [entry.as_json() for entry in self.members],
            "former": [entry.as_json() for entry in self.former],
            "known_strangers": len({each.recording or id(each) for each in self.strangers.origins}),
        }


def read_roster(layout: Layout) -> Roster:
    manifest = read_manifest(layout.model)
    stored = folders_in(layout.gallery)
    folders = {person.id: path for person, path in stored.items()}
    people, origins = (manifest.people, manifest.origins) if manifest else ([], [])
    members = [
        Entry(
            person,
            True,
            manifest.face_counts[number],
            tuple(origins[number]) if origins else (),
            manifest.concerns.get(person.id),
            folders.get(person.id),
        )
        for number, person in enumerate(people)
        if manifest
    ]
    others = {person.id: person for person in stored}
    for folder in layout.visits:
        others = {person.id: person for person in History(folder).people()} | others
    known = {person.id for person in (*people, STRANGERS)} | known_next_door(layout)
    unknown = sorted(others.keys() - known)
    theirs = tuple(origin for own in origins[len(people) :] for origin in own)
    return Roster(
        manifest,
        sorted(members, key=lambda entry: entry.person.id),
        [Entry(others[each], False, folder=folders.get(each)) for each in unknown],
        Entry(STRANGERS, False, len(theirs), theirs, folder=folders.get(STRANGERS.id)),
    )


def known_next_door(layout: Layout) -> set[str]:
    """Ids of those whose photos and visits may lie among ours, and are another model's."""
    manifests = [read_manifest(each.model) for each in layout.neighbours]
    return {person.id for each in manifests if each for person in each.people}


def as_lines(roster: Roster) -> list[str]:
    entries = [*roster.members, *roster.former, *[roster.strangers] * bool(roster.strangers.faces)]
    width = max((len(folder_name(entry.person)) for entry in entries), default=0)
    lines = [f"{folder_name(entry.person):{width}}  {_remarks(entry)}" for entry in entries]
    nobody = "The door knows nobody yet. Add somebody: edgeface people add NAME PHOTO..."
    return [nobody] * (not roster.members) + lines


def _remarks(entry: Entry) -> str:
    photos = len(entry.photos())
    remarks = {
        counted(entry.faces, "face"): entry.faces,
        "not known, but stored": not entry.faces,
        f"{counted(photos, 'photo')} here": photos,
        "added at the door": entry.person.added_here,
        CONCERNS[entry.concern] if entry.concern else "": entry.concern,
    }
    return "; ".join(text for text, holds in remarks.items() if holds)
