"""What a year of stored visits costs, beside an empty history."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from statistics import median

import numpy as np

from edgeface.door.events import Event
from edgeface.history.history import History, Selection
from edgeface.history.recorder import Recorder
from edgeface.history.settings import VisitSettings
from edgeface.history.stored import StoredVisit
from edgeface.history.visitors import packed
from edgeface.service.commands import Commands
from edgeface.service.daemon import Daemon
from edgeface.service.model_watch import ModelWatch
from edgeface.service.sinks import Sink
from edgeface.service.sinks.visits import VisitStore
from edgeface.settings.schema import Settings
from edgeface.sources import Source, open_source
from edgeface.vision.features import unit
from lab.benchmark.report import Report
from lab.needs import EDGEFACE

LIMITS = VisitSettings(enabled=True, max_age_days=3650, max_megabytes=10_000)
DAYS, MEMBERS, REGULARS = 365, 6, 200
REPEATS = 9


class Stopwatch(Source, Sink):
    """Plays a clip as a camera, and times each event from the frame that decided it."""

    live = True

    def __init__(self, clip: Path) -> None:
        self._clip, self._read_s = open_source(str(clip)), 0.0
        self.delays_s: list[float] = []
        self.stranger: Event | None = None

    def read(self, timeout_s):
        frame = self._clip.read(timeout_s)
        self._read_s = time.perf_counter()
        return frame

    def event(self, report) -> None:
        if report.event.event_type == "stranger":  # the only kind that asks the history
            self.delays_s.append(time.perf_counter() - self._read_s)
        elif report.event.outcome == "stranger":
            self.stranger = report.event

    def close(self) -> None:
        self._clip.close()


def measure(report: Report, work: Path, model: Path, clip: Path, count: int) -> None:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        empty, full = Path(scratch, "empty"), Path(scratch, "full")
        history, many = History(full), f"{count:,} stored visits"
        history.add(year_of_visits(count))
        plays = [_play(folder, model, clip) for folder in (empty, full)]
        if event := plays[0].stranger:
            none_s, many_s = (median(each.delays_s) for each in plays)
            what = f"Frame to stranger event, {many} over none"
            report.target(what, many_s / none_s, at_most=1.2)
            report.target("Frame to stranger event, with none", 1000 * none_s, " ms")
            for name, folder in {"none": empty, many: full}.items():
                seconds = _storing_s(folder, event)
                report.target(f"Storing a visit, off the loop, with {name}", 1000 * seconds, " ms")
        else:
            report.notes.append("Events beside a history were skipped: the clip has no stranger.")

        day, long_ago = date.today() - timedelta(1), (datetime.now(UTC) - timedelta(300), "")

        def listing() -> None:
            found = history.visits(Selection(day, day), limit=None)
            history.visitors({each.visitor for each in found if each.visitor})
            history.drift()

        def command(folder: Path) -> None:
            words = [EDGEFACE, "visits", "--folder", folder, "--day", str(day), "--json"]
            json.loads(subprocess.check_output(words))

        report.target(f"A day's listing with drift, {many}", median_s(listing), " s", at_most=0.2)
        timed = {
            f"An old page with groups as one, {many}": lambda: history.visits(
                before=long_ago, groups_as_one=True
            ),
            f"A person's page, {many}": lambda: history.visits(Selection(person="member-1")),
            f"`edgeface visits --day`, start-up included, {many}": lambda: command(full),
            "`edgeface visits --day`, start-up included, with none": lambda: command(work),
        }
        for what, job in timed.items():
            report.target(what, median_s(job), " s")


def year_of_visits(count: int) -> Iterator[tuple[StoredVisit, list[bytes]]]:
    """Six in ten are members, one a regular, two a stranger who never returns, and one unsure."""
    rng, now = np.random.default_rng(0), datetime.now(UTC)
    for number in range(count):
        facts, kind = {"outcome": "unsure"}, number % 10
        if kind < 6:
            person = f"member-{rng.integers(MEMBERS)}"
            score = rng.normal(0.7, 0.05)
            facts = {"outcome": "recognized", "person": person, "name": person, "score": score}
        elif kind < 9:
            visitor = f"regular-{rng.integers(REGULARS)}" if kind == 6 else f"once-{number}"
            features = packed(unit(rng.normal(size=128)))
            facts = {"outcome": "stranger", "visitor": visitor, "features": features}
        when = now - timedelta(DAYS * (1 - number / count))
        yield StoredVisit(id=f"v{number}", time=when, device="front-door", **facts), []


def _play(folder: Path, model: Path, clip: Path) -> Stopwatch:
    settings = Settings(model=model, visits=LIMITS)
    visits = VisitStore(Recorder(folder, LIMITS, settings.device), keeps=True)
    with closing(Stopwatch(clip)) as watch, closing(visits):
        Daemon(settings, watch, ModelWatch(model), [visits, watch], Commands()).run()
    return watch


def _storing_s(folder: Path, event: Event) -> float:
    recorder, ids = Recorder(folder, LIMITS, "front-door"), iter(range(REPEATS))
    alone = replace(event, duration_s=0.0)
    return median_s(lambda: recorder.keep(alone, f"timed-{next(ids)}", datetime.now(UTC)))


def median_s(job: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        started_s = time.perf_counter()
        job()
        times.append(time.perf_counter() - started_s)
    return median(times)
