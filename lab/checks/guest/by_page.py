"""A new door, set up through its page as a browser would fill it in."""

import re
from urllib.parse import urlsplit

from requests.adapters import HTTPAdapter

from lab.checks.guest.board import BROKER, BROKER_PASSWORD, CONFIG, CY, MODEL, STAND_INS
from lab.checks.guest.machine import PAGE_PORT, wait_for
from lab.rig.page import PASSWORD, Client

UNIT = "edgeface-web"
PHOTOS = [CY / f"series1/tilt+0_pan{pan:+d}.jpg" for pan in (-15, 0, 15)]


class Named(HTTPAdapter):
    """Asks for a name in the certificate, wherever the connection goes."""

    def __init__(self, name):
        self._name = name
        super().__init__()

    def init_poolmanager(self, *arguments, **options):
        super().init_poolmanager(*arguments, server_hostname=self._name, **options)


class ByPage:
    def __init__(self, board):
        self.board, self.run = board, board.run

    def the_printed_link_sets_the_password_once_over_https(self):
        folder = f"/etc/systemd/system/{UNIT}.service.d"
        hub = f"[Service]\nEnvironment=HF_ENDPOINT={STAND_INS}\n"
        self.run(f"sudo mkdir {folder} && sudo tee {folder}/hub.conf", stdin=hub.encode())
        self.board.forget_libraries()
        said = self.board.install("--web")
        self.board.installed_mb()
        self.board.assert_numpy_suits_picamera2()
        self.link = urlsplit(re.search(r"https://\S+key=\w+", said)[0])
        assert self.link.netloc == f"door.local:{PAGE_PORT}" and "10.0.2.15" in said
        assert self.run(f"ps -o user= -p {self.board.unit('MainPID', UNIT)}") == "edgeface"
        self.page = self._browser()
        self._expect("There is no password yet", self.page.read("people"))
        welcome = f"{self.link.path[1:]}?{self.link.query}"
        assert "Choose a password" in self.page.read(welcome)
        form = {"key": self.link.query.partition("=")[2], "password": PASSWORD, "again": PASSWORD}
        assert "Step 1 of 5" in self.page.post("welcome", form).text
        assert "has been used" in self._browser().read(welcome)

    def the_first_run_fetches_the_weights_and_saves_what_it_has_tried(self):
        pid = self.board.status("pid")
        self.page.submit("fetch-weights", back="setup")
        self._settle()
        self._expect("The weights are installed", self.page.read("setup"))
        self._save("camera", source=f"{STAND_INS}/stream", rotation=0)
        self.board.await_status(source=STAND_INS, camera="ok")
        login = {"url": BROKER, "username": "edgeface"}
        refusal = self.page.submit("save-broker", broker_password="wrong", back="settings", **login)
        self._expect("Nothing was saved", refusal)
        self._save("broker", broker_password=BROKER_PASSWORD, **login)
        self.board.await_status(broker="connected")
        self._save("visits", keep="yes")
        assert self.board.status("pid") == pid
        assert "# A visit ends when" in self.board.look(f"cat {CONFIG}")

    def uploaded_photos_train_sface_and_the_door_names_a_live_face(self):
        files = [("photos", (photo.name, photo.read_bytes())) for photo in PHOTOS]
        self._expect("Added 3 photos", self.page.submit("add-photos", files, name="Cy"))
        self._expect("Cy Known at the door", self._settle())
        assert "(sface)" in self.board.look("journalctl -u edgeface --grep Model")
        assert self.board.visit("cy", "stream")["live"] is True
        wait_for("the visit on the page", lambda: "Cy" in self.page.read())
        for unit in ("edgeface", UNIT):
            group = f"/sys/fs/cgroup/system.slice/{unit}.service"
            peak, limit = self.board.look(f"cat {group}/memory.peak {group}/memory.max").split()
            print(f"{unit} took {int(peak) >> 20} of {int(limit) >> 20} MB, with cached files")
            assert "oom_kill 0" in self.board.look(f"cat {group}/memory.events")
            assert self.board.unit("NRestarts", unit) == "0"

    def the_page_tries_a_webcam_and_shows_its_picture(self):
        self._save("camera", source="0", rotation=0)
        self.board.await_status(source="0", camera="ok")
        wait_for("a picture", lambda: self.page.get("picture").content.startswith(b"\xff\xd8"))

    def the_page_restores_its_backup_and_keeps_the_working_camera(self):
        backup, model = self.page.get("backup").content, self.board.status("model")
        self._save("camera", source=f"{STAND_INS}/stream", rotation=0)
        self._save("visits", keep="no")
        self.board.look(f"rm -r {MODEL} /var/lib/edgeface/gallery")
        self._expect("It is whole", self.page.submit("check-backup", {"archive": backup}))
        self._expect("Restored the settings", self.page.press("Restore"))
        self.board.await_status(source=STAND_INS, model=model, model_error=None, broker="connected")
        self._expect("3 photos", self.page.read("people"))
        self.board.assert_private()

    def a_killed_page_comes_back_and_the_door_never_stops(self):
        pid, page_pid = self.board.status("pid"), self.board.unit("MainPID", UNIT)
        self.page.submit("pause", on="1", back="settings")
        self.board.await_status(paused=True)
        self.run(f"sudo kill -KILL {page_pid}")
        wait_for("a new page", lambda: self.board.unit("MainPID", UNIT) not in ("0", page_pid))
        wait_for("its start", lambda: self.board.unit("ActiveState", UNIT) == "active")
        self._expect("Paused until", self.page.read("settings"))
        assert self.board.status("pid") == pid
        assert self.board.unit("UnitFileState", UNIT) == "enabled"

    def removal_takes_the_page_or_everything(self):
        pid = self.board.status("pid")
        self.board.install("--web --uninstall")
        assert self.board.unit("LoadState", UNIT) == "not-found"
        assert str(PAGE_PORT) not in self.run("ss --listening --tcp --numeric")
        assert self.board.status("pid") == pid
        self.board.install("--purge")
        self.board.assert_no_trace()

    def _browser(self):
        """It goes to the forwarded port, by the printed name, and trusts only that certificate."""
        pem = self.board.look("sed -n '/BEGIN CERT/,$p' /var/lib/edgeface/web/certificate.pem")
        (trusted := self.board.laptop / "page.pem").write_text(pem)
        client = Client(f"https://127.0.0.1:{self.board.guest.page_port}/", None, str(trusted))
        client.mount("https://", Named(self.link.hostname))
        # An emulated server's idle connections end at times that the client cannot foresee.
        client.headers.update({"Host": self.link.netloc, "Connection": "close"})
        return client

    def _save(self, what, **fields):
        self._expect("Saved.", self.page.submit(f"save-{what}", back="settings", **fields))

    def _settle(self):
        wait_for(
            "the page's work", lambda: 'id="busy"' not in self.page.get("people").text, 1200, 5
        )
        return self.page.read("people")

    def _expect(self, words, screen):
        assert words in screen, screen
