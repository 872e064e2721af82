"""Working on several files at once, in a bounded amount of memory.

Threads will do: the decoders and the networks all let go of Python's lock.
"""

import ctypes
import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TypeVar

from edgeface.media.kinds import is_video
from edgeface.model.pipeline import Pipeline

MAX_THREADS = 4  # as many as a Pi has cores. Each takes 30 to 40 MB, and all must fit in 400
MAX_VIDEOS = 2  # at once. A decoder holds many frames, and has threads of its own
FILES_AHEAD = 256  # so that the other threads go on while one has a long video
# M_ARENA_MAX, M_MMAP_THRESHOLD and M_TRIM_THRESHOLD. By itself, glibc would hand the networks'
# working memory back after every picture, which takes a tenth of the time.
MALLOC_OPTIONS = {-8: 1, -3: 32_000_000, -1: 100_000_000}

Item = TypeVar("Item")
Result = TypeVar("Result")

_loading, _videos = threading.Lock(), threading.Semaphore(MAX_VIDEOS)
_thread = threading.local()


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """Like `map`, on every core. Items that have not begun are dropped when the caller stops."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        for option in MALLOC_OPTIONS.items():
            mallopt(*option)
    stopped = threading.Event()
    pool = ThreadPoolExecutor(_threads(), "files", setattr, (_thread, "stopped", stopped))
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > FILES_AHEAD:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


def end_if_stopped() -> None:
    """For long work, so that Ctrl+C need not wait for the end of a video."""
    if hasattr(_thread, "stopped") and _thread.stopped.is_set():
        raise CancelledError


@contextmanager
def working_on(file: Path, pipeline: Pipeline) -> Iterator[None]:
    """Wait until the networks are loaded, and until there is memory for a video."""
    with _loading:  # or each thread would load its own
        _ = pipeline.detector, pipeline.extractor
    with _videos if is_video(file) else nullcontext():
        end_if_stopped()
        yield


def _threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS)
