"""Detections and embeddings kept between runs, for as long as the code behind them is the same."""

import atexit
import hashlib
import pickle
from functools import cache, cached_property
from pathlib import Path

import cv2

import edgeface
from edgeface.files import write_private
from edgeface.model.pipeline import Pipeline
from edgeface.model.weights import cache_folder, pipeline_for

PACKAGE = Path(edgeface.__file__).parent
RUNTIME = sorted(PACKAGE.glob("vision/runtime/*.py"))
DETECTION_CODE = ("vision/detector.py", "media/frame.py", "media/types.py")


@cache
def memory(name: str, *sources: Path, folder: Path | None = None) -> dict:
    """A dictionary that is saved on exit, and starts empty once one of `sources` has changed."""
    code = digest(b"".join(source.read_bytes() for source in sources) + cv2.__version__.encode())
    path = (folder or cache_folder() / "experiments") / f"{name}.pickle"
    version, content = pickle.loads(path.read_bytes()) if path.exists() else (code, {})
    content = content if version == code else {}
    known = len(content)

    @atexit.register
    def save() -> None:
        if len(content) > known:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_private(path, pickle.dumps((code, content)))

    return content


def digest(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def remembered(work, known: dict):
    """`work`, done once for each picture."""

    def once(image):
        if (key := (image.shape, digest(image.tobytes()))) not in known:
            known[key] = work(image)
        return known[key]

    return once


def remember_networks(pipeline: Pipeline, folder: Path | None = None) -> None:
    """Only the networks' answers are kept, so a change to any other code shows at once."""
    for name, method in {"yunet": "rows", "sface": "extract"}.items():
        if name in pipeline.recipe.networks:
            known = memory(
                f"{name}-answers", PACKAGE / f"vision/{name}.py", *RUNTIME, folder=folder
            )
            network = getattr(pipeline.networks, name)
            setattr(network, method, remembered(getattr(network, method), known))


class RememberingDetector:
    def __init__(self, name, detector):
        sources = [*PACKAGE.glob(f"vision/**/{name}.py"), *map(PACKAGE.joinpath, DETECTION_CODE)]
        self._known, self._search = memory(name, *sources), detector.search
        self.refine = detector.refine

    def search(self, frame, area, side_px=None):
        if (key := (digest(frame.image().tobytes()), area, side_px)) not in self._known:
            self._known[key] = self._search(frame, area, side_px)
        return self._known[key]


class RememberingPipeline(Pipeline):
    """The recipes that share a detector share its work, too."""

    @classmethod
    def of(cls, recipe):
        pipeline = cls(recipe, pipeline_for(recipe).networks)
        remember_networks(pipeline)
        return pipeline

    @cached_property
    def detector(self):
        return RememberingDetector(
            self.recipe.detector, Pipeline(self.recipe, self.networks).detector
        )
