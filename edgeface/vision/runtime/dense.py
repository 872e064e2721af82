"""The dense layers that end a network, in numpy.

Two thirds of SFace's weights are in its last layer. ncnn would hold them as 26 MB of floats, while
here they stay the 8-bit numbers of the file.
"""

from copy import deepcopy
from dataclasses import replace

import numpy as np

from edgeface.media.types import Array
from edgeface.vision.runtime.onnx import Node, Quantised
from edgeface.vision.runtime.translate import batch_norm

BATCH = 16  # blocks of every row, which as floats still fit the processor's cache


def detached(node: Node) -> Node:
    """With its own constants: as views, they would keep the whole file in memory."""
    if node.operator != "Gemm":
        return deepcopy(node)
    matrix, bias = node.constants
    # Laid out block by block, which is the order in which they are read.
    blocks, scales, zeros = (
        each.swapaxes(0, 1).copy().swapaxes(0, 1)
        for each in (matrix.blocks, matrix.scales, matrix.zeros)
    )
    return replace(node, constants=[Quantised(blocks, scales, zeros, matrix.shape), deepcopy(bias)])


def apply_dense(node: Node, vector: Array) -> Array:
    match node.operator, node.constants:
        case "MatMul", [matrix]:
            return vector @ matrix
        case "Gemm", [matrix, bias]:
            return _product(matrix, vector) + bias.floats()
        case "BatchNormalization", _:
            factor, offset = batch_norm(node)
            return vector * factor + offset
    raise NotImplementedError(node.operator)


def _product(matrix: Quantised, vector: Array) -> Array:
    blocks = matrix.blocks.transpose(1, 0, 2)  # block, row, place in the block
    pieces = vector.reshape(len(blocks), -1, 1)
    batches = (np.s_[first : first + BATCH] for first in range(0, len(blocks), BATCH))
    sums = np.concatenate([blocks[batch].astype(np.float32) @ pieces[batch] for batch in batches])
    return np.einsum("br,rb->r", sums[..., 0] - matrix.zeros.T * pieces.sum(axis=1), matrix.scales)
