"""The installed `edgeface run` in the background, with systemd's side of it played by the test."""

import contextlib
import json
import os
import socket
import subprocess
import threading
import uuid

from edgeface.control.status import read_status
from lab import needs
from lab.rig.mosquitto import wait_for


class Running:
    def __init__(self, folder, *arguments, service=True, env=None, program=needs.EDGEFACE):
        self.notifications = []
        self._folder = folder
        self._out, self._err = folder / "stdout", folder / "stderr"
        self._systemd = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        name = f"edgeface-test-{uuid.uuid4()}"
        self._systemd.bind(f"\0{name}")
        threading.Thread(target=self._listen, daemon=True).start()
        env = os.environ | {"RUNTIME_DIRECTORY": str(folder)} | (env or {})
        env |= {"NOTIFY_SOCKET": f"@{name}"} if service else {}
        with self._out.open("w") as out, self._err.open("w") as err:
            waits = service and program == needs.EDGEFACE  # 0.1.0 has no such flag
            command = [program, "run", *map(str, arguments), *["--wait"] * waits]
            self.process = subprocess.Popen(command, stdout=out, stderr=err, env=env)

    @property
    def events(self):
        return [json.loads(line) for line in self._out.read_text().split("\n")[:-1]]

    @property
    def log(self):
        return self._err.read_text()

    def status(self, condition=lambda _: True):
        """Wait for a status that meets the condition."""

        def met():
            assert self.process.poll() is None, self.log
            status = read_status(self._folder / "status.json")
            return status and condition(status) and status

        return wait_for(met)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log

    def _listen(self):
        with contextlib.suppress(OSError), self._systemd:
            while message := self._systemd.recv(4096):
                self.notifications.append(message.decode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._systemd.shutdown(socket.SHUT_RD)
        assert "Traceback" not in self.log, self.log
