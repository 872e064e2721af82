"""The page, beside a real daemon: from a photo to a name, its memory, and a long history."""

import io
import shutil
import tempfile
import time
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path

import cv2
import psutil
from PIL import Image

from edgeface.demo.clip import FPS, Walk, door_view
from edgeface.demo.orl import PHOTOS, orl_photo
from edgeface.history.history import History
from edgeface.sources.fake import FakeCamera
from edgeface.web.rendering import link
from lab.benchmark.history import median_s, year_of_visits
from lab.benchmark.report import Report
from lab.files import kept
from lab.rig.cameras import mjpeg_camera
from lab.rig.mosquitto import wait_for
from lab.rig.page import Client, Page
from lab.rig.running import Running

MEMBERS, NEWCOMER = range(1, 21), 26  # in ORL, with ten photos each
PHONE_PX = (3024, 4032)
IDLE_S = 10.0
SETTINGS = """\
model: model.edgeface
source: '{source}'
visits: {{enabled: true, max_age_days: 3650, max_megabytes: 10000}}
web: {{liveness: false}}
"""


def measure(report: Report, work: Path, stored_visits: int) -> None:
    camera = FakeCamera(door_view([], 0))
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=work))).absolute()
        shutil.copytree(kept(work / "phone-photos", _write_gallery), folder / "gallery")
        config = folder / "config.yaml"
        config.write_text(SETTINGS.format(source=stack.enter_context(mjpeg_camera(camera))))
        door = stack.enter_context(Running(folder, "--config", config, service=False))
        page = stack.enter_context(Page(config))
        client, started_s = Client(page.url), time.monotonic()
        client.submit("train")
        wait_for(lambda: (folder / "model.edgeface").exists(), 600)
        report.target(
            "Page: first training on 200 phone photos", time.monotonic() - started_s, " s"
        )
        wait_for(lambda: 'id="busy"' not in client.get("people").text, 600, every_s=1)

        what = "Page: from an uploaded photo to the name at the door, with 200 photos"
        report.target(what, _time_to_name_s(client, camera, door), " s", at_most=10)
        camera.clear()
        client.settle()
        _measure_screens(report, client, folder, stored_visits)
        _measure_idling(report, psutil.Process(page.process.pid))


def _time_to_name_s(client: Client, camera: FakeCamera, door: Running) -> float:
    """They stand at the door all along, and it has called them a stranger."""
    walk = Walk(NEWCOMER, None, [2], 0)
    camera.show([door_view([walk], 2 + number / FPS) for number in range(FPS)])
    wait_for(lambda: any(event["event_type"] == "stranger" for event in door.events))
    photo, started_s = _phone_photo(NEWCOMER, 1), time.monotonic()
    client.submit("add-photos", name="New", files=[("photos", ("new.jpg", photo))])
    wait_for(lambda: any(event["name"] == "New" for event in door.events))
    return time.monotonic() - started_s


def _measure_screens(report: Report, client: Client, folder: Path, count: int) -> None:
    long_ago = (datetime.now(UTC) - timedelta(300)).isoformat()
    screens = [
        *("", "people", "camera", "settings", link("./", before=long_ago)),
        *(link("./", who=who) for who in ("member-1", "stranger", "unsure")),
        link("./", day=date.today() - timedelta(1)),
        link("./", at="front-door"),
    ]

    def slowest_s() -> float:
        return max(median_s(partial(_fetch, client, screen)) for screen in screens)

    report.target("Page: its slowest screen, with next to no visits", slowest_s(), " s")
    History(folder / "visits").add(year_of_visits(count))
    many = f"{count:,} stored visits"
    report.target(f"Page: its slowest screen, with {many}", slowest_s(), " s", at_most=0.2)
    ids = (f"v{number}" for number in range(count))
    seconds = median_s(lambda: client.submit("delete-visit", id=next(ids)))
    report.target(f"Page: deleting a visit and showing the rest, with {many}", seconds, " s")


def _measure_idling(report: Report, page: psutil.Process) -> None:
    wait_for(lambda: not page.children())
    before_s = sum(page.cpu_times()[:2])
    time.sleep(IDLE_S)
    share = (sum(page.cpu_times()[:2]) - before_s) / IDLE_S
    report.target(
        "Page: memory when idle, after all that", page.memory_info().rss / 1e6, " MB", at_most=80
    )
    report.target("Page: CPU when idle", 100 * share, "%")


def _fetch(client: Client, screen: str) -> None:
    client.get(screen).raise_for_status()


def _write_gallery(gallery: Path) -> None:
    for person in MEMBERS:
        (folder := gallery / f"Person {person}").mkdir(parents=True)
        for photo in PHOTOS:
            (folder / f"{photo}.jpg").write_bytes(_phone_photo(person, photo))


def _phone_photo(person: int, photo: int) -> bytes:
    """Twelve megapixels, padded to the three megabytes of a real one."""
    content = io.BytesIO()
    face = cv2.copyMakeBorder(orl_photo(person, photo), 19, 19, 0, 0, cv2.BORDER_REPLICATE)
    Image.fromarray(cv2.resize(face, PHONE_PX)).save(content, "JPEG", quality=95)
    return content.getvalue().ljust(3_000_000, b"\0")
