from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from edgeface.model.pipeline import Pipeline


def doctor(
    config: Annotated[
        Path | None,
        typer.Option(readable=False, help="The settings. [default: /etc/edgeface/config.yaml]"),
    ] = None,
    door: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Check a door added by scripts/install --door NAME."),
    ] = None,
    picture: Annotated[
        Path | None, typer.Option(help="Save an annotated .jpg for aiming the camera.")
    ] = None,
    seconds: Annotated[
        float, typer.Option(min=3, max=600, help="How long to watch the camera for a face.")
    ] = 8,
    model: Annotated[str | None, typer.Option(help="Check this model instead.")] = None,
    source: Annotated[str | None, typer.Option(help="Check this source instead.")] = None,
    mqtt: Annotated[str | None, typer.Option(help="Check this broker instead.")] = None,
) -> None:
    """Check config, model, broker, clock and camera, and say how to fix what is wrong."""
    from edgeface.control.instances import named
    from edgeface.doctor import examine

    if door and config:
        raise typer.BadParameter("names its own settings; leave out --config", param_hint="--door")
    config = named(door).config if door else config
    flags = {"model": model, "source": source, "mqtt": mqtt}
    failed = False
    for finding in examine(config, flags, picture, seconds, spare_pipeline):
        print(finding, flush=True)
        failed |= finding.state == "FAIL"
    raise typer.Exit(int(failed))


def spare_pipeline() -> "Pipeline":
    from edgeface.model.weights import default_pipeline

    return default_pipeline()
