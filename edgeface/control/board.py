"""The households of one board, each with the doors that must confirm a change to it."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from edgeface.control.channel import Question, ask
from edgeface.control.instances import Instance, on_this_board
from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.household.edits import Tune
from edgeface.household.household import Household, Refused
from edgeface.settings.file import salvage_settings
from edgeface.settings.schema import Settings, load_settings

LOADING_S = 60.0
ASK_EVERY_S = 0.02


def household_of(
    config: Path | None, settings: Settings | None = None, wait_s: float = LOADING_S
) -> Household:
    """Of the door with this settings file. Any `settings` stand in for the file's own."""
    own, *others = on_this_board(config)
    doors = {own: settings or load_settings(own.config)}
    for door in others:
        with suppress(EdgefaceError):  # a bad line must not hide a door's files from a removal
            assert door.config
            theirs, is_whole = salvage_settings(door.config, Settings)
            if theirs and (is_whole or "model" in theirs.model_fields_set):
                doors[door] = theirs
    by_model: dict[Path, dict[Instance, Settings]] = {}
    for door, each in doors.items():
        by_model.setdefault(each.model.resolve(), {})[door] = each
    first, *neighbours = (_household(sharing, wait_s) for sharing in by_model.values())
    neighbours = [each for each in neighbours if os.path.isdir(each.layout.folder)]  # noqa: PTH112
    layout = replace(first.layout, neighbours=tuple(each.layout for each in neighbours))
    return replace(first, layout=layout, neighbours=neighbours)


def _household(doors: dict[Instance, Settings], wait_s: float) -> Household:
    first = next(iter(doors.values()))
    layout = replace(
        first.layout,
        visits=tuple({each.visits_folder.resolve(): None for each in doors.values()}),
        devices=tuple(each.device for each in doors.values()),
    )
    wishes = Tune(strictness=first.web.strictness, liveness=first.web.liveness)
    return Household(layout, RunningDoors(doors, wait_s), first=wishes)


@dataclass(frozen=True)
class RunningDoors:
    """Hands a model to those of the doors that run, and waits until they have it."""

    doors: dict[Instance, Settings]
    wait_s: float

    def __call__(self, put_in_place: Callable[[], None], model_id: str) -> list[str]:
        before = {door: status for door in self.doors if (status := _status(door))}
        put_in_place()
        waiting = {door: status for door, status in before.items() if model_id}
        for door in waiting:
            assert door.config
            ask(door.config, Question(ask="reread"))
        for door, status in waiting.items():
            self._await(door, status, model_id)
        return [self.doors[door].device for door in waiting]

    def _await(self, door: Instance, before: Status, model_id: str) -> None:
        deadline_s = time.monotonic() + self.wait_s
        while time.monotonic() < deadline_s:
            now = _status(door)
            # A visit that the new model cut short must be stored before its person is erased.
            has_it = now and now.model == model_id and now.visits_model in (None, model_id)
            if now and has_it and not now.model_error:  # it keeps a model whose file has gone
                return
            # One refusal may be of the file that was there before.
            if now and now.pid == before.pid and now.model_error:
                if now.refusals > before.refusals + bool(before.model_error):
                    raise Refused(f"The service refused model {model_id}: {now.model_error}")
                ask(door.config or Path(), Question(ask="reread"))
            time.sleep(ASK_EVERY_S)
        raise EdgefaceError(
            f"Model {model_id} is installed at {self.doors[door].model}, but the service has not"
            f" loaded it after {self.wait_s:g} s. On the door, run: {door.doctor}"
        )


def _status(door: Instance) -> Status | None:
    answer = ask(door.config, Question(ask="status")) if door.config else None
    return answer.status if answer else None
