"""The index follows the folders, whatever happens to either."""

import errno
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from datetime import timedelta
from random import Random

import pytest

from edgeface import files
from edgeface.history import index
from edgeface.history.history import History, Selection
from edgeface.history.stored import load_visit
from edgeface.model.person import Person
from lab import needs
from tests.history.doors import NOW, Door, face

# Dies at its Nth step on the disk or in the index, as a power cut would stop it.
CUT = """
import os, sqlite3, sys
from pathlib import Path
from edgeface.model.person import Person
from tests.history.doors import Door

def steps(folder, last):
    count = 0
    def step(*_):
        nonlocal count
        if (count := count + 1) == last:
            os._exit(9)
    def connect(*arguments, real=sqlite3.connect, **options):
        db = real(*arguments, **options)
        db.set_trace_callback(lambda sql: sql == "COMMIT" and step())
        return db
    sqlite3.connect = connect
    sys.addaudithook(lambda event, _: event in ("os.rename", "os.remove", "os.rmdir") and step())
    door = Door(folder)
    door.visit(id="new")
    door.history.correct(["b"], Person("ben", "Ben"))
    door.history.delete(["a"])

for last, folder in enumerate(sys.argv[1:], 1):
    if not os.fork():
        steps(Path(folder), last)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.fixture
def door(tmp_path):
    door = Door(tmp_path / "visits")
    door.visit("Ada", id="a")
    door.visit(id="b")
    return door


def test_visits_of_the_first_release_are_taken_in_unchanged(tmp_path):
    record = {"id": "1f-v1", "time": "2026-05-30T08:00:00.5Z", "outcome": "recognized"}
    record |= {"person": "ada", "name": "Ada", "score": 0.7, "reason": None}
    (place := tmp_path / "visit-20260530T080000Z-1f-v1").mkdir()
    (place / ".visit.json").write_text(json.dumps(record))
    (place / "1.jpg").write_bytes(b"crop")
    door = Door(tmp_path)
    door.restart()
    (visit,) = door.history.visits(Selection(person="ada"))
    assert (visit.name, visit.score, visit.crops, visit.device) == ("Ada", 0.7, 1, None)
    assert (place / ".visit.json").read_text() == json.dumps(record)
    door.clock.run(12)
    door.restart()
    assert door.kept() == []


@pytest.mark.parametrize("is_full", [False, True])
def test_many_records_are_on_the_disk_before_any_replaces_its_old_one(door, monkeypatch, is_full):
    ids, names_then = [f"many-{number}" for number in range(files.FEW_FILES + 1)], []
    for each in ids:
        door.visit(id=each)

    def names():
        return {json.loads(path.read_text())["name"] for path in door.folder.glob("*many*/.v*")}

    def sync():
        names_then.append(names())
        if is_full:
            raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr("os.sync", sync)
    with pytest.raises(index.CannotWrite) if is_full else nullcontext():
        door.history.correct(ids, Person("ben", "Ben"))
    assert names_then == [{None}] and names() == {None if is_full else "Ben"}
    assert {door.history.visit(each).name for each in ids} == names()
    assert not list(door.folder.glob(f"*/{files.DRAFT}*"))
    assert {path.stat().st_mode & 0o77 for path in door.folder.glob("*many*/*")} == {0}


def test_a_power_cut_at_any_step_leaves_whole_visits_and_a_true_index(door, tmp_path):
    folders = [tmp_path / str(number) for number in range(16)]
    for folder in folders:
        shutil.copytree(door.folder, folder)
    command = [sys.executable, "-c", CUT, *folders]
    exits = subprocess.check_output(command, cwd=needs.ROOT, text=True).split()
    assert exits.count("9") > 8 and exits[-1] == "0"
    states = set()
    for folder in folders:
        after = Door(folder)
        after.restart()
        states.add((*after.kept(), after.history.visit("b").name))
        records = [json.loads(path.read_text()) for path in folder.rglob(".visit.json")]
        assert {r["id"]: r["name"] for r in records} == {
            visit.id: visit.name for visit in after.history.visits()
        }
        assert len(list(folder.rglob("*.jpg"))) == 2 * len(after.kept())
    assert states == {
        ("a", "b", None),
        ("a", "b", "new", None),
        ("a", "b", "new", "Ben"),
        ("b", "new", "Ben"),
    }


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: b"",
        lambda data: bytes(len(data)),
        lambda data: data[: len(data) // 2],
        lambda data: data[:8192] + b"\xff" * (len(data) - 8192),
    ],
)
def test_a_damaged_index_is_built_again(door, spoil):
    index = door.folder / "history.sqlite"
    index.write_bytes(spoil(index.read_bytes()))
    assert door.names() == ["Ada", None]


def test_an_index_of_another_version_is_built_again(door):
    with sqlite3.connect(door.folder / "history.sqlite") as db:
        db.executescript("DROP TABLE visits; PRAGMA user_version = 99")
    assert door.names() == ["Ada", None]


def test_crops_outlive_their_record_and_other_folders_are_left_alone(tmp_path):
    for name in (".visit-20260601T000000Z-a", "visit-20260601T000000Z-b", "visit-from-grandma"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "1.jpg").touch()
    (visit,) = Door(tmp_path).history.visits()
    assert (visit.id, visit.outcome, visit.crops) == ("b", "unsure", 1)
    folders = sorted(path.name for path in tmp_path.iterdir() if path.is_dir())
    assert folders == ["visit-20260601T000000Z-b", "visit-from-grandma"]


def test_the_owner_may_delete_a_visit_or_all_of_them_under_a_running_service(door):
    shutil.rmtree(next(door.folder.glob("*-a")))
    assert door.kept() == ["b"]
    shutil.rmtree(door.folder)
    door.recorder.tidy()
    assert not door.folder.exists()
    door.visit(id="c")
    assert door.kept() == ["c"]


def test_several_doors_write_while_a_page_reads(tmp_path):
    doors = [Door(tmp_path / "visits", device=name) for name in ("front", "back", "side")]
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(lambda d=door: [d.visit() for _ in range(8)]) for door in doors]
        while not all(job.done() for job in jobs):
            assert all(visit.crops == 2 for visit in History(tmp_path / "visits").visits())
    assert doors[0].kept() == sorted(id for job in jobs for id in job.result())
    assert doors[0].history.devices() == ["back", "front", "side"]
    assert len(doors[0].history.visits(Selection(device="back"))) == 8


def test_pages_of_a_day_or_a_person_miss_nothing_even_at_equal_times(tmp_path):
    front, back = Door(tmp_path), Door(tmp_path, device="back")
    for _ in range(2):
        for door in (front, back):
            for name in ("Ada", None, "Ada"):
                door.visit(name)
            door.clock.run(1)

    def paged(**selection):
        found, before = [], None
        while page := front.history.visits(Selection(**selection), limit=3, before=before):
            found, before = found + page, (page[-1].time, page[-1].id)
        assert found == sorted(set(found), key=lambda each: (each.time, each.id), reverse=True)
        return len(found)

    day = NOW.astimezone().date()
    assert (paged(), paged(since=day, until=day), paged(until=day - timedelta(1))) == (12, 6, 0)
    assert (paged(person="ada"), paged(person="ada", since=day, until=day, device="back")) == (8, 2)
    assert front.history.people() == [Person("ada", "Ada")]


def test_corrections_and_deletions_last_and_can_be_undone(door):
    history = door.history
    ada, stranger = history.visit("a"), history.visit("b")
    history.correct(["a"], None)
    history.correct(["b"], Person("zoe", "Zoë"))
    (door.folder / "history.sqlite").unlink()
    assert door.names() == [None, "Zoë"] and history.visit("a").outcome == "stranger"
    history.put_back([ada, stranger])
    assert history.visits() == [stranger, ada]

    jpegs = [crop.read_bytes() for crop in history.crops("a")]
    assert history.delete(["a", "no-such"]) == 1 and door.kept() == ["b"]
    assert history.visit("a") is None and history.crops("a") == []
    assert history.add([(ada, jpegs), (stranger, jpegs)]) == 1
    assert history.visits() == [stranger, ada]


def test_no_flipped_bit_in_the_index_changes_an_answer(tmp_path):
    door = Door(tmp_path)
    for name in ("Ada", None, "Ben"):
        door.visit(name, features=face(1))
    file, random = tmp_path / "history.sqlite", Random(0)

    def answers():
        return (
            door.history.visits(),
            door.history.people(),
            door.history.visits(Selection(person="ada")),
        )

    right = answers()
    for number in range(120):
        content = bytearray(file.read_bytes())
        used = [at for at, byte in enumerate(content) if byte]
        content[number if number < 40 else random.choice(used)] ^= 1 << random.randrange(8)
        file.write_bytes(content)
        index._verified.clear()  # as in the next process
        if number % 2:
            door.restart()
        assert answers() == right, number


def test_a_row_that_goes_bad_under_a_running_page_is_read_again(tmp_path):
    door = Door(tmp_path)
    door.visit("Ada")
    right, file = door.history.visits(), tmp_path / "history.sqlite"
    before = file.stat()
    file.write_bytes(file.read_bytes().replace(b'"outcome"', b'#outcome"'))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))  # as when the card loses a bit
    assert door.history.visits() == right


@pytest.mark.parametrize("flip", [('"2026', '"0026'), ('"id":"a', '"id":"c')])
def test_a_flipped_bit_in_a_record_does_not_part_it_from_its_folder(tmp_path, flip):
    door = Door(tmp_path)
    door.visit("Ada", id="a")
    [right], [record] = door.history.visits(), tmp_path.glob("*/.visit.json")
    record.write_text(record.read_text().replace(*flip))
    (tmp_path / "history.sqlite").unlink()
    assert door.history.visits() == [right] and load_visit(record.parent)[0] == right
