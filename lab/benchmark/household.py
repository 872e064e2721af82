"""How long an edit takes, from typing the command until the running door has the change."""

import json
import shutil
import subprocess
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import cv2
import numpy as np

from edgeface.demo.orl import orl_photo
from lab.benchmark.material import write_phone_gallery
from lab.benchmark.report import Report
from lab.files import kept
from lab.needs import EDGEFACE
from lab.rig.running import Running

LIMITS_S = {"add five phone photos": 2, "rename": 1, "remove": 1}


def measure(report: Report, work: Path, repeats: int, sizes: tuple[int, ...] = (5, 50)) -> None:
    newcomer = kept(work / "phone-5", partial(write_phone_gallery, count=5)) / "member 1"
    for members in sizes:
        gallery = kept(work / f"household-{members}", partial(_write_gallery, members=members))
        shutil.rmtree(door := work / "edited", ignore_errors=True)
        door.mkdir()
        model, config = door / "model.edgeface", door / "config.yaml"
        config.write_text(
            json.dumps(
                {"model": model.name, "source": "/dev/no-camera", "visits": {"enabled": True}}
            )
        )
        _elapsed_s("train", gallery, "-o", model)
        edits = ("add", "New", newcomer), ("rename", "New", "Newer"), ("remove", "Newer")
        times_s = defaultdict(list)
        with Running(door, "--config", config) as service:
            service.status(lambda status: status.model)
            for _ in range(repeats):
                for name, words in zip(LIMITS_S, edits, strict=True):
                    times_s[name].append(_elapsed_s("people", *words, "--config", config, "--yes"))
                times_s["train"].append(_elapsed_s("train", gallery, "-o", door / "other"))
        for name, limit_s in LIMITS_S.items():
            what, took_s = f"With {members} members: {name}", median(times_s[name])
            report.target(what, took_s, " s", at_most=limit_s)
        report.target(f"With {members} members: train afresh", median(times_s["train"]), " s")


def _write_gallery(folder: Path, members: int) -> None:
    """ORL has too few people, so the rest are blends of two."""
    for member in range(members):
        (folder / f"member {member}").mkdir(parents=True)
        for photo in range(1, 6):
            people = {2 + member % 39, 2 + (member + member // 39 * 7) % 39}
            face = np.mean([orl_photo(person, photo) for person in people], axis=0)
            cv2.imwrite(str(folder / f"member {member}/{photo}.png"), face.astype(np.uint8))


def _elapsed_s(*words: object) -> float:
    started_s = time.monotonic()
    subprocess.run([EDGEFACE, *map(str, words)], check=True, capture_output=True)
    return time.monotonic() - started_s
