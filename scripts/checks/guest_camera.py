"""Runs in the guest: plays folders of JPEGs into v4l2loopback, as an MJPEG webcam would send them.

It repeats /srv/scenes/empty. A link at /srv/scenes/next is played once, then removed.
"""

import fcntl
import os
import struct
import time
from pathlib import Path

SCENES = Path("/srv/scenes")
FPS = 15
VIDIOC_S_FMT, VIDEO_OUTPUT, FIELD_NONE = 0xC0D05605, 2, 1

device = os.open("/dev/video0", os.O_RDWR)
picture = struct.pack("I4xII4sIII", VIDEO_OUTPUT, 640, 480, b"MJPG", FIELD_NONE, 0, 640 * 480 * 3)
fcntl.ioctl(device, VIDIOC_S_FMT, bytearray(picture.ljust(208, b"\0")))
while True:
    scene = SCENES / ("next" if (SCENES / "next").exists() else "empty")
    for frame in sorted(scene.glob("*.jpg")):
        os.write(device, frame.read_bytes())
        time.sleep(1 / FPS)
    if scene.name == "next":
        scene.unlink()
