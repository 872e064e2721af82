"""Do the aarch64 wheels decide as this machine's do? It shows correctness, and nothing of speed.

A member and a stranger from a door clip are watched twice with one model: here, and under
qemu-user with Bookworm's Python, numpy and OpenCV. Needs root, ../shared, and Debian's qemu-user
and mmdebstrap.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from edgeface.demo.clip import FPS, write_mjpeg
from edgeface.model.weights import cache_folder, weights_folder
from edgeface.vision.pinned import NETWORKS
from lab import door_clip, lock, needs
from lab.files import kept
from lab.rig import scenes

PROCESSORS = {"pi5": "cortex-a76", "pi4": "cortex-a72"}  # only the first has half precision
SIDE_BY_SIDE_S = (59, 61.4)
MIN_COSINE, MAX_SCORE_DIFFERENCE = 0.9999, 0.05
VARYING = ("event_id", "visit_id", "time", "score")
EMBED = """
import json, pathlib, platform, sys, numpy
from edgeface.vision.sface import SFace
sface = SFace(pathlib.Path(sys.argv[1]).read_bytes())
embeddings = [sface.extract(face).tolist() for face in numpy.load(sys.argv[2])]
print(json.dumps([platform.machine(), embeddings]))
"""


def unpack_debian(folder: Path) -> None:
    packages = "--include=python3.11,libstdc++6,zlib1g"
    command = [needs.program("mmdebstrap"), "--variant=extract", "--arch=arm64", packages]
    subprocess.run([*command, "bookworm", folder], check=True)


def unpack_wheels(folder: Path) -> None:
    wanted = [str(each) for each in lock.locked("3.11")]
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder]
    command += [f"--platform=manylinux_2_{glibc}_aarch64" for glibc in range(17, 37)]
    command += ["--python-version=3.11", "--only-binary=:all:", "--no-deps"]
    subprocess.run([*command, *wanted], check=True)


def prepare(folder: Path) -> None:
    door_clip.write_gallery(folder / "gallery", 0)
    subprocess.run([needs.EDGEFACE, "train", "gallery", "-o", "model"], cwd=folder, check=True)
    visits, indices = door_clip.visits_of(0), range(*(round(s * FPS) for s in SIDE_BY_SIDE_S))
    drawn = ((door_clip.draw(door_clip.room(), visits, index / FPS), index) for index in indices)
    write_mjpeg(folder / "door.avi", (door_clip.film(*each, seed=0) for each in drawn))
    (folder / "config.yaml").write_text("model: model\nsource: door.avi\n")
    np.save(folder / "faces.npy", [scenes.portrait(each)[34:146, 19:131] for each in range(2)])


def answers(python: list, folder: Path) -> tuple[str, list, list[dict]]:
    """The kind of machine, its embeddings of the same pixels, and its events."""

    def lines(*arguments: object) -> list:
        output = subprocess.check_output([*python, *arguments], cwd=folder)
        return [json.loads(line) for line in output.splitlines()]

    sface = weights_folder() / NETWORKS["sface"].file_name
    [(machine, embeddings)] = lines("-c", EMBED, sface, "faces.npy")
    return machine, embeddings, lines("-m", "edgeface", "run", "--config", "config.yaml")


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.checks.aarch64", description=__doc__)
    parser.add_argument("--board", choices=PROCESSORS, default="pi5")
    parser.add_argument("--work", type=Path, default=cache_folder() / "aarch64")
    options = parser.parse_args()
    needs.use_weights()
    debian = kept(options.work.absolute() / "debian", unpack_debian)
    wheels = kept(options.work.absolute() / "wheels", unpack_wheels)
    emulated = [needs.program("qemu-aarch64"), "-L", debian, "-cpu", PROCESSORS[options.board]]
    emulated += [
        "-E",
        f"PYTHONPATH={needs.ROOT}{os.pathsep}{wheels}",
        debian / "usr/bin/python3.11",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        prepare(folder := Path(scratch))
        _, our_embeddings, ours = answers([sys.executable], folder)
        machine, their_embeddings, theirs = answers(emulated, folder)

    cosine = np.multiply(our_embeddings, their_embeddings).sum(axis=1).min()
    print(f"Lowest cosine between embeddings here and on {machine}: {cosine:.7f}")
    for place, events in (("Here", ours), (machine, theirs)):
        for event in events:
            print(place, {key: event[key] for key in event if key not in VARYING[:3]})
    assert machine == "aarch64" and cosine > MIN_COSINE
    assert {event["event_type"] for event in ours} >= {"recognized", "stranger"}
    for here, there in zip(ours, theirs, strict=True):
        assert here | dict.fromkeys(VARYING) == there | dict.fromkeys(VARYING)
        assert abs((here["score"] or 0) - (there["score"] or 0)) < MAX_SCORE_DIFFERENCE
    print("The same decisions.")


if __name__ == "__main__":
    main()
