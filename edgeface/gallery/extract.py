"""From one file to the faces in it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.gallery.augment import jittered
from edgeface.gallery.copies import fingerprint
from edgeface.gallery.parallel import end_if_stopped, working_on
from edgeface.media.frame import DamagedFrame, Frame
from edgeface.media.kinds import is_video
from edgeface.media.types import Array, Box
from edgeface.model.pipeline import Pipeline
from edgeface.model.upright import SURELY_UPRIGHT, confidence, find_upright
from edgeface.vision.face import Face
from edgeface.vision.quality import Quality

MAX_VIDEO_S = 600
VIDEO_STEP_S = 0.2  # frames closer than this are nearly the same picture
DENSE_VIDEO_S = 20  # a longer video is sampled ever more thinly
BACKGROUND = 0.55  # a face below this share of the largest one's size is a bystander
FAR_BEHIND = 0.33  # the same share; a baby's face is over half the size of an adult's
SURELY_A_FACE = 0.8  # the detector's confidence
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
    incidental: bool = False  # the picture was plainly not taken for this face's sake


@dataclass(frozen=True, eq=False)
class Shot:
    """A photo, or one frame of a video."""

    file: Path
    time_s: float
    sightings: list[Sighting]  # every face, largest first, for training to choose from
    probe: Sighting | None = None  # the face that a test is about
    thumbnail: bytes = b""  # a JPEG of the probe, if one was asked for
    fingerprint: int = 0  # of a photo; see copies.py
    digest: str = ""  # of the file, once a Reader has it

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
    with working_on(file, pipeline):
        for frame, faces in faces_in_file(pipeline, file):
            seen = [_sighting(pipeline, frame, face, faces[0], radius_px) for face in faces]
            shot, area = Shot(file, frame.time_s, seen), frame.box
            if faces:
                probe = probe_among([face.box for face in faces], frame.box)
                shot, area = replace(shot, probe=seen[probe]), faces[probe].box.square(1.4)
            if faces and not is_video(file):
                shot = replace(shot, fingerprint=fingerprint(frame))
            if thumbnails:
                _, jpeg = cv2.imencode(".jpg", frame.crop(area, THUMBNAIL_PX / area.side))
                shot = replace(shot, thumbnail=jpeg.tobytes())
            shots.append(shot)
    # A video before its person arrives and after they leave has no face to miss.
    present = [index for index, shot in enumerate(shots) if shot.probe] or [0]
    return shots[present[0] : present[-1] + 1]


def pictures(path: Path, step_s: float = VIDEO_STEP_S) -> Iterator[Frame]:
    """Each decoder is slow to load, so none is loaded before a file needs it."""
    if not is_video(path):
        from edgeface.media.photo import read_photo

        yield read_photo(path)
        return
    from edgeface.media.video import read_video

    due_s = 0.0
    for frame in read_video(path, MAX_VIDEO_S):
        end_if_stopped()
        if frame.time_s >= due_s:
            try:
                frame.image()
            except DamagedFrame:
                continue  # webcams send the odd bad frame
            due_s = frame.time_s + step_s * max(1, frame.time_s / DENSE_VIDEO_S) - 1e-3
            yield frame
    if not due_s:
        raise EdgefaceError(f"{path} has no frame that can be decoded. Export it as H.264.")


def faces_in_file(
    pipeline: Pipeline, path: Path, step_s: float = VIDEO_STEP_S
) -> Iterator[tuple[Frame, list[Face]]]:
    """Each picture, turned upright. The first clear face in a video settles which way is up."""
    settled: int | None = None
    for frame in pictures(path, step_s):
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
    doubtful = not quality.weight and not is_surely_a_face(face)
    incidental = doubtful or _is_incidental(face.box, largest.box, frame.box)
    return Sighting(prominent, quality.weight, quality.problem, np.array(variants), incidental)


def is_surely_a_face(face: Face) -> bool:
    return face.landmarks is not None and face.confidence >= SURELY_A_FACE


def is_bystander(face: Box, largest: Box, picture: Box) -> bool:
    """Much smaller than the largest face, or cut off by the edge beside a central one."""
    return face.side < BACKGROUND * largest.side or _is_incidental(face, largest, picture)


def _is_incidental(face: Box, largest: Box, picture: Box) -> bool:
    """The camera was aimed at the largest face, and this one is far behind it or cut off."""
    right, below = picture.width - face.x - face.width, picture.height - face.y - face.height
    cut_off = face != largest and min(face.x, face.y, right, below) < EDGE * picture.width
    if cut_off and largest.contains(*picture.centre):
        return True
    in_the_middle = abs(largest.centre[0] - picture.centre[0]) < picture.width / 6
    return in_the_middle and face.side < FAR_BEHIND * largest.side
