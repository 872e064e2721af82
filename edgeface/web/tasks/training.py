"""From the gallery to the model at the door, with nobody dropped whom the owner did not name."""

import itertools
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import cast

from edgeface.errors import EdgefaceError
from edgeface.gallery.cache import gallery_cache
from edgeface.gallery.folders import Note, scan_gallery
from edgeface.history.history import History
from edgeface.model.changes import names
from edgeface.model.file import save_model
from edgeface.model.install import erase_previous, install_file
from edgeface.model.recipes import Strictness
from edgeface.settings.schema import Settings, load_settings
from edgeface.training.report import cannot_separate
from edgeface.training.train import NoUsableFace, Training, train
from edgeface.web.album import STRANGERS, Album, photo_key
from edgeface.web.places import Places
from edgeface.web.records import NO_FACE, Plan, Review, Roster
from edgeface.web.tasks.models import LOADING_S, doors_of, pipeline_to_train, put_to_use
from edgeface.web.tasks.report import progress

WEAK = "The door would miss most of these people. Download the weights in Settings."


def train_and_install(config: Path) -> None:
    settings = load_settings(config)
    places = Places.of(settings)
    plan, album = Plan.read(places.plan), Album(places.gallery)
    left_out = album.left_out(Roster.read(places.model))
    folders = album.folders().keys() - left_out - {STRANGERS.id}
    _require_everybody(places, plan, folders)
    review = Review(model=Review.read(places.review).model)
    training = _train(settings, places, review, left_out) if folders else None
    review.write(places.review)
    kept = {person.id for person in training.model.people} if training else set()
    _require_everybody(places, plan, kept)  # again: a laptop may have sent a model meanwhile
    if training:
        progress("Handing it to the door")
        places.scratch.mkdir(mode=0o700, exist_ok=True)
        draft = places.scratch / "model.edgeface"
        try:
            review.model = save_model(training.model, draft)
            review.write(places.review)
            put_to_use(config, places.model, lambda: install_file(draft, places.model, True))
        finally:
            draft.unlink(missing_ok=True)
    elif Roster.read(places.model) or plan.may_drop:
        _forget_everybody(config, places)
    history = History(settings.visits_folder)
    for old, new in plan.renamed:
        if old.id == new.id or old.id not in kept:
            history.rename(old, new)
    for person in plan.erase - kept:
        history.erase(person)
    if plan.erase:
        erase_previous(places.model)


def _train(
    settings: Settings, places: Places, review: Review, left_out: Collection[str]
) -> Training | None:
    """Somebody without a usable photo is left out, so that they do not hold the others up."""
    gallery, pipeline = scan_gallery(places.gallery), pipeline_to_train(settings)
    for person in [each for each in gallery.members if each.id in left_out]:
        del gallery.members[person]
    roster = Roster.read(places.model)
    strictness = settings.web.strictness or (roster.strictness if roster else "normal")
    total, counter = gallery.file_count, itertools.count(1)

    def on_file() -> None:
        done = next(counter)
        progress(
            "Reading photos" if done < total else "Learning faces", min(done, total), total + 1
        )

    while gallery.members:
        try:
            training = train(gallery, pipeline, cast(Strictness, strictness), on_file)
        except NoUsableFace as error:
            review.reasons |= _by_key(error.notes)
            for person in error.people:
                del gallery.members[person]
                review.advice[person.id] = NO_FACE
            continue
        review.reasons |= _by_key(training.skipped + training.misfiled)
        review.advice |= {each.person.id: each.advice for each in training.review.people}
        pairs = training.review.confusable
        review.warnings = [cannot_separate(training.model, *pair) for pair in pairs]
        review.warnings += [WEAK] * (training.misses_most_members and not pipeline.recipe.networks)
        return training
    return None


def _require_everybody(places: Places, plan: Plan, kept: Collection[str]) -> None:
    roster = Roster.read(places.model)
    known = [*roster.people] if roster else []
    if kept and Album(places.gallery).lacks_strangers(roster, Review.read(places.review)):
        known.append(STRANGERS)
    if lost := [each for each in known if each.id not in kept and each.id not in plan.may_drop]:
        raise EdgefaceError(
            f"The door would forget {names(lost)}, of whom there is no usable photo here. Add"
            " one, or remove them."
        )


def _forget_everybody(config: Path, places: Places) -> None:
    """There is no model of nobody, so the door goes back to waiting for one."""
    if places.model.exists():
        places.model.replace(places.previous_model)
    shutil.rmtree(gallery_cache(places.gallery), ignore_errors=True)
    for door in doors_of(config, places.model):
        door.ask("reopen")
        door.wait_for(lambda status: status.model is None, LOADING_S)


def _by_key(notes: list[Note]) -> dict[str, str]:
    reasons = {}
    for note in notes:
        with suppress(OSError):  # a link to a file that is gone
            reasons[photo_key(note.path)] = note.reason
    return reasons
