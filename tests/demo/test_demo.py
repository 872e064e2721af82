"""The demo needs no ../shared, no weights and no other program, and so do its tests."""

import json
import re
import subprocess
import sys
import threading
from urllib.request import urlopen

import cv2
import pytest

from edgeface.demo import household
from edgeface.demo.clip import Walk, door_view
from edgeface.demo.orl import COHORT_PEOPLE
from edgeface.demo.page import _camera
from edgeface.demo.results import match, summary
from lab import needs


def test_the_camera_leaves_no_thread_behind_although_somebody_still_watches():
    before = set(threading.enumerate())
    with _camera() as url:
        (viewer := urlopen(url)).read(1000)
    with viewer:
        serving = set(threading.enumerate()) - before
        assert not [each for each in serving if "process_request" in each.name]


def events(folder):
    return [json.loads(line) for line in (folder / "events.jsonl").read_text().splitlines()]


def message(kind, time_s, name=None, visit="v1", reason=None):
    facts = {"source_time_s": time_s, "name": name, "visit_id": visit, "reason": reason}
    return {"event_type": kind} | facts


def test_the_demo_shows_what_really_arrived(tmp_path):
    done = subprocess.run([needs.EDGEFACE, "demo"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    folder = tmp_path / "demo-output"
    assert list(tmp_path.iterdir()) == [folder]

    named = [event for event in events(folder) if event["event_type"] == "recognized"]
    for event in named:
        (came,) = (v for v in household.VISITS if v.start_s <= event["source_time_s"] < v.end_s)
        assert event["name"] == came.name
    names = {event["name"] for event in named}
    assert 2 * len(names) >= len(household.MEMBERS)
    assert f"Members named: {len(names)} of 4." in done.stdout
    assert all(re.search(f" s +{name} +{name} ", done.stdout) for name in names)
    assert any(event["event_type"] == "stranger" for event in events(folder))
    assert len({event["visit_id"] for event in events(folder)}) == len(household.VISITS)
    assert re.search(r'"event_type":\s+"recognized"', done.stdout)
    assert "--recipe dct" in done.stdout
    assert "edgeface weights fetch" in done.stdout

    picture = cv2.imread(str(folder / "visits.png"))
    assert (picture == (0x4B, 0x7F, 0x1B)).all(axis=2).mean() > 0.02  # the right answers' green


@pytest.mark.slow
def test_a_second_run_says_the_same(edgeface, tmp_path):
    def run():
        edgeface("demo", "--output", tmp_path)
        varying = dict.fromkeys(("time", "event_id", "visit_id"))
        return [each | varying for each in events(tmp_path)], (tmp_path / "visits.png").read_bytes()

    assert run() == run()


def test_nobody_at_the_door_was_seen_in_training():
    assert not set(household.GALLERY_PHOTOS) & {n for v in household.VISITS for n in v.photos}
    assert not set(COHORT_PEOPLE) & {visit.person for visit in household.VISITS}
    assert not set(household.MEMBERS) & {v.person for v in household.VISITS if not v.name}
    assert (door_view(household.VISITS, 0) == door_view([], 0)).all()


@pytest.mark.parametrize(
    ("came", "messages", "said", "detail", "mark"),
    [
        ("Ada", [message("recognized", 10.5, "Ada")], "Ada", "after 0.5 s", "right"),
        ("Ada", [message("recognized", 11, "Ben")], "Ben", "after 1.0 s", "wrong name"),
        ("Ada", [message("stranger", 12)], "stranger", "after 2.0 s", "wrong"),
        ("Ada", [message("left", 16, reason="too dark")], "unsure", "too dark", "no answer"),
        (None, [message("waiting", 13, reason="blurred")], "unsure", "blurred", "no answer"),
        ("Ada", [], "nothing", "no face was found", "no answer"),
        (None, [message("stranger", 12), message("left", 16)], "stranger", "after 2.0 s", "right"),
        (
            None,
            [message("stranger", 11), message("recognized", 13, "Ada", visit="v2")],
            "stranger, then Ada",
            "after 3.0 s, as 2 visits",
            "wrong name",
        ),
    ],
)
def test_a_bad_result_is_shown_as_bad(came, messages, said, detail, mark):
    before, result = results = match([Walk(30, None, [1], 3), Walk(26, came, [1], 10)], messages)
    assert (result.said, result.detail, result.mark, before.messages) == (said, detail, mark, [])
    assert summary(results).endswith(f"Wrong names: {int(mark == 'wrong name')}.")


def test_a_folder_with_other_files_is_left_alone(edgeface, tmp_path):
    (tmp_path / "gallery").mkdir()
    done = edgeface("demo", "--output", tmp_path, check=False)
    assert done.returncode == 1
    assert "already holds other files" in done.stderr
    assert list(tmp_path.rglob("*")) == [tmp_path / "gallery"]


def test_without_the_extra_it_says_what_to_install(tmp_path):
    hidden = "import sys; sys.modules['amqtt'] = None; from edgeface.cli import main; main()"
    command = [sys.executable, "-c", hidden, "demo"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "scripts/demo" in done.stderr
