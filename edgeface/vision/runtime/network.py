"""One loaded network."""

import ctypes
import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import IO, Any

import cv2
import numpy as np

from edgeface.errors import EdgefaceError
from edgeface.media.types import Array, Image
from edgeface.vision.runtime.onnx import Node, read_nodes
from edgeface.vision.runtime.translate import translate


class Network:
    """Takes a picture's three channels as they are, from 0 to 255. Threads may share it."""

    def __init__(self, onnx: bytes | list[Node], bfloat16: bool = False) -> None:
        """From the content of a file, or from nodes that were read from one.

        With `bfloat16`, numbers take half the memory, and are still summed in single precision.
        """
        nodes = onnx if isinstance(onnx, list) else read_nodes(onnx)
        self._input, self._last = nodes[0].inputs[0], nodes[-1].output
        self._load(partial(translate, nodes), bfloat16)

    def _load(self, write: Callable[[IO[bytes]], str], bfloat16: bool) -> None:
        """`write` fills a file with the weights, and returns the description of the layers."""
        import ncnn  # a door whose recipe has no network is spared its memory

        self._net = net = ncnn.Net()
        net.opt.num_threads = cv2.getNumThreads()
        # On a Pi 5, ncnn would also sum in half precision, which moves scores by up to 0.05.
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        net.opt.use_bf16_packed = net.opt.use_bf16_storage = bfloat16
        # Loaded with no allocator, a network makes pools that hoard its working memory, 25 MB in
        # all. So it is lent one for loading, and from then on uses malloc.
        net.opt.blob_allocator = net.opt.workspace_allocator = _lasting_pool()
        with _scratch_file() as (weights, name):  # given bytes, ncnn would keep two copies
            description = write(weights)
            weights.flush()
            _check(net.load_param_mem(description) or net.load_model(name))
        net.opt.blob_allocator = net.opt.workspace_allocator = None

    def vector(self, image: Image) -> Array:
        """The result of a network that ends in dense layers."""
        return self.outputs(image, [self._last])[0].ravel()

    def outputs(self, image: Image, names: list[str]) -> list[Array]:
        """Each is channel by row by column."""
        import ncnn

        height, width, _ = image.shape
        pixels = np.ascontiguousarray(image)
        with self._net.create_extractor() as extractor:
            # To ncnn, naming any one order of colours means leaving the channels as they are.
            planes = ncnn.Mat.from_pixels(pixels, ncnn.Mat.PixelType.PIXEL_BGR, width, height)
            self._normalise(planes)
            _check(extractor.input(self._input, planes))
            results = [extractor.extract(name) for name in names]
        _check(min(status for status, _ in results))
        return [np.array(result) for _, result in results]

    def _normalise(self, planes: Any) -> None:
        pass


class NcnnNetwork(Network):
    """From ncnn's own two files. It takes each channel less its mean, over its deviation."""

    def __init__(
        self,
        layers: str,
        weights: bytes,
        input_name: str,
        means: Sequence[float],
        deviations: Sequence[float],
    ) -> None:
        self._input, self._means, self._gains = input_name, means, [1 / each for each in deviations]

        def write(file: IO[bytes]) -> str:
            file.write(weights)
            return layers

        self._load(write, bfloat16=True)

    def _normalise(self, planes: Any) -> None:
        planes.substract_mean_normalize(self._means, self._gains)


@contextmanager
def _scratch_file() -> Iterator[tuple[IO[bytes], str]]:
    """In memory where a door can run, since a Pi's /tmp may be on its card."""
    if hasattr(os, "memfd_create"):  # macOS and conda-forge's Python lack it
        with os.fdopen(os.memfd_create("weights"), "wb") as file:
            yield file, f"/proc/self/fd/{file.fileno()}"
    else:
        folder = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
        with tempfile.NamedTemporaryFile(dir=folder) as file:
            yield file.file, file.name


@cache
def _lasting_pool() -> Any:
    import ncnn

    pool = ncnn.PoolAllocator()
    # A few weights stay in it, so it must outlive every network, also while Python shuts down.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(pool))
    return pool


def _check(status: int) -> None:
    if status:
        raise EdgefaceError(f"A network failed with ncnn's error {status}. Is there memory left?")
