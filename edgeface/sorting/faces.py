"""Finding every face of an album. All that is found is kept at once, so a second run goes on."""

import hashlib
import json
import lzma
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.gallery.cache import Digests
from edgeface.gallery.copies import fingerprint
from edgeface.gallery.extract import faces_in_file, is_surely_a_face
from edgeface.gallery.folders import Note
from edgeface.gallery.grouping import group_rows
from edgeface.gallery.parallel import in_parallel, working_on
from edgeface.gallery.reader import why_unread
from edgeface.media.frame import Frame
from edgeface.media.kinds import is_video
from edgeface.media.types import Array, Box
from edgeface.media.video import open_video
from edgeface.model.pipeline import MAX_FACES_IN_PHOTO, PHOTO_SEARCH_PX, Pipeline
from edgeface.sorting.album import Album, AlbumFile
from edgeface.vision.detector import distinct
from edgeface.vision.face import Face
from edgeface.vision.features import unit
from edgeface.vision.register import PORTRAIT_FACES, portrait

VIDEO_STEP_S = 0.5
CROPS_OF_A_VIDEO = 3  # for each person in it
LIVE_PHOTO_S = 5
SMALL_FACE = 0.04  # of a photo's length; the usual search misses faces from half of that
QUARTER = 0.53  # of each side, so that the quarters overlap by more than such a face
MAX_ZIPPED_BYTES = 4 * 10**9
MAX_NAME_BYTES = 200
GREY = 128
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError)


@dataclass(frozen=True, eq=False)
class Appearance:
    """One person in one photo or video."""

    file: Path
    crops: tuple[Path, ...]  # in the work folder, best first. Only a video gives several
    features: Array | None  # of unit length. None if the face is too poor to compare
    pictures: frozenset[str]  # nobody else in any of these is the same person
    fingerprint: int = 0  # of a photo; see gallery/copies.py


@dataclass
class Found:
    appearances: list[Appearance] = field(default_factory=list)
    skipped: list[Note] = field(default_factory=list)
    duplicates: int = 0  # files that are in the album more than once


class _View(NamedTuple):
    picture: str
    number: int  # of the face in its picture
    jpeg: bytes
    weight: float
    features: Array | None


class _WorkFailed(EdgefaceError):
    """Unlike a file that cannot be read, this ends the search."""


def find_faces(
    album: Album, pipeline: Pipeline, work: Path, on_file: Callable[[], None] = lambda: None
) -> Found:
    """`pipeline` is that of `sface`. `work` gets crops and features: the caller erases it."""
    work.mkdir(mode=0o700, parents=True, exist_ok=True)
    for leftover in work.glob("unzipped-*"):
        shutil.rmtree(leftover)
    digests, found, seen = Digests(work / "digests"), Found(), set[str]()

    def read(file: AlbumFile) -> tuple[str, list[Appearance]] | Note:
        try:
            digest = _zipped_digest(file.zipped[1]) if file.zipped else digests.of(file.path)
            return digest, _appearances(file, digest, pipeline, work)
        except _WorkFailed:
            raise
        except (EdgefaceError, OSError) as error:
            return Note(file.path, why_unread(file.path, error))

    with closing(in_parallel(read, album.files)) as results:
        for result in results:
            if isinstance(result, Note):
                found.skipped.append(result)
            elif result[0] in seen:
                found.duplicates += 1
            else:
                seen.add(result[0])
                found.appearances += result[1]
            on_file()
    return found


def picture_of(crop: Path) -> str:
    """What the names of all crops from one photo, or one frame, have in common."""
    return crop.stem.rpartition("-")[0]


def _appearances(file: AlbumFile, digest: str, pipeline: Pipeline, work: Path) -> list[Appearance]:
    record = work / f"{digest}.json"
    with suppress(OSError, ValueError):
        kept = _parsed(record.read_text(), file, work)
        if all(crop.stat().st_size for each in kept for crop in each.crops):  # after a power cut
            return kept
    name = os.fsencode(file.path.name)[:MAX_NAME_BYTES].decode(errors="ignore")
    with _on_disk(file, work) as path:
        is_live_photo = file.beside_a_photo and _duration_s(path) <= LIVE_PHOTO_S
        views, mark = ([], 0) if is_live_photo else _views(path, f"{name}-{digest[:8]}", pipeline)
    people = []
    with _writing(work):
        for own in _people(views, is_video(file.path)):
            best = sorted(own, key=lambda view: -view.weight)[:CROPS_OF_A_VIDEO]
            crops = [f"{view.picture}-{view.number}.jpg" for view in best]
            for crop, view in zip(crops, best, strict=True):
                (work / crop).touch(mode=0o600)
                (work / crop).write_bytes(view.jpeg)
            vectors = [view.weight * view.features for view in own if view.features is not None]
            mean = unit(np.sum(vectors, axis=0)).tobytes().hex() if vectors else ""
            people.append((crops, mean, [view.picture for view in own], mark))
        record.write_text(json.dumps(people))
    return _parsed(json.dumps(people), file, work)


def _parsed(record: str, file: AlbumFile, work: Path) -> list[Appearance]:
    return [
        Appearance(
            file.path,
            tuple(work / crop for crop in crops),
            np.frombuffer(bytes.fromhex(mean), np.float32) if mean else None,
            frozenset(pictures),
            mark,
        )
        for crops, mean, pictures, mark in json.loads(record)
    ]


def _views(path: Path, name: str, pipeline: Pipeline) -> tuple[list[_View], int]:
    """Every face of every picture, and the fingerprint of a photo."""
    views, mark = [], 0
    with working_on(path, pipeline):
        for frame, faces in faces_in_file(pipeline, path, VIDEO_STEP_S):
            picture = f"{name}-{frame.time_s:.1f}s" if is_video(path) else name
            faces = faces if is_video(path) else _with_small_faces(frame, faces, pipeline)
            mark = fingerprint(frame) if faces and not is_video(path) else 0
            for number, face in enumerate(faces, 1):
                weight = pipeline.quality(frame, face).weight
                if weight or is_surely_a_face(face):
                    features = pipeline.features(frame, face) if weight else None
                    views.append(
                        _View(picture, number, _crop(frame, face, faces), weight, features)
                    )
    return views, mark


def _with_small_faces(frame: Frame, faces: list[Face], pipeline: Pipeline) -> list[Face]:
    """A large photo that was taken from afar is searched again, a quarter at a time."""
    longest = max(frame.size)
    is_close = faces and faces[-1].box.side >= SMALL_FACE * longest
    if is_close or longest * QUARTER < PHOTO_SEARCH_PX:
        return faces
    width, height = (side * QUARTER for side in frame.size)
    corners = product((0, frame.size[0] - width), (0, frame.size[1] - height))
    found = [
        face
        for corner in corners
        for face in pipeline.detector.search(frame, Box(*corner, width, height), PHOTO_SEARCH_PX)
    ]
    new = distinct(faces + found)[len(faces) : MAX_FACES_IN_PHOTO]
    return distinct(faces + [pipeline.detector.refine(frame, face) for face in new])


def _people(views: list[_View], video: bool) -> list[list[_View]]:
    if not video:
        return [[view] for view in views]
    usable = [view for view in views if view.features is not None]
    groups = group_rows(np.array([v.features for v in usable]), [[v.picture] for v in usable])
    return [[usable[row] for row in rows] for rows in groups]


def _crop(frame: Frame, face: Face, faces: list[Face]) -> bytes:
    """A portrait with every other face painted out, so that training cannot take the wrong one."""
    image, area = portrait(frame, face), face.box.square(PORTRAIT_FACES)

    def pixels(box: Box) -> tuple[slice, slice]:
        corners = np.array([box[:2], np.add(box[:2], box[2:])]) - area[:2]
        (left, top), (right, bottom) = (corners * len(image) / area.width).clip(0).astype(int)
        return slice(top, bottom), slice(left, right)

    own = image[pixels(face.box)].copy()
    for other in faces:
        image[pixels(other.box)] = GREY
    image[pixels(face.box)] = own
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()


def _duration_s(path: Path) -> float:
    with open_video(path) as video:
        return (video.container.duration or np.inf) / av.time_base


def _zipped_digest(member: zipfile.ZipInfo) -> str:
    """From the archive's own list, so that nothing is unpacked twice."""
    return hashlib.sha256(b"%d %d" % (member.CRC, member.file_size)).hexdigest()


@contextmanager
def _on_disk(file: AlbumFile, work: Path) -> Iterator[Path]:
    """A zipped file is unpacked for as long as it is looked at."""
    if not file.zipped:
        yield file.path
        return
    archive, member = file.zipped
    if member.file_size > MAX_ZIPPED_BYTES:
        raise EdgefaceError(f"is larger than {MAX_ZIPPED_BYTES // 10**9} GB. Unpack it yourself")
    with _writing(work):
        scratch = tempfile.TemporaryDirectory(prefix="unzipped-", dir=work)
    with scratch as folder:
        path = Path(folder, f"file{file.path.suffix}")
        try:
            with archive.open(member) as source, _writing(work), path.open("wb") as target:
                shutil.copyfileobj(source, target)
        except ZIP_ERRORS:
            raise EdgefaceError("is damaged in its archive. Download that again") from None
        except RuntimeError:
            raise EdgefaceError(
                "has a password or an odd compression. Unpack it yourself"
            ) from None
        try:
            yield path
        except EdgefaceError as error:
            raise EdgefaceError(why_unread(path, error)) from None


@contextmanager
def _writing(work: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _WorkFailed(
            f"Cannot write to {work}: {error.strerror}. What was found so far is kept."
        ) from None
