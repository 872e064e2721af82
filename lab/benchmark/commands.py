"""Every command and screen, at a small door and at one ten times as large, beside a release."""

import io
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import date, timedelta
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from edgeface.history.stored import write_visit
from edgeface.media.kinds import is_photo
from lab.benchmark import page
from lab.benchmark.history import year_of_visits
from lab.benchmark.material import Material
from lab.benchmark.report import Report
from lab.files import kept
from lab.needs import EDGEFACE
from lab.rig.page import PASSWORD, Client, Page
from lab.rig.running import Running

LIMITS_S = {"people add, five phone photos": 2, "people rename": 1, "people remove": 1}
SETTINGS = {
    "model": "model.edgeface",
    "source": "/dev/no-camera",
    "visits": {"enabled": True, "max_age_days": 3650, "max_megabytes": 10_000},
}
HERE_BY_SSH = """sh -c 'for last; do :; done; exec sh -c "$last"' ssh"""  # the door is this machine
SCREENS = {
    "Visits": "",
    "one member's visits": "./?who=member-1",
    "a visit": "visit?id=v7",
    "People": "people",
    "a person": "person?id=member-1",
    "Remove": "remove?id=member-1",
    "Camera": "camera",
    "Settings": "settings",
    "download a backup": "backup",
    "download the gallery": "export-gallery",
}


class Cost(NamedTuple):
    elapsed_s: float
    cpu_s: float = 0.0  # of a command

    def __str__(self) -> str:
        return f"{self.elapsed_s:.2f}" + f" ({self.cpu_s:.2f})" * bool(self.cpu_s)


Timed = Iterator[tuple[str, Cost | None]]  # None where a release lacks it


def measure(
    report: Report, material: Material, most_visits: int, release: str | None, repeats: int
) -> None:
    programs = [EDGEFACE, *[release] * bool(release)]
    sizes = list(zip(page.HOUSEHOLDS, (most_visits // 10, most_visits), strict=True))
    costs = defaultdict(lambda: defaultdict(list))
    for _, size in product(range(repeats), sizes):
        with ExitStack() as stack:
            doors = [Door(stack, program, material, *size) for program in programs]
            for results in zip(*(door.steps() for door in doors), strict=True):  # in turns
                for program, (what, cost) in zip(programs, results, strict=True):
                    costs[what][size, program] += [cost] if cost else []
    columns = list(product(sizes, programs))
    titles = [
        f"{members} members, {visits:,} visits" if program == EDGEFACE else "The release"
        for (members, visits), program in columns
    ]
    rows = [
        [what, *(str(median_low(own[each] or ["-"])) for each in columns)]
        for what, own in costs.items()
    ]
    report.table("Commands and screens, in seconds (and of CPU)", ["", *titles], rows)
    for size, (what, limit_s) in product(sizes, LIMITS_S.items()):
        took_s = median_low(costs[what][size, EDGEFACE]).elapsed_s
        report.target(f"With {size[0]} members: {what}", took_s, " s", at_most=limit_s)


class Door:
    """One program's own folder, with its cache, its service and its page."""

    def __init__(
        self, stack: ExitStack, program: str, material: Material, members: int, visits: int
    ) -> None:
        self._stack, self._program, self._material = stack, program, material
        work = material.work.absolute()
        self._folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=work)))
        self._env = {"XDG_CACHE_HOME": str(self._folder), "RUNTIME_DIRECTORY": str(self._folder)}
        self._newcomer = kept(work / "newcomer", page.write_newcomer)
        gallery = kept(work / f"members-{members}", partial(page.write_gallery, members))
        shutil.copytree(gallery, self._folder / "gallery")
        _write_visits(self._folder / "visits", visits)
        self._config = self._folder / "config.yaml"
        self._config.write_text(json.dumps(SETTINGS))
        self._at_the_door = "--config", self._config
        os.sync()  # or the first command that waits for the disk would pay for all this

    def steps(self) -> Timed:
        for part in (self._photos, self._visits, self._start, self._screens, self._edits):
            yield from part()

    def _photos(self) -> Timed:
        run, model, photos = self._run, "model.edgeface", sorted(self._folder.glob("gallery/*/*"))
        yield "--version", run("--version")
        yield "train", run("train", "gallery", "-o", model)
        yield "train again", run("train", "gallery", "-o", "other", "--strictness", "strict")
        yield "evaluate after it", run("evaluate", "gallery")
        yield "identify, one photo", run("identify", model, photos[0])
        yield "identify, the gallery", run("identify", model, *photos)
        yield "sort", run("sort", "gallery", "-o", "sorted")
        yield "model show", run("model", "show", model)
        one_frame = self._material.clip("one-frame")
        yield "run, one frame", run("run", "--model", model, "--source", one_frame.absolute())
        views = min(filter(is_photo, self._material.gallery.absolute().rglob("*"))).parent
        yield "enroll", run("enroll", "enrolled", "New", "--source", views)

    def _visits(self) -> Timed:
        run, door = self._run, self._at_the_door
        yield "visits, making the index", run("visits", *door, "--limit", 50)
        yield "visits, the latest 50", run("visits", *door, "--limit", 50)
        yield "visits --day", run("visits", *door, "--day", date.today() - timedelta(1))
        yield "visits --json, all", run("visits", *door, "--json")
        clip = self._material.clip("door").absolute()
        yield "doctor", run("doctor", *door, "--source", clip, or_fails=True)
        yield "backup", run("backup", "backup.zip", *door)
        yield "restore --check", run("restore", "backup.zip", "--check")
        (self._folder / "new").mkdir()
        restore = "restore", "backup.zip", "--config", "new/config.yaml", "--yes"
        yield "restore", run(*restore)
        yield "restore again", run(*restore)

    def _start(self) -> Timed:
        started_s = time.monotonic()
        service = Running(self._folder, *self._at_the_door, env=self._env, program=self._program)
        self._stack.enter_context(service).status(lambda status: status.model)
        yield "the service, until it has its model", Cost(time.monotonic() - started_s)

    def _screens(self) -> Timed:
        yield "web password", self._run("web", "password", *self._at_the_door)
        started_s = time.monotonic()
        with Page(self._config, self._env, None, (self._program,)) as served:
            client = Client(served.url)
            yield "web, until logged in", Cost(time.monotonic() - started_s)
            for title, address in SCREENS.items():
                started_s, answer = time.monotonic(), client.get(address)
                yield f"Page: {title}", self._since(started_s, "" if answer.ok else answer.text)

    def _edits(self) -> Timed:
        run, door = self._run, self._at_the_door
        by_ssh = "--ssh", HERE_BY_SSH, "--door-command", self._program, "--door-config", door[1]
        yield "pull", run("pull", "here", "-o", "pulled", *by_ssh)
        yield "pull again", run("pull", "here", "-o", "pulled", *by_ssh)
        yield "sync", run("sync", "other", "here", *by_ssh)
        yield "model rollback", run("model", "rollback", *door)
        yield "model install", run("model", "install", "other", *door)
        yield "people", run("people", *door)
        edits = {
            "add, five phone photos": ("add", "New", self._newcomer),
            "rename": ("rename", "New", "Newer"),
            "remove": ("remove", "Newer"),
            "learn, one visit": ("learn", "member-4", "--visit", "v9"),
            "rename, with a tenth of the visits": ("rename", "member-1", "One"),
            "merge, likewise": ("merge", "member-2", "One"),
            "remove, likewise": ("remove", "member-3"),
        }
        for what, words in edits.items():
            yield f"people {what}", run("people", *words, *door, "--yes")
        yield "visits --erase, likewise", run("visits", "--erase", "member-0", *door)

    def _run(self, *words: object, or_fails: bool = False) -> Cost | None:
        started_s, before_s = time.monotonic(), sum(os.times()[2:4])
        done = subprocess.run(
            [self._program, *map(str, words)],
            cwd=self._folder,
            env=os.environ | self._env,
            input=f"{PASSWORD}\n",
            capture_output=True,
            text=True,
        )
        failed = done.returncode and not (or_fails and not done.stderr)
        cost = self._since(started_s, f"{words}: {done.stdout}{done.stderr}" if failed else "")
        return cost and cost._replace(cpu_s=sum(os.times()[2:4]) - before_s)

    def _since(self, started_s: float, failure: str) -> Cost | None:
        assert not (failure and self._program == EDGEFACE), failure
        return None if failure else Cost(time.monotonic() - started_s)


def _write_visits(folder: Path, count: int) -> None:
    folder.mkdir()
    page.faces(4)[0].save(crop := io.BytesIO(), "JPEG")
    for visit, _ in year_of_visits(count):
        visit = visit.model_copy(update={"crops": 1})
        write_visit(folder / visit.folder_name, visit, [crop.getvalue()], durable=False)
