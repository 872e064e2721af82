"""The image as the Supervisor would run it, used through Home Assistant's own frontend."""

import json
import os
import secrets
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

import cv2
import requests
import yaml
from playwright.sync_api import expect

from edgeface.sources.fake import FakeCamera
from lab import needs
from lab.checks.container.image import IMAGE, OWN, Container, podman
from lab.checks.guest.board import CY
from lab.checks.guest.by_page import PHOTOS
from lab.rig import scenes
from lab.rig.browser import LAPTOP, chromium
from lab.rig.cameras import mjpeg_camera, rtsp_camera
from lab.rig.hub import serving_weights
from lab.rig.mosquitto import HOST, Mosquitto, wait_for

SUPERVISOR, APP, CORE = "172.30.32.2", "172.30.33.1", f"http://{HOST}:8123"
NAME = "homeassistant.test"  # as at home, a name by which the browser takes it for insecure
MANIFEST = yaml.safe_load((needs.ROOT / "config.yaml").read_text())
LOGINS = {"addons": "of the apps", "homeassistant": "its own"}


def porch(pan=0, tilt=0):
    """Cy, who sways, so that the camera is no frozen one."""
    picture = cv2.imread(str(CY / f"series2/tilt{tilt:+d}_pan{pan:+d}.jpg"))[4:-4, 4:-4]
    picture = cv2.resize(picture, (640, 480))
    return [cv2.warpAffine(picture, _shift(step), (640, 480), borderMode=1) for step in range(30)]


def _shift(step):
    return cv2.getRotationMatrix2D((320, 900), abs(step - 15) / 15 - 0.5, 1)


class AsAnApp:
    def __init__(self, folder, stack, options):
        self._folder, self._stack, self._pictures = folder, stack, options.pictures
        for address in (SUPERVISOR, APP):
            subprocess.run(["ip", "address", "add", f"{address}/32", "dev", "lo"], check=True)
        self.front, self.back = (FakeCamera(scenes.empty_room()) for _ in range(2))
        self.broker = stack.enter_context(Mosquitto(folder, LOGINS))
        self.heard = self.broker.subscriber()
        self._hub = stack.enter_context(serving_weights(needs.shared() / "weights"))
        login = {"username": "homeassistant", "password": LOGINS["homeassistant"]}
        stills = stack.enter_context(mjpeg_camera(self.back)).replace("/stream", "/still")
        self._setup = {
            "manifest": MANIFEST,
            "own_broker": {"broker": HOST, "port": self.broker.port, "protocol": "5", **login},
            "cameras": {
                "Doorbell": {"stream_source": stack.enter_context(rtsp_camera(self.front, folder))},
                "Garden": {"still_image_url": stills},
            },
        }
        self._tokens, self.container = [], Container(f"edgeface-check-{os.getpid()}")
        (folder / "core").mkdir()
        self._start_the_app()  # first, as after a power cut
        stack.callback(podman, "rm", "--force", "--time=0", self.container.name)
        stack.callback(lambda: print(self.container.log))
        command = [options.python, Path(__file__).with_name("core.py"), folder / "core"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).kill)
        wait_for((folder / "core/logins.json").exists, 300, 1)
        self._logins = json.loads((folder / "core/logins.json").read_text())
        self._browser = stack.enter_context(chromium(f"--host-resolver-rules=MAP {NAME} {HOST}"))

    def the_panel_opens_from_the_sidebar_without_a_password(self):
        self.container.require_no_root()
        self.tab = self._tab_of("owner")
        self.tab.locator("#sidebar-panel-local_edgeface").click()
        self.panel = self.tab.frame_locator("iframe")
        self._press("Set up the door")
        self._press("Download the weights")
        self._sees("The weights are installed")

    def other_peers_and_other_users_are_refused(self):
        headers = {"X-Remote-User-Id": self._logins["owner"]["user"], "X-Ingress-Path": "/any"}
        headers |= {"X-Forwarded-For": SUPERVISOR}
        direct = requests.get(f"http://{APP}:{MANIFEST['ingress_port']}/people", headers=headers)
        assert direct.status_code == 403 and "sidebar" in direct.text
        # A user gets such a cookie from any app whose panel is for everybody.
        guest = {"user_id": self._logins["guest"]["user"]}
        session = requests.post(f"http://{SUPERVISOR}/ingress/session", json=guest).json()["data"]
        path = self.tab.locator("iframe").get_attribute("src")
        answer = requests.get(CORE + path, cookies={"ingress_session": session["session"]})
        assert answer.status_code == 403 and "administrators" in answer.text

    def a_broker_that_is_installed_later_is_found(self):
        mqtt = {"host": HOST, "port": self.broker.port, "username": "addons"}
        self._tell_the_supervisor(mqtt=mqtt | {"password": LOGINS["addons"]})
        wait_for(lambda: self._state("sensor.front_door_camera"), 60, 1)

    def a_camera_is_picked_and_photos_are_added(self):
        self._press("Continue")
        self.panel.get_by_label("Camera", exact=True).select_option(label="Doorbell")
        self._sees("Step 2 of 4", "camera")
        self._press("Test and save")
        self.panel.get_by_label("Keep visits See who came").check()
        self._press("Continue")
        self.panel.get_by_label("Name").fill("Cy")
        padded = self._folder / "large.jpg"  # over the 16 MiB of an ingress that does not stream
        padded.write_bytes(PHOTOS[0].read_bytes() + bytes(20_000_000))
        self.panel.get_by_label("Photos").set_input_files([padded, *PHOTOS[1:]])
        self._press("Add person")
        self._sees("Added 3 photos", "person")

    def a_member_is_named_from_the_stream_and_shown_live(self):
        self._press("Camera")
        for _ in range(3):
            self._visit(self.front, "front_door", lambda: self._sees("Cy is recognized", "live"))
        self._press("Visits")
        self.panel.get_by_label("Timeline").get_by_role("link", name="Cy").first.click()
        self._sees_a_picture(self.panel.locator("main img").first)

    def a_second_door_watches_single_pictures(self):
        self._press("Settings")
        self.panel.get_by_label("Name of another door").fill("Back")
        self._press("Add a door")
        self._sees("The door is added")
        self._sees("Broker Connected")
        self.panel.get_by_label("Camera", exact=True).select_option(label="Garden")
        self._press("Test and save camera")
        self._sees("The camera works", "settings")
        self._visit(self.back, "back")

    def the_page_s_backup_goes_out_and_comes_in(self):
        with self.tab.expect_download() as download:
            self._press("Download a backup")
        download.value.save_as(backup := self._folder / "backup.zip")
        with zipfile.ZipFile(backup) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
        assert not [each for each in (*self._tokens, LOGINS["addons"]) if each.encode() in content]
        self.panel.get_by_label("Backup file").set_input_files(backup)
        self._press("Restore…")
        self.panel.get_by_role("button", name="Restore", exact=True).click()
        self._sees("Restored")

    def somebody_is_recorded_at_the_door(self):
        self._press("People")
        self.panel.get_by_role("link", name="Cy").first.click()
        poses = [(0, 0), (-15, 0), (15, 0), (0, 15), (0, -15), (30, 0)]
        self.front.show([frame for pose in poses for frame in porch(*pose)])
        self._press("Record at the door")
        self._press("Start")
        self._sees("Done. Thank you", "record")
        self.front.clear()
        self._press("See the photos")
        self._sees_a_picture(self.panel.get_by_label("Gallery").locator("img").nth(5))

    def an_album_is_sorted(self):
        self._press("People")
        scenes.write_gallery(album := self._folder / "album", {"Ada": 0})
        self.panel.get_by_label("Family pictures").set_input_files([*album.rglob("*.jpg")])
        self._press("Find the faces")
        self._sees("Who is this?", "album")
        self.panel.get_by_label("Name").fill("Ada")
        self._press("Save name")
        wait_for(lambda: self._state("binary_sensor.front_door_member_ada"), 60, 1)

    def the_blueprints_are_installed(self):
        installed = self._folder.glob("core/blueprints/automation/edgeface/*")
        shipped = needs.ROOT.glob("blueprints/*.yaml")
        assert {each.name for each in installed} == {each.name for each in shipped}

    def home_assistant_s_backup_brings_everything_back(self):
        assert MANIFEST["backup"] == "cold"
        podman("stop", f"--time={MANIFEST['timeout']}", self.container.name)
        self.container.require_a_clean_stop()
        assert self.heard.on("front-door/status")[-1].payload == b"offline"
        files = [each for each in self._folder.glob("app/**/*") if each.is_file()]
        kept = self.container.log.encode() + b"".join(each.read_bytes() for each in files)
        assert self._tokens[0].encode() not in kept
        (self._folder / "app").rename(backup := self._folder / "backup")
        shutil.copytree(backup, self._folder / "app")  # which makes everything root's
        self._start_the_app()
        wait_for(lambda: self._state("sensor.front_door_camera") == "ok", 90, 1)
        self._visit(self.front, "front_door")

    def a_doorbell_on_a_battery_is_watched_only_after_a_ring(self):
        self._press("Settings")
        self.panel.get_by_label("Look only after a ring").check()
        self._press("Test and save camera")
        self._sees("rests until the bell rings", "battery")
        self.front.show(porch())
        time.sleep(45)  # Home Assistant keeps an unused stream for 30 s
        assert self._state("sensor.front_door_camera") == "standby"
        rang_s, press = time.monotonic(), {"entity_id": "button.front_door_ring"}
        self._core("POST", "services/button/press", json=press).raise_for_status()
        [rang] = wait_for(lambda: [e for e in self.heard.json("event") if "people" in e], 30, 0.1)
        print(f"The ring was answered after {time.monotonic() - rang_s:.1f} s.")
        assert rang["people"] == ["cy"], rang
        wait_for(lambda: self._state("sensor.front_door_camera") == "standby", 30, 1)

    def a_removed_door_leaves_home_assistant(self):
        self._press("Settings")
        self.panel.get_by_role("link", name="Back", exact=True).click()
        self._press("Remove this door")
        self.panel.get_by_role("button", name="Remove", exact=True).click()
        self._sees("The door is removed")
        wait_for(lambda: not self.container.door("door-back.yaml"), 30, 1)
        wait_for(lambda: not self._state("event.back_visitor"), 30, 1)

    def _start_the_app(self):
        self._tokens.append(secrets.token_hex())
        self._tell_the_supervisor(token=self._tokens[-1])
        [settings] = MANIFEST["map"]
        options = ["--replace", "--detach", f"--name={self.container.name}", "--network=host"]
        for name, path in {"data": "/data", settings["type"]: settings["path"]}.items():
            (folder := self._folder / "app" / name).mkdir(parents=True, exist_ok=True)
            options += [f"--volume={folder}:{path}"]
        options += [f"--add-host=supervisor:{SUPERVISOR}", "--env=TZ=Europe/Berlin"]
        options += [f"--env=SUPERVISOR_TOKEN={self._tokens[-1]}"]
        options += [f"--env=HF_ENDPOINT=http://{HOST}:{self._hub.server_port}"]
        podman("run", *options, f"{IMAGE}:{OWN}")
        wait_for(self.container.is_healthy, 90, 1)

    def _tell_the_supervisor(self, **facts):
        self._setup |= facts
        (draft := self._folder / "draft").write_text(json.dumps(self._setup))
        draft.replace(self._folder / "core/setup.json")

    def _tab_of(self, user):
        url = CORE.replace(HOST, NAME)
        login = self._logins[user] | {"hassUrl": url, "clientId": f"{CORE}/", "expires": 2**50}
        tab = self._browser.new_page(**LAPTOP)
        tab.set_default_timeout(90_000)
        tab.add_init_script(f"localStorage.hassTokens = {json.dumps(json.dumps(login))}")
        tab.goto(f"{url}/profile")
        return tab

    def _core(self, method, path, **options):
        headers = {"Authorization": f"Bearer {self._logins['owner']['access_token']}"}
        return requests.request(method, f"{CORE}/api/{path}", headers=headers, **options)

    def _state(self, entity):
        return self._core("GET", f"states/{entity}").json().get("state")

    def _visit(self, camera, door, meanwhile=lambda: None):
        camera.show(porch())
        came_s = time.monotonic()
        wait_for(lambda: self._state(f"sensor.{door}_who") == "Cy", 60, 0.1)
        print(f"Home Assistant had the name {time.monotonic() - came_s:.1f} s after the face came.")
        meanwhile()
        camera.clear()
        wait_for(lambda: self._state(f"sensor.{door}_who") == "nobody", 60, 0.5)

    def _press(self, name):
        button, link = (self.panel.get_by_role(role, name=name) for role in ("button", "link"))
        button.or_(link).first.click()

    def _sees_a_picture(self, image):
        expect(image).to_be_visible()
        expect(image).not_to_have_js_property("naturalWidth", 0)

    def _sees(self, text, picture=None):
        try:
            expect(self.panel.get_by_text(text).first).to_be_visible()
        finally:
            if self._pictures:
                self.tab.screenshot(path=self._pictures / f"{picture or 'last'}.png")
