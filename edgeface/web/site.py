"""All that the page holds between two requests, and clearing it out."""

import secrets
import shutil
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from edgeface.control.instances import on_this_board
from edgeface.errors import EdgefaceError
from edgeface.files import locked
from edgeface.history.history import History
from edgeface.household.edits import Who
from edgeface.household.expiry import forget_expired
from edgeface.household.journal import make_folders
from edgeface.household.layout import Layout
from edgeface.household.roster import Roster, read_roster
from edgeface.model.weights import enough_for_a_door
from edgeface.settings.schema import Settings
from edgeface.web.account import Account
from edgeface.web.doors import DoorClient
from edgeface.web.processes import Job, Task
from edgeface.web.replies import Notice, Onward, Prompt
from edgeface.web.results import SortedHeap

TIDY_EVERY_S = 2.0
STANDBY_S = 20.0
RETRY_S = 60.0
HEAP_S = 3600.0  # for which sorted faces wait for their names


class DoorRecording(NamedTuple):
    who: Who
    job: Job[Onward | Prompt[Any]]


@dataclass
class Heap:
    folder: Path
    job: Job[SortedHeap]
    screen: str = "sort"  # where the owner left off
    used_s: float = field(default_factory=time.monotonic)


class Site:
    """The first door's model, gallery and visits are those of every door."""

    def __init__(self, config: Path, settings: Settings) -> None:
        self.config, self.first = config, DoorClient(config, "", settings)
        self.doors, self.account = [self.first], Account(self.layout.page)
        self.notices: dict[str, Notice] = {}  # by session, for its next screen
        self.prompts: dict[str, Prompt[Any]] = {}  # by id, while they wait for an answer
        self.changing = threading.Lock()  # from checking what was shown until the change is made
        self.recording: DoorRecording | None = None
        self.heap: Heap | None = None
        self.jobs: dict[str, Job[object]] = {}  # settling, weights and thumbnails
        self._standby: list[tuple[float, Task]] = []  # at most one
        make_folders(self.layout.page)
        self.drop_uploads()
        self.settle()
        threading.Thread(target=self._keep_tidy, name="tidy", daemon=True).start()

    @property
    def layout(self) -> Layout:
        return self.first.settings.layout

    @property
    def history(self) -> History:
        return History(self.first.settings.visits_folder)

    @property
    def busy(self) -> bool:
        return any(job.running for job in (*self.jobs.values(), *self._jobs_with_uploads()))

    def is_running(self, job: str) -> bool:
        return job in self.jobs and self.jobs[job].running

    def may_start(self, job: str) -> bool:
        """Not while a change is under way, and not again at once if it has failed."""
        last = self.jobs.get(job)
        has_failed = last and last.error and time.monotonic() < last.started_s + RETRY_S
        return not (self.is_running(job) or has_failed or self.changing.locked())

    def roster(self) -> Roster:
        return read_roster(self.layout)

    def refresh(self) -> None:
        """Files may have been edited by hand, and doors added."""
        known, unread = {door.config: door for door in self.doors}, Settings(device="unknown")
        doors = [
            known.get(config) or DoorClient(config, name or config.stem, unread)
            for config, name in on_this_board(self.config)
            if config
        ]
        for door in doors:
            door.refresh()
        self.doors = doors

    def weights_are_installed(self) -> bool:
        return enough_for_a_door()

    def people_task(self, function: str, **arguments: object) -> Task:
        task = self._take_standby() or Task("people")
        return task.start(function, config=self.config, **arguments)

    def expect_a_change(self) -> None:
        """Loading takes longer than most changes do, so it begins while the owner still types."""
        if not self.changing.locked():
            task = self._take_standby() or Task("people")
            self._standby.append((time.monotonic() + STANDBY_S, task))

    def settle(self) -> None:
        """Take over from an older page, or finish a change that was cut off."""
        if self.layout.older_page_state or self.layout.has_drafts:
            self.jobs["settling"] = Job(self.people_task("settle"), lambda it: it.result(object))

    def new_upload_folder(self) -> Path:
        make_folders(folder := self.layout.uploads / secrets.token_hex(8))
        return folder

    def drop_uploads(self) -> None:
        """With all that works on them or waits for them."""
        for job in self._jobs_with_uploads():
            job.stop()
        self.recording = self.heap = None
        self.prompts.clear()
        shutil.rmtree(self.layout.uploads, ignore_errors=True)

    def drop_heap(self) -> None:
        if heap := self.heap:
            heap.job.stop()
            shutil.rmtree(heap.folder, ignore_errors=True)
            self.heap = None

    def _jobs_with_uploads(self) -> list[Job[Any]]:
        return [each.job for each in (self.recording, self.heap) if each]

    def _take_standby(self) -> Task | None:
        with suppress(IndexError):
            task = self._standby.pop()[1]
            return task if task.is_alive else None
        return None

    def _keep_tidy(self) -> None:
        while True:
            time.sleep(TIDY_EVERY_S)
            with suppress(EdgefaceError, OSError):  # it is tried again
                self._tidy()

    def _tidy(self) -> None:
        now_s = time.monotonic()
        for door in self.doors:
            door.stop_doctor()
        if any(end_s < now_s for end_s, _ in self._standby) and (task := self._take_standby()):
            task.discard()
        if (heap := self.heap) and heap.job.running:
            heap.used_s = now_s
        elif heap and (
            now_s > heap.used_s + HEAP_S or (heap.job.result and not heap.folder.exists())
        ):
            self.drop_heap()
        for key, prompt in self.prompts.copy().items():
            is_dropped = prompt.expires_s < now_s and self.prompts.pop(key, None) is prompt
            if is_dropped and prompt.uploads:
                shutil.rmtree(prompt.uploads, ignore_errors=True)
        if not self.changing.locked() and any(self.layout.undo.glob("*")):
            with locked(self.layout.folder):
                if not self.layout.has_drafts:
                    forget_expired(self.layout)
