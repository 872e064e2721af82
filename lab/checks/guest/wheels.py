"""The disk that stands in for the package index."""

import shutil
import subprocess
import sys
import tomllib

from lab import lock
from lab.checks.guest.board import RELEASE
from lab.needs import ROOT

PYTHONS = {"bookworm": "3.11", "trixie": "3.13"}
APTS_NUMPY = {
    "bookworm": ["numpy==1.24.2", "--constraint", ROOT / "scripts/numpy1-constraints.txt"],
    "trixie": ["numpy==2.2.4"],
}
NOT_AT_THE_DOOR = "/(tests|scipy|sklearn|matplotlib|fontTools|huggingface_hub|narwhals|lexers)/"


def pack_wheels(suite, image):
    """It also holds the release's libraries unpacked, which saves emulating that twice."""
    wheels, libraries = image / "wheels", image / "wheels/libraries"
    released = subprocess.check_output(["git", "show", f"{RELEASE}:pyproject.toml"], cwd=ROOT)
    old, new = map(_requirements, (released.decode(), (ROOT / "pyproject.toml").read_text()))

    def pip(*words):
        options = ["-qq", "--only-binary=:all:", "--python-version", PYTHONS[suite]]
        subprocess.run([sys.executable, "-m", "pip", *words, *options], check=True)

    pip("download", "--dest", wheels, *old, *new)  # the newest, so the installer can choose wrongly
    pip("download", "--dest", wheels, *old, *new, *APTS_NUMPY[suite])
    pip("download", "--dest", wheels, "--no-deps", *map(str, lock.locked(PYTHONS[suite])))
    shutil.rmtree(libraries, ignore_errors=True)
    from_wheels = ["--no-index", "--find-links", wheels, "--no-compile"]
    pip("install", "--target", libraries, *from_wheels, *old, *APTS_NUMPY[suite])
    for folder in libraries.glob("numpy*"):  # apt's is the one to use
        shutil.rmtree(folder)
    subprocess.run([sys.executable, "-m", "compileall", "-qq", "-x", NOT_AT_THE_DOOR, libraries])
    subprocess.run(["mkfs.ext4", "-q", "-d", wheels, image / "wheels.disk", "2G"], check=True)


def _requirements(pyproject):
    project = tomllib.loads(pyproject)
    return project["project"]["dependencies"] + project["build-system"]["requires"]
