"""Cameras, streams and recordings behind one interface.

The drivers load only when a source is opened, so that reading the settings needs no OpenCV.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from edgeface.address import ENTITY, shown
from edgeface.errors import EdgefaceError
from edgeface.section import BadSetting, require
from edgeface.sources.settings import CameraSettings, check_source
from edgeface.sources.source import CameraFault, Source

if TYPE_CHECKING:
    from edgeface.sources.live import Driver

__all__ = ["CameraFault", "Source", "check_substream", "is_live", "open_source"]


def is_live(source: str) -> bool:
    return _is_usb(source) or _is_picamera(source) or is_entity(source) or "://" in source


def is_entity(source: str) -> bool:
    return bool(re.fullmatch(ENTITY, source))


def check_substream(source: str, substream: str | None) -> None:
    if substream:
        are_files = not (is_live(source) or is_live(substream))
        require(
            are_files or ("://" in source and "://" in substream),
            "camera.substream",
            "and source must be two network addresses, or two files",
        )


def open_source(
    source: str, camera: CameraSettings | None = None, *, realtime: bool = False
) -> Source:
    """Frames come as `camera.aspect` and `rotation` say. `realtime` paces a recording."""
    from edgeface.sources.live import LiveSource
    from edgeface.sources.recording import RecordedSource

    camera = camera or CameraSettings()
    try:
        check_source(source)
        check_substream(source, camera.substream)
    except BadSetting as error:
        raise EdgefaceError(f"The {error.key} {error}.") from None
    if "://" in source and camera.substream:
        from edgeface.sources.paired import PairedSource

        return PairedSource(source, camera.substream, camera)
    if is_live(source):
        return LiveSource(_driver(source, camera), shown(source), camera)
    return RecordedSource(Path(source), camera, realtime)


def _is_usb(source: str) -> bool:
    return source.isdecimal() or (source.startswith("/dev/") and not source.startswith("/dev/shm/"))


def _is_picamera(source: str) -> bool:
    return source.lower() in ("picamera", "picamera2")


def _driver(source: str, camera: CameraSettings) -> "Driver":
    from edgeface.sources.picamera import PiCamera
    from edgeface.sources.usb import UsbCamera

    if _is_usb(source):
        return UsbCamera(Path(f"/dev/video{source}" if source.isdecimal() else source), camera)
    if _is_picamera(source):
        return PiCamera(camera)
    if is_entity(source):
        from edgeface.sources.entity import EntityCamera

        return EntityCamera(source, camera)
    from edgeface.sources.stream import Stream  # FFmpeg takes memory that a webcam need not pay

    return Stream(source, camera)
