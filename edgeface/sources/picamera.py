"""Raspberry Pi camera modules, through picamera2."""

import os
from collections.abc import Generator
from contextlib import suppress
from math import prod
from typing import Any

from edgeface.sources.live import STALL_S, Driver, Picture
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import CameraFault

WHOLE_FIELD = 0.95  # of the widest mode's area; binned modes lose a few rows at the edge


class PiCamera(Driver):
    def __init__(self, camera: CameraSettings) -> None:
        self._camera = camera

    def pictures(self) -> Generator[Picture, None, None]:
        try:
            from picamera2 import Picamera2
        except (ImportError, ValueError) as error:  # ValueError: built for another numpy
            raise CameraFault(
                "missing",
                f"picamera2 cannot be loaded ({error}). On the Pi, scripts/install sets it up.",
            ) from None
        try:
            if not Picamera2.global_camera_info():
                raise CameraFault(
                    "missing",
                    "There is no Pi camera. Check its cable with: rpicam-hello --list-cameras",
                )
            device = _opened(Picamera2)
            try:
                options = _configuration(device.sensor_modes, self._camera)
                device.configure(device.create_video_configuration(**options))
                device.start()
                while True:
                    yield Picture.of_image(device.capture_array("main", wait=STALL_S))
            except TimeoutError:
                device.cancel_all_and_flush()  # or closing would wait for that capture
                raise CameraFault(
                    "stalled", "The Pi camera has stopped sending pictures. Check its cable."
                ) from None
            finally:
                device.close()
        except (RuntimeError, IndexError) as error:
            raise CameraFault(
                "missing",
                f"The Pi camera cannot be started ({error}). Another program, such as the edgeface"
                " service, may be using it.",
            ) from None


def _opened(picamera2: Any) -> Any:
    """A Picamera2 that fails, as on a busy camera, leaves its pipe open and may keep the camera."""
    device = picamera2.__new__(picamera2)
    try:
        device.__init__()
    except Exception:
        with suppress(AttributeError, RuntimeError):  # it is half made
            if device.is_open:
                device.close()
        if (pipe := getattr(device, "notifymeread", None)) and not pipe.closed:
            pipe.close()
            os.close(device.notifyme_w)
            device.notifyme_w = -1  # its number will soon be another file's
        raise
    return device


def _configuration(modes: list[dict[str, Any]], camera: CameraSettings) -> dict[str, Any]:
    """Left to itself, picamera2 serves a small picture from a mode that sees only the middle."""
    # Despite its name, RGB888 is OpenCV's blue, green, red.
    main = {"format": "RGB888", "size": (camera.width, camera.height)}
    options = {"main": main, "controls": {"FrameRate": camera.fps}, "buffer_count": 4}
    modes = [mode for mode in modes if "crop_limits" in mode]  # a USB camera's have none
    if not modes:
        return options
    widest = max(prod(mode["crop_limits"][2:]) for mode in modes)
    whole = [mode for mode in modes if prod(mode["crop_limits"][2:]) >= WHOLE_FIELD * widest]
    whole.sort(key=lambda mode: (mode["size"][0], -mode["bit_depth"]))
    mode = next((mode for mode in whole if mode["size"][0] >= camera.width), whole[-1])
    # A picture of another shape than the sensor's would be cut from it too.
    field_width, field_height = mode["crop_limits"][2:]
    width = min(camera.width, mode["size"][0]) // 2 * 2
    main["size"] = width, 2 * round(width * field_height / field_width / 2)
    return options | {"sensor": {"output_size": mode["size"], "bit_depth": mode["bit_depth"]}}
