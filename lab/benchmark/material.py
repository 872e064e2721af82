"""The clips and galleries. Each is made once and kept in the work folder."""

import hashlib
import json
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice, product, repeat
from pathlib import Path
from random import Random

import cv2
import numpy as np

from edgeface.demo import household
from edgeface.demo.clip import through_a_sensor, write_door_clip, write_mjpeg
from edgeface.demo.orl import COHORT_PEOPLE, FREE_PEOPLE, PHOTOS, orl_photo
from edgeface.errors import EdgefaceError
from edgeface.gallery.folders import scan_gallery
from edgeface.media.types import Image
from edgeface.media.video import read_video
from lab.benchmark import doorbell
from lab.benchmark.runs import Record
from lab.files import kept
from lab.weather import WEATHERS

ORL_CLIP_S = 120
RECORDINGS = 4  # of each member, in the paper
PHONE_SIZE = (4032, 3024)


@dataclass(frozen=True)
class Material:
    work: Path
    original: Path  # the door clip, from which the other scenes are derived
    gallery: Path
    truth_file: Path | None
    seconds: float | None  # use only this much of it

    @cached_property
    def shape(self) -> tuple[int, float, str]:
        """The number of frames used, their rate and their size."""
        times_s = []
        for frame in read_video(self.original):
            if self.seconds and frame.time_s >= self.seconds:
                break
            times_s.append(frame.time_s)
            size = "x".join(map(str, frame.size))
        if len(times_s) < 2:
            raise EdgefaceError(f"{self.original} is too short to measure.")
        return len(times_s), (len(times_s) - 1) / (times_s[-1] - times_s[0]), size

    def truth(self, scene: str) -> list[Record] | None:
        if scene in ("moving", "weather") or scene.endswith("empty"):
            return []
        if not self.truth_file:
            return None
        count, fps, _ = self.shape
        visits = json.loads(self.truth_file.read_text())
        if scene.startswith("doorbell"):
            start_s = doorbell.VISIT_AT_S + doorbell.ARRIVAL_S
            return [
                self._first_member() | {"start_s": start_s, "end_s": start_s + doorbell.VISIT_S}
            ]
        return [visit for visit in visits if visit["start_s"] < count / fps]

    def clip(self, scene: str) -> Path:
        count, fps, _ = self.shape
        if scene == "door" and not self.seconds:
            return self.original
        stat = self.original.stat()
        origin = f"{self.original.resolve()} {stat.st_size} {stat.st_mtime} {count}"
        folder = self.work / f"clips-{hashlib.sha256(origin.encode()).hexdigest()[:8]}"
        if scene == "h264":
            return kept(folder / "h264.mp4", self._write_h264)
        if scene.startswith("doorbell"):
            _, noise, kind = scene.split("-")
            return kept(folder / f"{scene}.mp4", lambda to: self._write_doorbell(to, noise, kind))
        images = {
            "door": self._images,
            "one-frame": lambda: islice(self._images(), 1),
            "empty": lambda: through_a_sensor(repeat(self._background(), count), fps),
            "moving": lambda: self._in_weather("shadows of leaves"),
            "weather": lambda: self._in_weather("hedge and rain"),
            "640x480": lambda: through_a_sensor(map(_fitted, self._images(), repeat((640, 480)))),
            "1080p": lambda: through_a_sensor(map(_fitted, self._images(), repeat((1920, 1080)))),
        }[scene]
        return kept(folder / f"{scene}.avi", lambda path: write_mjpeg(path, images(), fps))

    def film(self, path: Path, camera: doorbell.Camera) -> None:
        """The first member's visit, through a doorbell."""
        fps, start_s = round(self.shape[1]), self._first_member()["start_s"]
        frames = islice(read_video(self.original), max(0, round(start_s * fps) - 1), None)
        images = (frame.image() for frame in frames)
        doorbell.encode(path, next(images), islice(images, 4 * fps), fps, camera)

    def crowd(self, members: int) -> Path:
        """The gallery, filled up with members of one ORL photo each who never come."""
        folder, own = self.work / f"gallery-{members}", len(scan_gallery(self.gallery).members)
        if own > members:
            raise EdgefaceError(f"The scenario 'members' needs at most {members} in the gallery.")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        for entry in self.gallery.iterdir():
            (folder / entry.name).symlink_to(entry.resolve())
        for photo, person in islice(product(PHOTOS, COHORT_PEOPLE), members - own):
            _write(folder / f"extra {person}-{photo}" / "1.png", orl_photo(person, photo))
        return folder

    def _images(self) -> Iterator[Image]:
        return (frame.image() for frame in islice(read_video(self.original), self.shape[0]))

    def _background(self) -> Image:
        """What is left when everything that comes and goes is taken away."""
        spread = islice(read_video(self.original), 0, None, max(1, self.shape[0] // 15))
        return np.median([frame.image() for frame in islice(spread, 15)], axis=0).astype(np.uint8)

    def _in_weather(self, name: str) -> Iterator[Image]:
        background, (count, fps, _) = self._background(), self.shape
        return through_a_sensor((WEATHERS[name](background, n / fps) for n in range(count)), fps)

    def _first_member(self) -> Record:
        return next(visit for visit in self.truth("door") or [] if visit["person"])

    def _write_doorbell(self, path: Path, noise: str, kind: str) -> None:
        """The first member's visit, enlarged: `short`, or two minutes with a `visit` or `empty`."""
        camera, fps = doorbell.Camera(noise), round(self.shape[1])
        if kind == "short":
            self.film(path, camera)
        else:
            short = self.clip(f"doorbell-{noise}-short")
            doorbell.repeat(short, path, fps, camera, kind == "visit")

    def _write_h264(self, path: Path) -> None:
        # As an IP camera sends it: no B-frames, a key frame every 30, about 1 Mbit/s.
        options = "-an -c:v libx264 -preset veryfast -pix_fmt yuv420p -bf 0 -g 30 -b:v 1M"
        source = ["-i", str(self.original.absolute()), "-frames:v", str(self.shape[0])]
        command = ["ffmpeg", "-v", "error", "-y", *source, *options.split(), str(path.absolute())]
        subprocess.run(command, stdin=subprocess.DEVNULL, check=True)


def write_orl_door(folder: Path) -> None:
    """The demo's visits, spread over two minutes."""
    stretch = ORL_CLIP_S / household.CLIP_S
    visits = [replace(visit, start_s=visit.start_s * stretch) for visit in household.VISITS]
    household.write_gallery(folder / "gallery")
    write_door_clip(folder / "door.avi", visits, ORL_CLIP_S)
    truth = [{"person": v.name, "start_s": v.start_s, "end_s": v.end_s} for v in visits]
    (folder / "truth.json").write_text(json.dumps(truth))


def write_paper_gallery(folder: Path, scale: float) -> None:
    """5 members of 600 frames and 25 strangers of 30, times `scale`: ORL photos, each shaken."""
    random = np.random.default_rng(0)

    def record(path: Path, person: int, photos: range, frames: int) -> None:
        for index in range(max(1, round(frames * scale))):
            image = orl_photo(person, photos[index % len(photos)])
            height, width = image.shape[:2]
            angle, zoom, light = random.uniform((-6, 0.9, 0.8), (6, 1.1, 1.15))
            turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, zoom)
            image = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
            noisy = image * light + random.normal(0, 4, (height, width, 1))
            _write(path / f"{index:05}.jpg", noisy.clip(0, 255).astype(np.uint8))

    for person, number in product(FREE_PEOPLE[:5], range(RECORDINGS)):
        path = folder / f"member {person}" / str(number)
        record(path, person, PHOTOS[number::RECORDINGS], 600 // RECORDINGS)
    for person in COHORT_PEOPLE:
        record(folder / "strangers" / str(person), person, PHOTOS, 30)


def write_phone_gallery(folder: Path, count: int) -> None:
    """Portraits of 12 megapixels, ten of each person."""
    for person, photo in islice(product(range(1, 41), PHOTOS), count):
        _write(folder / f"member {person}" / f"{photo}.jpg", _phone_photo([(person, photo)]))


def write_heap(folder: Path, count: int) -> None:
    """One to three people in each photo. Every fourth has 12 megapixels, and the others 3."""
    random = Random(0)
    for number in range(count):
        people = random.sample(range(1, 41), random.randint(1, 3))
        image = _phone_photo([(person, random.choice(PHOTOS)) for person in people], number)
        _write(folder / f"{number:05}.jpg", image[::2, ::2] if number % 4 else image)


def _phone_photo(faces: list[tuple[int, int]], seed: int = 0) -> Image:
    """ORL's faces side by side. The grain makes a JPEG of about 3 MB, as a phone's is."""
    image = np.roll(_wall(), seed, axis=1)
    for place, (person, photo) in enumerate(faces):
        face = cv2.resize(orl_photo(person, photo, margin_px=10), (1000, 1180))
        left = PHONE_SIZE[0] * (2 * place + 1) // (2 * len(faces)) - 500
        image[900:2080, left : left + 1000] = cv2.multiply(face, (0.8, 0.9, 1.0, 0))
    return cv2.add(image, _grain())


@cache
def _wall() -> Image:
    patches = np.random.default_rng(0).integers(60, 200, (30, 40, 3), np.uint8)
    return cv2.resize(patches, PHONE_SIZE, interpolation=cv2.INTER_CUBIC)


@cache
def _grain() -> Image:
    return cv2.merge([np.random.default_rng(0).integers(0, 6, PHONE_SIZE[::-1], np.uint8)] * 3)


def _fitted(image: Image, size: tuple[int, int]) -> Image:
    """Scaled to the height of `size`, then cut or extended at the sides to its width."""
    scale = size[1] / image.shape[0]
    place = np.array([[scale, 0, (size[0] - scale * image.shape[1]) / 2], [0, scale, 0]])
    return cv2.warpAffine(image, place, size, borderMode=cv2.BORDER_REPLICATE)


def _write(path: Path, image: Image) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
