"""Follow the set-up guide in a Debian guest: real systemd, sshd, sudo and a virtual V4L2 camera.

    sudo .venv/bin/python -m lab.checks.guest bookworm|trixie FOLDER [--accelerator kvm]

FOLDER keeps the guest's disk between runs, and `wheels.disk`: delete that when the dependencies
change. Needs qemu-system-x86, mmdebstrap, dpkg-dev, git's history, and the faces and weights that
the tests use. Emulated on an idle core, allow half an hour.
"""

import argparse
import subprocess
import tempfile
import time
from pathlib import Path

from lab.checks.guest.board import Board
from lab.checks.guest.by_page import ByPage
from lab.checks.guest.by_terminal import ByTerminal
from lab.checks.guest.machine import ACCELERATORS, booted
from lab.checks.guest.wheels import PYTHONS, pack_wheels

STORIES = {"terminal": ByTerminal, "page": ByPage}


def steps_of(story):
    """In the order in which they are written, since each builds on the one before."""
    return [getattr(story, name) for name in vars(type(story)) if not name.startswith("_")]


def take(step, guest):
    started_s = time.monotonic()
    try:
        step()
    except Exception:
        print(guest.attempt("sudo journalctl --unit 'edgeface*' --lines 60")[1])
        raise
    title = step.__name__.replace("_", " ")
    print(f"ok: {title} ({time.monotonic() - started_s:.0f} s)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("suite", choices=PYTHONS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--accelerator", choices=ACCELERATORS, default="tcg")
    parser.add_argument("--only", choices=STORIES)
    arguments = parser.parse_args()
    image = arguments.folder.resolve() / arguments.suite
    if not (image / "disk").exists():
        subprocess.run([Path(__file__).with_name("image"), arguments.suite, image], check=True)
    if not (image / "wheels.disk").exists():
        pack_wheels(arguments.suite, image)
    with tempfile.TemporaryDirectory() as laptop, booted(image, arguments.accelerator) as guest:
        board = Board(guest, Path(laptop))
        board.prepare()
        names = [arguments.only] if arguments.only else STORIES
        steps = [step for name in names for step in steps_of(STORIES[name](board))]
        for step in steps:
            take(step, guest)
    print(f"{len(steps)} passed, 0 failed")


if __name__ == "__main__":
    main()
