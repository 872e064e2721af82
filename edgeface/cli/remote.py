import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edgeface.cli.model import Replace
from edgeface.terminal import printable

if TYPE_CHECKING:
    from edgeface.remote.laptop import HostResult
    from edgeface.remote.messages import MayRemove

SshCommand = Annotated[
    str,
    typer.Option(
        "--ssh",
        metavar="COMMAND",
        envvar="EDGEFACE_SSH",
        help='ssh with your options, such as "ssh -p 2222".',
    ),
]
DoorCommand = Annotated[
    str | None,
    typer.Option(
        metavar="COMMAND",
        help="How to run edgeface on a door that scripts/install did not set up.",
    ),
]
DoorConfig = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        readable=False,
        help="The config on the door, if not /etc/edgeface/config.yaml.",
    ),
]


def sync(
    arguments: Annotated[list[str], typer.Argument(metavar="MODEL HOST...")],
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Return to the previous model. Give no MODEL.")
    ] = False,
    erase_previous: Annotated[
        bool,
        typer.Option(
            "--erase-previous",
            help="On success, erase the rollback copy and all that is stored of removed people.",
        ),
    ] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Remove people, even all of them, without asking.")
    ] = False,
    replace: Replace = False,
    wait: Annotated[
        float, typer.Option(min=1, max=600, help="Seconds for the service to load the model.")
    ] = 60,
    ssh: SshCommand = "ssh",
    door_command: DoorCommand = None,
    door_config: DoorConfig = None,
) -> None:
    """Put a model on doors over SSH, and confirm that each is running it."""
    from edgeface.remote import laptop
    from edgeface.remote.ssh import Ssh

    model, hosts = (None, arguments) if rollback else (Path(arguments[0]), arguments[1:])
    if not hosts:
        raise typer.BadParameter("Name the model, then a door: home.edgeface pi@door.local")
    if rollback and replace:
        raise typer.BadParameter("needs a model to install", param_hint="--replace")
    results = laptop.sync(
        model,
        hosts,
        Ssh(ssh, door_command, door_config),
        erase_previous,
        wait,
        may_remove(yes, undoing=rollback and not erase_previous),
        agrees,
        replace,
    )
    raise typer.Exit(report(results))


def may_remove(yes: bool, undoing: bool) -> "MayRemove":
    if sys.stdin.isatty() and not yes:
        return "nobody"
    return "everybody" if yes or undoing else "some"


def agrees(removal: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(f"{printable(removal)} Go on?", err=True)


def pull(
    hosts: Annotated[list[str], typer.Argument(metavar="HOST...")],
    output: Annotated[
        Path, typer.Option("--output", "-o", file_okay=False, help="Where the visits go.")
    ] = Path("visits"),
    ssh: SshCommand = "ssh",
    door_command: DoorCommand = None,
    door_config: DoorConfig = None,
) -> None:
    """Fetch the visits that doors have stored, grouped by outcome, with a contact sheet."""
    from edgeface.remote import laptop
    from edgeface.remote.contact_sheet import check_contact_sheet, write_contact_sheet
    from edgeface.remote.ssh import Ssh

    check_contact_sheet(output)
    exit_code = report(laptop.pull(hosts, Ssh(ssh, door_command, door_config), output))
    print(f"Contact sheet: {write_contact_sheet(output)}")
    raise typer.Exit(exit_code)


def remote() -> None:
    """The door's end of sync and pull."""
    from edgeface.remote.door import serve

    serve(sys.stdin.buffer, sys.stdout.buffer)


def report(results: "Iterable[HostResult]") -> int:
    exit_code = 0
    for result in results:
        print(result, flush=True)
        exit_code |= not result.ok
    return exit_code
