"""Edited copies of a photo: brightened, filtered, resized, mirrored, cropped or straightened."""

from collections.abc import Sequence

import cv2
import numpy as np

from edgeface.media.frame import Frame
from edgeface.media.types import Array

SAME_FACE = 0.95  # two photos of one sitting hardly ever reach this cosine
SAME_FACE_IN_SAME_PICTURE = 0.87  # a grey or much smaller copy falls this far
SMALL_PX, FREQUENCIES = 64, 24
MAX_DIFFERENT_BITS = 0.08 * FREQUENCIES**2  # a head that turns before one wall changes 0.15
MIRROR = int("01" * (FREQUENCIES**2 // 2), 2)  # a mirror negates the odd frequencies across
BATCH_ROWS = 128


def fingerprint(frame: Frame) -> int:
    """The signs of the whole picture's lowest frequencies, which tone and size leave alone."""
    reduction = 2 ** max(0, int(np.log2(max(frame.size) / (4 * SMALL_PX))))
    small = cv2.resize(frame.image(reduction), (SMALL_PX, SMALL_PX), interpolation=cv2.INTER_AREA)
    spectrum = cv2.dct(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32))
    return int.from_bytes(np.packbits(spectrum[:FREQUENCIES, :FREQUENCIES] > 0).tobytes())


def first_copies(faces: Array, fingerprints: Sequence[int]) -> list[int]:
    """For each row of unit length, the first row that is the same face of the same photo.

    Each comes with its picture's fingerprint, which is 0 for a frame of a video.
    """
    firsts = list(range(len(faces)))
    for start in range(0, len(faces), BATCH_ROWS):
        end = start + BATCH_ROWS
        for row, cosines in enumerate(faces[start:end] @ faces[:end].T, start):
            for earlier in np.flatnonzero(cosines[:row] >= SAME_FACE_IN_SAME_PICTURE).tolist():
                if _is_copy(cosines[earlier], fingerprints[row], fingerprints[earlier]):
                    firsts[row] = firsts[earlier]
                    break
    return firsts


def _is_copy(cosine: float, one: int, other: int) -> bool:
    different_bits = min((one ^ other).bit_count(), (one ^ other ^ MIRROR).bit_count())
    return bool(one and other) and (cosine >= SAME_FACE or different_bits <= MAX_DIFFERENT_BITS)
