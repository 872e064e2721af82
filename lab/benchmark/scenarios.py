"""What is measured, and the target that each figure is held against."""

import json
import shutil
import sys
import time
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache, partial
from pathlib import Path

from lab.benchmark import commands, history, page, substream
from lab.benchmark.doorbell import GRAINS_PX, too_fast
from lab.benchmark.material import Material, write_heap, write_paper_gallery, write_phone_gallery
from lab.benchmark.report import Report
from lab.benchmark.runs import HERE, Run, decisions, run, run_in_stages
from lab.files import kept
from lab.needs import EDGEFACE

PEER_NAMES = {"usual": "the usual loop", "dlib": "face_recognition"}
FLOOD_S = 20


@dataclass(eq=False)
class Scenarios:
    material: Material
    peers: dict[str, str]  # each one's Python
    repeats: int
    training_scale: float
    stored_visits: int = 100_000
    release: str | None = None  # its `edgeface` command
    report: Report = field(default_factory=Report)

    def __post_init__(self) -> None:
        # Scenarios share these, and none is worth doing twice in a run.
        self._model, self._faces = cache(self._model), cache(self._faces)
        self._train = cache(self._train)

    def door(self) -> None:
        ours = self._against_peers("door", "Door clip", at_least=30)
        self.report.target("Peak memory, sface", ours.peak_mb, " MB", at_most=150)

    def liveness(self) -> None:
        model = self.material.work / "no-liveness.edgeface"
        run(EDGEFACE, "train", self.material.gallery, "-o", model, "--liveness", "off")
        models, clip = (self._model("sface", None), model), self.material.clip("door")
        on, off = self._in_turns(*([EDGEFACE, *self._as_the_service(m, clip)] for m in models))
        self._record("door", "edgeface sface without liveness", off)
        self.report.target("CPU, with liveness over without", on.cpu_s / off.cpu_s, at_most=1.05)

    def empty(self) -> None:
        self._against_peers("empty", "Empty scene", at_least=40)

    def moving(self) -> None:
        self._against_peers("moving", "A scene that never stops moving")

    def weather(self) -> None:
        self._against_peers("weather", "An empty porch with a hedge and rain", at_least=20)

    def h264(self) -> None:
        if shutil.which("ffmpeg"):
            self._against_peers("h264", "H.264")
        else:
            self.report.notes.append("H.264 was skipped: making its clip needs ffmpeg.")

    def doorbell(self) -> None:
        if not (shutil.which("ffmpeg") and self.material.truth_file):
            self.report.notes.append("The doorbell was skipped: it needs ffmpeg and --truth.")
            return
        for noise in GRAINS_PX:
            self._beside_decoding(f"doorbell-{noise}-empty", at_least=6)
            self._beside_decoding(f"doorbell-{noise}-visit", at_least=3)
            self._flood(f"doorbell-{noise}-short")
            watch = *self._watch(f"doorbell-{noise}-short", "sface", members=None), "--realtime"
            awake = run(sys.executable, HERE / "decoding.py", "awake", *watch)
            later_s = _named_at_s(run(EDGEFACE, *watch)) - _named_at_s(awake)
            what = f"doorbell-{noise}: name later than with full decoding"
            self.report.target(what, later_s, " s", at_most=2)

    def substream(self) -> None:
        if shutil.which("ffmpeg") and self.material.truth_file and not self.material.seconds:
            model = self._model("sface", None)
            substream.measure(self.report, self.material, model, self._in_turns)
        else:
            self.report.notes.append("The substream was skipped: it needs ffmpeg and --truth.")

    def resolution(self) -> None:
        start_up_s = self._ours("one-frame").cpu_s
        small, large = (self._ours(size) for size in ("640x480", "1080p"))
        ratio = (large.cpu_s - start_up_s) / (small.cpu_s - start_up_s)
        self.report.target("CPU a frame without start-up, 1080p over 640x480", ratio, at_most=4)
        self.report.target("Peak memory, sface at 1080p", large.peak_mb, " MB", at_most=170)

    def members(self) -> None:
        few, many = (self._ours("door", members=count) for count in (10, 100))
        self.report.target("CPU, 100 members over 10", many.cpu_s / few.cpu_s, at_most=1.2)

    def dct(self) -> None:
        ours = self._ours("door", recipe="dct")
        self.report.target("Peak memory, dct", ours.peak_mb, " MB", at_most=120)

    def stages(self) -> None:
        for recipe in ("sface", "dct"):
            timed = run_in_stages(*self._watch("door", recipe, members=None))
            self.report.stages(f"edgeface {recipe} on the door clip", timed)

    def history(self) -> None:
        model, clip = self._model("sface", None), self.material.clip("door")
        history.measure(self.report, self.material.work, model, clip, self.stored_visits)

    def page(self) -> None:
        page.measure(self.report, self.material.work, self.stored_visits)

    def training(self) -> None:
        self._train(self.training_scale)

    def growth(self) -> None:
        small, large = self._train(self.training_scale), self._train(10 * self.training_scale)
        what = "Training on ten times the photos"
        self.report.target(f"{what}: CPU", large.cpu_s / small.cpu_s, at_most=12)
        self.report.target(f"{what}: peak memory", large.peak_mb / small.peak_mb, at_most=12)

    def photos(self) -> None:
        count, work = max(2, round(100 * self.training_scale)), self.material.work
        gallery = kept(work / f"phone-{count}", partial(write_phone_gallery, count=count))
        empty_cache, scene = work / "photos-cache", f"{count} phone photos"
        ours = "env", f"XDG_CACHE_HOME={empty_cache.absolute()}", EDGEFACE
        train = *ours, "train", gallery, "-o", work / "phone.edgeface", "--recipe", "sface"
        script = sys.executable, HERE / "peers.py", "usual"
        timed = {
            "the usual script": (*script, "train", gallery, work / "phone.npz"),
            "the usual script, on one thread": (*script, "enroll", gallery, work / "phone.npz"),
            "edgeface train": train,
            "edgeface train again": train,
            "edgeface evaluate after it": (*ours, "evaluate", gallery, "--recipe", "sface"),
        }
        rounds = []
        for _ in range(self.repeats):
            shutil.rmtree(empty_cache, ignore_errors=True)
            rounds.append([_elapsed(*command) for command in timed.values()])
        elapsed_s = {}
        for name, runs in zip(timed, zip(*rounds, strict=True), strict=True):
            elapsed_s[name], median = sorted(runs, key=lambda each: each[0])[len(runs) // 2]
            self.report.run(scene, name, median, ("-", "-", "-"))
            self.report.target(f"{scene}: elapsed time of {name}", elapsed_s[name], " s")
        for name, goal in zip(timed, (3, None), strict=False):
            ratio = elapsed_s[name] / elapsed_s["edgeface train"]
            self.report.target(f"{scene}: {name}, over edgeface train", ratio, at_least=goal)

    def commands(self) -> None:
        visits = self.stored_visits // 5
        commands.measure(self.report, self.material, visits, self.release, self.repeats)

    def sorting(self) -> None:
        work, runs = self.material.work, []
        for count in (max(2, round(size * self.training_scale)) for size in (200, 2000)):
            heap = kept(work / f"heap-{count}", partial(write_heap, count=count))
            shutil.rmtree(work / "sorted", ignore_errors=True)
            runs.append(run(EDGEFACE, "sort", heap, "-o", work / "sorted"))
            self.report.run(f"a heap of {count} photos", "edgeface sort", runs[-1], ("-", "-", "-"))
        what = "Sorting ten times the photos"
        self.report.target(f"{what}: CPU", runs[1].cpu_s / runs[0].cpu_s, at_most=12)
        self.report.target(f"{what}: peak memory", runs[1].peak_mb, " MB", at_most=400)

    def _beside_decoding(self, scene: str, at_least: float) -> None:
        decoding, clip = (sys.executable, HERE / "decoding.py"), self.material.clip(scene)
        ours, every, keys = self._in_turns(
            [EDGEFACE, *self._watch(scene, "sface", members=None)],
            [*decoding, "all", clip],
            [*decoding, "keys", clip],
        )
        self._record(scene, "edgeface sface", ours)
        self.report.run(scene, "merely decoding", every, ("-", "-", "-"))
        self.report.run(scene, "merely its key frames", keys, ("-", "-", "-"))
        what = f"{scene}: CPU of merely decoding over edgeface's"
        self.report.target(what, every.cpu_s / ours.cpu_s, at_least=at_least)
        self.report.target(f"{scene}: peak memory", ours.peak_mb, " MB", at_most=220)

    def _in_turns(self, *commands: list[object]) -> list[Run]:
        """The median run of each. Taking turns shares out the drift of the machine's speed."""
        rounds = [[run(*command) for command in commands] for _ in range(self.repeats)]
        return [_median(list(runs)) for runs in zip(*rounds, strict=True)]

    def _flood(self, scene: str) -> None:
        watch = self._watch(scene, "sface", members=None)
        with too_fast(self.material.clip(scene)) as url:
            command = "timeout", "--preserve-status", FLOOD_S, EDGEFACE, *watch, "--source", url
            flooded = run(*command)
        what = f"{scene}: peak memory when fed far too fast"
        self.report.target(what, flooded.peak_mb, " MB", at_most=220)

    def _against_peers(self, scene: str, title: str, at_least: float | None = None) -> Run:
        ours = self._ours(scene)
        for peer, python in self.peers.items():
            if peer == "dlib" and scene != "door":
                continue  # it takes several times the clip's length, whatever is in it
            clip, name = self.material.clip(scene), PEER_NAMES[peer]
            theirs = run(python, HERE / "peers.py", peer, "watch", clip, self._faces(peer))
            self._record(scene, name, theirs)
            ratio, goal = theirs.cpu_s / ours.cpu_s, at_least if peer == "usual" else None
            self.report.target(f"{title}: CPU of {name} over edgeface's", ratio, at_least=goal)
            if scene == "door":
                self.report.stages(f"{name} on the door clip", theirs)
        return ours

    def _ours(self, scene: str, recipe: str = "sface", members: int | None = None) -> Run:
        runs = [run(EDGEFACE, *self._watch(scene, recipe, members)) for _ in range(self.repeats)]
        median = _median(runs)
        crowd = f", {members} members" if members else ""
        self._record(scene, f"edgeface {recipe}{crowd}", median)
        return median

    def _record(self, scene: str, program: str, result: Run) -> None:
        truth = None if scene == "one-frame" else self.material.truth(scene)
        self.report.run(scene, program, result, decisions(result.records, truth))

    def _watch(self, scene: str, recipe: str, members: int | None) -> list[object]:
        model, clip = self._model(recipe, members), self.material.clip(scene)
        return self._as_the_service(model, clip)

    def _as_the_service(self, model: Path, clip: Path) -> list[object]:
        config = self.material.work / f"{model.stem}-{clip.stem}.yaml"
        config.write_text(
            json.dumps({"model": str(model.absolute()), "source": str(clip.absolute())})
        )
        return ["run", "--config", config]

    def _model(self, recipe: str, members: int | None) -> Path:
        gallery = self.material.crowd(members) if members else self.material.gallery
        model = self.material.work / f"{recipe}-{members or 'home'}.edgeface"
        run(EDGEFACE, "train", gallery, "-o", model, "--recipe", recipe)
        return model

    def _faces(self, peer: str) -> Path:
        """Enrolling is left out of a peer's cost, as training is left out of ours."""
        faces = self.material.work / f"{peer}.npz"
        run(self.peers[peer], HERE / "peers.py", peer, "enroll", self.material.gallery, faces)
        return faces

    def _train(self, scale: float) -> Run:
        work = self.material.work
        gallery = kept(work / f"paper-{scale:g}", partial(write_paper_gallery, scale=scale))
        empty_cache = work / "training-cache"
        shutil.rmtree(empty_cache, ignore_errors=True)
        command = ["train", gallery, "-o", work / "paper.edgeface", "--recipe", "dct-2008"]
        stages = [sys.executable, HERE / "stages.py"]
        result = run("env", f"XDG_CACHE_HOME={empty_cache.absolute()}", *stages, *command)
        shutil.rmtree(empty_cache, ignore_errors=True)
        size = "the paper's size" if scale == 1 else f"{scale:g} times the paper's size"
        self.report.run(f"training at {size}", "edgeface dct", result, ("-", "-", "-"))
        self.report.stages(f"training at {size}", result)
        fitting_s = sum(result.stages[stage][0] for stage in ("cluster", "fit", "review"))
        self.report.target(
            f"Training at {size}: clustering, fitting and review over extraction",
            fitting_s / result.stages["extract"][0],
            at_most=1 if scale == 1 else None,
        )
        return result


def _named_at_s(watched: Run) -> float:
    """When the name was said, on the clip's clock. By the last event, any catching up is over."""
    named, last = watched.records[0], watched.records[-1]
    if named["event_type"] != "recognized":
        return float("nan")
    earlier = datetime.fromisoformat(last["time"]) - datetime.fromisoformat(named["time"])
    return last["source_time_s"] - earlier.total_seconds()


def _elapsed(*command: object) -> tuple[float, Run]:
    started_s = time.perf_counter()
    result = run(*command)
    return time.perf_counter() - started_s, result


def _median(runs: list[Run]) -> Run:
    return sorted(runs, key=lambda each: each.cpu_s)[len(runs) // 2]


NAMES = [name for name in vars(Scenarios) if name[0] != "_"]
