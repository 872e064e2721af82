import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgeface.errors import EdgefaceError
from edgeface.terminal import printable

if TYPE_CHECKING:
    from edgeface.household.edits import Edit
    from edgeface.household.household import Household

app = typer.Typer(no_args_is_help=True, help="Show, install or roll back a model.")
Target = Annotated[
    Path | None,
    typer.Option(
        "--model",
        readable=False,
        help="Where the service reads its model. [default: as in the settings]",
    ),
]
Replace = Annotated[
    bool, typer.Option("--replace", help="Drop what was added, renamed and removed at the door.")
]
Config = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", readable=False, help="The settings. [default: /etc/edgeface/config.yaml]"
    ),
]


@app.command()
def show(model: Annotated[Path, typer.Argument(readable=False)]) -> None:
    """Verify a model file, and say whom it knows."""
    from edgeface.model.file import load_model
    from edgeface.model.summary import describe

    print(describe(load_model(model)))


@app.command()
def install(
    file: Annotated[Path, typer.Argument(readable=False)],
    model: Target = None,
    config: Config = None,
    replace: Replace = False,
) -> None:
    """Verify FILE and put it in place, keeping the previous model and the door's edits."""
    from edgeface.household.edits import Install
    from edgeface.model.file import check_replaceable, read_model_file

    household = household_at(model, config)
    target = household.layout.model
    is_a_model = household.layout.previous.exists() or is_configured(target, config)
    if not (is_a_model or os.path.isdir(target)):  # noqa: PTH112 (it never raises)
        check_replaceable(target)
    edit = Install(content=read_model_file(file), origin=str(file), replace=replace)
    _change(household, edit, "is installed at")


@app.command()
def rollback(model: Target = None, config: Config = None) -> None:
    """Return to the model from before the last install. A second rollback undoes the first."""
    from edgeface.household.edits import RollBack

    _change(household_at(model, config), RollBack(), "is back at")


def _change(household: "Household", edit: "Edit", how: str) -> None:
    from edgeface.household.edits import EVERY_DOUBT
    from edgeface.household.words import who_changed

    done = household.change(edit, agreed=EVERY_DOUBT)
    text = f"Model {done.model} {how} {household.layout.model}. {who_changed(done)}"
    print(printable(text.strip()))


def household_at(model: Path | None, config: Path | None) -> "Household":
    from edgeface.control.board import household_of
    from edgeface.settings.schema import load_settings

    if model and not is_configured(model, config):
        return household_of(None, load_settings(model=model))
    return household_of(config or _readable_service_config())


def _readable_service_config() -> Path | None:
    from edgeface.settings.schema import SERVICE_CONFIG

    return SERVICE_CONFIG if os.access(SERVICE_CONFIG, os.R_OK) else None


def service_config() -> Path | None:
    from edgeface.settings.schema import SERVICE_CONFIG

    return SERVICE_CONFIG if SERVICE_CONFIG.exists() else None


def is_configured(path: Path, config: Path | None = None) -> bool:
    """Whether this is where the door reads its model."""
    from edgeface.settings.schema import load_settings

    try:
        return path.resolve() == load_settings(config or _readable_service_config()).model.resolve()
    except EdgefaceError:
        return False
