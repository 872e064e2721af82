"""Run an edgeface command with a stopwatch around each stage: `stages.py run --model ...`.

The product holds no timing code. Its functions are wrapped from here, in a pass of their own.
"""

import json
import pkgutil
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from typing import Any

from edgeface import cli

STAGES = {
    "run": {
        "load the model": ["model.file:load_model", "model.pipeline:Pipeline.load"],
        "read": ["sources.recording:RecordedSource.read"],
        "decode": ["media.frame:Frame.image"],
        "motion gate": ["door.movement:WatchedArea.look", "door.movement:WatchedArea.searched"],
        "search": ["vision.yunet:YuNet._search", "vision.classic.haar:Haar.search"],
        "bodies": ["vision.bodies:NanoDet.search"],
        "follow": ["vision.yunet:YuNet.follow", "vision.classic.haar:Haar.follow"],
        "refine": ["vision.yunet:YuNet.refine", "vision.yunet:YuNet.right_way_up"],
        "same face?": ["vision.classic.dct:appearance", "vision.continuity:glimpse"],
        "quality": ["model.pipeline:Pipeline.quality"],
        "register and features": ["model.pipeline:Pipeline.features"],
        "liveness": ["vision.liveness:MiniFasNets.judge"],
        "verify": ["model.model:Model.scores"],
    },
    "train": {
        "extract": ["gallery.reader:Reader.takes_of_each"],
        "cluster": ["gallery.augment:cluster_variants"],
        "fit": ["training.train:fit_model"],
        "review": ["training.review:review"],
    },
}
# Any other stage that is called from within a stage counts as a part of that one.
NESTED = {"decode", "cluster"}


class Stopwatch:
    def __init__(self) -> None:
        self.stages: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])  # seconds, calls
        self._running: list[str] = []
        self._since_s = 0.0

    def wrap(self, stage: str, target: str) -> None:
        original = pkgutil.resolve_name(f"edgeface.{target}")
        timed = self._timed(stage, original)
        if "." in target.partition(":")[2]:
            owner, _, method = target.rpartition(".")
            setattr(pkgutil.resolve_name(f"edgeface.{owner}"), method, timed)
        for module in [sys.modules[name] for name in sys.modules if name.startswith("edgeface.")]:
            if vars(module).get(original.__name__) is original:
                setattr(module, original.__name__, timed)

    def lap(self, stage: str) -> None:
        now_s = time.process_time()
        self.stages[stage][0] += now_s - self._since_s
        self._since_s = now_s

    def _timed(self, stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            if self._running and stage not in NESTED:
                return function(*arguments, **options)
            self.lap(self._running[-1] if self._running else "the rest")
            self._running.append(stage)
            self.stages[stage][1] += 1
            try:
                return function(*arguments, **options)
            finally:
                self.lap(self._running.pop())

        return timed


def timed_app(**options: Any) -> None:
    """Stands in for the command's app, so that numpy is imported after `main` has set it up."""
    stopwatch, command = Stopwatch(), sys.argv[1]
    import_module("edgeface.service.service" if command == "run" else "edgeface.training.train")
    for stage, targets in STAGES[command].items():
        for target in targets:
            stopwatch.wrap(stage, target)
    stopwatch.lap("imports")
    try:
        app(**options)
    finally:
        stopwatch.lap("the rest")
        print(json.dumps({"stages": stopwatch.stages}))


if __name__ == "__main__":
    app, cli.app = cli.app, timed_app
    cli.main()
