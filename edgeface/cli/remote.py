from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from edgeface.remote.laptop import Result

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
        bool, typer.Option("--erase-previous", help="On success, erase the rollback copy.")
    ] = False,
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
    connection = Ssh(ssh, door_command, door_config)
    raise typer.Exit(report(laptop.sync(model, hosts, connection, erase_previous, wait)))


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
    from edgeface.remote.contact_sheet import write_contact_sheet
    from edgeface.remote.ssh import Ssh

    exit_code = report(laptop.pull(hosts, Ssh(ssh, door_command, door_config), output))
    print(f"Contact sheet: {write_contact_sheet(output)}")
    raise typer.Exit(exit_code)


def remote() -> None:
    """The door's end of sync and pull."""
    import sys

    from edgeface.remote.door import serve

    serve(sys.stdin.buffer, sys.stdout.buffer)


def report(results: "Iterable[Result]") -> int:
    exit_code = 0
    for result in results:
        print(result, flush=True)
        exit_code |= not result.ok
    return exit_code
