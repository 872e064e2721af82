"""Keeps a network's working memory in one piece.

ncnn asks for aligned blocks, and glibc trims a scrap off each. If its cache of small blocks has
room, the scrap stays there, and keeps the large blocks on both sides from ever joining again. A
door then grows by 7 MB. The cache can be switched off only before a process starts.
"""

import ctypes

SCRAP_SIZES = list(range(24, 137, 16)) * 7  # in bytes. The cache holds seven of each

_malloc = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_size_t)(("PyMem_RawMalloc", ctypes.pythonapi))
_free = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(("PyMem_RawFree", ctypes.pythonapi))


def fill_small_block_cache() -> None:
    for block in list(map(_malloc, SCRAP_SIZES)):
        _free(block)
