import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from edgeface.control.status import read_status
from lab import needs
from lab.rig.mosquitto import wait_for
from tests.sshd import Sshd


@pytest.fixture(scope="session")
def sshd(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        yield server


class Board:
    """A door's files and service, in a folder whose name would trip any careless quoting."""

    def __init__(self, tmp_path, sshd):
        self.folder, self._sshd, self._service = tmp_path / 'Zoë\'s "door" $(id)', sshd, None
        self.laptop = tmp_path / "my 'laptop'"
        self.state, self.config = self.folder / "state", self.folder / "the config.yaml"
        self.model = self.state / "model.edgeface"
        self.state.mkdir(parents=True)
        self.laptop.mkdir()
        self.configure(store_visits=True)

    def configure(self, store_visits):
        settings = {"model": str(self.model), "visits": {"enabled": store_visits}}
        self.config.write_text(json.dumps(settings | {"source": "/dev/no-camera"}))

    def start(self, model):
        shutil.copyfile(model, self.model)
        self._service = subprocess.Popen(
            [needs.EDGEFACE, "run", "--config", self.config],
            env=os.environ | {"RUNTIME_DIRECTORY": str(self.folder)},
        )
        return wait_for(self.running_model)

    def stop(self):
        if self._service:
            self._service.kill()
            self._service.wait()

    def running_model(self):
        status = read_status(self.folder / "status.json")
        return status and status.model

    def script(self, name, *arguments, prelude="", typed=None):
        """Run one of the owner's scripts on the laptop. `prelude` runs in the door's shell.

        With `typed`, it runs in a terminal where the owner types that.
        """
        keyboard, terminal = os.openpty()
        os.write(keyboard, (typed or "").encode())
        program = shlex.join(["env", f"RUNTIME_DIRECTORY={self.folder}", needs.EDGEFACE])
        options = ["--ssh", self._sshd.ssh, "--door-config", self.config]
        done = subprocess.run(
            [
                needs.ROOT / "scripts" / name,
                *arguments,
                *options,
                "--door-command",
                prelude + program,
            ],
            cwd=self.laptop,
            env=os.environ | {"PATH": f"{Path(needs.EDGEFACE).parent}:{os.environ['PATH']}"},
            stdin=terminal if typed else subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        os.close(keyboard)
        os.close(terminal)
        assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
        return done


@pytest.fixture
def board(tmp_path, sshd):
    board = Board(tmp_path, sshd)
    yield board
    board.stop()
