"""HEIC and AVIF photos. FFmpeg decodes one tile at a time, and each is reduced at once."""

from collections.abc import Iterator
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from edgeface.media.frame import TURNS, Frame
from edgeface.media.heif_items import Fields, Item, primary_item
from edgeface.media.limits import MAX_FILE_BYTES, UnusablePhoto, reduction_for, room_for
from edgeface.media.types import Image

CODECS = {b"hvc1": ("hevc", b"hvcC"), b"av01": ("libdav1d", b"av1C")}
ALPHA = (b"urn:mpeg:hevc:2015:auxid:1\0", b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha")
MAX_TILES = 5000
PADDING_PX = 128  # by which a coded picture may exceed its stated size
GREY = 128


def heif_frame(content: bytes) -> Frame:
    item = primary_item(content)
    reduction = reduction_for(item.size)
    image = _assembled(item, reduction, len(content))
    for extra in item.extras:
        if bytes(extra.find(b"auxC")[4:]).startswith(ALPHA) and extra.size == item.size:
            opacity = _assembled(extra, reduction, len(content) + image.nbytes)
            for row, share in zip(image, opacity, strict=True):
                row[:] = GREY + (row - np.float32(GREY)) * share / 255 + 0.5
            break
    size = item.size
    for kind, data in item.properties:
        if kind == b"clap":
            image, size = _cropped(image, size, Fields(data))
        elif kind == b"irot" and (clockwise := -90 * data[0] % 360):
            image = cv2.rotate(image, TURNS[clockwise])
            size = size if clockwise == 180 else size[::-1]
        elif kind == b"imir":
            image = cv2.flip(image, data[0] & 1)
    return Frame(lambda _: image, size)


def _assembled(item: Item, reduction: int, held_bytes: int) -> Image:
    tiles, columns = _layout(item)
    (width, height), (across, down) = item.size, tiles[0].size
    rows = len(tiles) // columns
    if (columns, rows) != (-(-width // across), -(-height // down)):
        raise ValueError("the tiles do not cover the picture")
    lefts = [-(-column * across // reduction) for column in range(columns + 1)]
    tops = [-(-row * down // reduction) for row in range(rows + 1)]
    data_bytes = [sum(map(len, tile.parts())) for tile in tiles]
    if sum(data_bytes) > MAX_FILE_BYTES:
        raise ValueError("the tiles overlap in the file")
    needed = across * down * _bytes_a_pixel(tiles[0]) + 3 * max(data_bytes) + held_bytes
    colours = item.find(b"colr", b"nclx") or tiles[0].find(b"colr", b"nclx")
    with room_for(needed + 3 * lefts[-1] * tops[-1] + 3 * lefts[1] * tops[1], item.size):
        image, reformatter = np.empty((tops[-1], lefts[-1], 3), np.uint8), VideoReformatter()
        for number, picture in enumerate(_decoded(tiles)):
            row, column = divmod(number, columns)
            place = image[tops[row] : tops[row + 1], lefts[column] : lefts[column + 1]]
            if picture.width < across or picture.height < down:
                raise ValueError("a tile is smaller than stated")
            if colours:  # the index overrules what the coded picture says of itself
                picture.colorspace, picture.color_range = colours[9], 1 + (colours[10] >> 7)
            small = reformatter.reformat(
                picture,
                width=max(place.shape[1], picture.width // reduction),
                height=max(place.shape[0], picture.height // reduction),
                format="bgr24",
                interpolation="AREA",
                threads=1,
            )
            place[:] = small.to_ndarray()[: place.shape[0], : place.shape[1]]
    return image[: max(1, height // reduction), : max(1, width // reduction)]


def _layout(item: Item) -> tuple[list[Item], int]:
    """The coded pictures, and how many of them make a row."""
    tiles, columns = item.inputs if item.kind in (b"grid", b"iden") else [item], 1
    if item.kind == b"grid":
        rows, columns = (count + 1 for count in item.parts()[0][2:4])
        if not rows * columns == len(tiles) <= MAX_TILES:
            raise ValueError("the grid and its tiles disagree")
    if tiles[0].kind not in CODECS:
        raise UnusablePhoto("is damaged, or is an unsupported kind of HEIF. Export it as JPEG")
    return tiles, columns


def _bytes_a_pixel(tile: Item) -> float:
    """While it is decoded, by its colour's resolution and its depth."""
    config = tile.find(CODECS[tile.kind][1])
    if tile.kind == b"hvc1":
        return (1, 1.5, 2, 3)[config[16] & 3] * (2 if config[17] & 7 else 1) + 1.5  # and tables
    samples = (3, 2, 2, 1.5)[config[2] >> 2 & 3]
    return 2 * samples * (2 if config[2] & 0x40 else 1) + 0.5  # film grain goes on a copy


def _decoded(tiles: list[Item]) -> Iterator[av.VideoFrame]:
    name, config_kind = CODECS[tiles[0].kind]
    (across, down), config = tiles[0].size, None
    for tile in tiles:
        if tile.find(config_kind) != config:
            config = tile.find(config_kind)
            codec = cast(av.VideoCodecContext, av.CodecContext.create(name, "r"))
            codec.extradata, codec.thread_count = bytes(config), 1
            most = (across + PADDING_PX) * (down + PADDING_PX)
            codec.options = {"max_pixels": str(most), "err_detect": "explode"}
        yield (codec.decode(av.Packet(b"".join(tile.parts()))) or codec.decode(None))[0]
        codec.flush_buffers()


def _cropped(image: Image, size: tuple[int, int], clap: Fields) -> tuple[Image, tuple[int, int]]:
    """Its fractions are the width, the height, and how far the centre is moved right and down."""
    width, height, right, down = (clap.number(4, signed=True) / clap.number(4) for _ in range(4))
    scale = image.shape[1] / size[0]
    left, top = (size[0] - width) / 2 + right, (size[1] - height) / 2 + down
    if not (1 <= width <= size[0] and 1 <= height <= size[1]):
        raise ValueError("the crop is larger than the picture")
    image = image[max(0, int(top * scale)) :, max(0, int(left * scale)) :]
    cropped = image[: max(1, round(height * scale)), : max(1, round(width * scale))]
    if not cropped.size:
        raise ValueError("the crop lies outside the picture")
    return cropped, (round(width), round(height))
