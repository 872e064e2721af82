import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from edgeface.cli.model import Config, service_config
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
    from edgeface.backup.create import save_backup
    from edgeface.backup.layout import gallery_beside
    from edgeface.settings.schema import load_settings

    config = config or service_config()
    settings = load_settings(config, model=model)
    for named in (model, gallery):
        if named and not named.exists():
            raise EdgefaceError(f"{named} does not exist.")
    path = archive or output or Path(f"edgeface-{date.today()}.zip")
    report = save_backup(path, settings, config, gallery or gallery_beside(settings))
    print(*map(printable, (f"Wrote {path}: {report}.", *report.notes)), sep="\n")


def restore(
    archive: Annotated[Path, typer.Argument(readable=False, help="From `edgeface backup`.")],
    config: Config = None,
    model: ModelFile = None,
    gallery: Gallery = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    check: Annotated[bool, typer.Option("--check", help="Only verify the archive.")] = False,
) -> None:
    """Verify a backup, then put it in place. What it replaces is kept."""
    from edgeface.backup.restore import open_backup, plan_restore, restore
    from edgeface.settings.schema import SERVICE_CONFIG

    config = config or (SERVICE_CONFIG if SERVICE_CONFIG.parent.is_dir() else None)
    with open_backup(archive) as saved:
        if check:
            print(printable(f"{archive} is whole."))
            return
        if not (config or model):
            raise EdgefaceError("No door is installed here. Say where: --config or --model.")
        plan = plan_restore(saved, config, model, gallery)
        if plan.changes and str(plan.changes):
            print(printable(f"The backup's model differs. {plan.changes}"))
            if plan.changes.removed and sys.stdin.isatty() and not yes:
                typer.confirm("Restore it?", abort=True)
        report = restore(plan)
    reload = ["To use the settings: sudo systemctl restart edgeface"] * report.settings
    print(*map(printable, (f"Restored {report}.", *report.notes, *reload)), sep="\n")
