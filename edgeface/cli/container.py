import logging
from typing import Annotated

from typer import Option

from edgeface.cli.model import Config


def container(
    config: Config = None,
    listen: Annotated[str, Option(metavar="HOST:PORT", help="For the page.")] = "0.0.0.0:8443",
) -> None:
    """Run the page and every door, as the image does."""
    from edgeface.container.main import run_container
    from edgeface.settings.schema import SERVICE_CONFIG

    logging.basicConfig(format="%(message)s", level=logging.INFO)
    run_container(config or SERVICE_CONFIG, listen)
