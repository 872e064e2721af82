"""Recording one person into the gallery: a few sharp and varied views, as one recording."""

import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.files import draft_folder, remove_stale_drafts
from edgeface.gallery.extract import BACKGROUND, is_bystander
from edgeface.media.frame import DamagedFrame, Frame
from edgeface.media.types import Array, Image
from edgeface.model.pipeline import Pipeline
from edgeface.vision.face import Face
from edgeface.vision.features import unit
from edgeface.vision.register import portrait
from edgeface.vision.tiles import search_everywhere, search_whole

PROMPTS = (
    "Look at the camera.",
    "Turn your head a little to the left.",
    "Now a little to the right.",
    "Lift your chin a little.",
    "Lower it a little.",
    "Take a step back, look at the camera and smile.",
)
PROMPT_S = 3.0
PATIENCE_S = 30.0  # without a usable face
HINT_EVERY_S = 3.0
LONGEST_RECORDING_S = 600.0
LOOK_EVERY_S = 0.2
EVERY_FRAME_UP_TO = 45  # a folder of stills, or a short clip, has no frames to spare
MIN_VIEWS, MAX_VIEWS = 3, 20
SAME_VIEW = 0.98  # cosine; closer views than this add nothing


@dataclass(frozen=True, eq=False)
class Pose:
    portrait: Image
    features: Array  # of unit length
    sharpness: float
    side_px: float


def record(
    frames: Iterable[Frame], pipeline: Pipeline, live: bool, say: Callable[[str], None]
) -> list[Image]:
    """In front of a camera the person is led through the poses. A file is read to its end."""
    views: list[Pose] = []
    problems: Counter[str] = Counter()
    guide = Guide(say) if live else None
    next_look_s = 0.0
    for number, frame in enumerate(frames):
        if frame.time_s > LONGEST_RECORDING_S:
            raise EdgefaceError("The recording is over 10 minutes long. Trim it; 20 s is plenty.")
        if frame.time_s < next_look_s and (live or number >= EVERY_FRAME_UP_TO):
            continue
        next_look_s = frame.time_s + LOOK_EVERY_S
        try:
            view = _look(frame, pipeline)
        except DamagedFrame:
            continue
        if isinstance(view, Pose) and not _is_of_the_person(views, view, pipeline, frame.time_s):
            view = "only a bystander in view"
        if isinstance(view, Pose):
            add_view(views, view)
        else:
            problems[view] += 1
        if guide and not guide.goes_on(frame.time_s, None if isinstance(view, Pose) else view):
            break
    if len(views) < MIN_VIEWS:
        cause = f"mostly: {problems.most_common(1)[0][0]}" if problems else "the face hardly moved"
        raise EdgefaceError(
            f"Nothing was saved: {MIN_VIEWS} good and different views are needed, and there were "
            f"{len(views)} ({cause}). Stand close to the camera in good light, and turn your head "
            "slowly. Or add a photo instead."
        )
    return [view.portrait for view in views]


def save_recording(portraits: list[Image], person_folder: Path) -> Path:
    """A new subfolder, which appears whole or not at all."""
    for folder in (person_folder.parent, person_folder):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    stamp = time.strftime("%Y-%m-%d_%H%M%S")
    numbered = (person_folder / f"{stamp}_{number}" for number in itertools.count(2))
    remove_stale_drafts(person_folder)
    with draft_folder(person_folder) as draft:
        for number, image in enumerate(portraits, 1):
            Path(draft, f"{number:02}.jpg").write_bytes(cv2.imencode(".jpg", image)[1].tobytes())
        names = itertools.chain([person_folder / stamp], numbered)
        return draft.rename(next(name for name in names if not name.exists()))


class Guide:
    """Moves on to the next prompt only when the last has been given time with a usable face."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._step = -1
        self._asked_s = self._usable_s = self._spoke_s = 0.0

    def goes_on(self, time_s: float, problem: str | None) -> bool:
        if self._step < 0 or (problem is None and time_s - self._asked_s >= PROMPT_S):
            self._step += 1
            if self._step == len(PROMPTS):
                return False
            self._say(f"{self._step + 1}/{len(PROMPTS)} {PROMPTS[self._step]}")
            self._asked_s = self._usable_s = self._spoke_s = time_s
        if problem is None:
            self._usable_s = time_s
        elif time_s - max(self._usable_s, self._spoke_s) >= HINT_EVERY_S:
            self._say(f"    Waiting: {problem}.")
            self._spoke_s = time_s
        return time_s - self._usable_s < PATIENCE_S


def _look(frame: Frame, pipeline: Pipeline) -> Pose | str:
    """A view, or what is wrong with this frame."""
    faces = _prominent_faces(frame, pipeline)
    if len(faces) > 1:
        raise EdgefaceError(
            f"Nothing was saved: {len(faces)} faces are in view at {frame.time_s:.1f} s. Enroll "
            "one person at a time, with no other large face, photo or mirror in the picture."
        )
    if not faces:
        return "no face in view"
    face = pipeline.detector.refine(frame, faces[0])
    quality = pipeline.quality(frame, face)
    if not quality.good:
        return str(quality.problem)
    features = unit(pipeline.features(frame, face))
    return Pose(portrait(frame, face), features, quality.sharpness, face.box.side)


def _prominent_faces(frame: Frame, pipeline: Pipeline) -> list[Face]:
    found = (
        search_whole(frame, pipeline.detector, frame.box)
        or pipeline.faces_in_photo(frame)
        or search_everywhere(frame, pipeline.detector, frame.box)
    )
    faces = sorted((f for f in found if f.landmarks is not None), key=lambda face: -face.box.side)
    return faces[:1] + [f for f in faces[1:] if not is_bystander(f.box, faces[0].box, frame.box)]


def _is_of_the_person(views: list[Pose], view: Pose, pipeline: Pipeline, time_s: float) -> bool:
    """False for a bystander, who is the largest face while the person is away or turned aside."""
    if not views:
        return True
    scale = pipeline.recipe.embedder.scale  # without one, only training could tell faces apart
    likeness = unit(np.mean([v.features for v in views], axis=0)) @ view.features
    if scale and likeness >= scale.same_recording:
        return True
    usual_px = float(np.median([v.side_px for v in views]))
    if view.side_px < BACKGROUND * usual_px:
        return False
    if usual_px < BACKGROUND * view.side_px and len(views) < MIN_VIEWS:
        views.clear()  # they were of a bystander, seen before the person came
    elif scale:
        raise EdgefaceError(
            f"Nothing was saved: the face at {time_s:.1f} s is not the one before it. "
            "Enroll one person at a time."
        )
    return True


def add_view(views: list[Pose], view: Pose) -> None:
    """Of the two most alike views the less sharp goes, if they are twins or there is no room."""
    views.append(view)
    features = np.array([v.features for v in views])
    while len(views) > 1:
        alike = np.triu(features @ features.T + 1, k=1) - 1
        if alike.max() < SAME_VIEW and len(views) <= MAX_VIEWS:
            return
        pair = divmod(int(alike.argmax()), len(views))
        worse = min(pair, key=lambda index: views[index].sharpness)
        del views[worse]
        features = np.delete(features, worse, axis=0)
