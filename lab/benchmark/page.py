"""The page, beside a real daemon: changes to the household, its memory, and a long history."""

import io
import shutil
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import median

import psutil
from PIL import Image, ImageOps

from edgeface.control.channel import Question, ask
from edgeface.demo.clip import door_view
from edgeface.demo.orl import PHOTOS, orl_photo
from edgeface.history.history import History
from edgeface.model.manifest import read_manifest
from edgeface.sources.fake import FakeCamera
from edgeface.web.rendering import link
from lab import needs
from lab.benchmark.history import median_s, year_of_visits
from lab.benchmark.report import Report
from lab.files import kept
from lab.rig import scenes
from lab.rig.cameras import mjpeg_camera
from lab.rig.mosquitto import wait_for
from lab.rig.page import Client, Page
from lab.rig.running import Running

HOUSEHOLDS = 5, (50 if scenes.WITH_LFW else 39)
ROUNDS = 5
PHONE_PX = (3024, 4032)
IDLE_S = 10.0
SETTINGS = """\
model: model.edgeface
source: '{source}'
visits: {{enabled: true, max_age_days: 3650, max_megabytes: 10000}}
"""


def measure(report: Report, work: Path, stored_visits: int) -> None:
    for members in HOUSEHOLDS:
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=work))).absolute()
            model = kept(work / f"page-{members}", partial(_train, members)) / "model.edgeface"
            shutil.copy(model, folder)
            source = stack.enter_context(mjpeg_camera(FakeCamera(door_view([], 0))))
            (config := folder / "config.yaml").write_text(SETTINGS.format(source=source))
            stack.enter_context(Running(folder, "--config", config, service=False))
            page = stack.enter_context(Page(config))
            client, process = Client(page.url), psutil.Process(page.process.pid)
            _measure_changes(report, client, config, process, members)
            if members == HOUSEHOLDS[-1]:
                _measure_screens(report, client, process, folder, stored_visits)
                _measure_idling(report, process)


def _measure_changes(
    report: Report, client: Client, config: Path, page: psutil.Process, members: int
) -> None:
    """The page and `edgeface people` take turns. Both answer once the door has the change."""
    photos = sorted(kept(config.with_name("newcomer"), write_newcomer).iterdir())
    files = [("photos", (photo.name, photo.read_bytes())) for photo in photos]
    changes = {  # the screen, its button and fields, the command, and the target
        "adding five phone photos": (
            *("people", "Add person", {"name": "New", "files": files}),
            *(["add", "New", *photos], 2),
        ),
        "renaming": ("person?id=new", "Rename", {"name": "Old"}, ["rename", "New", "Old"], 1),
        "removing": ("remove?id=old", "Remove and erase", {}, ["remove", "Old"], 1),
    }
    by_page, by_command = defaultdict(list), defaultdict(list)
    for _ in range(ROUNDS):
        for what, (screen, button, fields, _, _) in changes.items():
            client.settle()
            client.read(screen)
            _wait_until_idle(page)  # as it is by the time that the owner has typed
            by_page[what].append(_time_s(partial(client.press, button, **fields)))
            assert client.last.ok and _door_has_the_model(config), client.last.text
        client.settle()
        for what, (*_, words, _) in changes.items():
            command = [needs.EDGEFACE, "people", *words, "--config", config]
            run = partial(subprocess.run, command, input=b"", check=True, capture_output=True)
            by_command[what].append(_time_s(run))
    for what, (*_, target_s) in changes.items():
        page_s, command_s = median(by_page[what]), median(by_command[what])
        report.target(
            title := f"Page: {what}, with {members} members", page_s, " s", at_most=target_s
        )
        report.target(f"{title}: the command, over the page", command_s / page_s)


def _time_s(action: Callable[[], object]) -> float:
    started_s = time.monotonic()
    action()
    return time.monotonic() - started_s


def _wait_until_idle(page: psutil.Process) -> None:
    wait_for(lambda: not any(child.cpu_percent(0.3) for child in page.children()))


def _door_has_the_model(config: Path) -> bool:
    in_use = ask(config, Question(ask="status")).status.model
    return in_use == read_manifest(config.with_name("model.edgeface")).id


def _measure_screens(
    report: Report, client: Client, page: psutil.Process, folder: Path, count: int
) -> None:
    long_ago = (datetime.now(UTC) - timedelta(300)).isoformat()
    screens = [
        *("", "people", "camera", "settings", link("./", before=long_ago)),
        *(link("./", who=who) for who in ("member-1", "stranger", "unsure")),
        link("./", until=date.today() - timedelta(1)),
        link("./", at="front-door"),
    ]

    def slowest_s() -> float:
        return max(median_s(partial(_fetch, client, screen)) for screen in screens)

    report.target("Page: its slowest screen, with next to no visits", slowest_s(), " s")
    History(folder / "visits").add(year_of_visits(count))
    many = f"{count:,} stored visits"
    report.target(f"Page: its slowest screen, with {many}", slowest_s(), " s", at_most=0.2)
    times_s = []
    for number in range(ROUNDS):
        client.read(f"visit?id=v{number}")
        _wait_until_idle(page)
        times_s.append(_time_s(partial(client.press, "Delete this visit")))
    seconds = median(times_s)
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


def faces(person: int) -> list[Image.Image]:
    """Of LFW's regulars, or else of ORL's forty."""
    if not scenes.WITH_LFW:
        return [Image.fromarray(orl_photo(person + 1, photo)) for photo in PHOTOS]
    folder = sorted((needs.shared() / "faces/lfw/regulars").iterdir())[person]
    return [Image.open(file) for file in sorted(folder.iterdir())]


def write_gallery(members: int, folder: Path) -> None:
    for person in range(members):
        (own := folder / f"member-{person}").mkdir(parents=True)
        for number, face in enumerate(faces(person)):
            face.save(own / f"{number}.png")


def write_newcomer(folder: Path) -> None:
    folder.mkdir()
    for number, face in enumerate(faces(HOUSEHOLDS[-1])[:5]):
        (folder / f"{number}.jpg").write_bytes(_phone_photo(face))


def _train(members: int, folder: Path) -> None:
    write_gallery(members, folder / "gallery")
    command = [needs.EDGEFACE, "train", folder / "gallery", "-o", folder / "model.edgeface"]
    subprocess.run(command, check=True, capture_output=True)


def _phone_photo(face: Image.Image) -> bytes:
    """Twelve megapixels, padded to the three megabytes of a real one."""
    content = io.BytesIO()
    ImageOps.pad(face, PHONE_PX).save(content, "JPEG", quality=95)
    return content.getvalue().ljust(3_000_000, b"\0")
