"""Sorting an album, training on group photos, and relatives at the door.

    python -m lab.checks.albums FAMILIES [--tuning]

FAMILIES is `data/train` of Families in the Wild (Robinson et al. 2018), which may not be passed
on. What is found in its photos is kept in the folder `lab` of edgeface's cache. Delete that after a
change to how faces are found.
"""

import argparse
import pickle
import tempfile
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np

from edgeface.gallery.collect import collect
from edgeface.gallery.extract import Shot, faces_in_file, shots_in
from edgeface.gallery.parallel import in_parallel
from edgeface.gallery.reader import Take
from edgeface.gallery.samples import Sample, Samples
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import cache_folder, pipeline_for
from edgeface.sorting.faces import Appearance
from edgeface.sorting.groups import Group, group_faces
from edgeface.sorting.relatives import likely_relatives
from edgeface.training.train import fit_model
from edgeface.vision.quality import Quality
from lab import albums, lfw, needs
from lab.files import kept
from lab.tables import table

FOLDS = 3


@dataclass(frozen=True, eq=False)
class Seen:
    """A photo as the product sees it, with the label of each face that it found."""

    people: list[str]
    shot: Shot
    labels: list[str | None]


def look_at(sets: dict[str, list[albums.Photo]], name: str, pipeline: Pipeline) -> list[list[Seen]]:
    def look(photo: albums.Photo) -> Seen:
        with tempfile.TemporaryDirectory() as folder:
            file = photo.write(Path(folder))
            (shot,), (_, faces) = shots_in(pipeline, file, 0), next(faces_in_file(pipeline, file))
        shot = replace(shot, file=Path(photo.name), digest=photo.name)
        return Seen(photo.people, shot, [photo.person_at(face.box) for face in faces])

    def make(path: Path) -> None:
        seen = [list(in_parallel(look, photos)) for photos in sets.values()]
        path.write_bytes(pickle.dumps([[vars(each) for each in album] for album in seen]))

    content = kept(cache_folder() / "lab" / f"albums-{name}.pickle", make).read_bytes()
    return [[Seen(**each) for each in album] for album in pickle.loads(content)]


def sort(album: list[Seen]) -> list[tuple[Group, Counter]]:
    """Each group, with how many of its faces have each label."""
    labels = {}
    for each in album:
        file, mark = each.shot.file, each.shot.fingerprint
        for face, label in zip(each.shot.sightings, each.labels, strict=True):
            features = face.variants[0] if face.weight else None
            labels[Appearance(file, (file,), features, frozenset([file.name]), mark)] = label
    groups = group_faces(list(labels)).groups
    counts = (Counter(filter(None, map(labels.get, group.appearances))) for group in groups)
    return [(group, count) for group, count in zip(groups, counts, strict=True) if count]


def sorting_row(title: str, sets: list[list[Seen]]) -> list[object]:
    total = Counter()
    for album in sets:
        faces, together = Counter(who for each in album for who in each.people), Counter()
        for _, labels in sort(album):
            ((who, count),) = labels.most_common(1)
            total.update(grouped=labels.total(), own=count)
            together[who] = max(together[who], count)
        for who in (who for who in faces if faces[who] > 1):
            total.update(people=1, faces=faces[who], together=together[who])
    own, together = total["own"] / total["grouped"], total["together"] / total["faces"]
    return [title, total["people"], total["faces"], f"{own:.1%}", f"{together:.1%}"]


def filing_row(title: str, sets: list[list[Seen]], share: float, crops: bool) -> list[object]:
    """Group photos under everybody in them. With `crops`, each that is asked for is added."""
    total, embedder = Counter(), recipe_named("sface").embedder
    for number, album in enumerate(sets):
        everybody = sorted({who for each in album for who in each.people})
        chosen = Random(number).sample(everybody, max(1, round(share * len(everybody))))
        takes = {
            Person(who, who): [Take(s.shot.file, [s.shot]) for s in album if who in s.people]
            for who in chosen
        }
        found = collect(embedder, takes, [])
        asked = set()
        while crops and (person := next((p for p in found.unsettled if p not in asked), None)):
            asked.add(person)
            takes[person] += _cropped(album, found.unsettled[person].path, person.id)
            found = collect(embedder, takes, [])
        total["crops"] += len(asked)
        labels = {
            id(face.variants): label
            for each in album
            for face, label in zip(each.shot.sightings, each.labels, strict=True)
        }
        for person, own in found.samples.members.items():
            right = sum(labels[id(sample.variants)] == person.id for sample in own)
            total["stopped" if not own else "right" if 2 * right > len(own) else "wrong"] += 1
    counts = [total[key] for key in ("right", "stopped", "wrong")]
    return [title, sum(counts), total["crops"], *(f"{each / sum(counts):.1%}" for each in counts)]


def _cropped(album: list[Seen], file: Path, who: str) -> list[Take]:
    seen = next(each for each in album if each.shot.file == file)
    if who not in seen.labels:
        return []
    face, name = seen.shot.sightings[seen.labels.index(who)], Path(f"{file}-{who}")
    return [Take(name, [Shot(name, 0.0, [replace(face, incidental=False)], fingerprint=1)])]


def relatives_rows(families: list[list[Seen]], pipeline: Pipeline) -> list[list[object]]:
    """Two thirds of the photos are sorted, and half of the people found there are named."""
    totals = {"Without known strangers": Counter(), "With those that `sort` offers": Counter()}
    for number, album in enumerate(families):
        for fold in range(FOLDS):
            groups = sort([each for n, each in enumerate(album) if n % FOLDS != fold])
            largest = {labels.most_common(1)[0][0]: group for group, labels in reversed(groups)}
            chosen = Random(FOLDS * number + fold).sample(sorted(largest), (len(largest) + 1) // 2)
            named = [largest[who] for who in chosen]
            offered = likely_relatives(named, [group for group, _ in groups if group not in named])
            members = {Person(who, who): _samples(largest[who]) for who in chosen}
            for total, strangers in zip(totals.values(), ([], offered), strict=True):
                if members:
                    samples = Samples(members, [_samples(group) for group in strangers])
                    total += _at_the_door(fit_model(pipeline, samples)[0], album[fold::FOLDS])
    columns = (("relative named", "relatives"), ("named", "members"))
    columns += (("misnamed", "members"), ("stranger", "members"))
    return [
        [title, *(f"{t[n] / t[of]:.1%} ({t[n]} of {t[of]:,})" for n, of in columns)]
        for title, t in totals.items()
    ]


def _samples(group: Group) -> list[Sample]:
    return [Sample(np.array([a.features]), a.file, a.file) for a in group.appearances]


def _at_the_door(model, photos: list[Seen]) -> Counter:
    counts, members = Counter(), {person.id for person in model.people}
    for each in photos:
        for face, who in zip(each.shot.sightings, each.labels, strict=True):
            if who and face.weight:
                verdict = model.verdict(face.variants[0], Quality(face.weight, face.problem))
                person = model.person(verdict)
                if who not in members:
                    counts.update(["relatives", *["relative named"] * bool(person)])
                elif person:
                    counts.update(["members", "named" if person.id == who else "misnamed"])
                else:
                    counts.update(["members", verdict.outcome])
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("families", type=Path, metavar="FAMILIES")
    parser.add_argument("--tuning", action="store_true", help="the people that were tuned on")
    arguments = parser.parse_args()
    needs.use_weights()
    pipeline, tuning = pipeline_for(recipe_named("sface")), arguments.tuning
    half = "tuning" if tuning else "reported"
    photos = albums.families(arguments.families, tuning)
    if not photos:
        needs.missing(f"folders from F0{albums.FIRST_FAMILY} on in {arguments.families}")
    families = look_at(photos, f"families-{len(photos)}-{half}", pipeline)
    heap = albums.unrelated(lfw.regulars(tuning), lfw.singles(tuning))
    adults = look_at({"lfw": heap}, f"lfw-{half}", pipeline)
    print(f"{len(families)} families, {sum(map(len, families))} photos; LFW, {len(heap)} photos\n")

    header = "Album", "People", "Their faces", "In a group of their own", "In one group"
    rows = sorting_row("Unrelated adults", adults), sorting_row("Families", families)
    print(table(header, rows), end="\n\n")
    header = "Who has a folder", "Folders", "Photos cropped", "Right", "Stopped", "Wrong"
    rows = (
        filing_row("Everybody", families, 1, crops=False),
        filing_row("Everybody, with the photos asked for", families, 1, crops=True),
        filing_row("Half of the family", families, 0.5, crops=False),
    )
    print(table(header, rows), end="\n\n")
    header = "", "Relatives named", "Members named", "Members misnamed", "Members `stranger`"
    print(table(header, relatives_rows(families, pipeline)))


if __name__ == "__main__":
    main()
