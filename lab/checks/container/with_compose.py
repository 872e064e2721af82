"""The shipped compose.yaml, under Docker's own Compose, with podman as its engine."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

import urllib3

from lab import needs
from lab.checks.container.image import IMAGE, OWN, Container, podman
from lab.rig import scenes
from lab.rig.household import make_household
from lab.rig.mosquitto import wait_for
from lab.rig.page import PASSWORD, Client

PROJECT = "edgeface-check"
ADDRESS = "192.0.2.1"  # this namespace's own, of which the container knows nothing
urllib3.disable_warnings()  # the certificate is the page's own


class WithCompose:
    def __init__(self, folder, stack, _):
        self._folder, self._socket = folder, f"unix://{folder}/engine"
        subprocess.run(["ip", "address", "add", f"{ADDRESS}/32", "dev", "lo"], check=True)
        command = ["podman", "system", "service", "--time=0", self._socket]
        engine = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        stack.callback(engine.terminate)
        wait_for((folder / "engine").exists)
        podman("tag", f"{IMAGE}:{OWN}", f"{PROJECT}-edgeface")
        stack.callback(self._compose, "down", "--volumes", "--rmi=local")
        self.container = Container(f"{PROJECT}-edgeface-1")

    def up_prints_the_link_for_the_first_password(self):
        self._up()
        link = wait_for(lambda: re.search(r"https://localhost:8443/\S+key=(\w+)", self._log()))
        form = {"key": link[1], "password": PASSWORD, "again": PASSWORD}
        self.page = Client(f"https://{ADDRESS}:8443/", None, verify=False)
        assert "Step 1 of 5" in self.page.post("welcome", form).text
        self.container.require_no_root()

    def the_headers_of_ingress_mean_nothing(self):
        headers = {"X-Ingress-Path": "/api/hassio_ingress/any", "X-Remote-User-Id": "any"}
        stranger = Client(self.page.url, None, verify=False)
        assert "login" in stranger.get("people", headers=headers).url
        assert stranger.get("login", headers={"Host": "elsewhere.example"}).status_code == 400

    def somebody_is_learnt_even_without_the_weights(self):
        scenes.write_gallery(gallery := self._folder / "gallery", {"Ada": 0})
        files = [("photos", (each.name, each.read_bytes())) for each in gallery.rglob("*.jpg")]
        self.page.submit("add-photos", files, name="Ada")
        assert "Added" in self.page.press("Go on without")
        assert "Ada" in self._compose("exec", "-T", "edgeface", "edgeface", "people")

    def the_guide_s_commands_work(self):
        def inside(*words, **options):
            return self._compose("exec", "-T", "edgeface", *words, **options)

        home = make_household(self._folder / "laptop")
        with home.model.open("rb") as model:
            inside("edgeface", "model", "install", "/dev/stdin", stdin=model)
        assert all(name in inside("edgeface", "people") for name in home.names)
        settings = "/data/settings/config.yaml"
        inside("tee", settings, input=f"{inside('cat', settings)}reset_s: 3\n")
        self._compose("restart")
        wait_for(self.container.is_healthy, 90, 1)
        assert "https://localhost:8443/welcome" in inside("edgeface", "web", "link")
        report = inside("sh", "-c", "edgeface doctor --seconds 3 || true")
        assert "knows" in report and "Not running" not in report, report

    def a_door_that_hangs_is_started_again(self):
        os.kill(hung := self.container.door(), signal.SIGSTOP)
        wait_for(lambda: not self.container.is_healthy(), 60, 1)
        wait_for(lambda: self.container.door() not in (hung, None), 60, 1)
        wait_for(self.container.is_healthy, 60, 1)
        assert "hangs" in self._log()

    def it_stops_cleanly_and_the_volume_holds_everything(self):
        self.page.submit("add-door", door_name="Back")
        wait_for(lambda: self.container.door("door-back.yaml"), 30, 1)
        wait_for(self.container.is_healthy, 60, 1)
        for pid, (_, command) in self.container.processes().items():
            share = re.search(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())
            print(f"{int(share[1]) / 1000:4.0f} MB  {command}")
        started_s = time.monotonic()
        self._compose("stop")
        print(f"It stopped in {time.monotonic() - started_s:.1f} s.")
        self.container.require_a_clean_stop()
        self._compose("down")
        self._up()
        assert "key=" not in self._log() and self.container.door("door-back.yaml")
        assert "Ada" in self.page.read("people")

    def _up(self):
        self._compose("up", "--detach", "--no-build")
        wait_for(self.container.is_healthy, 90, 1)

    def _log(self):
        return self.container.log

    def _compose(self, *words, **options):
        command = [needs.program("docker-compose"), "--project-name", PROJECT, *words]
        env = os.environ | {"DOCKER_HOST": self._socket, "COMPOSE_PROGRESS": "quiet"}
        return subprocess.check_output(command, cwd=needs.ROOT, env=env, text=True, **options)
