"""The pretrained networks, pinned byte for byte."""

import hashlib
from dataclasses import dataclass


@dataclass(frozen=True)
class PinnedNetwork:
    repository: str
    file_name: str
    sha256: str
    revision: str = "main"
    github_folder: str | None = None  # without one, the repository is on Hugging Face

    @property
    def address(self) -> str:
        if self.github_folder is None:
            return f"https://huggingface.co/{self.repository}"
        place = f"{self.repository}/{self.revision}/{self.github_folder}/{self.file_name}"
        return f"https://raw.githubusercontent.com/{place}"

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


UNIFACE_REVISION = "4c7ed723a20deb7ff154b1ba7d6e73747d954016"
NCNN_REVISION = "9489f876aebdaa846af3786f70ea5da6be198243"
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
    "nanodet_layers": PinnedNetwork(
        "nihui/ncnn-assets",
        "nanodet_m.param",
        "8543dccd5604ded10d06bdb2b2f702f8f2f1dac09652c81750f21bf0a6e3f1a8",
        NCNN_REVISION,
        github_folder="models",
    ),
    "nanodet_weights": PinnedNetwork(
        "nihui/ncnn-assets",
        "nanodet_m.bin",
        "8d7f846cfc340a3ef66389f174a66819709f7182b9d35788ee1506679caac65e",
        NCNN_REVISION,
        github_folder="models",
    ),
}
BODY_NETWORK = ("nanodet_layers", "nanodet_weights")
LIVENESS_NETWORKS = ("minifasnet_v2", "minifasnet_v1se")
