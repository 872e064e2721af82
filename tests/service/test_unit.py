import subprocess

import pytest

from edgeface.control import instances
from edgeface.settings.schema import SERVICE_CONFIG
from lab import needs

UNIT = (needs.ROOT / "systemd/edgeface.service").read_text()
OTHER_DOOR = UNIT + (needs.ROOT / "systemd/other-door.conf").read_text()
PAGE = (needs.ROOT / "systemd/edgeface-web.service").read_text()
PROGRAM = "/opt/edgeface/venv/bin/edgeface"


@pytest.fixture
def analyze(tmp_path):
    def analyze(unit, *arguments):
        path = tmp_path / ("edgeface@back.service" if "%i" in unit else "edgeface.service")
        path.write_text(unit.replace(PROGRAM, needs.EDGEFACE))  # `verify` wants it to exist
        command = [needs.program("systemd-analyze"), *arguments, path]
        return subprocess.run(command, capture_output=True, text=True)

    return analyze


@pytest.mark.parametrize("unit", [UNIT, OTHER_DOOR, PAGE], ids=["first door", "other door", "page"])
def test_systemd_finds_nothing_wrong(analyze, unit):
    done = analyze(unit, "verify", "--recursive-errors=no")
    assert (done.returncode, done.stderr) == (0, "")
    misspelt = unit.replace("RestartSec", "RestartSeconds")
    assert analyze(misspelt, "verify", "--recursive-errors=no").returncode


@pytest.mark.parametrize("unit", [UNIT, PAGE], ids=["door", "page"])
def test_the_exposure_is_at_most_2_5(analyze, unit):
    done = analyze(unit, "security", "--offline=true", "--threshold=25")
    assert done.returncode == 0, done.stdout


def test_the_page_is_confined_as_the_door_is_but_for_the_settings():
    assert UNIT[UNIT.index("DevicePolicy=") :] in PAGE
    writable = [line for line in PAGE.splitlines() if line.startswith("ReadWritePaths")]
    assert writable == [f"ReadWritePaths={SERVICE_CONFIG.parent}"]


def test_the_unit_runs_the_installed_settings_and_leaves_the_cameras_in_reach():
    lines = UNIT.splitlines()
    assert f"ExecStart={PROGRAM} run --wait --config {SERVICE_CONFIG}" in lines
    assert {f"DeviceAllow=char-{kind} rw" for kind in ("video4linux", "media", "dma_heap")} <= {
        *lines
    }
    assert not [line for line in lines if line.startswith(("PrivateDevices", "ProcSubset"))]


def test_another_door_s_files_are_where_the_commands_look_for_them(monkeypatch):
    monkeypatch.delenv("RUNTIME_DIRECTORY", raising=False)
    monkeypatch.setattr(instances, "read_status", str)
    values = dict(line.split("=", 1) for line in OTHER_DOOR.splitlines() if "=" in line)
    door = instances.named("%i")
    assert values["ExecStart"] == f"{PROGRAM} run --wait --config {door.config}"
    assert door.status() == f"/run/{values['RuntimeDirectory']}/status.json"
