"""Is a member called a stranger because of how the picture was taken? Whole visits.

Each household has five members. The same people also visit another household, as strangers.
"""

import argparse
from collections import Counter

import cv2
import numpy as np

from edgeface.door.door import Door
from lab import needs
from lab.lights import AS_FILMED, PINK, black_where, cast, exposure, grey, jpeg, noise, then
from lab.tables import table
from lab.visits import Shot, household, pointing, read, swaying, told, watch

MEMBERS = 5


def turned(quarters):
    return lambda image, _: np.rot90(image, quarters)


def tilted(degrees):
    def tilt(image, face):
        turn = cv2.getRotationMatrix2D(face.centre, degrees, 1)
        return cv2.warpAffine(image, turn, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    return tilt


def stretched(times):
    return lambda image, _: cv2.resize(image, None, fx=times, fy=1)


def enlarged(image, face):
    """From a face of 24 px."""
    small = cv2.resize(
        image, None, fx=24 / face.side, fy=24 / face.side, interpolation=cv2.INTER_AREA
    )
    return cv2.resize(jpeg(60)(small, face), image.shape[1::-1])


BARE = {
    "as taken": AS_FILMED,
    "monochrome": grey,
    "upside down": turned(2),
    "upside down, monochrome": then(turned(2), grey),
    "upside down and mirrored": lambda image, _: image[::-1],
    "on its left side": turned(1),
    "on its right side": turned(3),
    "tilted by 60°": tilted(60),
    "tilted by 135°": tilted(135),
    "half as wide": stretched(0.5),
    "twice as wide": stretched(2),
    "JPEG quality 5": jpeg(5),
    "enlarged from 24 px": enlarged,
    "blue light": cast(1.2, 0.3, 0.1),
    "burnt out": then(grey, exposure(2.5)),
    "half behind a privacy mask": black_where(lambda across, _: across > 0.05),
}
MASKED = {
    "real masks": AS_FILMED,
    "real masks, monochrome": grey,
    "real masks, pink monochrome": PINK,
    "real masks, dim monochrome": then(grey, exposure(0.5), noise(3)),
    "real masks, upside down": turned(2),
}


def pointing_people() -> list[tuple[list, list[Shot]]]:
    return [(pointing(n, 1), [Shot(swaying(pointing(n, 2)))]) for n in range(1, 16)]


def padded(path):
    """MFR2's photos are tight crops."""
    return cv2.copyMakeBorder(read(path), 56, 56, 100, 100, cv2.BORDER_REPLICATE)


def masked_people(tuning: bool) -> list[tuple[list, list[Shot]]]:
    folders = sorted((needs.shared() / "faces/mfr2").iterdir())[0 if tuning else 1 :: 2]
    return [
        (
            [read(path) for path in sorted(folder.glob("bare*"))],
            [Shot(swaying([padded(path)])) for path in sorted(folder.glob("mask*"))],
        )
        for folder in folders
    ]


def rows(people: list[tuple[list, list[Shot]]], ways: dict):
    groups = [range(n, min(n + MEMBERS, len(people))) for n in range(0, len(people), MEMBERS)]
    models = [household(**{f"p{n}": people[n][0] for n in group}) for group in groups]
    for name, way in ways.items():
        own, other = Counter(), Counter()
        for number, (_, shots) in enumerate(people):
            for shot in shots:
                for counts, home in ((own, number // MEMBERS), (other, number // MEMBERS - 1)):
                    door = Door(models[home])
                    words = set(told(watch(door, shot.before(way) + shot.under(way))))
                    counts.update(words & {"stranger", "spoof"}, visits=1, silent=not words)
                    counts.update(named=f"p{number}" in words, turned=bool(door.turn))
                    counts["wrong"] += any(word[0] == "p" for word in words - {f"p{number}"})
        members = (own[key] for key in ("visits", "named", "stranger", "spoof", "silent", "turned"))
        yield name, *members, other["stranger"], other["silent"], own["wrong"] + other["wrong"]


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.checks.hard_pictures", description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="the other half of MFR2")
    tuning = parser.parse_args().tuning
    cv2.setNumThreads(1)
    header = (
        *("Picture", "Visits", "Members named", "`stranger`", "`spoof`", "No event"),
        *("Health asks for a turn", "Strangers: `stranger`", "No event", "Wrong names"),
    )
    print(table(header, [*rows(pointing_people(), BARE), *rows(masked_people(tuning), MASKED)]))


if __name__ == "__main__":
    main()
