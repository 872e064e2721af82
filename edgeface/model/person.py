"""Who a model knows."""

import hashlib
import itertools
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Literal

from edgeface.errors import EdgefaceError

Outcome = Literal["recognized", "stranger", "unsure"]
STRANGERS_FOLDER = "strangers"
MAX_NAME_LENGTH = 100
# Our own outcomes, and the states that Home Assistant keeps for itself.
RESERVED_IDS = {"nobody", "none", "stranger", "strangers", "unavailable", "unknown", "unsure"}


@dataclass(frozen=True)
class Person:
    id: str  # ASCII, unique in the model, and safe in a topic or a file name
    name: str  # as the owner wrote it
    key: str = field(default="", compare=False)  # the inner id, which outlasts any name
    # What was done at the door, and so outlasts a sync:
    added_here: bool = field(default=False, compare=False)
    former_ids: tuple[str, ...] = field(default=(), compare=False)  # renamed from these
    merged_keys: tuple[str, ...] = field(default=(), compare=False)  # took these people in


def short_hash(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def former(person: Person, taken_ids: Collection[str]) -> Person:
    """How somebody whom the door no longer knows is called, once another has their name."""
    stem, name = person.id[:50].rstrip("-"), person.name
    if stem != person.id or len(name) > 50 or not any(map(str.isalnum, name)):
        name = stem  # their folder's name must spell their id
    suffixes = itertools.chain(["former"], (f"former-{number}" for number in itertools.count(2)))
    suffix = next(each for each in suffixes if f"{stem}-{each}" not in taken_ids)
    return Person(f"{stem}-{suffix}", f"{name} ({suffix})")


def person_named(name: str) -> Person:
    from slugify import slugify  # the device reads its ids from the model

    name = unicodedata.normalize("NFC", name).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise EdgefaceError(f"A name needs 1 to {MAX_NAME_LENGTH} characters: {name!r}.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise EdgefaceError(f"The name {name!r} has characters that are not text. Rename it.")
    # A name of symbols alone has no spelling in ASCII.
    identifier = slugify(name, max_length=64) or hashlib.sha256(name.encode()).hexdigest()[:8]
    if identifier in RESERVED_IDS:
        raise EdgefaceError(
            f"The name {name!r} is reserved. Choose another; "
            f"people who do not live here go in the folder {STRANGERS_FOLDER!r}."
        )
    return Person(identifier, name)
