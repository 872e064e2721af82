"""Keeps glibc from hoarding free memory. With any other C library, this does nothing."""

import ctypes

M_MXFAST, M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = 1, -1, -3, -8  # from malloc.h
# Free memory goes back to the system: a block above the first size, the heap's end above the other.
# Below them, the networks reuse their working memory.
THRESHOLDS = {M_MMAP_THRESHOLD: 4_500_000, M_TRIM_THRESHOLD: 16_000_000}
LIBC = ctypes.CDLL(None)


def use_one_heap() -> None:
    """So that what one thread frees, another can use. It must be said before any of them starts."""
    _tune({M_ARENA_MAX: 1, M_MXFAST: 0})  # and small free blocks join their neighbours


def keep_only_small_blocks() -> None:
    """Left to itself, glibc raises its thresholds to the largest block that it has seen."""
    _tune(THRESHOLDS)


def give_back() -> None:
    """All that is free now, or glibc would keep whatever the busiest moment needed."""
    if trim := getattr(LIBC, "malloc_trim", None):
        trim(0)


def _tune(options: dict[int, int]) -> None:
    if mallopt := getattr(LIBC, "mallopt", None):
        for option, value in options.items():
            mallopt(option, value)
