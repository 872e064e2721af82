"""The page, and a door for each settings file, for as long as the container runs."""

import signal
import sys
import threading
import time
from pathlib import Path

from edgeface import supervisor
from edgeface.container.app import keep_set_up
from edgeface.container.program import Program, stop
from edgeface.control.instances import Instance, on_this_board
from edgeface.control.status import status_path

TEND_EVERY_S = 0.5
EDGEFACE = (sys.executable, "-P", "-m", "edgeface")
# Training gives way to the door, and is the first to be killed for lack of memory.
HUMBLY = ("nice", "-n", "10", "choom", "-n", "500", "--")


def run_container(config: Path, listen: str) -> None:
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda number, _: signals.append(number))
    if supervisor.in_an_app():
        threading.Thread(target=keep_set_up, args=[config], daemon=True).start()
    page = Program("The page", [*HUMBLY, *EDGEFACE, "web", "--listen", listen], config, {})
    doors: dict[Instance, Program] = {}
    healthy = status_path().with_name("healthy")  # the Dockerfile's check looks at its age
    healthy.parent.mkdir(exist_ok=True)
    try:
        while not signals:
            wanted = on_this_board(config)
            stop([doors.pop(door) for door in doors.keys() - wanted])
            doors |= {door: _program(door) for door in wanted if door not in doors}
            for program in (programs := [*doors.values(), page]):
                program.tend()
            if all(program.is_well for program in programs):
                healthy.touch()
            else:
                healthy.unlink(missing_ok=True)
            time.sleep(TEND_EVERY_S)
    finally:
        stop([*doors.values(), page])


def _program(door: Instance) -> Program:
    assert door.config
    runtime = Path(f"{status_path().parent}-{door.name}") if door.name else status_path().parent
    runtime.mkdir(exist_ok=True)
    env = {
        "RUNTIME_DIRECTORY": str(runtime),
        "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0",  # systemd/edgeface.service says why
    }
    return Program(
        f"The door of {door.config.name}", [*EDGEFACE, "run", "--wait"], door.config, env
    )
