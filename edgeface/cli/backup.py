import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from edgeface.cli.model import Config, Replace, service_config
from edgeface.errors import EdgefaceError
from edgeface.terminal import printable

ModelFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", readable=False, help="The model. [default: as in the settings]"),
]
Gallery = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", readable=False, help="The gallery. [default: gallery, beside the model]"
    ),
]


def backup(
    archive: Annotated[
        Path | None, typer.Argument(help="The file to write. [default: edgeface-DATE.zip]")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="The same as ARCHIVE.")
    ] = None,
    config: Config = None,
    model: ModelFile = None,
    gallery: Gallery = None,
) -> None:
    """Save settings without secrets, models, stored visits and the gallery in one archive."""
    from edgeface.backup.create import board_parts, save_backup

    for named in (model, gallery):
        if named and not named.exists():
            raise EdgefaceError(f"{named} does not exist.")
    path = archive or output or Path(f"edgeface-{date.today()}.zip")
    done = save_backup(path, board_parts(config or service_config(), model, gallery))
    print(*map(printable, (f"Wrote {path}: {done}.", *done.notes)), sep="\n")


def restore(
    archive: Annotated[Path, typer.Argument(readable=False, help="From `edgeface backup`.")],
    config: Config = None,
    model: ModelFile = None,
    gallery: Gallery = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask, and bring back removed people.")
    ] = False,
    keep_out: Annotated[
        bool, typer.Option("--keep-out", help="Bring back nobody who was removed at this door.")
    ] = False,
    replace: Replace = False,
    check: Annotated[bool, typer.Option("--check", help="Only verify the archive.")] = False,
) -> None:
    """Verify a backup, list what it would change, and put it in place."""
    from edgeface.backup.plan import plan_restore
    from edgeface.backup.restore import restore
    from edgeface.backup.verify import open_backup
    from edgeface.settings.schema import SERVICE_CONFIG

    config = config or (SERVICE_CONFIG if SERVICE_CONFIG.parent.is_dir() else None)
    with open_backup(archive) as saved:
        if check:
            print(*map(printable, (f"{archive} is whole.", *saved.contents.notes)), sep="\n")
            return
        if not (config or model):
            raise EdgefaceError("No door is installed here. Say where: --config or --model.")
        plan = plan_restore(saved, config, model, gallery, replace)
        if lines := [*saved.contents.notes, *plan.lines()]:
            print("This restore changes:", *(printable(f"  {line}") for line in lines), sep="\n")
            if sys.stdin.isatty() and not yes:
                typer.confirm("Restore it?", abort=True)
        wanted = [] if keep_out else [p for p in plan.removed_here if yes or _wants_back(p.name)]
        done = restore(plan, [person.id for person in wanted])
    fates = [
        f"{each.name}, who was removed, {'is back' if each in wanted else 'stays out'}."
        for each in plan.removed_here
    ]
    reload = ["To use the settings: sudo systemctl restart edgeface"] * bool(done.settings)
    print(*map(printable, (f"Restored {done}.", *fates, *done.notes, *reload)), sep="\n")


def _wants_back(name: str) -> bool:
    question = printable(f"{name} was removed from this door, but is in the backup.")
    if not sys.stdin.isatty():
        raise EdgefaceError(
            f"{question} Nothing was changed. Add --keep-out, or --yes to bring them back."
        )
    return typer.confirm(f"{question} Bring them back?")
