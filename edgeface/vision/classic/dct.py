"""Local DCT features (Szasz-Toth 2008): five low frequencies from each 8x8 block."""

from importlib import resources

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Image
from edgeface.vision.features import unit
from edgeface.vision.register import register_by_eyes, register_inner_face

BLOCK_PX = 8
OVERLAPPING_STEP_PX = 4
# (row, column) in zig-zag order. The first, (0, 0), is the block's brightness and is left out.
FREQUENCIES = ((0, 1), (1, 0), (2, 0), (1, 1), (0, 2))

_COSINES = unit(np.cos(np.outer(range(BLOCK_PX), np.arange(BLOCK_PX) + 0.5) * np.pi / BLOCK_PX))
_BASIS = np.array([np.outer(_COSINES[row], _COSINES[col]).ravel() for row, col in FREQUENCIES]).T


def block_dct(grey: Image, step_px: int = BLOCK_PX) -> Array:
    blocks = sliding_window_view(grey, (BLOCK_PX, BLOCK_PX))[::step_px, ::step_px]
    return unit(blocks.reshape(-1, BLOCK_PX**2) @ _BASIS).ravel().astype(np.float32)


def appearance(frame: Frame, landmarks: Array) -> Array:
    """A cheap vector of unit length, alike for like views of one face."""
    return unit(block_dct(register_by_eyes(frame, landmarks)))


class BlockDct:
    """As published: 320 values."""

    def register(self, frame: Frame, landmarks: Array) -> Image:
        return register_by_eyes(frame, landmarks)

    def extract(self, registered: Image) -> Array:
        return block_dct(registered)


class DiscriminantDct:
    """Overlapping blocks, projected by an LDA (Jonsson et al. 2000) to 192 values of unit length.

    The axes ship with the package, since a household is too small to learn them from. They play
    down what a mirror, the light, blur and misplaced landmarks do to a face.
    """

    def __init__(self) -> None:
        with (resources.files("edgeface.vision.classic") / "dct_axes.npy").open("rb") as file:
            columns = np.load(file).astype(np.float32)  # from lab/build_dct.py
        self._mean, self._axes = columns[:, 0], np.ascontiguousarray(columns[:, 1:])

    def register(self, frame: Frame, landmarks: Array) -> Image:
        return register_inner_face(frame, landmarks)

    def extract(self, registered: Image) -> Array:
        return unit((block_dct(registered, OVERLAPPING_STEP_PX) - self._mean) @ self._axes)
