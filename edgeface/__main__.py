"""Where the command begins, before anything is loaded."""

import os
import sys
from contextlib import suppress

# glibc's cache of small blocks splits up the networks' working memory, which then takes up to 15 MB
# more. It can be switched off only before a process starts. A Python with raised rights never sees
# the first variable, and without the second would start again for ever.
FOR_A_DOOR = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0", "EDGEFACE_TUNED": "1"}


def main() -> None:
    if sys.argv[1:2] == ["run"] and not FOR_A_DOOR.keys() & os.environ.keys():
        with suppress(OSError):  # as under an emulator
            os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | FOR_A_DOOR)
    from edgeface import cli

    cli.main()


if __name__ == "__main__":
    main()
