"""One task, as web/processes.py starts it."""

import importlib
import json
import os
import signal
import sys
import threading

from pydantic import validate_call

from edgeface.errors import EdgefaceError
from edgeface.household.edits import Doubtful, Outdated
from edgeface.tasks.report import send


def end_with_the_page() -> None:
    os.read(0, 1)
    os._exit(1)


signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl+C in a terminal reaches this process too
module = importlib.import_module(f"edgeface.tasks.{sys.argv[1]}")
if not (line := sys.stdin.readline()):
    sys.exit(1)
name, arguments = json.loads(line)
threading.Thread(target=end_with_the_page, daemon=True).start()
try:
    send(result=validate_call(getattr(module, name))(**arguments))
except Doubtful as doubtful:
    send(doubts=doubtful.doubts)
except EdgefaceError as error:
    send(error=str(error), outdated=isinstance(error, Outdated))
except OSError as error:
    send(error=f"The door's disk says: {error.strerror}.", outdated=False)
os._exit(0)  # the page waits for the end, and unloading the libraries would only delay it
