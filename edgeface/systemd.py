"""What systemd offers a service: notifications and credentials."""

import os
import socket
from contextlib import suppress
from pathlib import Path


def notify(message: str) -> None:
    if address := os.environ.get("NOTIFY_SOCKET"):
        # If systemd misses a message, its watchdog deals with that; the door must not wait.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            abstract = "\0" + address[1:] if address[0] == "@" else address
            channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, abstract)


def credential(name: str) -> Path | None:
    """Outside the service, root can read the store itself, so `doctor` logs in the same way."""
    path = Path(os.environ.get("CREDENTIALS_DIRECTORY", "/etc/credstore"), name)
    return path if os.access(path, os.R_OK) else None
