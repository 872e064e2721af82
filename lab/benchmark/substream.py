"""A doorbell with rare key frames, with and without its substream: from files, and over RTSP."""

import json
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lab.benchmark import doorbell
from lab.benchmark.doorbell import CLIP_S, VARIABLE, VISIT_AT_S, Camera
from lab.benchmark.material import Material
from lab.benchmark.report import Report
from lab.benchmark.runs import HERE, Run, run
from lab.files import kept
from lab.needs import EDGEFACE
from lab.rig.cameras import playing, rtsp_server

DECODING = sys.executable, HERE / "decoding.py"
LATE_S = 4.2  # after a key frame: nearly all of an interval must then be caught up
ONE_VISIT = {
    "constant rate": Camera("coarse", key_s=5, arrival_s=LATE_S),
    "variable rate": Camera("coarse", 2, 5, VARIABLE, LATE_S),
    "variable rate, little noise": Camera("fine", 1, 5, VARIABLE, LATE_S),
}
EMPTY = {f"key frames every {key_s} s": Camera("fine", key_s=key_s) for key_s in (1, 2, 5, 10)}
KBIT_PER_S, RICH_KBIT_PER_S = 256, 512  # of a substream at a constant rate
WITH_VISIT, WITHOUT_SUBSTREAM, WHEN_EMPTY = 0.25, 0.5, 0.12  # of merely decoding, at most


class Bench(NamedTuple):
    report: Report
    material: Material
    model: Path
    in_turns: Callable[..., list[Run]]

    def one_visit(self, title: str, camera: Camera) -> None:
        main, small = self._clips(camera, KBIT_PER_S, with_visit=True)
        alone = self._watch(main)
        decoding, awake, *ours = self.in_turns(
            [*DECODING, "all", main],
            [*DECODING, "awake", *alone[1:]],
            self._watch(main, small),
            alone,
        )
        self.report.run(title, "merely decoding", decoding, ("-", "-", "-"))
        self._row(title, "with every frame decoded", awake, decoding, camera)
        self._row(title, "with the substream", ours[0], decoding, camera, WITH_VISIT)
        self._row(title, "without it", ours[1], decoding, camera, WITHOUT_SUBSTREAM)

    def empty(self, title: str, camera: Camera, kbit_per_s: int | None) -> None:
        main, small = self._clips(camera, kbit_per_s, with_visit=False)
        decoding, ours = self.in_turns([*DECODING, "all", main], self._watch(main, small))
        self.report.run(title, "merely decoding", decoding, ("-", "-", "-"))
        rate = f"{kbit_per_s} kbit/s" if kbit_per_s else "variable rate"
        self._row(title, f"with a substream of {rate}", ours, decoding, camera, WHEN_EMPTY)

    def over_rtsp(self, title: str, camera: Camera, with_visit: bool) -> None:
        """All watch the same two minutes at once, so their events' times can be compared."""
        clips, frames = self._clips(camera, KBIT_PER_S, with_visit), CLIP_S * self._fps
        with (
            rtsp_server(self.material.work) as server,
            playing(clips[0], main := f"{server}/main"),
            playing(clips[1], small := f"{server}/small"),
            ThreadPoolExecutor() as pool,
        ):
            time.sleep(2)
            a_while = "timeout", "--preserve-status", CLIP_S
            commands = [(*DECODING, "all", main, frames), (*a_while, *self._watch(main, small))]
            commands += [(*a_while, *DECODING, "awake", *self._watch(main)[1:])] * with_visit
            decoding, ours, *awake = pool.map(lambda command: run(*command), commands)
        self.report.run(title, "merely decoding", decoding, ("-", "-", "-"))
        self._row(
            title,
            "with the substream",
            ours,
            decoding,
            None,
            WITH_VISIT if with_visit else WHEN_EMPTY,
        )
        for every_frame in awake:
            later_s = _named_at_s(ours) - _named_at_s(every_frame)
            self.report.target(f"{title}: name later than with full decoding", later_s, " s")

    @property
    def _fps(self) -> int:
        return round(self.material.shape[1])

    def _row(
        self,
        title: str,
        how: str,
        ours: Run,
        decoding: Run,
        camera: Camera | None,
        goal: float | None = None,
    ) -> None:
        names = [each for each in ours.records if each.get("event_type") == "recognized"]
        delay = "-"
        if names and camera:
            delay = f"{names[0]['source_time_s'] - VISIT_AT_S - camera.arrival_s:.2f} s"
        self.report.run(title, f"edgeface {how}", ours, (str(len(names)), "-", delay))
        what = f"{title}, {how}: CPU over merely decoding"
        self.report.target(
            what, 100 * ours.cpu_s / decoding.cpu_s, "%", at_most=goal and 100 * goal
        )

    def _clips(self, camera: Camera, kbit_per_s: int | None, with_visit: bool) -> list[Path]:
        folder, clips = self.material.clip("one-frame").parent, []
        for each in (camera, camera.substream(kbit_per_s)):
            name = "".join(c for c in "_".join(map(str, each)) if c.isalnum() or c == "_")
            short = kept(folder / f"{name}.mp4", partial(self.material.film, camera=each))
            repeat = partial(
                doorbell.repeat, short, fps=self._fps, camera=each, with_visit=with_visit
            )
            clips.append(kept(folder / f"{name}_{with_visit}.mp4", repeat).absolute())
        return clips

    def _watch(self, source: Path | str, substream: Path | str | None = None) -> list[object]:
        settings = {"model": str(self.model.absolute()), "source": str(source)}
        camera = {"camera": {"substream": str(substream)}} if substream else {}
        config = self.material.work / f"doorbell-{'paired' if substream else 'alone'}.yaml"
        config.write_text(json.dumps(settings | camera))
        return [EDGEFACE, "run", "--config", config]


def measure(
    report: Report, material: Material, model: Path, in_turns: Callable[..., list[Run]]
) -> None:
    bench = Bench(report, material, model, in_turns)
    for title, camera in ONE_VISIT.items():
        bench.one_visit(f"one visit, {title}", camera)
    for title, camera in EMPTY.items():
        bench.empty(f"empty, {title}", camera, KBIT_PER_S)
    usual = EMPTY["key frames every 5 s"]
    for kbit_per_s in (RICH_KBIT_PER_S, None):
        bench.empty("empty, key frames every 5 s", usual, kbit_per_s)
    if shutil.which("mediamtx"):
        bench.over_rtsp("RTSP, one visit", ONE_VISIT["constant rate"], with_visit=True)
        bench.over_rtsp("RTSP, empty", usual, with_visit=False)
    else:
        report.notes.append("The substream over RTSP was skipped: it needs mediamtx.")


def _named_at_s(watched: Run) -> float:
    names = (each for each in watched.records if each.get("event_type") == "recognized")
    return next((datetime.fromisoformat(each["time"]).timestamp() for each in names), float("nan"))
