"""Watches the camera for a few seconds: does it run, how fast, and what does it see?"""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from edgeface.address import shown, suggested_substream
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
SUBSTREAM_S = 30.0  # longer than a stream may take to open
MAX_KEPT_S = 10.0  # between key frames, of which a substream saves the decoding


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
            flow = flow_with_substream(source) if settings.camera.substream else source.flow
    except EdgefaceError as error:
        yield Finding("FAIL", "camera", str(error))
        return
    height, width = view.image.shape[:2]
    yield Finding("ok", "camera", f"{name}, {width}x{height}")
    if fps := flow.fps or fps:
        yield check_rate(fps)
    yield from check_flow(flow)
    yield from check_substream(settings, flow)
    yield check_light(view)
    yield check_faces(view, pipeline, settings.camera.rotation)
    yield from check_liveness(view, pipeline)
    if picture:
        save_picture(view, picture)
        yield Finding("ok", "picture", f"Saved {picture}. Delete it when you have finished aiming.")


def check_flow(flow: Flow) -> Iterator[Finding]:
    if flow.trouble:
        subject = "substream" if flow.trouble.state == "degraded" else "video"
        yield Finding("FAIL", subject, str(flow.trouble))
    longest_s = MAX_KEPT_S if flow.substream_size else MAX_KEY_INTERVAL_S
    if flow.key_interval_s and flow.key_interval_s > longest_s:
        frames = f", which is {2 * round(flow.fps)} frames," if flow.fps else ""
        other_way = "" if flow.substream_size else " Or set camera.substream."
        yield Finding(
            "note",
            "key frames",
            f"At least {flow.key_interval_s:.1f} s apart, so most frames may be decoded even while "
            "nobody is there. To save that work, set the camera's I-frame interval (also "
            f"called GOP or key frame interval) to 2 s{frames} and turn off H.264+, H.265+ or its "
            f"smart codec.{other_way}",
        )
    elif flow.key_interval_s:
        yield Finding("ok", "key frames", f"Every {flow.key_interval_s:.1f} s")


def check_substream(settings: Settings, flow: Flow) -> Iterator[Finding]:
    """Its failures are the flow's trouble."""
    if not settings.camera.substream:
        if suggestion := suggested_substream(settings.source):
            yield Finding(
                "note",
                "substream",
                "With a substream, the main stream is decoded only when something moves. "
                f"Under camera:, add substream: '{suggestion.shown}', completed as in source.",
            )
    elif flow.substream_size:
        size = "x".join(map(str, flow.substream_size))
        yield Finding("ok", "substream", f"{shown(settings.camera.substream)}, {size}")
    elif not flow.trouble:
        yield Finding(
            "note",
            "substream",
            "It has not been seen to show the same view. Run this again while nothing moves.",
        )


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


def flow_with_substream(source: Source) -> Flow:
    """Once the substream has failed, or has been compared with the main stream."""
    deadline_s = time.monotonic() + SUBSTREAM_S
    with suppress(EOFError):
        while (
            not (source.flow.substream_size or source.flow.trouble)
            and time.monotonic() < deadline_s
        ):
            source.read(LOOK_EVERY_S)
    return source.flow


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
