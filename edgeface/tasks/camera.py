"""Looking through the door's camera, by way of the daemon that holds it."""

import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from edgeface.control.channel import Question, ask
from edgeface.doctor.camera import check_rate
from edgeface.doctor.view import check_faces, check_light, look
from edgeface.errors import EdgefaceError
from edgeface.gallery.enroll import record, save_recording
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.settings.schema import load_settings
from edgeface.sources.settings import CameraSettings
from edgeface.tasks.report import progress, send
from edgeface.tasks.thumbnails import pipeline_to_look
from edgeface.web.results import Progress

ADVISE_EVERY_S = 2.0
REST = 4  # times as long as a look took, so that a slow board is not kept busy
WHOLE_PX, RECORDING_PX = 8192, 1920
RECORD_EVERY_S = 0.2
PATIENCE_S = 10.0
BLANK = 128


def advise(config: Path) -> None:
    """Until it is stopped."""
    settings = load_settings(config)
    pipeline, camera = pipeline_to_look(settings), settings.camera
    while True:
        frame, fps = _picture(config, WHOLE_PX)
        started_s, findings = time.process_time(), []
        if frame:
            view = look(_without_ignored(frame, camera), pipeline, camera.zone)
            findings = [check_faces(view, pipeline, camera.rotation), check_light(view)]
            findings += [check_rate(fps)] if fps else []
        send(progress=Progress(findings=tuple(findings)))
        time.sleep(max(ADVISE_EVERY_S, REST * (time.process_time() - started_s)))


def record_person(config: Path, folder: Path) -> Path:
    pipeline = pipeline_to_look(load_settings(config))
    progress("Stand where visitors stop, and face the camera.")
    views = record(_frames(config), pipeline, True, lambda text: progress(text.strip()))
    if not folder.exists():  # the erase may have been of this very person
        raise EdgefaceError("Nothing was saved: somebody was erased meanwhile.")
    progress("Learning the face…")
    return save_recording(views, folder)


def _frames(config: Path) -> Iterator[Frame]:
    camera = load_settings(config).camera
    started_s = seen_s = time.monotonic()
    while time.monotonic() < seen_s + PATIENCE_S:
        if frame := _picture(config, RECORDING_PX)[0]:
            seen_s = time.monotonic()
            zone = _without_ignored(frame, camera).crop(_box(camera.zone, frame))
            yield Frame.of_image(zone, seen_s - started_s)
        time.sleep(RECORD_EVERY_S)
    raise EdgefaceError("Nothing was saved: the camera gives no picture.")


def _picture(config: Path, side_px: int) -> tuple[Frame | None, float]:
    answer = ask(config, Question(ask="picture", side_px=side_px))
    if not (answer and answer.jpeg):
        return None, 0.0
    image = cv2.imdecode(np.frombuffer(answer.jpeg, np.uint8), cv2.IMREAD_COLOR)
    return None if image is None else Frame.of_image(image), answer.status.fps


def _without_ignored(frame: Frame, camera: CameraSettings) -> Frame:
    image = frame.image()
    for area in camera.ignore:
        x, y, width, height = map(round, _box(area, frame))
        image[y : y + height, x : x + width] = BLANK
    return Frame.of_image(image)


def _box(fractions: tuple[float, ...], frame: Frame) -> Box:
    left, top, right, bottom = np.multiply(fractions, frame.size * 2).tolist()
    return Box(left, top, right - left, bottom - top)
