"""The pretrained networks, pinned byte for byte."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class PinnedNetwork:
    repository: str  # on Hugging Face
    file_name: str
    sha256: str
    revision: str = "main"

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


UNIFACE_REVISION = "4c7ed723a20deb7ff154b1ba7d6e73747d954016"
NETWORKS = {
    "yunet": PinnedNetwork(
        "opencv/face_detection_yunet",
        "face_detection_yunet_2023mar.onnx",
        "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
    ),
    "sface": PinnedNetwork(
        "opencv/face_recognition_sface",
        "face_recognition_sface_2021dec_int8bq.onnx",
        "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
    ),
    "minifasnet_v2": PinnedNetwork(
        "yakhyo/uniface-weights",
        "minifasnet_v2.onnx",
        "b32929adc2d9c34b9486f8c4c7bc97c1b69bc0ea9befefc380e4faae4e463907",
        UNIFACE_REVISION,
    ),
    "minifasnet_v1se": PinnedNetwork(
        "yakhyo/uniface-weights",
        "minifasnet_v1se.onnx",
        "ebab7f90c7833fbccd46d3a555410e78d969db5438e169b6524be444862b3676",
        UNIFACE_REVISION,
    ),
}
LIVENESS_NETWORKS = ("minifasnet_v2", "minifasnet_v1se")
