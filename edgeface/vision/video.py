"""Video files, as frames in their own time."""

from collections.abc import Iterator
from pathlib import Path

import cv2

from edgeface.errors import EdgefaceError
from edgeface.vision.frame import DamagedFrame, Frame
from edgeface.vision.types import Image

VIDEO_SUFFIXES = {
    *(".3gp", ".avi", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"),
    *(".mts", ".ts", ".webm", ".wmv"),
}
MAX_VIDEO_PIXELS = 8192 * 4320
MJPEG_CODECS = {cv2.VideoWriter.fourcc(*name) for name in ("MJPG", "mjpg", "jpeg")}


def read_video(path: Path, max_duration_s: float = float("inf")) -> Iterator[Frame]:
    """Each frame is valid until the next is taken. MJPEG frames are decoded only if looked at."""
    # An absolute path, so that FFmpeg cannot take "12:30.mov" for a protocol and an address.
    name = str(path.absolute())
    if name.encode(errors="replace").decode() != name:  # OpenCV crashes on these
        raise EdgefaceError(f"{path} has a name that is not UTF-8. Rename it.")
    capture = cv2.VideoCapture(name, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, 1])
    try:
        if not capture.isOpened():
            cause = "is damaged or is not a video" if path.exists() else "does not exist"
            raise EdgefaceError(f"{path} {cause}.")
        yield from _frames(capture, path, max_duration_s)
    finally:
        capture.release()


def _frames(capture: cv2.VideoCapture, path: Path, max_duration_s: float) -> Iterator[Frame]:
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
    if size[0] * size[1] > MAX_VIDEO_PIXELS:
        raise EdgefaceError(f"{path} is larger than 8K. Export it at a lower resolution.")
    frame_s = 1 / max(capture.get(cv2.CAP_PROP_FPS), 0.01)
    too_long = EdgefaceError(f"{path} is longer than {max_duration_s / 60:g} minutes. Trim it.")
    if capture.get(cv2.CAP_PROP_FRAME_COUNT) * frame_s > max_duration_s:
        raise too_long
    as_jpeg = (
        int(capture.get(cv2.CAP_PROP_FOURCC)) in MJPEG_CODECS
        and not capture.get(cv2.CAP_PROP_ORIENTATION_META)
        and capture.set(cv2.CAP_PROP_FORMAT, -1)
    )

    def retrieve(_reduction: int = 1) -> Image:
        decoded, image = capture.retrieve()
        if not decoded:
            raise DamagedFrame(f"{path} has a damaged frame at {time_s:.1f} s.")
        return image

    time_s = -frame_s
    while capture.grab():
        stamp_s = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        time_s = stamp_s if stamp_s > time_s else time_s + frame_s
        if time_s > max_duration_s:  # some containers do not state their length
            raise too_long
        yield Frame.of_jpeg(retrieve(), size, time_s) if as_jpeg else Frame(retrieve, size, time_s)
