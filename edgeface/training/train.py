"""Gallery to model: read, choose faces, fit, calibrate, review."""

from collections.abc import Callable
from dataclasses import dataclass

from edgeface.errors import EdgefaceError
from edgeface.gallery.collect import collect
from edgeface.gallery.folders import Gallery, Note
from edgeface.gallery.reader import Reader
from edgeface.gallery.samples import Samples
from edgeface.model.guard import guarded
from edgeface.model.model import Model
from edgeface.model.person import Person
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import Strictness
from edgeface.terminal import printable
from edgeface.training.calibrate import calibrate_cosines
from edgeface.training.cohort import Cohort, built_in_cohort
from edgeface.training.fit import TrainingSet, fit_scorer, training_set
from edgeface.training.held_out import calibrate_held_out
from edgeface.training.review import Review, members_among_strangers, review
from edgeface.training.same_person import join_same_people

MIN_IDENTITIES = 3  # the member, somebody to fit against, and somebody to hold out
FRIGATE_UNSORTED = "train"
MISSED_BELOW = 0.2  # of a member's held-out faces named; a visit has many faces to choose from


class NoUsableFace(EdgefaceError):
    def __init__(self, message: str, people: list[Person], notes: list[Note]) -> None:
        super().__init__(message)
        self.people, self.notes = people, notes


@dataclass(frozen=True)
class Training:
    model: Model
    review: Review
    strangers: int
    skipped: list[Note]
    misfiled: list[Note]

    @property
    def misses_most_members(self) -> bool:
        """Two folders of one person are left out: they have a remedy of their own."""
        doubles = {person for pair in self.model.doubles for person in pair}
        people = [each for each in self.review.people if each.person not in doubles]
        missed = sum(each.named < MISSED_BELOW * each.tested for each in people)
        return 2 * missed > len(people)


def train(
    gallery: Gallery,
    pipeline: Pipeline,
    strictness: Strictness = "normal",
    on_file: Callable[[], None] = lambda: None,
) -> Training:
    reader = Reader(gallery, pipeline, on_file)
    # One group photo may be in the folder of everybody in it, so it is no duplicate there.
    takes = reader.takes_of_each([(own, {}) for own in gallery.members.values()], augment=True)
    members = dict(zip(gallery.members, takes, strict=True))
    strangers = reader.takes(gallery.strangers, {}, augment=False)
    reader.forget_the_rest()
    found = collect(pipeline.recipe.embedder, members, strangers)
    samples, skipped = found.samples, reader.skipped + found.unused
    skipped += _without_unsorted_crops(gallery, samples, pipeline)
    _require_faces(gallery, samples, skipped + found.misfiled, found.unsettled)
    model, data = fit_model(pipeline, samples, strictness)
    misfiled = found.misfiled + members_among_strangers(model, samples)
    return Training(model, review(model, data), len(samples.strangers), skipped, misfiled)


def fit_model(
    pipeline: Pipeline,
    samples: Samples,
    strictness: Strictness = "normal",
    cohort: Cohort | None = None,
) -> tuple[Model, TrainingSet]:
    """Every member needs a sample. With no `cohort` given, the built-in one is used."""
    recipe = pipeline.recipe
    if recipe.scale:
        data = training_set(recipe, samples, cohort=[])
        scorer = fit_scorer(recipe, data, list(range(data.locals)))  # known strangers compete too
        calibration = calibrate_cosines(scorer, data, recipe.scale, strictness)
    else:
        data = training_set(recipe, samples, built_in_cohort(recipe) if cohort is None else cohort)
        if data.identities.max() + 1 < MIN_IDENTITIES:
            raise EdgefaceError(
                f"The recipe {recipe.name} has no built-in strangers and needs at least "
                f"{MIN_IDENTITIES} people. Add photos of other people to the folder 'strangers'."
            )
        data = join_same_people(recipe, data)
        scorer = fit_scorer(recipe, data, list(range(data.members)))
        calibration = calibrate_held_out(recipe, data, strictness)
    calibration = guarded(calibration, scorer, recipe, strictness)
    counts = tuple(len(own) for own in samples.members.values())
    return Model(pipeline, tuple(samples.members), scorer, calibration, strictness, counts), data


def _without_unsorted_crops(gallery: Gallery, samples: Samples, pipeline: Pipeline) -> list[Note]:
    """Frigate's train/ is nobody. If it is mostly one member, it stays for the review to report."""
    unsorted = next((who for who in samples.members if who.name == FRIGATE_UNSORTED), None)
    if unsorted is None or len(samples.members) == 1:
        return []
    if samples.members[unsorted]:
        with_faces = Samples({who: own for who, own in samples.members.items() if own})
        if any(unsorted in pair for pair in fit_model(pipeline, with_faces)[0].doubles):
            return []
    del samples.members[unsorted]
    reason = "Frigate keeps unsorted faces under this name; if it is a person, rename the folder"
    return [Note(gallery.root / FRIGATE_UNSORTED, reason)]


def _require_faces(
    gallery: Gallery, samples: Samples, notes: list[Note], unsettled: dict[Person, Note]
) -> None:
    lines = []
    for person, recordings in gallery.members.items():
        if person in unsettled and person in samples.members:
            path, reason = unsettled[person]
            lines += [f"{person.name} has no usable face yet.", f"  {path}: {reason}."]
        elif samples.members.get(person) == []:
            lines.append(
                f"{person.name} has no usable face. Add a clear photo, or remove the folder."
            )
            files = {file for recording in recordings for file in recording.files}
            lines += [f"  {note.path}: {note.reason}" for note in notes if note.path in files]
    if len(unsettled.keys() & samples.members.keys()) > 1:
        lines.append("Begin with one of them: that often settles those photographed with them too.")
    if lines:
        people = [person for person, own in samples.members.items() if not own]
        raise NoUsableFace("\n".join(map(printable, lines)), people, notes)
