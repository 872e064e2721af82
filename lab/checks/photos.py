"""Is every large photo read within 450 MB or skipped? And how quickly are a phone's photos read?

Usage, from the checkout: python -m lab.checks.photos
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import PIL.Image
import pillow_heif

from edgeface.media.photo import read_photo
from edgeface.model.pipeline import PHOTO_SEARCH_PX
from lab import needs
from lab.benchmark import measure
from lab.rig import scenes
from lab.rig.household import make_household
from lab.tables import table

MAX_MB = 450
HEIC = {"enc_params": {"preset": "ultrafast"}, "quality": 50}
PROGRESSIVE = {"progressive": True}
# Megapixels, name and Pillow's options: what phones save, and the largest that is read of the rest.
PHOTOS = [
    (12, "phone.jpg", {"quality": 95}),
    (12, "phone.heic", HEIC | {"tile_size": 512}),
    (48, "phone.heic", HEIC | {"tile_size": 512}),
    (200, "phone.jpg", {}),
    (200, "phone.heic", HEIC | {"tile_size": 1024}),
    *[(size, "progressive.jpg", PROGRESSIVE) for size in (70, 200)],
    *[(size, "any.png", {"compress_level": 1}) for size in (56, 200)],
    *[(size, "any.webp", {"method": 0}) for size in (14, 48)],
    (70, "untiled.heic", HEIC),
    (60, "any.avif", {"speed": 10}),
    (32, "any.tif", {}),
]


def write(path: Path, megapixels: int, options: dict) -> None:
    width = round((megapixels * 1e6 * 3 / 4) ** 0.5)
    portrait = PIL.Image.fromarray(scenes.portrait(0)[..., ::-1])
    portrait.resize((width, width * 4 // 3), PIL.Image.Resampling.BILINEAR).save(path, **options)


def train_on(gallery: Path, weights: Path) -> tuple[float, str]:
    """The peak memory, and what it printed."""
    command = [needs.EDGEFACE, "train", gallery, "-o", gallery.with_name("large.edgeface")]
    env = {"EDGEFACE_WEIGHTS": str(weights), "XDG_CACHE_HOME": str(gallery.with_name("new"))}
    said = subprocess.check_output([sys.executable, measure.__file__, *command], env=env, text=True)
    return json.loads(said.splitlines()[-1])["peak_mb"], said


def times_as_fast(path: Path, usual) -> float:
    """To the picture in which faces are searched for, in CPU time: the best of nine each."""

    def ours(path: Path) -> None:
        frame = read_photo(path)
        frame.crop(frame.box, PHOTO_SEARCH_PX / max(frame.size))

    best_s = {ours: float("inf"), usual: float("inf")}
    for read in [ours, usual] * 9:
        began_s = time.process_time()
        read(path)
        best_s[read] = min(best_s[read], time.process_time() - began_s)
    return best_s[usual] / best_s[ours]


def check(folder: Path) -> bool:
    home = make_household(folder)
    person, files = home.gallery / home.names[0], []
    for megapixels, name, options in PHOTOS:
        files.append(person / f"{megapixels}-{name}")
        write(files[-1], megapixels, options)
    peak_mb, said = train_on(home.gallery, home.weights)
    verdicts = {each.name: "skipped" if f"{each.name}: would" in said else "read" for each in files}
    print(table(["Megapixels and kind", "Photo"], verdicts.items()))
    print(f"\nTraining on all of them took {peak_mb:.0f} MB.")
    jpeg = times_as_fast(files[0], lambda path: cv2.imread(str(path)))
    heic = times_as_fast(files[1], lambda path: pillow_heif.read_heif(path).data)
    print(f"12 MP: JPEG {jpeg:.1f} times as fast as OpenCV, HEIC {heic:.1f} times as libheif.")
    return peak_mb <= MAX_MB and not [each for each in files[:5] if f"{each.name}:" in said]


if __name__ == "__main__":
    pillow_heif.register_heif_opener()
    cv2.setNumThreads(1)
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(not check(Path(scratch)))
