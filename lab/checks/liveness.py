"""Whole visits of prints and of live people through the real door, in many lights.

NUAA is a folder with ClientRaw and ImposterRaw, of the NUAA Photograph Imposter Database (Tan, Li,
Liu and Jiang 2010). Its figures are on people whom nothing was tuned on, unless you give --tuning.
"""

import argparse
import sys
from collections import Counter, defaultdict
from pathlib import Path

import cv2

from edgeface.door.door import Door
from lab import lfw, needs
from lab.lights import AS_FILMED, BLACK_FRAME, LIGHTS, grey, near_and_far
from lab.tables import table
from lab.visits import EMPTY_S, FPS, STAY_S, Shot, household, pointing, read, swaying, told, watch

NUAA_PEOPLE = {True: (2, 6, 10, 14), False: (4, 8, 12, 16)}  # by whether they are for tuning
VISITS_PER_RECORDING = 8  # at most
LONGEST_SWAP_S = 8
MAIN_LIGHTS = ("as filmed", "warm", "monochrome", "pink monochrome")
# Of LFW's regulars; model-labelled.
DARKER_SKIN = (
    *("Colin_Powell", "Condoleezza_Rice", "Halle_Berry", "Kofi_Annan", "Muhammad_Ali"),
    *("Serena_Williams", "Tiger_Woods", "Venus_Williams"),
)


def recordings(folder: Path) -> list[list]:
    """A file's first four fields name its recording, and the last is its frame."""
    found = defaultdict(list)
    for path in sorted(folder.glob("*.jpg"), key=lambda path: int(path.stem.split("_")[-1])):
        found[path.stem.rpartition("_")[0]].append(read(path))
    return [found[name] for name in sorted(found)]


def stays(recording: list) -> list[list]:
    length = STAY_S * FPS
    step = max(length, len(recording) // VISITS_PER_RECORDING)
    return [recording[n : n + length] for n in range(0, len(recording) - length + 1, step)]


class Member:
    """Enrolled alone, from the prints too, so that only liveness can refuse them."""

    def __init__(self, gallery: list, live: list[list], prints: list[list] = ()) -> None:
        self.model = household(member=[*gallery, *(each[len(each) // 2] for each in prints)])
        self.live, self.prints = list(map(Shot, live)), list(map(Shot, prints))


def nuaa_member(nuaa: Path, person: int) -> Member:
    live, prints = (
        recordings(nuaa / kind / f"{person:04}") for kind in ("ClientRaw", "ImposterRaw")
    )
    gallery = [image for each in live for image in each[:: len(each) // 3]]
    return Member(gallery, [stay for each in live for stay in stays(each)], prints)


def pointing_member(person: int) -> Member:
    series = [pointing(person, number) for number in (1, 2)]
    return Member(series[0], [swaying(images) for images in series])


def lfw_member(folder: Path) -> Member:
    photos = [read(path) for path in sorted(folder.iterdir())]
    return Member(photos[::2], [swaying([photo]) for photo in photos[1::2]])


def tally(visits) -> Counter:
    return Counter(word for events in visits for word in {*told(events), "visits"})


def live_visits(members: list[Member], light) -> Counter:
    return tally(shot.visit(each.model, light) for each in members for shot in each.live)


def share(counts: Counter, word: str) -> str:
    return f"{counts[word]} of {counts['visits']}"


def by_light(nuaa: list[Member], others: list[Member], names: list[str]) -> str:
    rows = []
    for name in names:
        light = LIGHTS[name]
        prints = tally(shot.visit(each.model, light) for each in nuaa for shot in each.prints)
        live = live_visits(nuaa, light), live_visits(others, light)
        both = live[0] + live[1]
        named = share(prints, "member"), prints["spoof"], *(share(n, "member") for n in live)
        rows.append((name, *named, both["spoof"]))
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = "Light", "Prints named", "Prints `spoof`", "NUAA live named", "Pointing'04 named"
    return table((*header, "Live `spoof`"), rows)


def swaps(nuaa: list[Member], name: str) -> tuple:
    """A print takes the place of a member who has been named, with no gap."""
    light, swap_s, kept_s = LIGHTS[name], EMPTY_S + STAY_S, []
    for member in (each for each in nuaa if each.live):
        for number, shot in enumerate(member.prints):
            live, held = member.live[number % len(member.live)], shot.under(light)
            pictures = (
                live.before(light) + live.under(light) + ((held + held[::-1]) * 2)[: 15 * FPS]
            )
            times_s = [e.source_time_s for e in watch(Door(member.model), pictures) if e.person]
            if times_s and times_s[0] < swap_s:
                kept_s.append(times_s[-1] - swap_s)
    in_time = sum(each <= LONGEST_SWAP_S for each in kept_s)
    return name, f"{in_time} of {len(kept_s)}", f"{max(kept_s):.1f} s"


def by_day(nuaa: list[Member]) -> str:
    """The scene before has colour, and nothing black. A live recording is a flawless picture."""
    ways = (
        ("A grey print that fills the picture", "prints", grey),
        ("A live recording in grey that fills the picture", "live", grey),
        ("A grey print in a coloured scene", "prints", near_and_far(grey, AS_FILMED)),
        ("A live recording in a black frame", "live", BLACK_FRAME),
    )
    rows = []
    for name, kind, light in ways:
        counts = tally(
            watch(Door(member.model), shot.before(AS_FILMED) + shot.under(light))
            for member in nuaa
            for shot in getattr(member, kind)
        )
        rows.append((name, share(counts, "member"), counts["spoof"]))
    return table(("By day", "Named", "`spoof`"), rows)


def by_skin(tuning: bool) -> str:
    darker = [needs.shared() / "faces/lfw/regulars" / name for name in DARKER_SKIN]
    lighter = [folder for folder in lfw.regulars(tuning) if folder not in darker][: 2 * len(darker)]
    groups = [list(map(lfw_member, folders)) for folders in (darker, lighter)]
    rows = []
    for name in MAIN_LIGHTS[:3]:
        counts = [  # with no scene before them, since many photos have black borders of their own
            tally(watch(Door(m.model), shot.under(LIGHTS[name])) for m in group for shot in m.live)
            for group in groups
        ]
        rows.append((name, *(cell for n in counts for cell in (share(n, "member"), n["spoof"]))))
    return table(("LFW", "Darker skin: named", "`spoof`", "Others: named", "`spoof`"), rows)


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.checks.liveness", description=__doc__)
    parser.add_argument("nuaa", type=Path, metavar="NUAA")
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument(
        "--lights", nargs="+", choices=LIGHTS, help="only these, and no other table"
    )
    options = parser.parse_args()
    people = NUAA_PEOPLE[options.tuning]
    if not all((options.nuaa / "ImposterRaw" / f"{person:04}").is_dir() for person in people):
        needs.missing(f"a folder with NUAA's ClientRaw and ImposterRaw, for the people {people}")
    cv2.setNumThreads(1)
    nuaa = [nuaa_member(options.nuaa, person) for person in people]
    others = [pointing_member(person) for person in range(1, 16)]
    print(by_light(nuaa, others, options.lights or list(LIGHTS)), end="\n\n")
    if not options.lights:
        header = "A print in the member's place", f"Name gone in {LONGEST_SWAP_S} s", "Longest"
        print(table(header, [swaps(nuaa, name) for name in MAIN_LIGHTS]), end="\n\n")
        print(by_day(nuaa), by_skin(options.tuning), sep="\n\n")


if __name__ == "__main__":
    main()
