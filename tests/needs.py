"""What some tests need from the machine. Without it they skip, except in CI, where they fail."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"
EDGEFACE = str(Path(sys.executable).with_name("edgeface"))  # the installed command


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def program(name):
    search = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"])
    return shutil.which(name, path=search) or missing(f"the program {name}")


def shared():
    return SHARED if SHARED.is_dir() else missing("the face sets and weights in ../shared")
