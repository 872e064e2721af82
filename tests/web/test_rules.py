"""What holds on every screen, on a phone whose network takes 300 ms."""

import re
from contextlib import contextmanager
from datetime import date

import pytest
from playwright.sync_api import expect

from edgeface.model.manifest import read_manifest
from edgeface.web.words import plain
from lab.rig.browser import PHONE, files, press, proxy_at_door, sees, tab_on
from lab.rig.mosquitto import HOST, free_port, wait_for
from lab.rig.page import PASSWORD, Client
from tests.web.house import NEWCOMER, crops_of, photos_of, upload

LATENCY_S = 0.3
NOT_FOR_A_PHONE = r"/(tmp|var|etc)\b|\b(visits|camera|mqtt|web)\.[a-z]|EDGEFACE_|`|--[a-z]|folder"
AS_A_QUESTION_OPENS = """() => new Promise((resolve) => {
  const dialog = document.querySelector("dialog");
  const look = () => resolve(getComputedStyle(dialog.querySelector("button")).pointerEvents);
  new MutationObserver(look).observe(dialog, { attributes: true });
  document.querySelector("[action=merge] button").click();
})"""


@contextmanager
def phone(browser, house, screen="", **options):
    with (
        proxy_at_door(house.page.url, LATENCY_S) as url,
        tab_on(browser, url, **PHONE, **options) as tab,
    ):
        session = Client(house.page.url).cookies.items()
        tab.context.add_cookies([{"name": k, "value": v, "url": url} for k, v in session])
        tab.goto(url + screen)
        tab.top = url
        yield tab


def tap_twice(tab, name):
    """As a finger does, whatever is there by then."""
    (button := tab.get_by_role("button", name=name)).scroll_into_view_if_needed()
    box = button.bounding_box()
    for _ in range(2):
        tab.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        tab.wait_for_timeout(100)


def store_a_stranger(house, count):
    crops = crops_of(NEWCOMER)
    return [house.store(crops[n::count], visitor="cleaner") for n in range(count)]


@pytest.mark.parametrize("scripts", [True, False])
def test_an_action_happens_once_to_what_was_shown(browser, house, scripts):
    other, visits = house.move_in().start_page(), store_a_stranger(house, 2)
    screen = f"visit?id={visits[0]}&all=1"
    with phone(browser, house, screen, java_script_enabled=scripts) as tab:
        other.read(screen)
        late = house.store([], visitor="cleaner")
        tab.get_by_label("Name").fill("Cy")
        tap_twice(tab, "Save name")
        if scripts:
            expect(tab.locator("[aria-disabled]")).to_have_text("Saving…")
        expect(tab.get_by_text("Named 2 visits: Cy")).to_be_visible()
        assert "changed while you were looking" in other.press("Save name", name="Dee")
        assert [each.name for each in house.history.visits()] == [None, "Cy", "Cy"]
        assert len(list(house.folder.glob("web/undo/*"))) == 1

        other.read(f"visit?id={late}")
        tab.goto(f"{tab.top}person?id=cy")
        tab.get_by_label("Name").fill("Cyril")
        tap_twice(tab, "Rename")
        expect(tab.get_by_text("Cy is now Cyril")).to_be_visible()
        assert "Named 1 visit: Cyril" in other.press("Save name", name="Cy")
        assert "Cyril" in other.read("person?id=cy")

        tab.goto(f"{tab.top}settings")
        tab.get_by_label("Current password").fill(PASSWORD)
        for label in ("New password", "Once more"):
            tab.get_by_label(label).fill("another one")
        tap_twice(tab, "Change password")
        expect(tab.get_by_text("Password changed")).to_be_visible()


def test_the_second_of_two_taps_answers_no_question(browser, house):
    house.move_in().start_page()
    with phone(browser, house, "person?id=ada") as tab:
        tab.get_by_label("Same person as").select_option(label="Ben")
        assert tab.evaluate(AS_A_QUESTION_OPENS) == "none"
        press(tab, "Cancel")
        expect(tab.get_by_role("dialog")).to_be_hidden()


def test_an_old_form_undoes_no_setting_and_erases_nobody_it_did_not_show(house):
    mine, other = house.move_in().start_page(), Client(house.page.url)
    mine.read("settings")
    other.submit("save-visits", keep="no")
    assert "changed while you were looking" in mine.press("Save retention", max_age_days=7)
    assert not house.settings.visits.enabled
    assert "Saved" in mine.press("Save retention", max_age_days=7)

    mine.read("remove?id=ben")
    other.submit("merge", id="ada", into=read_manifest(house.model).people[1].key)
    other.press("Merge")
    other.press("It is the same person")
    assert "changed while you were looking" in mine.press("Remove and erase")
    assert "Ben" in house.known


def test_an_undo_says_so_even_if_its_screen_goes_with_it(house):
    client = house.move_in().start_page()
    client.submit("add-photos", name="Cy", files=upload(photos_of(NEWCOMER)))
    assert "Undone" in client.press("Undo")
    client.submit("answer", held="from before a restart")
    assert client.last.status_code == 422  # which leaves the form as it was typed


def test_undo_lasts_through_other_screens_and_a_restart(browser, house):
    house.move_in().start_page()
    visits = store_a_stranger(house, 2)
    with phone(browser, house, f"visit?id={visits[0]}&all=1") as tab:
        tab.get_by_label("Name").fill("Cy")
        press(tab, "Save name")
        sees(tab, "Named 2 visits")
        house.store([], days_ago=-0.01, outcome="recognized", person="cy", name="Cy")
        house.page.kill()
        house.page.start(house.page.url.split("/")[2])
        tab.goto(f"{tab.top}camera")
        sees(tab, "Where it looks")
        tab.reload()
        press(tab, "Undo")
        sees(tab, "Undone")
        expect(tab.get_by_role("button", name="Undo")).to_have_count(0)
    assert "Cy" not in house.known and [v.name for v in house.history.visits()] == [None] * 3


def test_success_is_reported_only_once_the_door_has_confirmed_it(browser, house):
    house.move_in().plug_in()
    sound = house.config.read_text() + "camera: {frozen_s: 1}\n"
    house.config.write_text(sound)
    house.start_door().start_page()
    wait_for(lambda: house.status().camera == "ok")
    house.config.write_text(sound.replace(house.source, f"http://{HOST}:{free_port()}/"))
    with phone(browser, house, "settings") as tab:
        tab.get_by_label("Keep nothing").check()
        press(tab, "Save retention")
        sees(tab, "The door refuses its settings")
        assert "Saved" not in tab.inner_text("main")

        house.config.write_text(sound)
        house.camera.fault = "frozen"
        tab.reload()
        press(tab, "Test and save camera")
        sees(tab, re.compile("Nothing was saved.*repeats the same picture"))
        house.come(0)
        house.camera.fault = None
        press(tab, "Test and save camera")
        sees(tab, "The camera works")
        assert house.status().camera == "ok"

        press(tab, "Camera")
        press(tab, "Pause")
        sees(tab, re.compile(r"Paused until \d\d:\d\d [A-Z+-]"))
        tab.get_by_label("Right").fill("3")
        press(tab, "Save zone and areas")
        sees(tab, "only 3% by 100%")
        assert house.settings.camera.zone == (0, 0, 1, 1)
        press(tab, "Save it all the same")
        sees(tab, "Saved, for when the door looks again. The door is paused")


def test_a_passed_test_makes_the_door_try_its_camera_at_once(house):
    house.move_in().plug_in().camera.fault = "cut"
    client = house.start_door().start_page()
    wait_for(lambda: house.status().camera_error)
    client.submit("save-visits", keep="yes")
    wait_for(lambda: "starting again" in house.door.log)


def test_logged_out_means_nothing_is_shown(browser, house):
    house.start_page()
    (visit,) = store_a_stranger(house, 1)
    with phone(browser, house, f"crop?id={visit}") as tab:
        second = tab.context.new_page()
        second.goto(f"{tab.top}visit?id={visit}")
        expect(tab.get_by_alt_text("Picture")).to_be_visible()
        press(tab, "Settings")
        press(tab, "Log out")
        for each in (tab, second):
            expect(each.get_by_role("button", name="Log in")).to_be_visible()
        for _ in range(2):
            tab.evaluate("history.back()")
            tab.wait_for_timeout(100)
            assert not tab.locator("img").first.is_visible()
            tab.wait_for_timeout(1000)
            expect(tab.get_by_role("button", name="Log in")).to_be_visible()

    with phone(browser, house, f"visit?id={visit}") as tab:
        house.page.command("password", input=PASSWORD)
        expect(tab.get_by_role("button", name="Log in")).to_be_visible()


def test_a_login_whose_cookie_is_dropped_says_so(house):
    house.start_page()
    with proxy_at_door(house.page.url, **{"X-Forwarded-Proto": "https"}) as url:
        answer = Client(url, None).post("login", {"password": PASSWORD})
    assert "did not keep the login" in answer.text


def test_nothing_typed_or_drawn_is_thrown_away(browser, house):
    house.move_in().plug_in().start_door().start_page()
    house.store(crops_of(0), outcome="unsure")
    with phone(browser, house, f"?since={date.today()}&who=unsure") as tab:
        listed = tab.url
        tab.get_by_label("Timeline").get_by_role("link").click()
        tab.get_by_label("Name").fill("unknown")
        tab.get_by_label("Learn from").uncheck()
        press(tab, "Save name")
        sees(tab, "That name cannot be used")
        expect(tab.get_by_label("Learn from")).not_to_be_checked()
        press(tab, re.compile("^Ada$"))
        press(tab, "Save name")
        sees(tab, "Named 1 visit")
        assert tab.url == listed

        press(tab, "Settings")
        tab.get_by_label("Broker password").fill("kept")
        press(tab, "Test and save broker")
        sees(tab, "needs a user name")
        press(tab, "Save retention")
        sees(tab, "Saved.")
        for days in (8, 9):
            tab.get_by_label("Days to keep").fill(str(days))
            press(tab, "Save retention")
            expect(tab.locator(".sending")).to_have_count(0)
            assert house.settings.visits.max_age_days == days
        expect(tab.get_by_label("Broker password")).to_have_value("kept")

        tab.goto(f"{tab.top}camera")
        press(tab, "Add an area")
        tab.get_by_label("Left").first.fill("100")
        press(tab, "Save zone and areas")
        sees(tab, "the zone needs four numbers")
        tab.get_by_label("Left").first.fill("10")
        press(tab, "Save zone and areas")
        sees(tab, "The door watches the new zone")
        assert house.settings.camera.ignore == ((0, 0, 0.2, 0.2),)

        press(tab, "People")
        tab.get_by_label("Name").fill("Ben")
        tab.get_by_label("Photos").set_input_files(files(photos_of(NEWCOMER)))
        press(tab, "Add person")
        press(tab, "Cancel")
        expect(tab.get_by_role("dialog")).to_be_hidden()
        tab.get_by_label("Name").fill("Cy")
        press(tab, "Record at the door")
        sees(tab, "photos of Cy")
        sees(tab, "Start recording")


def test_the_owner_s_words(browser, house):
    house.env |= {"EDGEFACE_WEIGHTS": str(house.folder / "none"), "HF_HUB_OFFLINE": "1"}
    house.move_in().start_page()

    def reads(text):
        sees(tab, text)
        assert not re.search(NOT_FOR_A_PHONE, tab.inner_text("main"))

    with phone(browser, house, "settings") as tab:
        tab.get_by_label("Days to keep").fill("0")
        press(tab, "Save retention")
        reads("“Days to keep” should be greater than 0")
        press(tab, "Download the weights")
        reads("Cannot download")
        house.config.write_text("model: model.edgeface\nvisits: {max_age_days: soon}")
        reads("config.yaml, line 2: “Days to keep” should be")


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Cannot write to /var/lib/edgeface. Run this with sudo.", "Cannot write to edgeface."),
        ("No such model. To drop it, add --replace.", "No such model."),
        ("Raise camera.fps, or widen camera.zone.", "Raise “Camera fps”, or widen “Zone”."),
        ("rtsp://camera.local/a/b is silent.", "rtsp://camera.local/a/b is silent."),
        ("Run `edgeface weights fetch`.", "The door cannot do that."),
    ],
)
def test_a_message_for_a_terminal_is_made_plain(said, shown):
    assert plain(said) == shown
