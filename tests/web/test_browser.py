"""The page in Chromium, used as a person would, beside a real daemon, broker and camera."""

import re

import pytest
from playwright.sync_api import expect

from edgeface.vision.pinned import NETWORKS
from lab import needs
from lab.rig import scenes
from lab.rig.browser import LAPTOP, PHONE, files, press, proxy_at_door, sees, tab_on
from lab.rig.hub import serving_weights
from lab.rig.mosquitto import HOST, free_port, wait_for
from lab.rig.page import PASSWORD
from tests.web.house import NEWCOMER, jpeg, photos_of

ODD_NAME = '<img src=x onerror=alert(1)> & "Ö\'Neil"'


def test_from_the_link_to_a_name_in_home_assistant_on_a_phone(browser, house, household):
    house.plug_in(users={"door": "broker secret"})
    hub = house.enter_context(serving_weights(household.weights))
    example = (needs.ROOT / "config/example.yaml").read_text().replace("/var/lib/edgeface/", "")
    no_camera = f"http://{HOST}:{free_port()}"
    example = example.replace("source: 0", f"source: {no_camera}")
    house.config.write_text(f"{example}web:\n  liveness: false # the visitors are pasted in\n")
    house.env = {"XDG_CACHE_HOME": str(house.folder), "HF_HOME": str(house.folder / "hf")}
    house.env |= {"HF_ENDPOINT": f"http://{HOST}:{hub.server_port}", "HF_HUB_OFFLINE": "0"}
    house.env |= {"no_proxy": HOST, "NO_PROXY": HOST}
    house.start_door().start_page(password=None)

    with tab_on(browser, house.page.url, color_scheme="dark", **PHONE) as tab:
        tab.goto(house.page.link())
        tab.get_by_label("Password").fill(PASSWORD)
        tab.get_by_label("Once more").fill(PASSWORD)
        press(tab, "Set password")
        press(tab, "Download the weights")
        has_weights = len(hub.files) == len(NETWORKS)
        sees(tab, "The weights are installed" if has_weights else "Cannot download")
        press(tab, "Continue" if has_weights else "Skip for now")

        tab.get_by_label("Camera address").fill(f"{no_camera}/stream")
        press(tab, "Test and save")
        sees(tab, "Nothing was saved")
        expect(tab.get_by_label("Camera address")).to_have_value(f"{no_camera}/stream")
        tab.get_by_label("Camera address").fill(f"http://{house.source.split('@')[1]}")
        tab.get_by_label("Camera user").fill("viewer")
        tab.get_by_label("Camera password").fill("s3cret/cam")
        press(tab, "Test and save")
        tab.get_by_label("Broker address").fill(house.broker.url)
        tab.get_by_label("Broker user").fill("door")
        tab.get_by_label("Broker password").fill("broker secret")
        press(tab, "Test and save")
        expect(tab.get_by_label("Keep nothing")).not_to_be_checked()
        tab.get_by_label("Keep visits See who came").check()
        press(tab, "Continue")

        tab.get_by_label("Name").fill(ODD_NAME)
        wall = ("wall.jpg", jpeg(household.empty))
        tab.get_by_label("Photos").set_input_files(files([*photos_of(0), wall]))
        press(tab, "Add person")
        if not has_weights:
            press(tab, "Go on without")
        sees(tab, "wall.jpg (no face found)")
        house.come(0)
        house.greets(ODD_NAME)
        assert house.heard.on("config")
        press(tab, "Visits")
        sees(tab, f"{ODD_NAME} is at the door")
        press(tab, "Live view")
        sees(tab, f"{ODD_NAME} is recognized")
        house.camera.clear()
        press(tab, "Visits")
        expect(tab.get_by_label("Timeline").get_by_role("link", name=ODD_NAME)).to_be_visible()
        press(tab, "Settings")
        sees(tab, "Broker Connected")
        assert "secret" not in tab.content() and "s3cret" not in tab.content()
    remarks = [line for line in example.splitlines() if line.lstrip().startswith("#")]
    assert all(line in house.config.read_text() for line in remarks)


def test_naming_a_visitor_and_aiming_on_a_laptop_behind_a_proxy(browser, house):
    house.move_in().plug_in().start_door().start_page()
    crops = [content for _, content in photos_of(NEWCOMER)]
    for half in (0, 1):
        house.store(crops[half::2], visitor="cleaner")
    with proxy_at_door(house.page.url) as url, tab_on(browser, url, **LAPTOP) as tab:

        def tab_to(text):
            for _ in range(40):
                tab.keyboard.press("Tab")
                if text in tab.evaluate(
                    "document.activeElement.innerText || document.activeElement.id"
                ):
                    return
            pytest.fail(f"The keyboard does not reach {text}")

        tab.goto(url)
        expect(tab.get_by_label("Password")).to_be_focused()
        tab.keyboard.type(f"{PASSWORD}\n")
        sees(tab, "2 visits")
        assert [cookie["path"] for cookie in tab.context.cookies()] == ["/door"]
        tab_to("Returning stranger")
        tab.keyboard.press("Enter")
        sees(tab, "Who is this?")
        tab.get_by_label("Name").focus()
        tab.keyboard.type("Cy\n")
        sees(tab, "Named 2 visits: Cy")
        house.come(NEWCOMER)
        house.greets("Cy")

        press(tab, "Live view")
        sees(tab, "Cy is recognized")
        sees(tab, "Light")
        for tool, corners in {
            "Draw the zone": (10, 5, 90, 95),
            "Ignore an area": (70, 80, 30, 20),
        }.items():
            press(tab, tool)
            view = tab.get_by_alt_text("Live view").bounding_box()
            for x, y, action in (*corners[:2], tab.mouse.down), (*corners[2:], tab.mouse.up):
                tab.mouse.move(
                    view["x"] + view["width"] * x / 100, view["y"] + view["height"] * y / 100
                )
                action()
        press(tab, "Save changes")
        sees(tab, "Saved")
        camera = house.settings.camera
        assert (camera.zone, camera.ignore) == ((0.1, 0.05, 0.9, 0.95), ((0.3, 0.2, 0.7, 0.8),))
        sees(tab, "Nobody in view")
        sees(tab, "Ignored")

        press(tab, "Visits")
        tab.get_by_label("Who").select_option("Cy")
        press(tab, "Show")
        tab.get_by_label("Timeline").get_by_role("link", name="Cy").last.click()
        press(tab, "Delete this visit")
        sees(tab, "Deleted 1 visit")
        press(tab, "Undo")
        sees(tab, "Undone")
        assert house.history.visit("run-v1").name == "Cy"
        press(tab, "Settings")
        with tab.expect_download() as download:
            press(tab, "Download a backup")
        tab.get_by_label("Backup file").set_input_files(download.value.path())
        press(tab, "Restore…")
        sees(tab, "It is whole")
        press(tab, re.compile("^Restore$"))
        sees(tab, "Restored")
        # As Home Assistant answers in the page's place, once its own session has ended.
        tab.route("**/settings", lambda route: route.fulfill(status=401, body="401: Unauthorized"))
        sees(tab, "What you see may be old")
        tab.unroute("**/settings")
        press(tab, "Log out")
        expect(tab.get_by_role("button", name="Log in")).to_be_visible()


def test_recording_somebody_at_the_door_on_a_phone(browser, house):
    house.move_in().plug_in().start_door().start_page()
    heads = [scenes.portrait(NEWCOMER, n)[:, 15:-15] for n in range(6)]  # without bystanders
    poses = [scenes.standing((head, 320), seconds=0.7) for head in heads]
    house.camera.show([frame for pose in poses for frame in pose])
    with tab_on(browser, house.page.url, **PHONE) as tab:
        tab.goto(f"{house.page.url}people")
        tab.get_by_label("Password").fill(PASSWORD)
        press(tab, "Log in")
        tab.get_by_label("Name").fill("Cy")
        wait_for(lambda: house.status().camera == "ok")
        press(tab, "Record at the door")
        expect(tab.locator("#prompt h2")).to_contain_text(re.compile("Turn your head|not work"))
        expect(tab.locator("#prompt")).to_contain_text("Record again")
        assert "Done" in tab.locator("#prompt").inner_text()
        press(tab, "See the photos")
        house.greets("Cy")
    assert len(list(house.gallery.glob("Cy/*/*.jpg"))) >= 3
