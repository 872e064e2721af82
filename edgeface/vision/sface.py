"""The SFace embedding (Zhong et al. 2021): 128 values of unit length."""

from edgeface.media.frame import Frame
from edgeface.media.types import Array, Image
from edgeface.vision.features import unit
from edgeface.vision.register import register_by_five_points
from edgeface.vision.runtime.network import Network


class SFace:
    def __init__(self, weights: bytes) -> None:
        self._network = Network(weights, bfloat16=True)

    def register(self, frame: Frame, landmarks: Array) -> Image:
        return register_by_five_points(frame, landmarks)

    def extract(self, registered: Image) -> Array:
        return unit(self._network.vector(registered[..., ::-1]))  # it was trained on RGB
