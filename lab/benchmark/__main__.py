"""Measure edgeface beside its peers on this machine, and print the figures as Markdown.

    scripts/benchmark [SCENARIO...]

Use the Python that edgeface is installed in, with the weights fetched. The door clip is your own
(--clip and --gallery), or else the one of lab/door_clip.py, or else one made of the
ORL faces. Those, and the scenarios members, training, growth, photos and sorting, need the `demo`
extra.
"""

import argparse
import compileall
import os
import platform
import re
import sys
from pathlib import Path

import cv2

from edgeface import __version__
from edgeface.errors import EdgefaceError
from edgeface.model.weights import cache_folder, weights_folder, weights_installed
from lab import door_clip
from lab.benchmark.material import Material, write_orl_door
from lab.benchmark.scenarios import NAMES, PEER_NAMES, Scenarios
from lab.files import kept
from lab.needs import ROOT, SHARED


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "scripts/benchmark", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    add = parser.add_argument
    add("scenarios", nargs="*", metavar="SCENARIO", help=f"{', '.join(NAMES)}; default: all")
    add("--peers", nargs="*", choices=PEER_NAMES, default=list(PEER_NAMES), help="default: both")
    add("--dlib-python", metavar="FILE", help="a Python with face_recognition and OpenCV")
    add("--release", metavar="FILE", help="another version's edgeface, for the scenario commands")
    add("--clip", type=Path, metavar="FILE", help="a recording from your door")
    add("--gallery", type=Path, metavar="FOLDER", help="the people in it")
    add("--truth", type=Path, metavar="FILE", help='JSON: [{"person", "start_s", "end_s"}, ...]')
    add("--orl", action="store_true", help="use the ORL clip even if ../shared is there")
    add("--seconds", type=float, help="use only the start of the clip")
    add("--repeats", type=int, default=1, help="run edgeface this often and take the median")
    add("--training-scale", type=float, default=1, metavar="N", help="times the usual photos")
    add("--stored-visits", type=int, default=100_000, metavar="N", help="commands takes a fifth")
    add("--work", type=Path, default=cache_folder() / "benchmark", help="default: %(default)s")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenarios) - set(NAMES):
        parser.error(f"unknown scenario {unknown.pop()!r}; choose from {', '.join(NAMES)}")
    if bool(arguments.clip) != bool(arguments.gallery):
        parser.error("--clip and --gallery go together")
    return arguments


def choose_material(arguments: argparse.Namespace) -> Material:
    work = arguments.work
    if arguments.clip:
        return Material(work, arguments.clip, arguments.gallery, arguments.truth, arguments.seconds)
    if SHARED.is_dir() and not arguments.orl:
        door = kept(work / "pointing04", door_clip.build)
    else:
        door = kept(work / "orl", write_orl_door)
    files = door / "door.avi", door / "gallery", door / "truth.json"
    return Material(work, *files, arguments.seconds)


def describe(material: Material) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    facts = cpuinfo.read_text() if cpuinfo.exists() else ""
    models = re.findall(r"^(?:model name|Model)\s*: (.+)", facts, re.MULTILINE)  # a Pi's is last
    frames, fps, size = material.shape
    return (
        f"{models[-1] if models else platform.machine()}, {os.cpu_count()} cores. "
        f"edgeface {__version__}, Python {platform.python_version()}, OpenCV {cv2.__version__}. "
        f"Clip: {material.original.parent.name}/{material.original.name}, {size}, "
        f"{frames} frames at {fps:.0f} a second."
    )


def main() -> None:
    arguments = parse_arguments()
    cv2.setNumThreads(1)
    if not weights_installed() and not SHARED.is_dir():
        raise EdgefaceError("The weights are missing. Run `edgeface weights fetch`.")
    compileall.compile_dir(ROOT / "edgeface", quiet=2)  # as the installer does for the service
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.environ.pop("PYTHONPATH", None)  # or another release's command would run this checkout
    os.environ.update(
        EDGEFACE_WEIGHTS=str(weights_folder() if weights_installed() else SHARED / "weights"),
        XDG_CACHE_HOME=str(arguments.work.absolute() / "cache"),
    )
    pythons = {"usual": sys.executable, "dlib": arguments.dlib_python}
    peers = {peer: pythons[peer] for peer in arguments.peers if pythons[peer]}
    material = choose_material(arguments)
    scenarios = Scenarios(material, peers, max(1, arguments.repeats), arguments.training_scale)
    scenarios.stored_visits, scenarios.release = arguments.stored_visits, arguments.release
    scenarios.report.notes.append(describe(material))
    if "dlib" in arguments.peers and "dlib" not in peers:
        scenarios.report.notes.append("face_recognition was skipped: no --dlib-python was given.")
    try:
        for name in arguments.scenarios or NAMES:
            print(f"Measuring {name}", file=sys.stderr)
            getattr(scenarios, name)()
    finally:  # a long run that is cut short still shows what it has
        print(scenarios.report)


if __name__ == "__main__":
    try:
        main()
    except (EdgefaceError, OSError) as error:
        sys.exit(f"benchmark: {error}")
