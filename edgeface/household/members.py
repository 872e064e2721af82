"""A model taken apart into its people, so that they can be changed, and put together again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from edgeface import libraries
from edgeface.household.photos import STRANGERS
from edgeface.media.types import Array
from edgeface.model.examples import Example, Examples
from edgeface.model.guard import margins_over_crowd
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.verifiers import Svm
from edgeface.training.examples import samples_of
from edgeface.training.fit import libraries_to_fit
from edgeface.training.train import fit_model
from edgeface.vision.features import unit


@dataclass(eq=False)
class Member:
    person: Person
    examples: list[Example] = field(default_factory=list)

    @property
    def digests(self) -> set[str]:
        return {each.origin.digest for each in self.examples} - {""}

    @property
    def has_photos_here(self) -> bool:
        return any(each.origin.photo for each in self.examples)


class Members:
    """`base` is the model that they came from."""

    def __init__(self, base: Model) -> None:
        self.base, self.pipeline, self.strictness = base, base.pipeline, base.strictness
        count = len(base.people)
        self.people = [
            Member(person, list(base.examples[row]) if base.examples else [])
            for row, person in enumerate(base.people)
        ]
        self.strangers = Member(STRANGERS, [each for own in base.examples[count:] for each in own])

    def __iter__(self) -> Iterator[Member]:
        return iter([*self.people, self.strangers])

    def with_key(self, key: str) -> Member | None:
        return next(
            (each for each in self if key in (each.person.key, *each.person.merged_keys)), None
        )

    def with_id(self, person_id: str) -> Member | None:
        return next((each for each in self if each.person.id == person_id), None)

    @property
    def can_be_refitted(self) -> bool:
        return all(member.examples for member in self.people)

    @property
    def lacks_libraries(self) -> bool:
        return bool(libraries.missing(libraries_to_fit(self.pipeline.recipe)))

    @property
    def leaves_traces(self) -> bool:
        """Whether the others' verifiers will still hold faces of somebody who has gone."""
        scorer = self.base.scorer
        is_shared = bool(scorer.projection) or isinstance(scorer.verifier, Svm)
        stays_as_fitted = self.lacks_libraries or not self.can_be_refitted
        return is_shared and len(self.people) < len(self.base.people) and stays_as_fitted

    def model(self) -> Model:
        """`base` itself if nothing has changed."""
        base, people = self.base, tuple(member.person for member in self.people)
        examples = (*(tuple(each.examples) for each in self.people), *self.each_stranger())
        rows = {person.key: row for row, person in enumerate(base.people)}
        kept = [rows.get(person.key, -1) for person in people]
        same_faces = kept == list(range(len(rows))) and _ids(examples) == _ids(base.examples)
        if same_faces and self.strictness == base.strictness:
            same_people = list(map(vars, people)) == list(map(vars, base.people))
            if same_people and self.pipeline.recipe == base.recipe:
                return base
            return replace(base, pipeline=self.pipeline, people=people)
        if not people:
            return replace(Model.of_nobody(self.pipeline, self.strictness), examples=examples)
        if not self.can_be_refitted:
            return replace(base.with_only(kept), people=people)
        if self.lacks_libraries and self._has_only_lost(kept):
            return replace(base.with_only(kept), people=people, examples=examples)
        return self._refitted(examples)

    def each_stranger(self) -> list[Examples]:
        groups: dict[object, list[Example]] = {}
        for example in self.strangers.examples:
            groups.setdefault(example.origin.recording or example, []).append(example)
        return list(map(tuple, groups.values()))

    def strangers_like(self, member: Member) -> list[Example]:
        """Those known strangers who surely have this member's face."""
        groups, scale = self.each_stranger(), self.pipeline.recipe.scale
        if member.person == STRANGERS:
            return self.strangers.examples
        length = self.pipeline.recipe.embedder.length
        if not (groups and scale and {e.vectors.shape[1] for e in member.examples} == {length}):
            return []
        means = unit(np.array([vectors_of(own).mean(axis=0) for own in (member.examples, *groups)]))
        is_same = margins_over_crowd(means[:1], means[1:], scale)[0] >= scale.one_person_over_crowd
        return [each for row in np.flatnonzero(is_same) for each in groups[row]]

    def _has_only_lost(self, kept: list[int]) -> bool:
        """Whether somebody has gone, and nobody has gained a face."""
        base, count = self.base, len(self.base.people)
        if -1 in kept or len(kept) == count or not base.examples:
            return False
        before = [*(base.examples[row] for row in kept), sum(base.examples[count:], ())]
        pairs = zip(self, before, strict=True)
        return all({*map(id, member.examples)} <= {*map(id, own)} for member, own in pairs)

    def _refitted(self, examples: tuple[Examples, ...]) -> Model:
        people = [member.person for member in self.people]
        model = fit_model(self.pipeline, samples_of(people, examples), self.strictness)[0]
        counts = tuple(sum(map(_face_count, member.examples)) for member in self.people)
        model = replace(model, examples=examples, face_counts=counts)
        if scale := model.recipe.scale:
            raised = [max(each.origin.raised_by for each in own) for own in examples[: len(people)]]
            floors = scale.accept[self.strictness] + np.array(raised)
            accept = model.calibration.accept
            accept[: len(people)] = np.maximum(accept[: len(people)], floors)
        return model


def vectors_of(examples: Sequence[Example]) -> Array:
    return np.concatenate([each.vectors for each in examples], dtype=np.float32)


def _face_count(example: Example) -> int:
    return len(example.vectors) if example.origin.digest else round(example.origin.weights[0])


def _ids(examples: tuple[Examples, ...]) -> list[list[int]]:
    return [list(map(id, own)) for own in examples if own]
