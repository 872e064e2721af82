"""People and visits, through the installed page."""

import json
import os
import re
import shutil
import threading
from contextlib import suppress
from datetime import date, timedelta

import psutil
import pytest

from edgeface.household.expiry import RECORD
from edgeface.household.photos import plain_name
from edgeface.model.manifest import read_manifest
from edgeface.mqtt.connection import Connection, visitor_id
from lab.rig.mosquitto import wait_for
from lab.rig.page import Client
from tests.household.home import laptop
from tests.web.house import NEWCOMER, House, crops_of, jpeg, photos_of, upload

THREE = ["Ada", "Ben", "Zoë Müller"]


def rows(client, address=""):
    return re.findall(r'href="visit\?id=([\w-]+)', client.get(address).text)


@pytest.mark.parametrize(
    ("sent", "kept"),
    [
        ("../../x.jpg", "x.jpg"),
        ("C:\\me\\Zoë 1.HEIC", "Zoë 1.HEIC"),
        ("..", "photo"),
        (".hidden.jpg", "hidden.jpg"),
        ("<a>\0\n.jpg", "_a___.jpg"),
        ("愛" * 300 + ".jpg", "愛" * 50 + ".jpg"),
    ],
)
def test_an_upload_s_name_is_made_plain(sent, kept):
    assert plain_name(sent) == kept


def test_the_timeline_by_day_person_and_door_in_pages(house):
    ada = {"outcome": "recognized", "person": "ada", "name": "Ada"}
    old = [house.store([], days_ago=3, **ada) for _ in range(45)]
    back, unsure = house.store([], device="back", **ada), house.store([], outcome="unsure")
    _, again = (house.store([], visitor="cleaner") for _ in range(2))
    client = house.start_page()
    assert rows(client)[:4] == [again, unsure, back, old[-1]]
    assert "Returning stranger" in client.read() and "2 visits" in client.read()
    assert (rows(client, "?at=back"), rows(client, "?who=unsure")) == ([back], [unsure])
    assert rows(client, "?who=stranger") == [again]
    assert '"ben" selected' in client.get("?who=ben").text
    assert rows(client, f"?until={date.today() - timedelta(9)}") == []
    first = client.get("?who=ada").text
    later = re.search(r'href="([^"]+)">Earlier', first)[1].replace("&amp;", "&")
    assert rows(client, "?who=ada") + rows(client, later) == [back, *old[::-1]]


def test_a_returning_stranger_is_on_each_day_with_that_day_s_count(house):
    visits = [house.store([], days_ago=days, visitor="v") for days in [1] * 44 + [0] * 2]
    client, yesterday = house.start_page(), house.history.visit(visits[0]).time.astimezone().date()
    assert rows(client) == [visits[-1], visits[-3]]
    assert rows(client, f"?since={yesterday}&until={yesterday}") == [visits[-3]]
    assert "44 visits" in client.read(f"?since={yesterday}&until={yesterday}")
    assert "Show all 46 visits" in client.read(f"visit?id={visits[0]}&all=1")
    assert set(rows(client, f"visit?id={visits[0]}&all=1&more=1")) == set(visits)


def test_each_change_of_a_visit_can_be_undone_for_ten_minutes(house):
    crops = crops_of(NEWCOMER)
    group = [house.store(crops[half::2], visitor="v", features=b"ab" * 128) for half in (0, 1)]
    client = house.move_in().start_page()

    def state():
        visits = [(house.history.visit(id), house.history.crops(id)) for id in group]
        return [(visit, [crop.read_bytes() for crop in own]) for visit, own in visits]

    before = state()
    assert "Deleted 2 visits" in client.submit("delete-visit", id=group[1], all="1")
    assert house.history.visits() == []
    assert "Undone" in client.press("Undo") and state() == before

    client.submit("name-visit", id=group[1], all="1", name="Cy", learn="1")
    assert house.known == ["Ada", "Ben", "Cy", "Zoë Müller"]
    client.submit("name-visit", id=group[0], name="ben")  # alone, and without learning
    assert [each.name for each in house.history.visits()] == ["Cy", "Ben"]
    client.press("Undo")
    client.press("Undo")
    assert (state(), house.known, house.files()) == (before, THREE, {})

    client.submit("delete-visit", id=group[0])
    os.utime(next(house.folder.glob(f"web/undo/*/{RECORD}")), (0, 0))
    wait_for(lambda: not list(house.folder.glob("web/undo/*")))
    assert "no longer" in client.press("Undo") and "Undo" not in client.read()


def test_doubts_come_first_and_their_answers_need_no_new_upload(house, shared):
    client, ada = house.move_in().start_page(), upload(photos_of(0))
    model = house.model.read_bytes()
    assert "These look like Ada" in client.submit("add-photos", name="Mum", files=ada)
    assert house.model.read_bytes() == model and len(house.held()) == 5
    client.press("Cancel")
    assert house.held() == [] and house.files() == {}
    client.submit("add-photos", name="Mum", files=ada[:2])
    assert "Added 2 photos of Ada" in client.press("Add them to Ada")
    client.submit("add-photos", name="Mum", files=ada[2:])
    assert "Never named" in client.press("This is somebody else")
    assert "It cannot be undone" in client.press("Merge into Ada")
    assert "Merged Mum into Ada" in client.press("Merge")
    assert house.known == THREE and len(house.files()) == 5 and house.held() == []

    visit = house.store(crops_of(1), outcome="recognized", person="ben", name="Ben")
    assert "may stop naming Ben" in client.submit("mark-stranger", id=visit, learn="1")
    asked = client.last
    client.submit("delete-visit", id=visit)
    client.last = asked
    assert "has been deleted" in client.press("It is a stranger")


def test_only_what_was_learnt_is_counted_and_the_rest_says_why(house, household):
    client, good = house.move_in().start_page(), photos_of(NEWCOMER)
    junk = [("wall.jpg", jpeg(household.empty)), ("cv.jpg", b"text"), ("IMG_1.AAE", b"<plist>")]
    shown = client.submit("add-photos", name="Cy", files=upload(good + junk))
    assert f"Added {len(good)} photos of Cy" in shown and "door is not running" in shown
    assert "wall.jpg (no face found)" in shown and "IMG_1.AAE (not a photo)" in shown
    assert "Nothing was added" in client.press("Add photos", files=upload(good))
    assert len(house.files()) == len(good) and house.held() == []


def test_whoever_a_sync_dropped_can_be_learnt_again_or_erased(house):
    house.move_in().store([b"crop"], outcome="recognized", person="dee", name="Dee")
    (house.gallery / "Cy").mkdir(parents=True)
    for name, content in photos_of(NEWCOMER):
        (house.gallery / "Cy" / name).write_bytes(content)
    client = house.start_page()
    assert client.read("people").count("Not known to the door") == 2
    client.read("person?id=cy")
    assert "Known at the door" in client.press("Learn them again") and "Cy" in house.known
    assert "0 photos and 1 visit" in client.read("remove?id=dee")
    assert "Not known" not in client.press("Remove and erase") and house.history.visits() == []


def test_a_door_that_began_without_weights_learns_again_with_them(house, shared):
    house.env["EDGEFACE_WEIGHTS"] = str(weights := house.folder / "weights")
    weights.mkdir()
    client = house.start_page()
    client.submit("add-photos", name="Ada", files=upload(photos_of(0)))
    client.press("Go on without")
    assert "weaker method" in client.read("people")
    shutil.copytree(shared / "weights", weights, dirs_exist_ok=True)
    client.submit("fetch-weights")
    assert "weaker method" not in client.settle() and house.known == ["Ada"]


def test_going_back_happens_once_for_two_phones(house, shared):
    house.move_in().settings.layout.previous.write_bytes(laptop(Ada=0, Ben=1))
    first = house.start_page()
    second = Client(first.url)
    for client in (first, second):
        client.read("people")
    assert "Removed: Zoë" in first.press("Go back to the previous model")
    assert "back on the previous model" in first.press("Go on")
    assert "changed while you were looking" in second.press("Go back to the previous model")
    assert house.known == ["Ada", "Ben"]


def test_the_page_takes_over_from_an_older_one_as_it_starts(house):
    house.move_in(with_photos=True)
    (house.gallery / "Ada").rename(house.gallery / "Eva")
    (house.folder / "web").mkdir()
    renamed = [[{"id": "ada", "name": "Ada"}, {"id": "eva", "name": "Eva"}]]
    (house.folder / "web/training.json").write_text(json.dumps({"due": True, "renamed": renamed}))
    assert "Eva Known at the door" in house.start_page().settle()
    assert house.known == ["Ben", "Eva", "Zoë Müller"]


def test_renaming_keeps_the_visits_and_erasing_leaves_nothing(house):
    house.move_in(with_photos=True).plug_in().start_door()
    for name in THREE[:2]:
        house.store([b"crop"], outcome="recognized", person=name.lower(), name=name)
    client = house.start_page()
    client.settle()
    assert "already somebody called" in client.submit("rename", id="ada", name="ben")
    client.submit("rename", id="ada", name="Adelaide")
    assert house.status().model == read_manifest(house.model).id
    assert "Erased Ben" in client.submit("remove", id="ben")
    assert house.known == ["Adelaide", "Zoë Müller"]
    assert house.status().model == read_manifest(house.model).id
    assert [visit.name for visit in house.history.visits()] == ["Adelaide"]

    def retained():
        with Connection(house.settings.mqtt, visitor_id()) as connection:
            return b"".join(each.payload for each in connection.retained("homeassistant/#"))

    wait_for(lambda: b"Adelaide" in retained())
    for person in ("adelaide", "zoe-muller"):
        client.submit("remove", id=person)
    assert "knows nobody" in client.settle() and "Set up the door" in client.read()
    assert house.history.visits() == [] and not list(house.folder.rglob("*.jpg"))
    wait_for(lambda: b"occupancy" in (held := retained()) and b"member_" not in held)


def test_a_full_disk_does_not_keep_the_page_from_erasing(small_disk, household, tmp_path_factory):
    with House(tmp_path_factory.mktemp("settings"), household) as house:
        house.model = small_disk / "model.edgeface"
        house.move_in().config.write_text(f"model: {house.model}")
        client = house.start_page()
        with suppress(OSError), (small_disk / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(4096)):
                pass
        assert "These keep their own copies" in client.read("remove?id=ben")
        assert "Erased Ben" in client.press("Remove and erase") and "Ben" not in house.known


def test_killing_a_task_or_the_page_leaves_the_door_as_it_was(house):
    client, photos = house.move_in().start_page(), upload(photos_of(NEWCOMER))
    page, model = psutil.Process(house.page.process.pid), house.model.read_bytes()
    assert client.token
    (task,) = page.children()
    task.suspend()
    threading.Timer(1, task.kill).start()
    assert "stopped before it was done" in client.submit("add-photos", name="Cy", files=photos)
    assert house.model.read_bytes() == model and house.held() == []

    assert "not look like" in client.submit("add-photos", name="Ada", files=photos)
    client.read("people")
    (task,) = page.children()
    house.page.kill()
    wait_for(lambda: not task.is_running() or task.status() == psutil.STATUS_ZOMBIE)
    again = Client(house.page.start().url, password=None)
    again.cookies.update(client.cookies)
    assert "Ada" in again.read("people") and house.held() == []


def test_of_two_pairs_of_doubles_nobody_is_offered_the_other_pair(house, shared):
    client = house.move_in().start_page()
    for name, person in {"Eva": 0, "Benjamin": 1}.items():
        client.submit("add-photos", name=name, files=upload(photos_of(person)))
        assert ("Merge into Ada" in client.press("This is somebody else")) == (name == "Eva")
    assert "cannot tell them from one of Ada, Ben, Eva" in client.read("person?id=benjamin")
