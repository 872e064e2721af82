"""The `edgeface` command. Each subcommand imports what it needs only when it runs."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from edgeface import __version__
from edgeface.cli import backup, model, people, remote, web, weights
from edgeface.cli.container import container
from edgeface.cli.demo import demo
from edgeface.cli.doctor import doctor
from edgeface.cli.enroll import enroll
from edgeface.cli.evaluate import evaluate
from edgeface.cli.identify import identify
from edgeface.cli.parts import CommandWithPanels
from edgeface.cli.run import run
from edgeface.cli.sort import sort
from edgeface.cli.train import train
from edgeface.cli.visits import visits
from edgeface.errors import EdgefaceError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # they can print local variables, passwords among them
    rich_markup_mode=None,
)
app.command()(demo)
app.command()(sort)
app.command(cls=CommandWithPanels)(train)
app.command()(identify)
app.command(cls=CommandWithPanels)(evaluate)
app.command()(run)
app.command()(enroll)
app.command()(doctor)
app.command()(visits)
app.command()(remote.sync)
app.command()(remote.pull)
app.command()(backup.backup)
app.command()(backup.restore)
app.command(hidden=True)(remote.remote)
app.command(hidden=True)(container)
app.add_typer(people.app, name="people")
app.add_typer(model.app, name="model")
app.add_typer(web.app, name="web")
app.add_typer(weights.app, name="weights")


def show_version(asked: bool) -> None:
    if asked:
        print(f"edgeface {__version__}")
        raise typer.Exit


@app.callback()
def edgeface(
    version: Annotated[
        bool, typer.Option("--version", callback=show_version, help="Print the version.")
    ] = False,
) -> None:
    """Tell who is at the door."""


def main() -> None:
    # Read when numpy and OpenCV load. Idle worker threads spin, which costs more than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_FOR_THREADS_NUM", "1")
    # Their own complaints bypass our logging, repeat for every frame and can quote a stream's URL.
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # it would read every package's metadata
    atexit.register(gc.freeze)  # a last search for garbage would take a tenth of a short command
    try:
        app(prog_name="edgeface")
    except (EdgefaceError, OSError) as error:
        print(f"edgeface: {error}", file=sys.stderr)
        sys.exit(getattr(error, "exit_code", 1))
