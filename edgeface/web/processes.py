"""Running a function of edgeface/tasks in a process that gives its memory back when it ends.

Its arguments go in as a line of JSON, where no other user can read them, and lines of JSON come
out. It ends as soon as its input closes, so it never outlives the page.
"""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Generic, TypeVar

from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python

from edgeface.errors import EdgefaceError
from edgeface.household.edits import Doubt, Doubtful, Outdated
from edgeface.web.results import Progress

T = TypeVar("T")


def as_line(message: object) -> str:
    return json.dumps(to_jsonable_python(message))


class TaskDied(EdgefaceError):
    pass


class Task:
    """It starts to load `module` at once, and then waits to be told which function to run."""

    def __init__(self, module: str, descriptors: Sequence[int] = ()) -> None:
        self.progress = Progress()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "edgeface.tasks", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            pass_fds=descriptors,
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self, function: str, /, **arguments: object) -> "Task":
        assert self._process.stdin
        with suppress(BrokenPipeError):  # `result` will tell
            self._process.stdin.write(as_line([function, arguments]).encode() + b"\n")
            self._process.stdin.flush()
        return self

    def result(self, kind: type[T]) -> T:
        """Wait for it. Its errors are raised here."""
        assert self._process.stdout
        with suppress(BrokenPipeError, json.JSONDecodeError), self._process:
            for line in self._process.stdout:
                match json.loads(line):
                    case {"progress": progress}:
                        self.progress = Progress.model_validate(progress)
                    case {"result": result}:
                        return TypeAdapter(kind).validate_python(result)
                    case {"doubts": doubts}:
                        raise Doubtful(list(map(Doubt.model_validate, doubts)))
                    case {"error": error, "outdated": outdated}:
                        raise (Outdated if outdated else EdgefaceError)(error)
        raise TaskDied("It stopped before it was done, perhaps for lack of memory.")

    def stop(self) -> None:
        """Every task may be killed at any moment."""
        self._process.kill()
        self._process.wait()

    def discard(self) -> None:
        """For one whose result nobody waits for."""
        with suppress(BrokenPipeError), self._process:
            self.stop()


class Job(Generic[T]):
    """A task in the background. `finish` waits for it, and does whatever follows."""

    def __init__(self, task: Task, finish: Callable[[Task], T]) -> None:
        self.task, self.running, self._was_stopped = task, True, False
        self.started_s = time.monotonic()
        self.result: T | None = None
        self.error: str | None = None
        threading.Thread(target=self._run, args=[finish], daemon=True).start()

    def stop(self) -> None:
        self._was_stopped = True
        self.task.stop()

    def _run(self, finish: Callable[[Task], T]) -> None:
        try:
            self.result = finish(self.task)
        except (EdgefaceError, OSError) as error:
            self.error = None if self._was_stopped else str(error)
        finally:
            self.running = False
