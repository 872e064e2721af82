"""A data set to its results: split, train, score, count."""

from dataclasses import dataclass, replace
from pathlib import Path

from rich.progress import Progress

from edgeface.errors import EdgefaceError
from edgeface.evaluation import splits
from edgeface.evaluation.dataset import (
    Dataset,
    RegisteredPipeline,
    read_dataset,
    without_edited_copies,
)
from edgeface.evaluation.decisions import Trial, trials_of
from edgeface.evaluation.enroll import enroll, unrelated_cohort
from edgeface.evaluation.grid_search import GridSearch, candidates, grid_search, set_aside
from edgeface.evaluation.open_set import Tally, tallies
from edgeface.evaluation.verification import Verification, verify
from edgeface.gallery.folders import MAX_MEMBERS, scan_gallery
from edgeface.model.recipes import Recipe, Strictness
from edgeface.model.weights import pipeline_for

MAX_PEOPLE = 20_000  # when --members makes strangers of most


@dataclass(frozen=True)
class Options:
    strictness: Strictness = "normal"
    seed: int = 0
    members: int | None = None
    registered: bool = False
    grid_search: bool = False
    thumbnails: bool = False


@dataclass(frozen=True)
class Evaluation:
    dataset: Dataset  # as reported on: without the grid search's people, with its recipe
    options: Options
    cohort_size: int
    rounds: list[splits.Round]
    trials: list[Trial]
    tallies: dict[str, Tally]  # frame, progressive and video
    verification: Verification | None
    search: GridSearch | None


def evaluate_folder(root: Path, recipe: Recipe, options: Options, progress: Progress) -> Evaluation:
    if (options.members or 0) > MAX_MEMBERS:
        raise EdgefaceError(f"--members is over the limit of {MAX_MEMBERS} people in a model.")
    if options.grid_search:
        candidates(recipe)  # it refuses a recipe with no SVM before the long read
    gallery = scan_gallery(root, MAX_PEOPLE if options.members else MAX_MEMBERS)
    pipeline = pipeline_for(recipe)
    if options.registered:
        pipeline = RegisteredPipeline.of(pipeline)
    task = progress.add_task(f"Reading for {recipe.name}", total=gallery.file_count)
    dataset = read_dataset(gallery, pipeline, lambda: progress.advance(task), options.thumbnails)
    task = progress.add_task("Training and testing", total=None)
    result = evaluate(without_edited_copies(dataset), options)
    progress.update(task, total=1, completed=1)
    return result


def evaluate(dataset: Dataset, options: Options) -> Evaluation:
    _require_faces(dataset)
    subjects, pipeline, search = dataset.subjects, dataset.pipeline, None
    if options.grid_search:
        search = grid_search(pipeline.recipe, set_aside(subjects, options.seed), options.seed)
        subjects = [subject for subject in subjects if subject not in search.subjects]
        pipeline = replace(pipeline, recipe=search.best)
    lausanne = splits.lausanne(subjects, options.seed)
    if options.members:
        subjects = splits.with_household(subjects, options.members, options.seed)
    dataset = replace(dataset, subjects=subjects, pipeline=pipeline)

    rounds, cohort = splits.cross_validation(subjects, options.seed), unrelated_cohort(dataset)
    trials = [
        trial
        for split in rounds
        for trial in trials_of(split, enroll(pipeline, split, options.strictness, cohort))
    ]
    clients = len(lausanne.training) if lausanne else 0
    verification = (
        verify(pipeline.recipe, lausanne) if lausanne and clients <= MAX_MEMBERS else None
    )
    return Evaluation(
        dataset, options, len(cohort), rounds, trials, tallies(trials), verification, search
    )


def _require_faces(dataset: Dataset) -> None:
    members = [subject.shots for subject in dataset.subjects if subject.member]
    if not any(shot.features is not None for shots in members for shot in shots):
        raise EdgefaceError(
            f"No usable face was found in the people's folders of {dataset.root}. "
            "If each picture is a face that is already cut out and aligned, add --registered."
        )
    if all(len(shots) < 2 for shots in members):
        raise EdgefaceError(
            f"Nobody in {dataset.root} has two pictures, one to train on and one to test. Add more."
        )
