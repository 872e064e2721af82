"""What the pipeline asks of a feature extractor."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from edgeface.media.types import Array, Image

if TYPE_CHECKING:
    from edgeface.media.frame import Frame


class Features(Protocol):
    def register(self, frame: "Frame", landmarks: Array) -> Image:
        """The face, cut out as `extract` wants it."""

    def extract(self, registered: Image) -> Array:
        """One vector of float32."""


def unit(vectors: Array) -> Array:
    """Scale to length 1 along the last axis. A zero vector stays zero."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.divide(vectors, lengths, out=np.zeros_like(vectors), where=lengths > 1e-3)
