"""Erasing somebody when the disk has no room for drafts. The erasing itself has to make it."""

import errno
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edgeface.files import as_owner_of, delete
from edgeface.history.history import History
from edgeface.household.plan import Plan


def is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def make_room(plan: Plan) -> Plan:
    """Delete now what would have gone last, and the previous model. Returns what is left to do."""
    layout, steps = plan.draft.layout, plan.draft.steps
    with as_owner_of(layout.folder):
        for path in (*steps.erase, *([layout.previous] if plan.previous or plan.model else [])):
            delete(path)
    for folder in (*layout.visits, *steps.other_folders):
        History(folder).delete(steps.delete_visits)
    for history in plan.draft.histories:
        for person in steps.erase_people:
            history.erase(person)
    return replace(plan, previous=None)


def in_place(plan: Plan) -> Callable[[], None]:
    """The last resort, which a power cut would leave as a damaged model."""

    def write() -> None:
        layout = plan.draft.layout
        with as_owner_of(layout.folder):
            if isinstance(plan.model, bytes):
                _overwrite(layout.model, plan.model)
            try:
                if plan.removals:
                    _overwrite(layout.removals, plan.removals)
            except OSError:
                plan.draft.effects.may_return = True

    return write


def _overwrite(path: Path, content: bytes) -> None:
    path.touch(mode=0o600)
    with path.open("r+b") as file:
        os.posix_fallocate(file.fileno(), 0, len(content))  # fails before any harm is done
        file.write(content)
        file.truncate()
        os.fsync(file.fileno())
