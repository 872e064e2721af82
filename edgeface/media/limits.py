"""How large a photo may be. Its header decides, before any pixel is decoded."""

import math
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from edgeface.memory import give_back

MAX_MEGAPIXELS = 210  # phones reach 200
MAX_FILE_BYTES = 120_000_000
MAX_DECODING_BYTES = 250_000_000  # with the networks and the program, that stays within 450 MB
WORKING_PX = 1500  # larger photos are halved for as long as they stay above this
MAX_SIDE_PX = 65_535  # as in a JPEG
LARGE_BYTES, LARGE_FILE_BYTES = 60_000_000, 20_000_000
TOO_MANY_PIXELS = f"has more than {MAX_MEGAPIXELS} megapixels. Scale it down"

_one_large_photo = threading.RLock()


class UnusablePhoto(Exception):
    """Its text goes on from the photo's name."""


def reduction_for(size: tuple[int, int]) -> int:
    """The power of two by which a photo of this size is reduced, if it is read at all."""
    if size[0] * size[1] > MAX_MEGAPIXELS * 1e6:
        raise UnusablePhoto(TOO_MANY_PIXELS)
    if max(size) > MAX_SIDE_PX:
        raise UnusablePhoto(f"is more than {MAX_SIDE_PX:,} pixels long. Crop it")
    return 2 ** max(0, int(math.log2(max(size) / WORKING_PX)))


def room_for_file(size_bytes: int) -> AbstractContextManager[object]:
    """Or each thread would hold a large file while it waits for its turn to decode."""
    return _turn() if size_bytes > LARGE_FILE_BYTES else nullcontext()


@contextmanager
def room_for(needed_bytes: float, size: tuple[int, int]) -> Iterator[None]:
    """Threads take turns with large photos, so that their needs do not add up."""
    if needed_bytes > MAX_DECODING_BYTES:
        raise UnusablePhoto(
            f"would take too much memory, at {size[0] * size[1] / 1e6:.0f} megapixels in its"
            " format. Scale it down, or export it as a JPEG that is not progressive"
        )
    with _turn() if needed_bytes > LARGE_BYTES else nullcontext():
        yield


@contextmanager
def _turn() -> Iterator[None]:
    with _one_large_photo:
        # Other threads have cut up what the last photo freed, so glibc would keep it and take more.
        give_back()
        yield
