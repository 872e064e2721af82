import os
from pathlib import Path
from typing import Annotated

import typer

from edgeface.errors import EdgefaceError
from edgeface.terminal import printable

app = typer.Typer(no_args_is_help=True, help="Show, install or roll back a model.")
Target = Annotated[
    Path | None,
    typer.Option(
        "--model",
        readable=False,
        help="Where the service reads its model. [default: as in the settings]",
    ),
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
) -> None:
    """Verify FILE and put it in place, keeping the previous model."""
    from edgeface.model.changes import describe_changes
    from edgeface.model.install import install_file, model_at

    target = model or configured_model(config)
    before = model_at(target)
    after = install_file(file, target, is_configured(target, config))
    done = f"Model {after.id} is installed at {target}. {describe_changes(before, after)}"
    print(printable(done.strip()))


@app.command()
def rollback(model: Target = None, config: Config = None) -> None:
    """Return to the previous model. A second rollback undoes the first."""
    from edgeface.model.changes import describe_changes
    from edgeface.model.install import model_at, roll_back

    target = model or configured_model(config)
    before = model_at(target)
    after = roll_back(target)
    done = f"Model {after.id} is back at {target}. {describe_changes(before, after)}"
    print(printable(done.strip()))


def service_config() -> Path | None:
    from edgeface.settings.schema import SERVICE_CONFIG

    return SERVICE_CONFIG if SERVICE_CONFIG.exists() else None


def configured_model(config: Path | None) -> Path:
    from edgeface.settings.schema import SERVICE_CONFIG, load_settings

    readable = os.access(SERVICE_CONFIG, os.R_OK)
    return load_settings(config or (SERVICE_CONFIG if readable else None)).model


def is_configured(path: Path, config: Path | None = None) -> bool:
    """Whether this is where the door reads its model."""
    try:
        return path.resolve() == configured_model(config).resolve()
    except EdgefaceError:
        return False
