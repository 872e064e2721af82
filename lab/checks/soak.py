"""Do memory, threads or file descriptors grow over thousands of visits?

Usage, from the checkout: python -m lab.checks.soak [VISITS]

The real daemon watches members and strangers in media time, publishes events and pictures to a real
Mosquitto, and keeps crops. Every 100 visits the camera fails, a stream is opened, the broker
restarts and the model is replaced. Needs ../shared and Linux.
"""

import contextlib
import json
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import psutil

from edgeface.history.recorder import Recorder
from edgeface.history.settings import VisitSettings
from edgeface.media.frame import Frame
from edgeface.mqtt.publisher import MqttPublisher
from edgeface.service.commands import Commands
from edgeface.service.daemon import Daemon
from edgeface.service.model_watch import ModelWatch
from edgeface.service.sinks import Sink
from edgeface.service.sinks.broker import Broker
from edgeface.service.sinks.visits import VisitStore
from edgeface.service.snapshot import Report
from edgeface.settings.mqtt import HomeAssistantSettings, MqttSettings
from edgeface.settings.schema import Settings
from edgeface.sources import CameraFault, Source, open_source
from edgeface.sources.fake import FakeCamera
from lab.rig import cameras, scenes
from lab.rig.household import make_household, train
from lab.rig.mosquitto import Mosquitto, wait_for

ROUND, WARM_UP, MAX_GROWTH_MB = 100, 300, 5.0
VISIT_FRAMES, GAP_FRAMES = 12, 40


class Porch(Source, Sink):
    """The script of the soak. It is also a sink, which judges each event."""

    live = True

    def __init__(self, folder: Path, visits: int, stack: contextlib.ExitStack) -> None:
        home = make_household(folder)
        self.outcomes: Counter[str] = Counter()
        self.samples: list[tuple[int, float, int, int]] = []
        self._files = [shutil.copy(home.model, folder / "first")]
        (home.gallery / "strangers").mkdir()
        shutil.copy(scenes.photos(9)[0], home.gallery / "strangers")
        train(home)
        self._files.append(shutil.copy(home.model, folder / "second"))
        self._broker = stack.enter_context(Mosquitto(folder))
        self._scene = FakeCamera(home.empty)
        self._stream = stack.enter_context(cameras.mjpeg_camera(self._scene))
        self.settings = Settings(
            model=home.model,
            mqtt=MqttSettings(url=self._broker.url),
            home_assistant=HomeAssistantSettings(snapshot=True),
            visits=VisitSettings(enabled=True, max_megabytes=2),
        )
        self.models = ModelWatch(home.model)
        self.publisher = stack.enter_context(
            contextlib.closing(MqttPublisher(self.settings, "soak"))
        )
        visit_settings, device = self.settings.visits, self.settings.device
        store = Recorder(self.settings.visits_folder, visit_settings, device)
        self.kept = stack.enter_context(contextlib.closing(VisitStore(store, keeps=True)))
        self._script = self._play(home, visits)

    def read(self, timeout_s: float) -> Frame | None:
        step = next(self._script, EOFError())
        if isinstance(step, Exception):
            raise step
        return step

    def close(self) -> None: ...

    def event(self, report: Report) -> None:
        if (event := json.loads(report.json))["event_type"] == "left":
            wrong = event["person"] not in (None, self._visitor)
            self.outcomes["wrong name" if wrong else event["outcome"]] += 1

    def _play(self, home: scenes.Household, visits: int) -> Iterator[Frame | Exception | None]:
        def jpegs(images: list) -> list:
            return [cv2.imencode(".jpg", image)[1] for image in images]

        people, time_s = home.members + home.strangers, 0.0
        gap = jpegs([home.empty]) * GAP_FRAMES
        films = {person: jpegs(home.frames(person)[:VISIT_FRAMES]) + gap for person in people}
        for visit in range(1, visits + 1):
            self._visitor = people[visit % len(people)]
            for jpeg in films[self._visitor]:
                time_s += 1 / scenes.FPS
                yield Frame.of_jpeg(jpeg, scenes.SIZE, time_s)
            if visit % ROUND == 0:
                self._sample(visit)
                yield CameraFault("missing", "The soak pulled the plug.")
                self._upset(self._files[visit // ROUND % 2 - 1])

    def _upset(self, model: Path) -> None:
        with open_source(self._stream) as stream:
            next(iter(stream)).image()
        self._broker.kill()
        self._broker.start()
        Path(shutil.copy(model, f"{model}.new")).replace(self.settings.model)

    def _sample(self, visit: int) -> None:
        # A visit that is being stored holds files open.
        wait_for(lambda: self.publisher.link.state == "connected" and not self.kept.busy)
        process = psutil.Process()
        megabytes = process.memory_info().rss / 1e6
        self.samples.append((visit, megabytes, process.num_threads(), process.num_fds()))
        print(
            "{} visits: {:.1f} MB, {} threads, {} files".format(*self.samples[-1]), file=sys.stderr
        )


def soak(visits: int) -> None:
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        porch = Porch(Path(folder), visits + WARM_UP, stack)
        settings = porch.settings
        sinks = [Broker(porch.publisher, settings.home_assistant), porch.kept, porch]
        Daemon(settings, porch, porch.models, sinks, Commands()).run()
    _, *warm = porch.samples[WARM_UP // ROUND - 1]
    peaks = [max(column) for column in zip(*porch.samples[WARM_UP // ROUND :], strict=True)][1:]
    megabytes, threads, files = (peak - start for peak, start in zip(peaks, warm, strict=True))
    print(f"Visits: {dict(porch.outcomes)}")
    print(f"Most growth after warm-up: {megabytes:.1f} MB, {threads} threads, {files} files")
    assert porch.outcomes.total() >= visits and not porch.outcomes["wrong name"]
    assert megabytes < MAX_GROWTH_MB and threads <= 0 and files <= 0


if __name__ == "__main__":
    soak(int(sys.argv[1]) if sys.argv[1:] else 5000)
