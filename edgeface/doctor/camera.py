"""Watches the camera for a few seconds: does it run, how fast, and what does it see?"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edgeface.address import shown
from edgeface.control.instances import FIRST, Instance
from edgeface.control.status import Status
from edgeface.doctor.finding import Finding
from edgeface.doctor.picture import save_picture
from edgeface.doctor.view import Sight, check_faces, check_light, check_liveness, look
from edgeface.errors import EdgefaceError
from edgeface.media.frame import DamagedFrame
from edgeface.model.pipeline import Pipeline
from edgeface.settings.schema import Settings
from edgeface.sources import Source, is_entity, is_live, open_source
from edgeface.sources.settings import CameraSettings
from edgeface.sources.source import MAX_KEY_INTERVAL_S, Flow

MIN_FPS = 5.0  # below this, somebody walking up gives too few views to agree
COUNTING_S = 2.0  # a camera's frames are first only counted, since looking at them drops some
LOOK_EVERY_S = 0.25
LONGEST_RECORDING_S = 120.0


def is_exclusive(source: str) -> bool:
    return is_live(source) and "://" not in source and not is_entity(source)


def check_camera(
    settings: Settings,
    status: Status | None,
    pipeline: Pipeline,
    picture: Path | None,
    watch_s: float,
    door: Instance = FIRST,
) -> Iterator[Finding]:
    name = shown(settings.source)
    exclusive = is_exclusive(settings.source)
    if exclusive and status and status.source == name and not status.camera_error:
        yield Finding("ok", "camera", f"{name}, in use by the service")
        if status.fps >= MIN_FPS:
            yield check_rate(status.fps)
        elif status.fps:  # a busy service skips frames, so the camera may not be to blame
            yield Finding(
                "note",
                "frame rate",
                f"Only {status.fps:.1f} frames a second reach the service. Unless it was busy with "
                "a visit, stop it and run this again to measure the camera alone.",
            )
        yield Finding(
            "FAIL" if picture else "note",
            "faces",
            "Not looked at: the service holds the camera, and only one program can. To check "
            f"faces and light, or to save a picture, run: sudo systemctl stop {door.unit}; "
            f"{door.doctor} --picture aim.jpg; sudo systemctl start {door.unit}",
        )
        return
    try:
        with open_source(settings.source, settings.camera) as source:
            view, fps = _watch(source, pipeline, settings.camera, watch_s)
            flow = source.flow
    except EdgefaceError as error:
        yield Finding("FAIL", "camera", str(error))
        return
    height, width = view.image.shape[:2]
    yield Finding("ok", "camera", f"{name}, {width}x{height}")
    if fps := flow.fps or fps:
        yield check_rate(fps)
    yield from check_flow(flow)
    yield check_light(view)
    yield check_faces(view, pipeline, settings.camera.rotation)
    yield from check_liveness(view, pipeline)
    if picture:
        save_picture(view, picture)
        yield Finding("ok", "picture", f"Saved {picture}. Delete it when you have finished aiming.")


def check_flow(flow: Flow) -> Iterator[Finding]:
    if flow.trouble:
        yield Finding("FAIL", "video", str(flow.trouble))
    if flow.key_interval_s and flow.key_interval_s > MAX_KEY_INTERVAL_S:
        frames = f", which is {2 * round(flow.fps)} frames," if flow.fps else ""
        yield Finding(
            "note",
            "key frames",
            f"At least {flow.key_interval_s:.1f} s apart, so every frame is decoded even while "
            "nobody is there. To save most of that work, set the camera's I-frame interval (also "
            f"called GOP or key frame interval) to 2 s{frames} and turn off H.264+, H.265+ or its "
            "smart codec.",
        )
    elif flow.key_interval_s:
        yield Finding("ok", "key frames", f"Every {flow.key_interval_s:.1f} s")


def check_rate(fps: float) -> Finding:
    rate = f"{fps:.1f} frames a second"
    if round(fps, 1) >= MIN_FPS:
        return Finding("ok", "frame rate", rate)
    return Finding(
        "FAIL",
        "frame rate",
        f"{rate}; a door needs {MIN_FPS:g}. Add light, since webcams slow down in the dark; lower "
        "camera.width and camera.height; or raise camera.fps.",
    )


def _watch(
    source: Source, pipeline: Pipeline, camera: CameraSettings, watch_s: float
) -> tuple[Sight, float | None]:
    """The view with the best face, or else the last one, and the frame rate."""
    best: Sight | None = None
    counted: list[float] = []
    next_look_s = COUNTING_S if source.live else 0.0
    for frame in source:
        elapsed_s = frame.time_s - counted[0] if counted else 0.0
        if elapsed_s < COUNTING_S or len(counted) < 2:
            counted.append(frame.time_s)
        if elapsed_s < next_look_s:
            continue
        next_look_s = elapsed_s + LOOK_EVERY_S
        with suppress(DamagedFrame):
            view = look(frame, pipeline, camera.zone, camera.ignore)
            best = view if best is None or view.merit >= best.merit else best
        # A recording costs no waiting, so it is searched on until somebody shows their face.
        if elapsed_s >= (watch_s if source.live or (best and best.good) else LONGEST_RECORDING_S):
            break
    if best is None:
        raise EdgefaceError("Its pictures are damaged. Try another cable, port or picture size.")
    span_s = counted[-1] - counted[0]
    return best, (len(counted) - 1) / span_s if span_s else None
