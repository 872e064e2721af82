"""What may be asked of a household, and what it answers. All of it can travel as JSON."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, Field

from edgeface.errors import EdgefaceError
from edgeface.model.person import Person


class Value(BaseModel, frozen=True, defer_build=True):
    pass


class Who(Value, frozen=True):
    """By a name as typed, which may be new or `strangers`. With a key, only that very person."""

    name: str
    key: str = ""


class Add(Value, frozen=True):
    """Learn from photos and videos. A folder among them is one recording."""

    do: Literal["add"] = "add"
    who: Who
    files: list[Path]
    optional: bool = False  # one of many, which is passed over if it has no usable face


class Learn(Value, frozen=True):
    """Say whom stored visits show and, unless `only_name`, learn from their pictures."""

    do: Literal["learn"] = "learn"
    who: Who
    visits: list[str]
    only_name: bool = False


class TakeOut(Value, frozen=True):
    do: Literal["take-out"] = "take-out"
    who: Who
    photos: list[str]  # paths in the person's folder


class Rename(Value, frozen=True):
    do: Literal["rename"] = "rename"
    who: Who
    name: str


class Merge(Value, frozen=True):
    do: Literal["merge"] = "merge"
    who: Who
    into: Who


class Remove(Value, frozen=True):
    do: Literal["remove"] = "remove"
    who: Who


class DeleteVisits(Value, frozen=True):
    do: Literal["delete-visits"] = "delete-visits"
    visits: list[str]


class Tune(Value, frozen=True):
    """With `best_recipe`, a model without networks is learnt again with them, from the photos."""

    do: Literal["tune"] = "tune"
    strictness: Literal["loose", "normal", "strict"] | None = None
    liveness: bool | None = None
    best_recipe: bool = False


class Install(Value, frozen=True):
    do: Literal["install"] = "install"
    content: bytes = Field(repr=False)
    origin: str  # the file's name, for messages
    replace: bool = False  # drop what was done at the door
    bring_back: list[str] = []  # ids in the file, of people who were removed at the door
    removals: bytes | None = None  # a backup's, to add to the door's


class RollBack(Value, frozen=True):
    do: Literal["roll-back"] = "roll-back"


class EraseFormer(Value, frozen=True):
    """Erase the previous model, and all that is stored of people whom the door no longer knows."""

    do: Literal["erase-former"] = "erase-former"


class Undo(Value, frozen=True):
    do: Literal["undo"] = "undo"
    id: str


Edit = Annotated[
    Add
    | Learn
    | TakeOut
    | Rename
    | Merge
    | Remove
    | DeleteVisits
    | Tune
    | Install
    | RollBack
    | EraseFormer
    | Undo,
    Field(discriminator="do"),
]
DoubtKind = Literal[
    "looks-like",  # the faces are like another member's; the remedy is to add them to `other`
    "unlike",
    "was-a-stranger",
    "hides-a-member",
    "last-photo",
    "no-weights",
    "leaves-traces",
    "removes",
    "removes-everybody",
]
EVERY_DOUBT = frozenset(get_args(DoubtKind))


class Doubt(Value, frozen=True):
    kind: DoubtKind
    text: str  # for the owner. Agreeing goes on as they asked
    person: Person | None = None
    other: Person | None = None

    @property
    def id(self) -> str:
        return ":".join([self.kind, *(each.id for each in (self.person, self.other) if each)])


class Doubtful(EdgefaceError):
    """Nothing was changed. Ask again with these doubts' ids agreed."""

    def __init__(self, doubts: list[Doubt]) -> None:
        super().__init__(" ".join(doubt.text for doubt in doubts))
        self.doubts = doubts


class Outdated(EdgefaceError):
    """What the edit names is no longer there."""


class Skipped(Value, frozen=True):
    file: str
    reason: str


class Effects(BaseModel, defer_build=True):
    """What a change would do, or has done."""

    doubts: list[Doubt] = []
    person: Person | None = None  # whom it was about, as they are now
    added: list[Person] = []
    removed: list[Person] = []
    renamed: list[tuple[Person, Person]] = []
    merged: list[tuple[Person, Person]] = []
    kept: list[Person] = []  # added at the door, and not in the installed file
    left_out: list[Person] = []  # in the installed file, but removed at the door
    not_strangers: list[Person] = []  # the door and the file disagreed on that
    in_file: dict[str, Person] = {}  # who each of its other people is here, by their id there
    photos_learnt: int = 0
    photos_deleted: int = 0
    skipped: list[Skipped] = []
    still_missed: bool = False  # the door would not name the person in most of the new pictures
    visits_named: int = 0
    visits_deleted: int = 0
    may_return: bool = False  # the disk had no room to note the removal
    model: str = ""  # its id
    people: int = 0
    running_at: list[str] = []  # the devices that have confirmed the model
    undo: str | None = None
