"""Sorting a heap of photos. Of all that is found, only the crops that the page will show stay."""

import itertools
import zipfile
from contextlib import suppress
from pathlib import Path

from edgeface.archives import open_zip
from edgeface.errors import EdgefaceError
from edgeface.files import delete
from edgeface.gallery.cache import file_digest
from edgeface.gallery.samples import every_nth
from edgeface.household.edits import Skipped
from edgeface.model.file import model_at
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from edgeface.settings.schema import load_settings
from edgeface.sorting.album import MAX_ENTRIES, scan_album
from edgeface.sorting.faces import find_faces
from edgeface.sorting.groups import group_faces
from edgeface.sorting.relatives import MAX_RELATIVES, likely_relatives
from edgeface.tasks.report import progress
from edgeface.training.examples import DIGEST_LENGTH
from edgeface.web.results import FaceGroup, SortedHeap

MAX_GROUPS, CROPS_SHOWN = 50, 12


def sort(config: Path, folder: Path) -> SortedHeap:
    originals, work = sorted(folder.iterdir()), folder / ".faces"  # no upload's name is hidden
    for archive in (each for each in originals if each.suffix.lower() == ".zip"):
        with archive.open("rb") as file, suppress(zipfile.BadZipFile):  # which is skipped by name
            open_zip(file, MAX_ENTRIES)
    model = model_at(load_settings(config).model)
    model = model if model and model.recipe.scale else None
    pipeline = model.pipeline if model else pipeline_for(recipe_named("sface"))
    try:
        album, numbers = scan_album([folder]), itertools.count(1)
    except EdgefaceError as error:
        raise EdgefaceError(str(error).replace(str(folder), "The upload", 1)) from None
    work.mkdir(mode=0o700)  # which fails if somebody has been erased meanwhile
    found = find_faces(
        album, pipeline, work, lambda: progress("Finding faces", next(numbers), len(album.files))
    )
    progress("Grouping the faces")
    groups = group_faces(found.appearances, model if model and model.people else None).groups
    groups = groups[:MAX_GROUPS]
    shown = [
        FaceGroup(
            crops=crops,
            digests=[file_digest(crop)[:DIGEST_LENGTH] for crop in crops],
            photos=group.photos,
            suggestion=group.suggestion.key if group.suggestion else "",
            may_be={n for n, other in enumerate(groups) if not likely_relatives([other], [group])},
        )
        for group in groups
        for crops in [every_nth(group.crops, CROPS_SHOWN)]
    ]
    for path in {*originals, *work.iterdir()} - {crop for group in shown for crop in group.crops}:
        delete(path)
    skipped = [Skipped(file=path.name, reason=why) for path, why in album.skipped + found.skipped]
    return SortedHeap(groups=shown, skipped=skipped, max_relatives=MAX_RELATIVES)
