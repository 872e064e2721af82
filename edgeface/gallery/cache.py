"""The features of a gallery's files, remembered so that no file is worked on twice."""

import hashlib
import io
import itertools
import json
import os
import re
import shutil
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import cv2
import numpy as np

import edgeface
from edgeface.files import remove_stale_drafts, write_private
from edgeface.gallery.extract import Shot, Sighting, shots_in
from edgeface.media.kinds import is_video
from edgeface.model.pipeline import Pipeline
from edgeface.model.weights import cache_folder

VIDEO_DIGEST_BYTES = 2**24
EXTRACTING_CODE = (
    *("vision/**/*.py", "vision/**/*.npy", "media/*.py", "model/pipeline.py", "model/upright.py"),
    *("gallery/augment.py", "gallery/copies.py", "gallery/extract.py", "gallery/cache.py"),
    "evaluation/dataset.py",
)


class FeatureCache:
    def __init__(self, gallery: Path, pipeline: Pipeline) -> None:
        self._pipeline, self._root = pipeline, gallery_cache(gallery)
        self._folder = self._root / _kind(pipeline)
        self.digests = Digests(self._root / "digests")

    def shots(self, file: Path, digest: str, radius_px: int) -> list[Shot]:
        if self._pipeline.recipe.embedder.shows_the_face:  # pictures are never stored unasked
            return shots_in(self._pipeline, file, radius_px)
        entry = self._folder / f"{digest}-{radius_px}-{_code_digest()}.npz"
        with suppress(OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile):
            return _load(entry, file)
        shots = shots_in(self._pipeline, file, radius_px)
        with suppress(OSError):  # a read-only home must not stop training
            _store(entry, shots)
        return shots

    def keep_only(self, digests: set[str]) -> None:
        """Erase what is kept of other files, or by older code, whichever the recipe."""
        for entry in self._root.glob("*/*.npz"):
            digest = entry.name.partition("-")[0]
            if digest not in digests or not entry.stem.endswith(_code_digest()):
                with suppress(OSError):
                    entry.unlink()
        for folder in (self._root, *self._root.glob("*/")):
            remove_stale_drafts(folder)
        self.digests.forget_the_rest()


class Digests:
    """Each file's digest, remembered in `store` for as long as the file is left untouched."""

    def __init__(self, store: Path) -> None:
        self._store, self._known, self._used = store, dict[str, str](), dict[str, str]()
        with suppress(OSError):
            self._known = dict(re.findall(r"(?m)^(\w{32}) (\w{64})$", store.read_text("latin-1")))

    def of(self, file: Path) -> str:
        status = file.stat()
        # No program can set the time of the last change back, as it can that of the last write.
        state = str(file.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns
        key = hashlib.sha256(ascii(state).encode()).hexdigest()[:32]
        self._used[key] = digest = self._known.get(key) or file_digest(file)
        if key not in self._known:
            with suppress(OSError):  # at once, in case of a kill
                self._store.touch(mode=0o600)
                with self._store.open("a") as store:
                    store.write(f"{key} {digest}\n")
        return digest

    def forget_the_rest(self) -> None:
        if self._known.keys() - self._used.keys():
            with suppress(OSError):
                self._store.write_text("".join(f"{k} {d}\n" for k, d in self._used.items()))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        if not is_video(path):
            return hashlib.file_digest(file, "sha256").hexdigest()
        # Reading gigabytes would be most of the work of training again.
        start = file.read(VIDEO_DIGEST_BYTES)
        return hashlib.sha256(b"%d %b" % (path.stat().st_size, start)).hexdigest()


def gallery_cache(root: Path) -> Path:
    """The gallery's own folder in the cache. Those of galleries that are gone are erased."""
    caches, address = cache_folder() / "features", bytes(root.resolve())
    own = caches / hashlib.sha256(address).hexdigest()[:16]
    with suppress(OSError):  # a read-only home must not stop training
        own.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_private(own / "gallery", address)
        for label in list(caches.glob("*/gallery")):
            if not Path(os.fsdecode(label.read_bytes())).exists():
                shutil.rmtree(label.parent)
    return own


def _kind(pipeline: Pipeline) -> str:
    """What decides the features, apart from the code: the stages, and their weights."""
    recipe, weights = pipeline.recipe, hashlib.sha256()
    for name in (recipe.detector, recipe.features):  # not those of liveness, which only train has
        weights.update(pipeline.networks.weights.get(name, b""))
    stages = f"{type(pipeline).__name__}-{recipe.detector}-{recipe.features}"
    return f"{stages}-{weights.hexdigest()[:12]}".lower()


@cache
def _code_digest() -> str:
    """Features from another version of the code would not match those that the door computes."""
    package = Path(edgeface.__file__).parent
    sources = [source for step in EXTRACTING_CODE for source in sorted(package.glob(step))]
    code = b"".join(source.read_bytes() for source in sources) + cv2.__version__.encode()
    return hashlib.sha256(code).hexdigest()[:12]


def _store(entry: Path, shots: list[Shot]) -> None:
    facts = [
        (
            shot.time_s,
            shot.sightings.index(shot.probe) if shot.probe else None,
            shot.fingerprint,
            [(s.prominent, s.weight, s.problem, s.incidental) for s in shot.sightings],
        )
        for shot in shots
    ]
    variants = (each.variants for shot in shots for each in shot.sightings)
    content = io.BytesIO()
    np.savez(content, *variants, facts=json.dumps(facts))
    entry.parent.mkdir(parents=True, exist_ok=True)
    # Without waiting for the disk: a torn entry fails its checksums, and is made again.
    entry.touch(mode=0o600)
    entry.write_bytes(content.getvalue())


def _load(entry: Path, file: Path) -> list[Shot]:
    shots, numbers = [], itertools.count()
    with np.load(entry) as arrays:
        for time_s, probe, fingerprint, faces in json.loads(str(arrays["facts"])):
            seen = [
                Sighting(prominent, weight, problem, arrays[f"arr_{next(numbers)}"], incidental)
                for prominent, weight, problem, incidental in faces
            ]
            probe = None if probe is None else seen[probe]
            shots.append(Shot(file, time_s, seen, probe, fingerprint=fingerprint))
    return shots
