"""The `camera` section of the settings, and what may stand as a source."""

import os
import re
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from edgeface.address import STREAM_PORTS
from edgeface.section import Section, require, require_url


def check_source(source: str, key: str = "source") -> None:
    require(source, key, "is empty")
    # Taken for a path, a mistyped URL would be shown whole, with its password.
    has_secret = re.search(r"[:?].*[@=]", source) and not source.startswith("/dev/")
    if "://" in source or (has_secret and not os.path.exists(source)):  # noqa: PTH110
        require_url(source, key, STREAM_PORTS)


def _rectangle(value: Any, parse: ValidatorFunctionWrapHandler) -> tuple[float, ...]:
    try:
        left, top, right, bottom = parse(value)
    except ValidationError:
        raise ValueError(
            "should be four fractions, [left, top, right, bottom], such as [0.2, 0, 0.8, 1]"
        ) from None
    if not (0 <= left < right <= 1 and 0 <= top < bottom <= 1):
        raise ValueError(
            "must be [left, top, right, bottom], as fractions from 0 to 1, with left before right"
            " and top before bottom"
        )
    return left, top, right, bottom


Rectangle = Annotated[tuple[float, float, float, float], WrapValidator(_rectangle)]


def _shape(value: Any, parse: ValidatorFunctionWrapHandler) -> float:
    try:
        width, *height = map(parse, re.split("[:/x]", str(value), maxsplit=1))
        shape = width / height[0] if height else width
    except (ValidationError, ZeroDivisionError):
        shape = 0
    if not 0.25 <= shape <= 4:
        raise ValueError("should be the picture's width to its height, such as 16:9, 4:3 or 3:4")
    return shape


Shape = Annotated[float, WrapValidator(_shape)]


class CameraSettings(Section):
    width: int = Field(
        default=640, ge=160, le=4096, description="Pixels asked of a USB or Pi camera."
    )
    height: int = Field(
        default=480,
        ge=120,
        le=4096,
        description="A USB camera grants the nearest size it has. A Pi camera's height follows from"
        " the width and the shape of its sensor.",
    )
    fps: float = Field(
        default=15.0,
        ge=1,
        le=120,
        description="Frames a second asked of a camera, the most taken from an H.264 or H.265"
        " stream, and the rate of a folder of frames.",
    )
    substream: str | None = Field(
        default=None,
        repr=False,
        description="The same camera's small stream. It is watched for movement, and `source` is"
        " decoded only then. It may be a video file when `source` is one.",
    )
    aspect: Shape | None = Field(
        default=None,
        description="The true shape of the picture before it is turned, such as `16:9`, for a"
        " camera that sends it squeezed and does not say so. Unset, the stream's word is taken.",
    )
    rotation: int = Field(
        default=0, description="Degrees to turn the picture clockwise: 0, 90, 180 or 270."
    )
    zone: Rectangle = Field(
        default=(0.0, 0.0, 1.0, 1.0),
        description="Left, top, right and bottom, as fractions of the turned picture. Faces outside"
        " it, such as passers-by, are ignored.",
    )
    ignore: tuple[Rectangle, ...] = Field(
        default=(),
        max_length=32,
        description="Rectangles in which faces are ignored, such as a television or a mirror, each"
        " written like `zone`: `[[0, 0, 0.2, 0.5], [0.8, 0.1, 1, 0.6]]`. A face's centre counts.",
    )
    frozen_s: float = Field(
        default=10.0,
        ge=0,
        le=3600,
        description="A camera that repeats exactly the same picture for this long is reported and"
        " reopened. 0 turns the check off.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        require(self.rotation in (0, 90, 180, 270), "rotation", "must be 0, 90, 180 or 270")
        if self.substream is not None:
            check_source(self.substream, "substream")
        return self
