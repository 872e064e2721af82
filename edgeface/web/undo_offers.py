"""What each session may still undo. An offer lies with the household's record, and goes with it."""

from contextlib import suppress
from typing import NamedTuple

from edgeface.files import write_private
from edgeface.household.expiry import is_fresh
from edgeface.household.layout import Layout


class UndoOffer(NamedTuple):
    made_s: float
    id: str
    text: str


def offer(layout: Layout, token: str, undo_id: str, text: str) -> None:
    with suppress(OSError):  # the change itself has been made
        write_private(layout.undo / undo_id / f"offer-{token}", text.encode())


def of_session(layout: Layout, token: str) -> list[UndoOffer]:
    """The latest first."""
    offers = []
    for file in layout.undo.glob(f"*/offer-{token}"):
        with suppress(FileNotFoundError):
            if is_fresh(folder := file.parent):
                offers.append(UndoOffer(file.stat().st_mtime, folder.name, file.read_text("utf-8")))
    return sorted(offers, reverse=True)
