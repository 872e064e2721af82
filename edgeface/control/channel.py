"""The Unix socket between a daemon and its page: where it is, and what is said on it.

One question a connection, as a line of JSON. The answer is a line of JSON, then any picture.
"""

import hashlib
import os
import socket
import struct
import sys
import tempfile
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from edgeface.control.status import Status

ANSWER_S = 5.0
RELOAD_S = 60.0  # a new camera and a new broker are tried first
MAX_LINE_BYTES = 64_000
CREDENTIALS = struct.Struct("iII")  # pid, uid, gid

# `reread` is for the model alone. `reload` is for the settings, and is answered once the door runs
# with them or has refused them.
Ask = Literal["status", "picture", "reload", "reread", "pause", "resume"]


class Question(BaseModel, frozen=True, defer_build=True):
    ask: Ask
    side_px: int = Field(default=960, ge=16)  # a larger picture is scaled down to this


class SeenPerson(BaseModel, frozen=True, defer_build=True):
    outcome: str
    name: str | None
    reason: str | None = None  # why they are `unsure`
    box: tuple[float, ...] = ()  # left, top, right and bottom, as fractions of the picture


class Answer(BaseModel, frozen=True, defer_build=True):
    status: Status
    present: list[SeenPerson]
    faces: list[SeenPerson] = []  # in the picture
    jpeg: bytes = Field(default=b"", exclude=True, repr=False)


def address(config: Path) -> str:
    """Named after the settings file. On Linux it is no file, so nothing is written or left over."""
    name = f"edgeface-{hashlib.sha256(bytes(config.resolve())).hexdigest()[:16]}"
    return f"\0{name}" if sys.platform == "linux" else str(Path(tempfile.gettempdir(), name))


def is_trusted(peer: socket.socket) -> bool:
    """Only our own user, and root. On macOS the temporary folder's rights see to that."""
    if sys.platform != "linux":
        return True
    credentials = peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size)
    user = CREDENTIALS.unpack(credentials)[1]
    return user in (0, os.geteuid()) or os.geteuid() == 0


def ask(config: Path, question: Question) -> Answer | None:
    """None unless a daemon runs with this settings file."""
    try:
        with socket.socket(socket.AF_UNIX) as daemon, daemon.makefile("rb") as replies:
            daemon.settimeout(RELOAD_S if question.ask == "reload" else ANSWER_S)
            daemon.connect(address(config))
            if not is_trusted(daemon):
                return None
            daemon.sendall(question.model_dump_json().encode() + b"\n")
            answer = Answer.model_validate_json(replies.readline(MAX_LINE_BYTES))
            return answer.model_copy(update={"jpeg": replies.read()})
    except (OSError, ValidationError):
        return None
