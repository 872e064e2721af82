"""A task's words to the page."""

import os

from edgeface.web.processes import as_line
from edgeface.web.results import Progress


def send(**message: object) -> None:
    try:
        print(as_line(message), flush=True)
    except BrokenPipeError:  # the page is gone, so there is nobody to work for
        os._exit(1)


def progress(text: str, done: int = 0, total: int = 0) -> None:
    send(progress=Progress(text=text, done=done, total=total))
