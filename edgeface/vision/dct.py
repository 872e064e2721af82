"""Local DCT features (Szasz-Toth 2008): five low frequencies from each 8x8 block."""

import numpy as np

from edgeface.vision.features import unit
from edgeface.vision.frame import Frame
from edgeface.vision.register import register_by_eyes
from edgeface.vision.types import Array, Image

BLOCK_PX = 8
# (row, column) in zig-zag order. The first, (0, 0), is the block's brightness and is left out.
FREQUENCIES = ((0, 1), (1, 0), (2, 0), (1, 1), (0, 2))

_COSINES = unit(np.cos(np.outer(range(BLOCK_PX), np.arange(BLOCK_PX) + 0.5) * np.pi / BLOCK_PX))
_BASIS = np.array([np.outer(_COSINES[row], _COSINES[col]).ravel() for row, col in FREQUENCIES]).T


def block_dct(grey: Image) -> Array:
    rows = grey.shape[0] // BLOCK_PX
    blocks = grey.reshape(rows, BLOCK_PX, -1, BLOCK_PX).swapaxes(1, 2).reshape(-1, BLOCK_PX**2)
    return unit(blocks @ _BASIS).ravel().astype(np.float32)


def appearance(frame: Frame, landmarks: Array) -> Array:
    """A cheap vector of unit length, alike for like views of one face."""
    return unit(block_dct(register_by_eyes(frame, landmarks)))


class BlockDct:
    def register(self, frame: Frame, landmarks: Array) -> Image:
        return register_by_eyes(frame, landmarks)

    def extract(self, registered: Image) -> Array:
        return block_dct(registered)
