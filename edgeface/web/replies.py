"""How an action ends, unless it is refused: on another screen, or with a question."""

import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from edgeface.household.expiry import UNDO_S

AnyRequest = TypeVar("AnyRequest")


class Notice(NamedTuple):
    """Shown once, on the next screen of the same session."""

    text: str
    kind: Literal["good", "warn", "bad"] = "good"
    lines: Sequence[str] = ()
    undo: str | None = None


class Onward(NamedTuple):
    address: str
    notice: Notice | None = None
    session: str | None = None  # a new one. An empty one logs out


@dataclass
class Prompt(Generic[AnyRequest]):
    """Nothing has been changed yet. Each choice has its button, and Cancel is always there."""

    title: str
    text: str
    choices: Mapping[str, Callable[[AnyRequest], "Onward | Prompt[Any]"]]
    lines: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)  # labels of checkboxes, by value
    action: str = "answer"
    uploads: Path | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    expires_s: float = field(default_factory=lambda: time.monotonic() + UNDO_S)
