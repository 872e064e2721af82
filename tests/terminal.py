"""The installed command, in a terminal."""

import os
import pty
import subprocess
from contextlib import suppress

from lab import needs


def run(arguments, answer, env):
    """Its exit status and all that it showed. `answer` is typed ahead, for its one question."""
    keyboard, device = pty.openpty()
    command, shown = [needs.EDGEFACE, *map(str, arguments)], b""
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    with subprocess.Popen(command, env=os.environ | env, **streams) as process:
        os.close(device)
        os.write(keyboard, f"{answer}\n\x04".encode())  # a second question would meet Ctrl+D
        with suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(keyboard, 4096):
                shown += chunk
    os.close(keyboard)
    return process.returncode, shown.decode()
