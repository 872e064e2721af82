"""Between samples and the examples that a model keeps, from which it can be fitted again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from edgeface.gallery.samples import Sample, Samples, every_nth, matrix
from edgeface.model.examples import Example, Examples
from edgeface.model.manifest import Origin
from edgeface.model.model import Model
from edgeface.model.person import Person, short_hash

MAX_FACES = 200  # that are kept of one person
MAX_WEIGHT = 10.0  # of an older model's mean face, which would else outweigh any new photo
DIGEST_LENGTH = 16
VISIT_RECORD = ".visit.json"


def with_examples(model: Model, samples: Samples) -> Model:
    """And with inner ids. Features that are pictures are not kept."""
    members = [
        bounded(examples_of(every_nth(own, 50 * MAX_FACES)), evenly=True)
        for own in samples.members.values()
    ]
    people = tuple(
        replace(person, key=short_hash(person.id, *(each.origin.digest for each in own)))
        for person, own in zip(model.people, members, strict=True)
    )
    if model.recipe.embedder.shows_the_face:
        return replace(model, people=people)
    return replace(model, people=people, examples=(*members, *stranger_examples(samples.strangers)))


def examples_of(samples: Sequence[Sample], folder: Path | None = None) -> Examples:
    """One for each file. With the `folder` that they lie in, they count as added at the door."""
    by_file, recordings = defaultdict(list), dict[Path, str]()
    for sample in samples:
        by_file[sample.file].append(sample)
    examples = []
    for file, own in by_file.items():
        digest = own[0].digest[:DIGEST_LENGTH]
        origin = Origin(
            tuple(round(sample.weight, 3) for sample in own),
            digest,
            recordings.setdefault(own[0].recording, digest),
            _visit_of(file),
            file.relative_to(folder).as_posix() if folder else "",
        )
        examples.append(Example(origin, matrix(own).astype(np.float16)))
    return tuple(examples)


def stranger_examples(strangers: list[list[Sample]], folder: Path | None = None) -> list[Examples]:
    """Each is a recording of their own, also where one photo shows several."""
    groups, seen = [], defaultdict[str, int](int)
    for own in strangers:
        examples = bounded(examples_of(own, folder), evenly=True)
        seen[first := examples[0].origin.digest] += 1
        name = f"{first}-{seen[first]}"
        groups.append(tuple(replace(e, origin=replace(e.origin, recording=name)) for e in examples))
    return groups


def bounded(examples: Sequence[Example], evenly: bool = False) -> Examples:
    """Videos are thinned first. Then files go, evenly or else the oldest."""
    files = every_nth(examples, MAX_FACES) if evenly else examples[-MAX_FACES:]
    limit = MAX_FACES
    while sum(min(len(each.vectors), limit) for each in files) > MAX_FACES:
        limit -= 1
    return tuple(_thinned(each, limit) for each in files)


def as_samples(examples: Examples) -> list[Sample]:
    return [
        Sample(row[None], recording=Path(each.origin.recording), weight=min(weight, MAX_WEIGHT))
        for each in examples
        for row, weight in zip(each.vectors.astype(np.float32), each.origin.weights, strict=True)
    ]


def samples_of(people: Sequence[Person], examples: Sequence[Examples]) -> Samples:
    everybody = list(map(as_samples, examples))
    return Samples(dict(zip(people, everybody, strict=False)), everybody[len(people) :])


def _thinned(example: Example, limit: int) -> Example:
    if len(example.vectors) <= limit:
        return example
    rows = every_nth(range(len(example.vectors)), limit)
    weights = tuple(example.origin.weights[row] for row in rows)
    return Example(replace(example.origin, weights=weights), example.vectors[rows])


def _visit_of(file: Path) -> str:
    """A stored or pulled visit has its record beside its crops."""
    try:
        return str(json.loads(file.with_name(VISIT_RECORD).read_bytes())["id"])
    except (OSError, ValueError, KeyError, TypeError):
        return ""
