"""Are people without a face announced, and nothing else? Whole scenes through the real door."""

import time
from itertools import chain, repeat

import cv2
import numpy as np

from edgeface.door.door import Door
from edgeface.media.frame import Frame
from lab import callers
from lab.callers import STAYS_S, empty_room, events_of, placed, room
from lab.tables import table
from lab.visits import FPS, household, pointing, swaying

WEATHERS = {"wind": callers.wind, "rain": callers.rain, "headlights": callers.headlights}
TEN_MINUTES = 600 * FPS


def before_a_hedge(image, time_s):
    return cv2.copyTo(image, callers.outline(image), callers.hedge(time_s))


def six_people(name, weather):
    events = events_of(room(), weather)
    times_s = [each.source_time_s for each in events if each.event_type == "waiting"]
    counts = [sum(start <= each <= end for each in times_s) for start, end in STAYS_S]
    others = sum(each.event_type not in ("waiting", "left") for each in events)
    return name, counts.count(1), counts.count(0), len(times_s) - sum(map(bool, counts)) + others


def nobody():
    for name, weather in WEATHERS.items():
        yield f"Ten minutes of {name}", len(events_of(repeat(empty_room(), TEN_MINUTES), weather))
    for name, weather in WEATHERS.items():
        coats = (
            (placed(empty_room(), each, 5 * np.sin(n / 4)) for n in range(TEN_MINUTES // 6))
            for each in range(6)
        )
        yield f"Six swaying coats, in {name}", sum(len(events_of(each, weather)) for each in coats)
    for seconds in (3, 6, 12):
        walks = (
            chain(repeat(empty_room(), 15), callers.passing(each, seconds)) for each in range(6)
        )
        yield f"Six passers-by, across in {seconds} s", len(events_of(chain(*walks)))


def cpu_ms(model, images) -> float:
    jpegs = [cv2.imencode(".jpg", image)[1] for image in images]
    door, began_s = Door(model), time.process_time()
    for number, jpeg in enumerate(jpegs):
        door.step(Frame.of_jpeg(jpeg, callers.SIZE, number / FPS))
    return 1000 * (time.process_time() - began_s)


def cost():
    """Each of the six stays, beside a member who stays as long before the same camera."""
    faceless = named = 0.0
    for person, (start_s, end_s) in enumerate(STAYS_S, 1):
        model = callers.with_bodies(household(ada=pointing(person, 1)))
        stay = [cv2.resize(e, callers.SIZE) for e in _wide(pointing(person, 2), end_s - start_s)]
        before = [empty_room()] * FPS
        faceless += min(cpu_ms(model, [*before, *room(start_s, end_s)]) for _ in range(3))
        named += min(cpu_ms(model, before + stay) for _ in range(3))
    return f"CPU of a visit: {faceless / 6:.0f} ms without a face, {named / 6:.0f} ms named"


def _wide(images, seconds):
    """Each pose is held for 2 s."""
    padded = [cv2.copyMakeBorder(each, 0, 0, 66, 66, cv2.BORDER_REPLICATE) for each in images]
    return swaying([each for each in padded for _ in range(FPS)], seconds)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    lights = {"as filmed": callers.calm, "grey with noise": callers.grey_noise, **WEATHERS}
    rows = [six_people(*each) for each in (lights | {"before a hedge": before_a_hedge}).items()]
    print(table(("Six people", "Announced once", "Missed", "Further alerts"), rows), flush=True)
    print(table(("Nobody calls", "Events"), list(nobody())), cost(), sep="\n\n")
