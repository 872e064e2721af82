"""Noticing a replaced model file, and loading it while the old one keeps working."""

import threading
from pathlib import Path

from edgeface.errors import EdgefaceError
from edgeface.memory import give_back, keep_only_small_blocks
from edgeface.model.file import load_model
from edgeface.model.model import Model
from edgeface.vision.networks import Networks


class ModelWatch:
    """`model` is the last good one. `error` says why the file on disk is not that one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.model: Model | None = None
        self.error: str | None = None
        self.refusals = 0
        self._networks = Networks()
        self._seen = stamp(path)
        self._loader: threading.Thread | None = None
        self._load()

    def poll(self, force: bool = False) -> None:
        if self._loader and self._loader.is_alive():
            return
        if (now := stamp(self.path)) != self._seen or force:
            self._seen = now
            self._loader = threading.Thread(target=self._load, name="model")
            self._loader.start()

    def _load(self) -> None:
        keep_only_small_blocks()
        try:
            model = load_model(self.path, self._networks)
            model.pipeline.load()
            self._networks.drop_weights()
        except (EdgefaceError, OSError) as error:
            self.error, self.refusals = str(error), self.refusals + 1
        else:
            self.error = None
            if self.model is None or model.id != self.model.id:
                self.model = model
        give_back()  # the 35 MB that loading passes through


def stamp(path: Path) -> tuple[int, ...] | None:
    """Any difference counts: a rolled-back file is older, and chmod can make it legible."""
    try:
        file = path.stat()
    except OSError:
        return None
    return file.st_ino, file.st_size, file.st_mtime_ns, file.st_ctime_ns
