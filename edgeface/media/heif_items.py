"""The index of a HEIF file (ISO/IEC 23008-12), which says what its pictures are made of.

FFmpeg reads it too, but PyAV passes on neither how the tiles are laid out nor which way is up.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

MAX_INDEX_BYTES = 500_000  # a 200-megapixel photo has 50 kB


class Fields:
    """Big-endian numbers, one after another. Reading past the end raises ValueError."""

    def __init__(self, data: memoryview) -> None:
        self.rest = data

    def take(self, count: int) -> memoryview:
        if not 0 <= count <= len(self.rest):
            raise ValueError("cut short")
        taken, self.rest = self.rest[:count], self.rest[count:]
        return taken

    def number(self, count: int, signed: bool = False) -> int:
        return int.from_bytes(self.take(count), signed=signed)

    def version_and_flags(self) -> tuple[int, int]:
        return self.number(1), self.number(3)

    def boxes(self) -> Iterator[tuple[bytes, "Fields"]]:
        while len(self.rest) >= 8:
            size, kind = self.number(4), bytes(self.take(4))
            length = len(self.rest) if size == 0 else self.number(8) - 16 if size == 1 else size - 8
            yield kind, Fields(self.take(length))


@dataclass
class Item:
    kind: bytes = b""
    extents: list[tuple[memoryview, int, int]] = field(default_factory=list)
    properties: list[tuple[bytes, memoryview]] = field(default_factory=list)  # order matters
    inputs: list["Item"] = field(default_factory=list)  # a grid's tiles, row by row
    extras: list["Item"] = field(default_factory=list)  # such as transparency and depth

    @property
    def size(self) -> tuple[int, int]:
        fields = Fields(self.find(b"ispe")[4:])
        return fields.number(4), fields.number(4)

    def find(self, kind: bytes, start: bytes = b"") -> memoryview:
        """The first such property that begins with `start`, or else nothing."""
        same = (data for name, data in self.properties if name == kind)
        return next((data for data in same if data[: len(start)] == start), memoryview(b""))

    def parts(self) -> list[memoryview]:
        """Of its data. A length of 0 stands for all that is left."""
        return [
            Fields(source[offset:]).take(length or len(source) - offset)
            for source, offset, length in self.extents
        ]


def primary_item(content: bytes) -> Item:
    """Raises ValueError or LookupError if the file is damaged."""
    whole = memoryview(content)
    meta = next((box for kind, box in Fields(whole).boxes() if kind == b"meta"), None)
    if meta is None or len(meta.rest) > MAX_INDEX_BYTES:
        raise ValueError("no index of a photo")
    meta.version_and_flags()
    boxes = dict(meta.boxes())
    items: defaultdict[int, Item] = defaultdict(Item)
    _read_kinds(boxes[b"iinf"], items)
    _read_extents(boxes[b"iloc"], items, [whole, boxes.get(b"idat", Fields(whole[:0])).rest])
    _read_properties(boxes[b"iprp"], items)
    if b"iref" in boxes:
        _read_references(boxes[b"iref"], items)
    version, _ = boxes[b"pitm"].version_and_flags()
    return items[boxes[b"pitm"].number(4 if version else 2)]


def _read_kinds(box: Fields, items: dict[int, Item]) -> None:
    box.take(4 if box.version_and_flags()[0] else 2)  # their count
    for _, entry in box.boxes():
        item = items[entry.number(4 if entry.version_and_flags()[0] > 2 else 2)]
        entry.take(2)  # its protection
        item.kind = bytes(entry.take(4))


def _read_extents(box: Fields, items: dict[int, Item], sources: list[memoryview]) -> None:
    version, _ = box.version_and_flags()
    offset_bytes, length_bytes = divmod(box.number(1), 16)
    base_bytes, index_bytes = divmod(box.number(1), 16)
    id_bytes = 4 if version > 1 else 2
    for _ in range(box.number(id_bytes)):
        item = items[box.number(id_bytes)]
        source = sources[box.number(2) & 1 if version else 0]
        box.take(2)  # which file, of which there is only this one
        base, count = box.number(base_bytes), box.number(2)
        for _ in range(count if length_bytes else 1):
            box.take(index_bytes if version else 0)
            item.extents.append((source, base + box.number(offset_bytes), box.number(length_bytes)))


def _read_properties(box: Fields, items: dict[int, Item]) -> None:
    properties: list[tuple[bytes, memoryview]] = [(b"", memoryview(b""))]  # counted from 1
    for kind, part in box.boxes():
        if kind == b"ipco":
            properties += [(name, each.rest) for name, each in part.boxes()]
        elif kind == b"ipma":
            version, flags = part.version_and_flags()
            index_bytes, mask = (2, 0x7FFF) if flags & 1 else (1, 0x7F)
            for _ in range(part.number(4)):
                item, count = items[part.number(4 if version else 2)], part.number(1)
                item.properties = [
                    properties[part.number(index_bytes) & mask] for _ in range(count)
                ]


def _read_references(box: Fields, items: dict[int, Item]) -> None:
    id_bytes = 4 if box.version_and_flags()[0] else 2
    for kind, reference in box.boxes():
        item = items[reference.number(id_bytes)]
        others = [items[reference.number(id_bytes)] for _ in range(reference.number(2))]
        if kind == b"dimg":
            item.inputs += others
        elif kind == b"auxl":
            for other in others:
                other.extras.append(item)
