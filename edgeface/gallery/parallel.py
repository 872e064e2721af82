"""Working on several files at once, in a bounded amount of memory.

Threads will do: the decoders and the networks all let go of Python's lock.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import PIL.Image

from edgeface.media.photo import FORMATS
from edgeface.media.video import VIDEO_SUFFIXES
from edgeface.model.pipeline import Pipeline

PICTURES_MB = 200  # for all the files that are open at once. A larger one is worked on alone
SEARCH_MB = 25  # what the networks take for any picture
VIDEO_MB = 100
MB_PER_MEGAPIXEL = 10  # a decoder's own buffers, and the copies on the way to a frame
JPEG_MEGAPIXELS = 3  # a larger JPEG is reduced as it is decoded, unless it is progressive
FILES_AHEAD = 256  # so that the other threads go on while one has a long video

Item = TypeVar("Item")
Result = TypeVar("Result")

_room = threading.Condition()
_claims_mb: list[float] = []
_thread = threading.local()


def in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Generator[Result, None, None]:
    """Like `map`, on every core. Items that have not begun are dropped when the caller stops."""
    stopped = threading.Event()
    pool = ThreadPoolExecutor(_cores(), "files", setattr, (_thread, "stopped", stopped))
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
def room_for(file: Path, pipeline: Pipeline) -> Iterator[None]:
    """Wait until there is memory to work on this file, and until the networks are loaded."""
    claim_mb = _needed_mb(file)
    with _room:
        _room.wait_for(lambda: not _claims_mb or sum(_claims_mb) + claim_mb <= PICTURES_MB)
        _ = pipeline.detector, pipeline.extractor  # or each thread would load its own
        _claims_mb.append(claim_mb)
    try:
        end_if_stopped()
        yield
    finally:
        with _room:
            _claims_mb.remove(claim_mb)
            _room.notify_all()


def _needed_mb(file: Path) -> float:
    if file.suffix.lower() in VIDEO_SUFFIXES:
        return VIDEO_MB
    megapixels = 0.0
    # Whoever reads the file says what is wrong with it. A pipe can be read only once.
    with suppress(Exception):
        if file.is_file():
            with PIL.Image.open(file, formats=FORMATS) as header:
                megapixels = header.width * header.height / 1e6
                if header.format in ("JPEG", "MPO") and not header.info.get("progressive"):
                    megapixels = min(megapixels, JPEG_MEGAPIXELS)
    return SEARCH_MB + MB_PER_MEGAPIXEL * megapixels


def _cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(allowed or 1, PICTURES_MB // SEARCH_MB)
