"""Does a crowd, or a 4K camera, leave the service working on old pictures?

Usage, from the checkout: python -m lab.checks.backlog

Each scene is streamed as MJPEG for a while and then emptied. A backlog would delay the end of the
visits beyond the reset time. Needs ../shared.
"""

import tempfile
import time
from pathlib import Path

import cv2
import psutil

from edgeface.media.types import Image
from edgeface.sources.fake import FakeCamera
from lab.rig import cameras, scenes
from lab.rig.household import make_household
from lab.rig.mosquitto import wait_for
from lab.rig.running import Running

WATCH_S, RESET_S, MAX_DELAY_S = 30, 2.0, 2.0


def crowd(empty: Image, seed: int) -> Image:
    """Twenty people in four rows."""
    image, (height, width) = empty.copy(), (empty.shape[0] // 4, empty.shape[1] // 5)
    for person in range(20):
        top, left = person // 5 * height, person % 5 * width + 4 * (seed % 3)
        face = cv2.resize(scenes.portrait(person), (height * 5 // 6, height))
        image[top : top + height, left : left + face.shape[1]] = face
    return image


def watch(name: str, model: Path, empty: Image, images: list[Image]) -> None:
    scene = FakeCamera(empty)
    with (
        tempfile.TemporaryDirectory() as folder,
        cameras.mjpeg_camera(scene) as url,
        Running(Path(folder), "--model", model, "--source", url) as run,
    ):
        run.status(lambda status: status.camera == "ok" and status.model)
        process = psutil.Process(run.process.pid)
        process.cpu_percent()
        scene.show(images)
        time.sleep(WATCH_S)
        cpu, megabytes = process.cpu_percent(), process.memory_info().rss / 2**20
        decided = {
            e["visit_id"] for e in run.events if e["event_type"] in ("recognized", "stranger")
        }
        scene.clear()
        emptied_s = time.monotonic()
        wait_for(
            lambda: decided <= {e["visit_id"] for e in run.events if e["event_type"] == "left"}
        )
        delay_s = time.monotonic() - emptied_s - RESET_S
    late = f", ended {delay_s:.1f} s after the reset time" if decided else ""
    print(f"{name}: {cpu:.0f}% of a core, {megabytes:.0f} MB, {len(decided)} visits decided{late}")
    assert delay_s < MAX_DELAY_S
    assert decided or images[0] is empty


with tempfile.TemporaryDirectory() as scratch:
    home = make_household(Path(scratch))
    hd, uhd = (cv2.resize(home.empty, size) for size in ((1280, 720), (3840, 2160)))
    visit = home.frames("ada")
    enlarged = [uhd.copy() for _ in range(4)]
    for picture, small in zip(enlarged, visit, strict=False):
        picture[:, 480:3360] = cv2.resize(small, (2880, 2160))
    watch("Nobody, 640x480", home.model, home.empty, [home.empty])
    watch("One face, 640x480", home.model, home.empty, visit)
    watch("Twenty faces, 1280x720", home.model, hd, [crowd(hd, seed) for seed in range(3)])
    watch("One face, 3840x2160", home.model, uhd, enlarged)
