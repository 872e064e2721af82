"""From one file to the faces in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.gallery.augment import jittered
from edgeface.media.frame import DamagedFrame, Frame
from edgeface.media.photo import read_photo
from edgeface.media.types import Array, Box
from edgeface.media.video import VIDEO_SUFFIXES, read_video
from edgeface.model.pipeline import Pipeline
from edgeface.model.upright import SURELY_UPRIGHT, confidence, find_upright
from edgeface.vision.face import Face
from edgeface.vision.quality import Quality

MAX_VIDEO_S = 600
VIDEO_STEP_S = 0.2  # frames closer than this are nearly the same picture
DENSE_VIDEO_S = 20  # a longer video is sampled ever more thinly
BACKGROUND = 0.55  # a face below this share of the largest one's size is a bystander
EDGE = 0.02  # of the picture
THUMBNAIL_PX = 96
MAX_JITTER_EYE_DISTANCE_PX = 70  # on a larger face, one pixel would vanish in registration


@dataclass(frozen=True, eq=False)
class Sighting:
    """One face in one picture."""

    prominent: bool  # not a bystander
    weight: float
    problem: str | None
    variants: Array  # the features, then those with the eyes moved; empty if the weight is 0


@dataclass(frozen=True, eq=False)
class Shot:
    """A photo, or one frame of a video."""

    file: Path
    time_s: float
    sightings: list[Sighting]  # every face, largest first, for training to choose from
    probe: Sighting | None = None  # the face that a test is about
    thumbnail: bytes = b""  # a JPEG of the probe, if one was asked for

    @property
    def features(self) -> Array | None:
        return self.probe.variants[0] if self.probe and self.probe.weight else None

    @property
    def quality(self) -> Quality:
        if self.probe is None:
            return Quality(0.0, "no face found")
        return Quality(self.probe.weight, self.probe.problem)


def shots_in(
    pipeline: Pipeline, file: Path, radius_px: int, thumbnails: bool = False
) -> list[Shot]:
    """Never empty. `radius_px` is how far the eyes are moved to make variants."""
    shots = []
    for frame, faces in faces_in_file(pipeline, file):
        seen = [_sighting(pipeline, frame, face, faces[0], radius_px) for face in faces]
        shot, area = Shot(file, frame.time_s, seen), frame.box
        if faces:
            probe = probe_among([face.box for face in faces], frame.box)
            shot, area = replace(shot, probe=seen[probe]), faces[probe].box.square(1.4)
        if thumbnails:
            _, jpeg = cv2.imencode(".jpg", frame.crop(area, THUMBNAIL_PX / area.side))
            shot = replace(shot, thumbnail=jpeg.tobytes())
        shots.append(shot)
    # A video before its person arrives and after they leave has no face to miss.
    present = [index for index, shot in enumerate(shots) if shot.probe] or [0]
    return shots[present[0] : present[-1] + 1]


def pictures(path: Path) -> Iterator[Frame]:
    if path.suffix.lower() not in VIDEO_SUFFIXES:
        yield read_photo(path)
        return
    due_s = 0.0
    for frame in read_video(path, MAX_VIDEO_S):
        if frame.time_s >= due_s:
            try:
                frame.image()
            except DamagedFrame:
                continue  # webcams send the odd bad frame
            due_s = frame.time_s + VIDEO_STEP_S * max(1, frame.time_s / DENSE_VIDEO_S) - 1e-3
            yield frame
    if not due_s:
        raise EdgefaceError(f"{path} has no frame that can be decoded. Export it as H.264.")


def faces_in_file(pipeline: Pipeline, path: Path) -> Iterator[tuple[Frame, list[Face]]]:
    """Each picture, turned upright. The first clear face in a video settles which way is up."""
    settled: int | None = None
    for frame in pictures(path):
        if settled is None:
            degrees, faces = find_upright(pipeline, frame)
            settled = degrees if confidence(faces) >= SURELY_UPRIGHT else None
            yield frame.rotated(degrees), faces
        else:
            turned = frame.rotated(settled)
            yield turned, pipeline.faces_in_photo(turned)


def probe_among(boxes: list[Box], picture: Box) -> int:
    """The face at the picture's centre, or else the largest. Whose folder it is plays no part."""
    ranks = [(box.contains(*picture.centre), box.side) for box in boxes]
    return ranks.index(max(ranks))


def _sighting(
    pipeline: Pipeline, frame: Frame, face: Face, largest: Face, radius_px: int
) -> Sighting:
    prominent = face is largest or not is_bystander(face.box, largest.box, frame.box)
    quality = pipeline.quality(frame, face)
    variants = []
    if quality.weight and face.landmarks is not None:
        pixel = max(1.0, quality.eye_distance_px / MAX_JITTER_EYE_DISTANCE_PX)
        moved = (Face(face.box, eyes) for eyes in jittered(face.landmarks, radius_px, pixel))
        variants = [pipeline.features(frame, variant) for variant in moved]
    return Sighting(prominent, quality.weight, quality.problem, np.array(variants))


def is_bystander(face: Box, largest: Box, picture: Box) -> bool:
    """Much smaller than the largest face, or cut off by the edge beside a central one."""
    right, below = picture.width - face.x - face.width, picture.height - face.y - face.height
    cut_off = min(face.x, face.y, right, below) < EDGE * picture.width
    return face.side < BACKGROUND * largest.side or (cut_off and largest.contains(*picture.centre))
