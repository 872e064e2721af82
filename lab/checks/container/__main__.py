"""Build the image, and use it as its guide says: with Compose, and as a Home Assistant app.

    sudo .venv/bin/python -m lab.checks.container PYTHON_WITH_HOME_ASSISTANT [--pictures FOLDER]

Needs podman, runc, mmdebstrap, iproute2, iptables, containernetworking-plugins, docker-compose,
and what the tests need. That Python also needs av and home-assistant-frontend. After the build,
everything runs in a network namespace of its own, which has no route out.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from lab.checks.container import image
from lab.checks.container.as_an_app import AsAnApp
from lab.checks.container.with_compose import WithCompose
from lab.checks.guest.__main__ import steps_of

STORIES = {"compose": WithCompose, "app": AsAnApp}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python")
    parser.add_argument("--pictures", type=Path, help="a folder for pictures of the screens")
    parser.add_argument("--only", choices=STORIES)
    parser.add_argument("--built", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.built:
        image.build()
        os.execvp("unshare", ["unshare", "--net", *sys.orig_argv, "--built"])
    links = subprocess.check_output(["ip", "-oneline", "link", "show", "up"], text=True)
    assert not links, "This needs a new network namespace."
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    for name in [options.only] if options.only else STORIES:
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            for step in steps_of(STORIES[name](Path(folder), stack, options)):
                step()
                print(f"ok: {step.__name__.replace('_', ' ')}", flush=True)


if __name__ == "__main__":
    main()
