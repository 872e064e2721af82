"""Who was removed at the door, so that no sync brings them back.

A removal holds only salted hashes: of the person's inner ids, their names' ids, some visits' ids
and their photos' checksums. A guess can be tested against it, but nothing can be read.
"""

import secrets
from collections.abc import Collection, Iterable
from pathlib import Path

from pydantic import RootModel, ValidationError

from edgeface.household.edits import Value
from edgeface.model.person import Person, short_hash


class Removal(Value, frozen=True):
    salt: str
    marks: list[str]
    # Once a file has come without them, the laptop has caught up, and their name is free again.
    holds_the_name: bool = True
    by_a_sync: bool = False  # the laptop may send them again, but a restore asks

    @classmethod
    def of(cls, person: Person, facts: Iterable[str], by_a_sync: bool = False) -> "Removal":
        """`facts` are their photos' checksums, and the ids of their other names and visits."""
        facts = {person.key, *person.merged_keys, person.id, *person.former_ids, *facts} - {""}
        salt = secrets.token_hex(8)
        marks = sorted(short_hash(salt, each) for each in facts)
        return cls(salt=salt, marks=marks, by_a_sync=by_a_sync)

    def has(self, fact: str) -> bool:
        return short_hash(self.salt, fact) in self.marks

    def is_of(self, person: Person, digests: Collection[str]) -> bool:
        by_photos = 2 * sum(map(self.has, digests)) > len(digests)
        return by_photos or any(map(self.has, (person.key, *person.merged_keys)))


class Removals(RootModel[list[Removal]]):
    pass


def read_removals(path: Path) -> list[Removal] | None:
    """None if the file is damaged."""
    try:
        return Removals.model_validate_json(path.read_bytes()).root
    except FileNotFoundError:
        return []
    except ValidationError:
        return None


def removals_bytes(removals: list[Removal]) -> bytes:
    return Removals(removals).model_dump_json().encode()
