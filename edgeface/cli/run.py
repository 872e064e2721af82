import gc
from pathlib import Path
from typing import Annotated

from typer import Option


def run(
    config: Annotated[
        Path | None, Option(metavar="FILE", help="A YAML settings file. Flags override it.")
    ] = None,
    model: Annotated[
        Path | None, Option(metavar="FILE", help="A model from `edgeface train`.", readable=False)
    ] = None,
    source: Annotated[
        str | None,
        Option(
            "--source",
            metavar="SOURCE",
            help="A camera's number or path, picamera, an RTSP or HTTP URL, a video file or a"
            " folder of frames. [default: 0]",
        ),
    ] = None,
    mqtt: Annotated[
        str | None, Option(metavar="URL", help="Also publish to mqtt://HOST:PORT or mqtts://...")
    ] = None,
    device: Annotated[
        str | None, Option(metavar="ID", help="This door's id. [default: front-door]")
    ] = None,
    realtime: Annotated[
        bool, Option("--realtime", help="Play a file at the pace of a camera.")
    ] = False,
    wait: Annotated[
        bool, Option("--wait", help="Wait for a missing model or source, as a service should.")
    ] = False,
) -> None:
    """Watch the door, and print a line of JSON for each event."""
    # What is imported lives as long as the process, so searching it for garbage is wasted time.
    gc.disable()
    from edgeface.service.service import Service

    gc.freeze()
    gc.enable()

    Service(
        config, model=model, source=source, mqtt=mqtt, device=device, realtime=realtime, waits=wait
    ).run()
