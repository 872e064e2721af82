"""The guest as a door: its cameras, its broker, its checkouts, and the laptop beside it."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import av
import cv2
import numpy as np

from lab import needs
from lab.checks.guest import stand_ins
from lab.checks.guest.machine import wait_for
from lab.needs import ROOT
from lab.rig import scenes

RELEASE = "c41b932"  # 0.1.0
MODEL, CONFIG = "/var/lib/edgeface/model.edgeface", "/etc/edgeface/config.yaml"
STAND_INS = f"http://{stand_ins.HOST}:{stand_ins.PORT}"
BROKER, BROKER_PASSWORD = "mqtt://127.0.0.1:1883", "pass word"
LOGIN = f"-h 127.0.0.1 -u edgeface -P '{BROKER_PASSWORD}'"
FRONT, BACK = "front-door", "back"
UNITS = {FRONT: "edgeface", BACK: "edgeface@back"}
PATIENCE = ["-oConnectTimeout=120", "-oServerAliveInterval=120"]  # on our clock, not the guest's
# Real pictures, since a pasted face can pass for a print. Cy's photos are of another sitting.
CY = needs.SHARED / "faces/pointing04/person01"

# It passes the installer's own checks, and is quick to install since it needs no library.
BROKEN_PACKAGE = {
    "pyproject.toml": """
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [project]
        name = "edgeface"
        version = "99"
        scripts = { edgeface = "edgeface:main" }
        [tool.hatch.build.targets.wheel]
        include = ["edgeface", "ncnn.py"]
    """,
    "edgeface/__init__.py": "def main(): raise SystemExit('This version is broken.')",
    "ncnn.py": "",
    "requirements.lock": "# no libraries",
}
PREPARE = f"""
    set -e
    cp -r ~pi/.ssh /root/
    mkdir /srv/wheels
    echo '/dev/vdb /srv/wheels ext4 ro 0 0' >>/etc/fstab
    mount /srv/wheels
    libraries=$(python3 -c 'import site; print(site.getsitepackages()[0])')
    rm -rf $libraries && mkdir -p $(dirname $libraries) && ln -s /srv/wheels/libraries $libraries
    cd /etc/mosquitto
    mosquitto_passwd -c -b passwords edgeface '{BROKER_PASSWORD}'
    chown mosquitto passwords
    printf 'listener 1883 127.0.0.1\\npassword_file %s\\n' $PWD/passwords >conf.d/door.conf
    unit() {{
      printf '%s\\n' [Unit] After=mosquitto.service [Install] WantedBy=multi-user.target \\
        [Service] "${{@:2}}" >/etc/systemd/system/$1.service
    }}
    unit stand-ins 'ExecStart=python3 /home/pi/current/lab/checks/guest/stand_ins.py'
    unit events StandardOutput=append:/srv/events \\
      "ExecStart=mosquitto_sub {LOGIN} -t edgeface/+/event"
    systemctl restart mosquitto
    systemctl enable --now stand-ins events
    ! command -v cc gcc
"""


class Board:
    def __init__(self, guest, laptop):
        self.guest, self.run, self.laptop = guest, guest.run, laptop

    def prepare(self):
        """Everything but edgeface: a broker, cameras, no compiler, and three versions' sources."""
        self._write_scenes()
        self._write_checkouts()
        self.guest.put(self.laptop, ["released", "current", "broken"], ".")
        self.guest.put(self.laptop, ["scenes"], "/srv")
        self.guest.put(needs.shared(), ["weights"], "/srv")
        self.run("cd /srv/scenes && sudo ln -s empty webcam && sudo ln -s empty stream")
        self.run("sudo bash", stdin=PREPARE.encode())

    def _write_scenes(self):
        cy = cv2.resize(cv2.imread(str(CY / "series2/tilt+0_pan+0.jpg")), (640, 480))
        views = {
            "empty": scenes.standing()[::3],
            "ada": scenes.standing((scenes.portrait(0), 320))[::3],
            "cy": [np.roll(cy, round(6 * np.sin(0.63 * step)), axis=1) for step in range(10)],
        }
        for name, frames in views.items():
            (folder := self.laptop / "scenes" / name).mkdir(parents=True)
            encoder = av.CodecContext.create("libx264", "w")
            encoder.width, encoder.height, encoder.pix_fmt = 640, 480, "yuv420p"
            encoder.framerate, encoder.options = stand_ins.FPS, {"tune": "zerolatency"}
            for number, frame in enumerate(frames):
                cv2.imwrite(str(folder / f"{number:02}.jpg"), frame)
                [packet] = encoder.encode(av.VideoFrame.from_ndarray(frame, "bgr24"))
                (folder / f"{number:02}.h264").write_bytes(bytes(packet))

    def _write_checkouts(self):
        files = subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines()
        for name, command in {
            "released": ["git", "archive", RELEASE],
            "current": ["tar", "-c", "--", *files],
            "broken": ["tar", "-c", "scripts", "systemd", "config"],
        }.items():
            (self.laptop / name).mkdir()
            archive = subprocess.check_output(command, cwd=ROOT)
            subprocess.run(["tar", "-xC", self.laptop / name], input=archive, check=True)
        (self.laptop / "broken/edgeface").mkdir()
        for name, text in BROKEN_PACKAGE.items():
            (self.laptop / "broken" / name).write_text(text)

    def forget_libraries(self):
        """From here on, the installer must fetch and unpack every one itself."""
        self.look("rm -f /usr/local/lib/python3*/dist-packages")

    def install(self, options="", version="current", succeeds=True):
        code, said = self.guest.attempt(f"cd {version} && sudo scripts/install {options}")
        print(said, flush=True)
        assert (code == 0) == succeeds
        return said

    def installed_mb(self):
        size_mb = int(self.look("du -sB 1000000 /opt/edgeface/venv/").split()[0])
        print(f"The installed program has {size_mb} MB.")
        return size_mb

    def on_laptop(self, *command, succeeds=True, version="current"):
        environment = {
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(self.laptop / version),
            "EDGEFACE_SSH": shlex.join([*self.guest.ssh, *PATIENCE]),
            "EDGEFACE_WEIGHTS": str(needs.shared() / "weights"),
            "XDG_CACHE_HOME": str(self.laptop / "cache"),
        }
        done = subprocess.run(
            command, cwd=self.laptop, env=os.environ | environment, capture_output=True, text=True
        )
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        return done.stdout

    def train(self, model, people, version="current"):
        """With dct, which is quick to emulate. Ada's visit is in the gallery: this is no exam."""
        shutil.rmtree(gallery := self.laptop / "gallery", ignore_errors=True)
        scenes.write_gallery(gallery, {name: index for index, name in enumerate(people)})
        only_jpegs = shutil.ignore_patterns("*.h264")
        shutil.copytree(self.laptop / "scenes/ada", gallery / "Ada/door", ignore=only_jpegs)
        self.on_laptop("edgeface", "train", gallery, "-o", model, "--recipe=dct", version=version)

    def sync(self, *arguments, succeeds=True, version="current"):
        script = self.laptop / version / "scripts/sync-model"
        print(said := self.on_laptop(script, *arguments, succeeds=succeeds, version=version))
        return said

    def look(self, command):
        """What root sees, without the cost of sudo."""
        return self.run(command, "root")

    def status(self, key, door=FRONT):
        file = f"/run/{UNITS[door].replace('@', '-')}/status.json"
        code, text = self.guest.attempt(f"cat {file}", "root")
        return json.loads(text)[key] if code == 0 else None

    def await_status(self, door=FRONT, **expected):
        for key, value in expected.items():
            wait_for(f"{key} to be {value}", lambda k=key, v=value: self.status(k, door) == v)

    def unit(self, key, unit="edgeface"):
        return self.look(f"systemctl show {unit} --value --property {key}")

    def show(self, scene, camera="webcam"):
        self.look(f"ln -sfn {scene} /srv/scenes/{camera}")

    def events(self):
        return [json.loads(line) for line in self.look("cat /srv/events").splitlines()]

    def visit(self, person, camera="webcam", door=FRONT):
        """Somebody comes and goes. Returns the event that names them, as the broker had it."""
        start = len(self.events())

        def news():
            return [each for each in self.events()[start:] if each["event_type"] != "waiting"]

        self.show(person, camera)
        wait_for(f"a decision on {person}", news)
        self.show("empty", camera)
        wait_for(f"{person} to leave", lambda: news()[1:])
        told = [(each["device"], each["event_type"], each["person"]) for each in news()]
        assert told == [(door, "recognized", person), (door, "left", person)], news()
        return news()[0]

    def assert_numpy_suits_picamera2(self):
        """Its helpers are compiled against apt's, so pip may add none of another major version."""
        [apts] = self.look("ls /usr/lib/python3/dist-packages | grep -o '^numpy-.'").split()
        ours = self.look("ls /opt/edgeface/venv/lib/*/site-packages | grep '^numpy-' || true")
        print(f"pip added {ours or 'no numpy'} to apt's {apts}")
        assert not ours or ours.startswith(apts)

    def assert_private(self):
        assert not (found := self.look("find /var/lib/edgeface ! -user edgeface")), found
        assert self.guest.attempt("ls /var/lib/edgeface")[0] != 0
        assert self.guest.attempt(f"cat {CONFIG}")[0] != 0

    def assert_no_trace(self):
        found = self.look("find /etc /opt /usr/local /var/lib -name '*edgeface*'")
        assert not found, found
        assert self.guest.attempt("id edgeface")[0] != 0
        assert not self.look("systemctl list-units --all --no-legend 'edgeface*.service'")
