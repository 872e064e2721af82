"""Score a recipe on ORL's people, who walk up to the demo's porch in households of five.

Photos 1-6 are enrolled and 7-10 come to the door. Everybody visits every household once.
"""

import argparse
import sys
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

import cv2

from edgeface.demo import household
from edgeface.demo.clip import FPS, SIZE, VISIT_S, Walk, door_view, through_a_sensor
from edgeface.demo.orl import COHORT_PEOPLE, FREE_PEOPLE, orl_photo
from edgeface.door.door import Door
from edgeface.gallery.collect import collect
from edgeface.gallery.folders import scan_gallery
from edgeface.gallery.reader import Reader
from edgeface.media.frame import Frame
from edgeface.model.identify import identify
from edgeface.model.model import Model
from edgeface.model.pipeline import Pipeline
from edgeface.model.weights import choose_recipe, pipeline_for
from edgeface.training.cohort import built_in_cohort
from edgeface.training.train import fit_model
from lab.checks.door_clips import score
from lab.tables import table

MEMBERS = 5
COUNTS = ("members", "named", "strangers", "stranger", "wrong name", "member called stranger")


def trained(pipeline: Pipeline, people: tuple[int, ...], tuning: bool) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        household.write_gallery(Path(folder), members={each: f"s{each}" for each in people})
        gallery = scan_gallery(Path(folder))
        reader = Reader(gallery, pipeline)
        takes = {who: reader.takes(own, {}, True) for who, own in gallery.members.items()}
    cohort = built_in_cohort(pipeline.recipe)[len(COHORT_PEOPLE) if tuning else 0 :]
    samples = collect(pipeline.recipe.embedder, takes, []).samples
    return fit_model(pipeline, samples, cohort=cohort)[0]


@cache
def filmed(person: int) -> list[bytes]:
    walk = [Walk(person, None, household.DOOR_PHOTOS, 0)]
    views = (door_view(walk, index / FPS) for index in range(round(VISIT_S * FPS)))
    return [cv2.imencode(".jpg", image)[1].tobytes() for image in through_a_sensor(views)]


def at_the_door(model: Model, person: int, name: str | None, verbose: bool) -> Counter:
    door = Door(model)
    frames = (Frame.of_jpeg(jpeg, SIZE, index / FPS) for index, jpeg in enumerate(filmed(person)))
    events = [event for frame in frames for event in door.step(frame)] + door.close()
    if verbose:
        print(f"s{person}", *events, sep="\n  ", file=sys.stderr)
    counts, _ = score(events, [{"person": name, "start_s": 0, "end_s": VISIT_S}])
    counts["members" if name else "strangers"] += 1
    counts["extra visits"] = max(0, counts["visits"] - 1)
    return counts


def in_photos(model: Model, person: int, name: str | None) -> Counter:
    counts = Counter()
    for photo in household.DOOR_PHOTOS:
        counts["members" if name else "strangers"] += 1
        for face in identify(model, Frame.of_image(orl_photo(person, photo)))[:1]:
            if face.person:
                counts["named" if face.person.name == name else "wrong name"] += 1
            elif face.outcome == "stranger":
                counts["member called stranger" if name else "stranger"] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser("python -m lab.checks.orl_walks", description=__doc__)
    parser.add_argument("--recipe", default="dct")
    parser.add_argument("--tuning", action="store_true", help="people 1-15, and none in the cohort")
    parser.add_argument("--verbose", action="store_true", help="print every event")
    options = parser.parse_args()
    pipeline = pipeline_for(choose_recipe(options.recipe))
    people = COHORT_PEOPLE[: len(FREE_PEOPLE)] if options.tuning else FREE_PEOPLE
    walks, photos = Counter(), Counter()
    for start in range(0, len(people), MEMBERS):
        members = tuple(people[start : start + MEMBERS])
        model = trained(pipeline, members, options.tuning)
        for person in people:
            name = f"s{person}" if person in members else None
            walks.update(at_the_door(model, person, name, options.verbose))
            photos.update(in_photos(model, person, name))
    header = ("", "Members", "Named", "Strangers", "Announced", "Wrong names")
    rows = [
        ("Walks", *(walks[each] for each in COUNTS), walks["visits"], walks["extra visits"]),
        ("Single photos", *(photos[each] for each in COUNTS), "-", "-"),
    ]
    print(table((*header, "Members called stranger", "Visits", "Of those, extra"), rows))


if __name__ == "__main__":
    main()
