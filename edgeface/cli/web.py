import getpass
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgeface.cli.model import Config
from edgeface.errors import BadSettings, EdgefaceError

if TYPE_CHECKING:
    from edgeface.settings.schema import Settings

BY_HAND = "127.0.0.1:8443"

app = typer.Typer()
Listen = Annotated[
    str, typer.Option(metavar="HOST:PORT", help="Anywhere but on loopback, it serves HTTPS.")
]


@app.callback(invoke_without_command=True)
def web(context: typer.Context, config: Config = None, listen: Listen = BY_HAND) -> None:
    """Serve the door's page: visits, people, the camera and the settings."""
    from edgeface.settings.schema import SERVICE_CONFIG
    from edgeface.web.server import Address, serve

    context.obj = config or SERVICE_CONFIG
    if context.invoked_subcommand:
        return
    try:
        settings = _settings(context.obj)
    except EdgefaceError as error:
        raise BadSettings(error) from None
    serve(context.obj, settings, Address.parse(listen))


@app.command()
def password(context: typer.Context, config: Config = None) -> None:
    """Set the page's password, and log everybody out. Asks twice, or reads a line from a pipe."""
    from edgeface.files import as_owner_of
    from edgeface.web.account import MAX_PASSWORD, Account

    folder = _settings(config or context.obj).layout.page
    if sys.stdin.isatty():
        chosen = getpass.getpass("New password: ")
        if chosen != getpass.getpass("Once more: "):
            raise EdgefaceError("The two differ. The password is unchanged.")
    else:
        line = sys.stdin.buffer.readline(8 * MAX_PASSWORD)
        try:
            chosen = line.decode("utf-8-sig").rstrip("\r\n")
        except UnicodeError:
            raise EdgefaceError("The password is not text in UTF-8.") from None
    with as_owner_of(folder):
        Account(folder).set_password(chosen)
    print("The password is set, and everybody is logged out.")


@app.command()
def link(
    context: typer.Context,
    config: Config = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Where the page listens. [default: as installed; with --config, as by hand]",
        ),
    ] = None,
    if_new: Annotated[
        bool, typer.Option("--if-new", help="Once there is a password, print only the address.")
    ] = False,
) -> None:
    """Print a link that sets the page's password. It works once, within a day."""
    from edgeface.files import as_owner_of
    from edgeface.settings.schema import SERVICE_CONFIG
    from edgeface.web.account import Account
    from edgeface.web.server import Address, first_link

    config = config or context.obj
    settings = _settings(config)
    address = Address.parse(listen or ("0.0.0.0:8443" if config == SERVICE_CONFIG else BY_HAND))
    url, folder = address.url(settings.web), settings.layout.page
    print(f"The page is at {url}")
    with as_owner_of(folder):
        account = Account(folder)
        if not (if_new and account.has_password):
            print(first_link(url, account))


def _settings(config: Path) -> "Settings":
    """Of a broken file, the sound lines will do if they tell where the page's files are."""
    from edgeface.settings.file import salvage_settings
    from edgeface.settings.schema import SERVICE_CONFIG, Settings, load_settings

    if config.exists() and not os.access(config, os.R_OK):
        raise EdgefaceError(f"This user may not read {config}. Run this with sudo.")
    sound = salvage_settings(config, Settings)[0]
    if sound and (config == SERVICE_CONFIG or "model" in sound.model_fields_set):
        return sound
    return load_settings(config)
