"""The central face of every photo in a shared set, as SFace sees it. Each set is worked on once."""

import csv
import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.photo import read_photo
from edgeface.media.types import Array
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import cache_folder, pipeline_for
from edgeface.vision.quality import Quality
from lab import needs
from lab.disguises import wearing
from lab.files import kept

FACES = needs.SHARED / "faces"
SETS = {
    "fgnet": "fgnet/*/*.jpg",
    "mfr2": "mfr2/*/*.jpg",
    "cohort": "fairface/cohort/*.jpg",
    "fairface": "fairface/test/*.jpg",
    "regulars": "lfw/regulars/*/*.jpg",
    "singles": "lfw/singles/*.jpg",
    "frontal": "pointing04/*/series1/tilt[+-][01]*_pan[+-][013]*.jpg",
    "turned": "pointing04/*/series2/tilt[+-][01]*_pan[+-][46]*.jpg",
}


@dataclass(frozen=True, eq=False)
class Photo:
    file: Path  # within FACES
    quality: Quality
    features: Array | None = None  # None if the face is too poor to score


def embedded(name: str, disguise: str = "", every: int = 1) -> list[Photo]:
    """Delete the folder `lab` in edgeface's cache after a change to edgeface/vision."""

    def make(path: Path) -> None:
        needs.use_weights()
        pipeline, random = pipeline_for(recipe_named("sface")), np.random.default_rng(0)
        files = sorted(FACES.glob(SETS[name]))[::every]
        path.write_bytes(pickle.dumps([_photo(pipeline, f, disguise, random) for f in files]))

    variant = f"-{disguise}-{every}" if disguise or every > 1 else ""
    return pickle.loads(kept(cache_folder() / "lab" / f"{name}{variant}.pickle", make).read_bytes())


def fairface_labels() -> dict[Path, dict[str, str]]:
    with (FACES / "fairface/labels.csv").open() as file:
        return {Path("fairface", row["file"]): row for row in csv.DictReader(file)}


def _photo(pipeline, file: Path, disguise: str, random) -> Photo:
    frame, name = read_photo(file), file.relative_to(FACES)
    face = _central_face(pipeline, frame)
    if face and disguise:
        frame = Frame.of_image(wearing(frame.image(), face.landmarks, disguise, random))
        face = _central_face(pipeline, frame)
    if not face:
        return Photo(name, Quality(0.0, "no face found"))
    quality = pipeline.quality(frame, face)
    return Photo(name, quality, pipeline.features(frame, face) if quality.weight else None)


def _central_face(pipeline, frame: Frame):
    faces = pipeline.faces_in_photo(frame)
    return max(faces, key=lambda f: (f.box.contains(*frame.box.centre), f.box.side), default=None)
