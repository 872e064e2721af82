"""The translated networks answer as OpenCV's own runtime does on the same files."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata

import cv2
import numpy as np
import pytest

from edgeface.demo.orl import orl_photo
from edgeface.vision.features import unit
from edgeface.vision.pinned import NETWORKS
from edgeface.vision.runtime.network import Network
from edgeface.vision.runtime.onnx import read_nodes
from edgeface.vision.sface import SFace
from edgeface.vision.yunet import MIN_CONFIDENCE, YuNet
from lab.rig import scenes


def pictures(side_px):
    """Faces in colour and in grey, and what is no face at all."""
    noise = np.random.default_rng(0).integers(0, 256, (side_px, side_px, 3), np.uint8)
    faces = [scenes.portrait(0), scenes.portrait(1) // 5, orl_photo(30, 1, 0)]
    return [*(cv2.resize(face, (side_px, side_px)) for face in faces), noise, 0 * noise]


def by_opencv(file, images, **options):
    network = cv2.dnn.readNetFromONNX(str(file))
    for image in images:
        network.setInput(cv2.dnn.blobFromImage(image, **options))
        yield network.forward().ravel()


def test_sface_gives_the_same_embeddings_also_to_threads_that_share_it(shared):
    file, images = shared / "weights" / NETWORKS["sface"].file_name, pictures(112)[:-1]
    with ThreadPoolExecutor(3) as threads:
        ours = list(threads.map(SFace(file.read_bytes()).extract, images))
    for found, expected in zip(ours, by_opencv(file, images, swapRB=True), strict=True):
        assert found @ unit(expected) > 0.9995  # not so for the last picture, which is all black


def test_sface_is_translated_exactly_before_it_is_rounded(shared):
    file, images = shared / "weights" / NETWORKS["sface"].file_name, pictures(112)
    *trunk, product, scale = nodes = read_nodes(file.read_bytes())
    matrix, bias = (each.floats() for each in product.constants)
    gain, offset, mean, variance = scale.constants
    factor = gain / np.sqrt(variance + scale.attributes["epsilon"])
    before_the_product, whole = Network(trunk), Network(nodes)
    for image, expected in zip(images, by_opencv(file, images), strict=True):
        exact = (matrix @ before_the_product.vector(image) + bias - mean) * factor + offset
        assert unit(exact) == pytest.approx(unit(expected), abs=1e-4)
        # The last product rounds its input to 8 bits.
        assert unit(whole.vector(image)) == pytest.approx(unit(expected), abs=1e-3)


@pytest.mark.parametrize("name", ["minifasnet_v2.onnx", "minifasnet_v1se.onnx"])
def test_the_liveness_networks_give_the_same_scores_in_silence(shared, name, capfd):
    file, images = shared / "weights" / name, pictures(80)
    network = Network(file.read_bytes())
    for image, expected in zip(images, by_opencv(file, images), strict=True):
        assert network.vector(image) == pytest.approx(expected, abs=1e-3)
    assert capfd.readouterr().err == ""


def test_yunet_finds_the_same_faces_at_any_size(shared):
    file = shared / "weights" / NETWORKS["yunet"].file_name
    ours, counts = YuNet(file.read_bytes()), set()
    group = scenes.scene(*((scenes.portrait(n), 110 + 200 * n, 0.4 + n / 2) for n in range(3)))
    windows = [group, *(cv2.resize(group, size) for size in ((320, 240), (301, 187)))]
    for window in (*windows, *pictures(96), *pictures(160)):
        size = window.shape[1::-1]
        _, expected = cv2.FaceDetectorYN.create(str(file), "", size, MIN_CONFIDENCE).detect(window)
        expected = np.empty((0, 15)) if expected is None else expected
        assert ours.rows(window) == pytest.approx(expected, abs=1e-2)
        counts.add(len(expected))
    assert counts >= {0, 1, 3}
    assert not len(ours.rows(group[:1, :3]))  # at this size, OpenCV's answer varies from run to run


def field(number, *parts):
    content = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    size = len(content)
    length = bytes([size] if size < 128 else [size & 127 | 128, size >> 7])
    return bytes([number << 3 | 2]) + length + content


def tensor(name, values):
    shape = b"".join(bytes([1 << 3, side]) for side in values.shape)
    return field(5, shape, b"\x10\x01", field(8, name), field(9, np.float32(values).tobytes()))


def node(operator, inputs, output, **integers):
    attributes = (field(5, field(1, key), bytes([3 << 3, n])) for key, n in integers.items())
    names = (field(1, name) for name in inputs)
    return field(1, *names, field(2, output), field(4, operator), *attributes)


def test_a_small_network_with_a_branch_runs_without_any_weights():
    random = np.random.default_rng(0)
    image, matrix = random.integers(0, 256, (2, 4, 3), np.uint8), random.normal(size=(24, 5))
    slopes = np.array([0.1, 0.2, 0.3]).reshape(3, 1, 1)
    content = field(
        7,
        node("Sub", ["x", "half"], "centred"),
        node("PRelu", ["centred", "slopes"], "bent"),
        node("Add", ["centred", "bent"], "sum"),
        node("Flatten", ["sum"], "flat", axis=1),
        node("MatMul", ["flat", "matrix"], "y"),
        *map(tensor, ("half", "slopes", "matrix"), (np.array([128]), slopes, matrix)),
    )
    assert read_nodes(content)[3].attributes == {"axis": 1}
    centred = image.transpose(2, 0, 1) - 128.0
    expected = (centred + np.where(centred < 0, slopes * centred, centred)).ravel() @ matrix
    assert Network(content).vector(image) == pytest.approx(expected, rel=1e-4)


def test_a_process_that_still_holds_a_network_ends_cleanly(shared):
    program = (
        "import sys, numpy; from edgeface.vision.yunet import YuNet\n"
        "detector = YuNet(open(sys.argv[1], 'rb').read())\n"
        "detector.rows(numpy.zeros((96, 96, 3), 'u1'))"
    )
    file = shared / "weights" / NETWORKS["yunet"].file_name
    done = subprocess.run([sys.executable, "-c", program, file], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_no_dependency_brings_a_second_opencv():
    """It would overwrite the headless one, and needs libraries that a Pi may lack."""
    required = [each for each in metadata.requires("ncnn") if "extra" not in each]
    assert not [each for each in required if "opencv" in each]
