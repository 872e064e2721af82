"""Reads as much of ONNX as the pinned files use. The onnx package would cost the door 25 MB.

The numbers in square brackets are those of the fields in onnx.proto.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgeface.media.types import Array

ELEMENT_TYPES = {1: "<f4", 3: "i1", 7: "<i8"}
VARINT, SIZED, FIXED_32 = 0, 2, 5  # the ways in which Protocol Buffers write a value


@dataclass(frozen=True)
class Quantised:
    """Rows of 8-bit weights, in blocks that each have their own scale and zero."""

    blocks: Array  # row, block, place in the block
    scales: Array  # row, block
    zeros: Array
    shape: tuple[int, ...]  # of the weights. A row's last block is filled up beyond them

    def floats(self) -> Array:
        values = np.subtract(self.blocks, self.zeros[..., None], dtype=np.float32)
        values *= self.scales[..., None]
        row_length = math.prod(self.shape) // len(values)
        return values.reshape(len(values), -1)[:, :row_length].reshape(self.shape)


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: list[str]  # made by other nodes
    constants: list[Any]  # arrays, or Quantised
    output: str
    attributes: dict[str, Any]


def read_nodes(content: bytes) -> list[Node]:
    """In the order in which they run. Their constants are views of `content`, not copies."""
    graph = _fields(_fields(memoryview(content))[7][0])
    constants: dict[str, Any] = dict(map(_tensor, graph[5]))
    nodes = []
    for fields in map(_fields, graph[1]):
        names = [_text(name) for name in fields[1]]
        node = Node(
            operator=_text(fields[4][0]),
            inputs=[name for name in names if name not in constants],
            constants=[constants[name] for name in names if name in constants],
            output=_text(fields[2][0]),
            attributes=dict(map(_attribute, fields[5])),
        )
        if node.inputs:
            nodes.append(node)
        else:
            constants[node.output] = _constant(node)
    return nodes


def _constant(node: Node) -> Any:
    match node.operator, node.constants:
        case "DequantizeLinear", [values, scales, zeros]:
            rows, size = np.atleast_2d(values), node.attributes["block_size"]
            if short := -rows.shape[1] % size:
                rows = np.pad(rows, ((0, 0), (0, short)))
            blocks = rows.reshape(len(rows), -1, size)
            return Quantised(blocks, np.atleast_2d(scales), np.atleast_2d(zeros), values.shape)
        case "Reshape", [quantised, shape]:
            return replace(quantised, shape=tuple(shape))
        case "Constant", []:
            return None  # only Dropout's ratio, which inference ignores
    raise NotImplementedError(node.operator)


def _tensor(message: memoryview) -> tuple[str, Array]:
    fields = _fields(message)
    (data,) = fields[9] or fields[4] or [b""]  # raw, or packed floats, which are the same bytes
    return _text(fields[8][0]), np.frombuffer(data, ELEMENT_TYPES[fields[2][0]]).reshape(fields[1])


def _attribute(message: memoryview) -> tuple[str, Any]:
    """A float, an integer or a list of integers."""
    fields = _fields(message)
    return _text(fields[1][0]), next(iter(fields[2] + fields[3]), fields[8])


def _text(data: memoryview) -> str:
    return str(data, "utf-8")


def _fields(message: memoryview) -> dict[int, list[Any]]:
    fields, at = defaultdict[int, list[Any]](list), 0
    while at < len(message):
        key, at = _varint(message, at)
        value: Any
        if key & 7 == FIXED_32:
            value, at = message[at : at + 4].cast("f")[0], at + 4
        else:
            value, at = _varint(message, at)
        if key & 7 == SIZED:
            value, at = message[at : at + value], at + value
        fields[key >> 3].append(value)
    return fields


def _varint(message: memoryview, at: int) -> tuple[int, int]:
    """The number that starts there, and where it ends."""
    value = shift = 0
    while (byte := message[at]) & 0x80:
        value, shift, at = value | (byte & 0x7F) << shift, shift + 7, at + 1
    return value | byte << shift, at + 1
