import itertools
import shlex
import sys
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, confirm

from edgeface.cli.weights import in_a_terminal, offer_weights
from edgeface.errors import EdgefaceError
from edgeface.terminal import printable

if TYPE_CHECKING:
    from edgeface.gallery.folders import Note
    from edgeface.model.model import Model
    from edgeface.model.pipeline import Pipeline
    from edgeface.sorting.album import Album
    from edgeface.sorting.folder import SortedFolder

GROUPS_LISTED, FILES_LISTED = 15, 5
FILES_A_LINE = 100


def sort(
    photos: Annotated[
        list[Path], Argument(help="Folders of photos and videos, or zip files.", readable=False)
    ],
    output: Annotated[Path, Option("--output", "-o", help="A new folder, to become a gallery.")],
    model: Annotated[Path | None, Option(help="Suggest the names that this model knows.")] = None,
    strangers: Annotated[
        bool | None,
        Option(
            "--strangers/--no-strangers",
            help="Once the members have names, keep the other frequent faces as known strangers. "
            "Default: ask in a terminal.",
        ),
    ] = None,
) -> None:
    """Group the faces in a heap of photos, into a folder for each person."""
    from edgeface.gallery.folders import has_people
    from edgeface.model.file import load_model
    from edgeface.model.recipes import recipe_named
    from edgeface.model.weights import pipeline_for
    from edgeface.sorting.album import scan_album
    from edgeface.sorting.folder import SortedFolder

    album, known = scan_album(photos), load_model(model) if model else None
    if known and not known.recipe.scale:
        raise EdgefaceError(
            f"{model} has the recipe {known.recipe.name}, and only sface can tell the faces of an "
            "album. Leave out --model."
        )
    if not known:
        offer_weights(recipe_named("sface").networks)
    pipeline = known.pipeline if known else pipeline_for(recipe_named("sface"))
    folder = SortedFolder(output, album)
    with folder.opened() as is_sorted:
        if is_sorted:
            _say(f"These photos are already sorted into {output}.")
        else:
            _sort(album, pipeline, known, folder)
        if has_people(output):
            # Until they have seen the groups, the owner cannot tell who lives here.
            offer_strangers(output, pipeline, strangers, may_ask=is_sorted)
        elif strangers:
            _say("Nobody has a name yet. Rename the members' folders, then add --strangers again.")
    _say(f"Look at {folder.sheet}. Once each member's folder has their name, run:")
    _say(f"  edgeface train {shlex.quote(str(output))} -o home.edgeface")


def offer_strangers(
    root: Path, pipeline: "Pipeline", answer: bool | None, may_ask: bool = True
) -> bool:
    """Whether any of the unnamed folders were moved into `strangers`."""
    from edgeface.gallery.folders import scan_gallery
    from edgeface.sorting.relatives import keep_as_strangers, unnamed_relatives

    if answer is False or not (folders := unnamed_relatives(scan_gallery(root), pipeline)):
        return False
    others = f"{len(folders)} frequent {'face has' if len(folders) == 1 else 'faces have'} no name"
    why = "As known strangers, relatives are less often taken for a member."
    if answer is None and not (may_ask and in_a_terminal()):
        _say(f"{others}. {why} To keep them, run this again with --strangers.")
    elif answer or confirm(f"{others}. {why}\nIf none of them lives here, keep them?", True):
        keep_as_strangers(folders)
        _say(f"Moved to {root / 'strangers'}: {', '.join(each.name for each in folders)}")
        return True
    return False


def _sort(
    album: "Album", pipeline: "Pipeline", model: "Model | None", folder: "SortedFolder"
) -> None:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    from edgeface.sorting.faces import find_faces
    from edgeface.sorting.groups import group_faces

    console, total, numbers = Console(stderr=True), len(album.files), itertools.count(1)

    def on_file() -> None:
        progress.advance(task)
        if not console.is_terminal and (done := next(numbers)) % FILES_A_LINE == 0:
            print(f"Finding faces: {done} of {total}", file=sys.stderr)  # a log shows no bar

    try:
        with Progress(
            *Progress.get_default_columns(), MofNCompleteColumn(), console=console
        ) as progress:
            task = progress.add_task("Finding faces", total=total)
            found = find_faces(album, pipeline, folder.faces, on_file)
        _print_skipped(album.skipped + found.skipped)
        if not found.appearances:
            raise EdgefaceError("No face was found.")
        sorting = group_faces(found.appearances, model)
        names = folder.write(sorting)
    except KeyboardInterrupt:
        print("Stopped. Run the same command to go on from here.", file=sys.stderr)
        raise Exit(130) from None
    _say(f"Photos and videos: {total - len(found.skipped) - found.duplicates}")
    if found.duplicates:
        _say(f"Duplicates: {found.duplicates}")
    _say(f"Faces in no group: {len(sorting.others)}")
    _say(f"Groups: {len(names)}")
    for name, group in zip(names[:GROUPS_LISTED], sorting.groups, strict=False):
        suggested = " (suggested; check it)" if group.suggestion else ""
        _say(f"  {group.photos:>5} photo{'s' if group.photos > 1 else ' '}  {name}{suggested}")
    if len(names) > GROUPS_LISTED:
        _say(f"  and {len(names) - GROUPS_LISTED} more")


def _print_skipped(notes: "list[Note]") -> None:
    by_reason = defaultdict(list)
    for path, reason in notes:
        by_reason[reason].append(path)
    if notes:
        _say("Skipped:")
    for reason, paths in by_reason.items():
        for path in paths[:FILES_LISTED]:
            _say(f"  {path}: {reason}")
        if len(paths) > FILES_LISTED:
            _say(f"  and {len(paths) - FILES_LISTED} more for that reason")


def _say(line: str) -> None:
    print(printable(line))
