"""A door that was set up in a terminal with the released version, from then until it is erased."""

import json
import shlex

from lab.checks.guest.board import (
    BACK,
    BROKER,
    BROKER_PASSWORD,
    CONFIG,
    FRONT,
    LOGIN,
    MODEL,
    STAND_INS,
    UNITS,
)
from lab.checks.guest.machine import wait_for

VISITS = "/var/lib/edgeface/visits"
# What the guide has the owner do in an editor.
EDITS = r"s/# \(username\|password_file\)/\1/; s/# enabled: false/enabled: true/;"
EDITS += f"s|# url: mqtt:.*|url: {BROKER}|"
STORED = f"sha256sum {CONFIG} /etc/edgeface/mqtt-* {MODEL} {VISITS}/*/{{*.jpg,.visit.json}}"


class ByTerminal:
    def __init__(self, board):
        self.board, self.run, self.attempt = board, board.run, board.guest.attempt

    def the_released_version_names_a_member_and_stores_the_visit(self):
        self.board.install(version="released")
        self.run(f"sudo sed -i {shlex.quote(EDITS)} {CONFIG}")
        self.run("sudo tee /etc/edgeface/mqtt-password", stdin=f"{BROKER_PASSWORD}\n".encode())
        self.run("sudo systemctl reload edgeface")
        self.board.await_status(camera="ok", broker="connected")
        self.board.train("released.edgeface", ["Ada", "Ben"], version="released")
        self.board.sync("released.edgeface", "pi@door", version="released")
        self.board.visit("ada")
        wait_for("a stored visit", lambda: self.attempt(STORED, "root")[0] == 0)
        self.stored, self.model = self.board.look(STORED), self.board.status("model")

    def an_upgrade_that_does_not_start_is_rolled_back(self):
        program = "readlink /opt/edgeface/venv && cat /etc/systemd/system/edgeface.service"
        before = self.run(program)
        said = self.board.install(version="broken", succeeds=False)
        assert "This version is broken" in said and "The old one is running again" in said
        assert self.run(program) == before
        assert self.run("ls -d /opt/edgeface/venv-*") == before.split()[0]
        self.board.await_status(model=self.model, camera="ok", broker="connected")

    def an_upgrade_keeps_the_settings_the_model_and_the_visits(self):
        assert "sudo" in self.attempt("current/scripts/install")[1]
        assert "--allow-sync" in self.board.sync("--rollback", "cautious@door", succeeds=False)
        old = self.run("readlink /opt/edgeface/venv")
        self.board.forget_libraries()
        self.board.install("--door back --allow-sync cautious")
        assert self.board.installed_mb() < 500
        assert self.attempt(f"test -e {old}")[0] != 0
        self.board.await_status(model=self.model, camera="ok", broker="connected")
        assert self.run(f"ps -o user= -p {self.board.unit('MainPID')}") == "edgeface"
        assert "follows" in self.board.visit("ada")  # which the released version did not send
        assert set(self.stored.splitlines()) <= set(self.board.look(STORED).splitlines())
        assert self._visits() == [(FRONT, "ada"), (None, "ada")]  # the release noted no door
        self.board.assert_numpy_suits_picamera2()

    def a_second_door_reads_h264_and_shares_a_synced_model(self):
        self.board.await_status(BACK, model=self.model, camera="missing", broker="connected")
        self.run(
            f"sudo sed -i 's|^source:.*|source: {STAND_INS}/stream|' /etc/edgeface/door-*.yaml"
        )
        self.run("sudo tee -a /etc/edgeface/door-back.yaml", stdin=b"visits:\n  enabled: true\n")
        self.run("sudo systemctl restart edgeface@back")
        self.board.await_status(BACK, camera="ok", broker="connected")
        self.board.train("three.edgeface", ["Ada", "Ben", "Di"])
        assert "(3 people) at front-door, back" in self.board.sync(
            "three.edgeface", "cautious@door"
        )
        self.board.visit("ada", "stream", BACK)
        other = "sudo -n -u edgeface /opt/edgeface/venv/bin/edgeface --version"
        assert "password is required" in self.attempt(other, "cautious")[1]

    def the_visits_of_both_doors_are_private_and_can_be_pulled(self):
        self.board.assert_private()
        print(self.board.on_laptop("current/scripts/pull-visits", "cautious@door"))
        pulled = self.board.laptop.glob("visits/recognized/ada/*/.visit.json")
        doors = [json.loads(file.read_text()).get("device") for file in pulled]
        assert sorted(doors, key=str) == [None, BACK, FRONT], doors

    def the_doctor_knows_both_doors(self):
        report = self._doctor("")
        assert "the service holds the camera" in report and "edgeface@back is running" in report
        self.run("sudo systemctl stop edgeface edgeface@back")
        self.board.show("ada", "stream")
        report = self._doctor("--door back --seconds 3 --picture aim.jpg")
        assert "for the door back" in report and "systemctl start edgeface@back" in report
        assert "Large, bright and sharp enough" in report
        assert self.run("stat -c '%U %a' aim.jpg") == "pi 600"
        self.board.show("empty", "stream")

    def a_backup_brings_back_a_lost_door(self):
        visits = self._visits()
        print(self.run("sudo edgeface backup door.zip"))
        assert self.run("stat -c '%U %a' door.zip") == "pi 600"
        self.board.look("rm -r /var/lib/edgeface/*")
        self.board.look(f"install -m 640 -g edgeface ~pi/current/config/example.yaml {CONFIG}")
        print(self.run("sudo edgeface restore door.zip"))
        assert self._visits() == visits
        self.board.assert_private()
        self.run(f"sudo tee -a {CONFIG}", stdin=b"home_assistant:\n  pause_switch: true\n")
        self.run("sudo systemctl start edgeface edgeface@back")
        self.board.await_status(camera="ok", broker="connected")
        self.board.visit("ada")

    def a_full_disk_leaves_the_old_model_and_a_rollback_is_loaded(self):
        files = "cd /var/lib/edgeface && ls -A && sha256sum model*"
        before = self.board.look(files)
        self.run("sudo fallocate -l $(($(df --output=avail -B1 / | tail -1) + 1000000)) /filler")
        self.board.train("four.edgeface", ["Ada", "Ben", "Di", "Ed"])
        said = self.board.sync("four.edgeface", "pi@door", succeeds=False)
        self.run("sudo rm /filler")
        assert "No space left" in said
        assert self.board.look(files) == before
        assert self.model in self.run("sudo edgeface model rollback")
        for door in UNITS:
            self.board.await_status(door, model=self.model)

    def a_pause_outlasts_the_watchdog_and_a_reboot(self):
        switch = f"mosquitto_pub {LOGIN} -t edgeface/{FRONT}/pause/set -m"
        self.run(f"{switch} ON")
        self.board.await_status(paused=True)
        pid, events = self.board.status("pid"), self.board.events()
        self.run(f"sudo kill -STOP {pid}")
        self.board.show("ada")
        wait_for("a new process", lambda: self.board.status("pid") not in (None, pid))
        assert "Watchdog timeout" in self.board.look("journalctl -u edgeface")
        assert self.board.status("paused")
        self.board.guest.reboot()
        for door in UNITS:
            self.board.await_status(door, model=self.model, camera="ok", broker="connected")
        assert (self.board.status("paused"), self.board.status("paused", BACK)) == (True, False)
        assert self.board.events() == events
        self.board.show("empty")
        self.run(f"{switch} OFF")
        self.board.await_status(paused=False)
        self.board.visit("ada")

    def removal_takes_a_login_or_one_door_or_the_program_or_everything(self):
        pid = self.board.status("pid")
        self.board.install("--uninstall --allow-sync cautious")
        assert "--allow-sync" in self.board.sync("--rollback", "cautious@door", succeeds=False)
        self.board.install("--door back --uninstall")
        assert self.board.unit("ActiveState", UNITS[BACK]) == "inactive"
        assert self.board.unit("UnitFileState", UNITS[BACK]) == "disabled"
        assert self.board.status("pid") == pid
        self.board.look("cd /etc/edgeface && mv door-back.yaml.removed door-back.yaml")
        self.run("sudo systemctl enable --now edgeface@back")  # so that the next has two to remove
        self.board.install("--uninstall")
        assert {self.board.unit("LoadState", unit) for unit in UNITS.values()} == {"not-found"}
        self.board.look(f"test -s {MODEL} -a -s {CONFIG}")
        assert "not installed" in self.board.sync("four.edgeface", "pi@door", succeeds=False)
        self.board.install("--purge")
        self.board.assert_no_trace()

    def _doctor(self, options):
        print(report := self.attempt(f"sudo edgeface doctor {options}")[1])
        failures = [line for line in report.splitlines() if line.startswith("FAIL")]
        assert all("frame rate" in line for line in failures)  # the stand-ins are slow on purpose
        return report

    def _visits(self):
        listed = json.loads(self.run("sudo edgeface visits --json"))["visits"]
        return [(each["device"], each["person"]) for each in listed]
