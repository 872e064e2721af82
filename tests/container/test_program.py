import sys

import pytest

from edgeface.container import program
from edgeface.container.program import Program
from lab.rig.mosquitto import wait_for

# It notes each start, and then does what its settings file says.
SCRIPT = """
import pathlib, signal, sys, time
from edgeface.systemd import notify
config = pathlib.Path(sys.argv[2])
signal.signal(signal.SIGTERM, signal.SIG_IGN)
signal.signal(signal.SIGABRT, signal.SIG_IGN)
with config.with_name("starts").open("a") as starts:
    starts.write(".")
while (order := config.read_text()) in ("run", "hang", ""):
    notify("WATCHDOG=1" if order == "run" else "STATUS=busy")
    time.sleep(0.02)
sys.exit(int(order))
"""


@pytest.fixture
def door(tmp_path, monkeypatch):
    for name, seconds in {"WATCHDOG_S": 1, "RESTART_S": 0, "STOP_S": 0.1}.items():
        monkeypatch.setattr(program, name, seconds)
    (config := tmp_path / "config").write_text("run")
    door = Program("The door", [sys.executable, "-c", SCRIPT], config, {})
    door.order, door.starts = config.write_text, lambda: len((tmp_path / "starts").read_text())
    door.until = lambda condition: wait_for(lambda: door.tend() or condition())
    door.until(lambda: door.is_well)
    yield door
    process = door._process
    program.stop([door])
    assert process.wait(10) is not None  # though it ignores the request


@pytest.mark.parametrize("fault", ["hang", "1", "0"])
def test_a_door_that_hangs_or_ends_is_started_again(door, fault):
    door.order(fault)
    door.until(lambda: not door.is_well and not door._process)
    door.order("run")
    door.until(lambda: door.is_well and door.starts() == 2)


def test_broken_settings_are_tried_again_only_when_they_change(door):
    door.order("78")
    door.until(lambda: door.starts() == 2 and not door._process)
    for _ in range(3):
        door.tend()
        assert not door._process and not door.is_well
    door.order("run")
    door.until(lambda: door.is_well and door.starts() == 3)
