"""ONNX nodes to ncnn's layers. The numbered options are those of ncnn's docs on operators."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from edgeface.media.types import Array
from edgeface.vision.runtime.onnx import Node, Quantised

MAGIC = 7767517
FLOAT32_TAG = np.zeros(1, np.float32)  # comes before weights that could also be smaller numbers
ARITHMETIC = {"Add": 0, "Sub": 1, "Mul": 2}
EIGHT_BITS_IN_BLOCKS_OF = {64: 801}

Options = dict[int, float]


@dataclass
class Layer:
    kind: str
    options: Options = field(default_factory=dict)
    weights: Sequence[Array] = ()
    inputs: Sequence[str] = ()
    outputs: Sequence[str] = ()


def translate(nodes: list[Node], weights_file: IO[bytes]) -> str:
    """Returns ncnn's description of the network. Weights are written one layer at a time."""
    layers = [Layer("Input", outputs=nodes[0].inputs)]
    for node, folded in _with_followers(nodes):
        for layer in _layers(node, folded):
            weights_file.writelines(np.ascontiguousarray(each).data for each in layer.weights)
            layers.append(replace(layer, weights=()))
    layers = list(_with_splits(layers))
    lines = [MAGIC, f"{len(layers)} {sum(len(layer.outputs) for layer in layers)}"]
    for number, layer in enumerate(layers):
        options = (f"{key}={value}" for key, value in layer.options.items())
        head = f"{layer.kind} {number} {len(layer.inputs)} {len(layer.outputs)}"
        lines.append(" ".join([head, *layer.inputs, *layer.outputs, *options]))
    return "".join(f"{line}\n" for line in lines)


def _layers(node: Node, folded: Node | None) -> list[Layer]:
    if node.operator == "Gemm":
        return _quantised_product(node)
    layer = _convolution(node, folded) if node.operator == "Conv" else _simple(node)
    return [replace(layer, inputs=node.inputs, outputs=[(folded or node).output])]


def _batch_norm(node: Node) -> tuple[Array, Array]:
    """As a factor and an offset for each channel."""
    gain, offset, mean, variance = node.constants
    factor = gain / np.sqrt(variance + np.float32(node.attributes["epsilon"]))
    return factor, offset - mean * factor


def _with_followers(nodes: list[Node]) -> Iterator[tuple[Node, Node | None]]:
    """Each node with the one that can be folded into it, which saves a pass over the picture."""
    readers = defaultdict(list)
    for node in nodes:
        for name in node.inputs:
            readers[name].append(node)
    done = set()
    for node in nodes:
        match node.operator, readers[node.output]:
            case "Conv", [Node("BatchNormalization" | "Relu") as follower]:
                done.add(follower.output)
                yield node, follower
            case _ if node.output not in done:
                yield node, None


def _convolution(node: Node, folded: Node | None) -> Layer:
    """Square, with equal padding all round."""
    stored, *biases = node.constants
    kernels = stored.floats() if isinstance(stored, Quantised) else stored.copy()
    bias = biases[0] if biases else np.zeros(len(kernels), np.float32)
    if folded and folded.operator == "BatchNormalization":
        factor, offset = _batch_norm(folded)
        kernels *= factor[:, None, None, None]
        bias = bias * factor + offset
    stride, padding = node.attributes["strides"][0], node.attributes["pads"][0]
    options: Options = {
        0: len(kernels),
        1: kernels.shape[2],
        3: stride,
        4: padding,
        5: 1,
        6: kernels.size,
    }
    if folded and folded.operator == "Relu":
        options[9] = 1
    if (groups := node.attributes["group"]) > 1:
        return Layer("ConvolutionDepthWise", options | {7: groups}, [FLOAT32_TAG, kernels, bias])
    return Layer("Convolution", options, [FLOAT32_TAG, kernels, bias])


def _quantised_product(node: Node) -> list[Layer]:
    """Two thirds of SFace's weights. They stay 8-bit numbers, and as floats would take 26 MB.

    ncnn's blocks have a scale but no zero, so the zeros get a product of their own.
    """
    matrix, bias = node.constants
    rows, blocks, size = matrix.blocks.shape
    row, main, flat, pieces, means, zeros = (f"{node.output}/{step}" for step in range(6))
    constant = {3: 1, 5: 1, 6: 1, 8: rows, 9: blocks * size, 10: -1}
    options: Options = {**constant, 18: EIGHT_BITS_IN_BLOCKS_OF[size]}
    of_means = [FLOAT32_TAG, -size * matrix.scales * matrix.zeros, bias.floats()]
    return [
        Layer("Reshape", {0: blocks * size, 1: 1}, (), node.inputs, [row]),
        Layer("Gemm", options, [matrix.blocks, 1 / matrix.scales], [row], [main]),
        Layer("Reshape", {0: size, 1: 1, 2: blocks}, (), node.inputs, [pieces]),
        Layer("Pooling", {0: 1, 4: 1}, (), [pieces], [means]),
        Layer("InnerProduct", {0: rows, 1: 1, 2: rows * blocks}, of_means, [means], [zeros]),
        Layer("Reshape", {0: rows}, (), [main], [flat]),
        Layer("BinaryOp", {0: ARITHMETIC["Add"]}, (), [flat, zeros], [node.output]),
    ]


def _simple(node: Node) -> Layer:
    match node.operator, node.constants:
        case "PRelu", [slopes]:
            return Layer("PReLU", {0: slopes.size}, [slopes])
        case "Sigmoid", []:
            return Layer("Sigmoid")
        case "BatchNormalization", _:
            factor, offset = _batch_norm(node)
            return Layer("Scale", {0: len(factor), 1: 1}, [factor, offset])
        case "MaxPool", []:
            side, stride = node.attributes["kernel_shape"][0], node.attributes["strides"][0]
            return Layer("Pooling", {0: 0, 1: side, 2: stride, 5: 1})
        case "GlobalAveragePool", []:
            return Layer("Pooling", {0: 1, 7: 1, 8: 1, 18: 1})  # adaptive, to stay a picture
        case "Resize", [_, scales]:  # to the nearest pixel
            return Layer("Interp", {0: 1, 1: float(scales[2]), 2: float(scales[3])})
        case operator, [] if operator in ARITHMETIC:
            return Layer("BinaryOp", {0: ARITHMETIC[operator]})
        case operator, [number] if operator in ARITHMETIC:
            return Layer("BinaryOp", {0: ARITHMETIC[operator], 1: 1, 2: number.item()})
        case "MatMul", [matrix]:
            options: Options = {0: matrix.shape[1], 2: matrix.size}
            return Layer("InnerProduct", options, [FLOAT32_TAG, matrix.T])
        case "Flatten", []:
            return Layer("Flatten")
        case "Dropout", _:  # it acts only in training
            return Layer("Noop")
    raise NotImplementedError(node.operator)


def _with_splits(layers: list[Layer]) -> Iterator[Layer]:
    """In ncnn a result has one reader, so one that has several is split first."""
    readers = Counter(name for layer in layers for name in layer.inputs)
    copies: dict[str, list[str]] = {}
    for layer in layers:
        inputs = [copies[name].pop() if name in copies else name for name in layer.inputs]
        yield Layer(layer.kind, layer.options, (), inputs, layer.outputs)
        (name,) = layer.outputs
        if readers[name] > 1:
            copies[name] = [f"{name}#{number}" for number in range(readers[name])]
            yield Layer("Split", inputs=[name], outputs=list(copies[name]))
