"""From a heap of group photos to a household."""

import io
import re
import zipfile

import pytest
from playwright.sync_api import expect

from edgeface.household.roster import read_roster
from lab.rig.browser import PHONE, files, press, sees, tab_on
from lab.rig.mosquitto import wait_for
from lab.rig.page import PASSWORD
from tests.media import files as media
from tests.web.house import jpeg, upload

ADA, BEN, AUNT, PASSER_BY = 0, 1, 4, 5
GROUPS = [(ADA, BEN), (AUNT, ADA), (BEN, ADA, AUNT), (PASSER_BY, ADA, BEN)]


@pytest.fixture
def heap(shared):
    photos = []
    for number, people in enumerate(GROUPS):
        media.group(*people, number=number).save(content := io.BytesIO(), "JPEG")
        photos.append((f"IMG_{number}.jpg", content.getvalue()))
    return photos


def test_the_first_people_come_from_an_album(browser, house, heap):
    house.start_page()
    with tab_on(browser, house.page.url, **PHONE) as tab:
        tab.goto(f"{house.page.url}setup?step=person")
        tab.get_by_label("Password").fill(PASSWORD)
        press(tab, "Log in")
        tab.get_by_label("Family pictures").set_input_files(files([*heap, ("cv.pdf", b"text")]))
        press(tab, "Find the faces")
        sees(tab, "1 of 3 · In 4 photos")
        assert len(house.held()) == 4 + 3 + 2  # neither a photo, nor the passer-by, nor features
        tab.get_by_label("Face 4").uncheck()
        tab.get_by_label("Name").fill("Ada")
        press(tab, "Save name")
        sees(tab, "Added 3 photos of Ada")
        tab.get_by_label("Name").fill("Ben")
        press(tab, "Save name")
        sees(tab, "3 of 3")
        press(tab, re.compile("^Skip$"))
        sees(tab, "cv.pdf (not a kind of photo")
        expect(tab.get_by_label("Keep stranger")).to_have_count(1)
        press(tab, "Keep as known strangers")
        sees(tab, "Kept 2 photos of known strangers")
    assert house.known == ["Ada", "Ben"] and house.held() == []
    assert read_roster(house.settings.layout).as_json()["known_strangers"] == 1
    assert len(house.files()) == 3 + 3 + 2
    assert not {content for _, content in heap} & {*house.files().values()}


def test_naming_a_group_again_corrects_it_and_the_screen_follows_the_household(house, heap):
    client = house.start_page()
    client.submit("sort-photos", files=upload(heap, "heap"))
    wait_for(lambda: "1 of 3" in client.read("sort"), every_s=0.2)
    client.press("Save name", name="Ben")
    assert "the ticked faces Ben" in client.read("sort")
    client.press("Save name", name="Ada", face=[0, 1, 2])
    assert "Added 3 photos of Ada. Took 4 photos from Ben" in client.press("Forget them")
    assert (house.known, len(house.files())) == (["Ada"], 3)
    assert "the ticked faces Ada" in client.read("sort") and client.last.text.count(" checked") == 3
    assert "the ticked faces Ben" in client.press("Undo")


@pytest.mark.parametrize("end", ["finish", "erase", "restart"])
def test_no_face_outlasts_the_sorting(house, heap, end):
    with zipfile.ZipFile(album := io.BytesIO(), "w") as archive:
        for name, content in heap:
            archive.writestr(f"Takeout/{name}", content)
    client = house.move_in().start_page()
    client.submit("sort-photos", files=upload([("album.zip", album.getvalue())], "heap"))
    wait_for(lambda: "The door takes this for Ada" in client.read("sort"), every_s=0.2)
    assert house.held() and client.get("sorted-face?group=0").ok
    if end == "finish":
        client.read("sort?group=last")
        client.press("Finish without them")
    elif end == "erase":
        client.submit("remove", id="ben")
    else:
        house.page.kill()
        client.url = house.page.start().url
    assert house.held() == [] and house.files() == {}
    assert "That sorting is over" in client.read("sorted-face?group=0")


def test_a_heap_without_people_says_so(house, household, shared):
    client = house.move_in().start_page()
    for name, said in {"a.txt": "The upload has no photos", "a.jpg": "appears twice"}.items():
        client.submit("sort-photos", files=upload([(name, jpeg(household.empty))], "heap"))
        client.settle()
        assert said in client.read("sort") and house.held() == []
