"""Trying settings before they are saved."""

import math
import time
from pathlib import Path

from edgeface.control.channel import Question, ask
from edgeface.doctor import check_broker
from edgeface.doctor.camera import flow_with_substream, is_exclusive
from edgeface.errors import EdgefaceError
from edgeface.service.settings_watch import FIRST_PICTURE_S, device_of
from edgeface.settings.edit import with_changes
from edgeface.settings.schema import load_settings
from edgeface.sources import Source, open_source

WATCH_S = 2.0


def try_camera(config: Path, changes: dict[str, object]) -> str:
    old = load_settings(config)
    new, answer = with_changes(old, changes), ask(config, Question(ask="status"))
    status = answer.status if answer and device_of(new.source) == device_of(old.source) else None
    if not (status and is_exclusive(new.source)) or status.camera in ("missing", "starting"):
        try:
            with open_source(new.source, new.camera) as source:
                _watch(source, new.camera.frozen_s)
                if new.camera.substream:
                    return _try_substream(source)
        except (EdgefaceError, EOFError, OSError) as error:
            cause = error if isinstance(error, EdgefaceError) else "It cannot be read."
            raise EdgefaceError(f"The camera cannot be used. {cause}") from None
    elif status.camera != "ok":  # the door holds the camera, and so knows best
        raise EdgefaceError(status.camera_error or "The camera gives no picture.")
    return "The camera works"


def try_broker(config: Path, changes: dict[str, object]) -> str:
    finding = check_broker(with_changes(load_settings(config), changes), None)
    if finding.state == "FAIL":
        raise EdgefaceError(finding.text)
    return finding.text


def _watch(source: Source, frozen_s: float) -> None:
    """A frozen or stalling camera gives a first picture too, so a later one must differ."""
    deadline_s, first_s, last = time.monotonic() + FIRST_PICTURE_S, math.inf, None
    while (now_s := time.monotonic()) < deadline_s:
        if frame := source.read(timeout_s=1):
            moves = frame.checksum() != last or not frozen_s
            if not source.live or (moves and now_s > first_s + WATCH_S):
                return
            first_s, last = min(first_s, time.monotonic()), frame.checksum()
    raise EdgefaceError("It gives no moving picture.")


def _try_substream(source: Source) -> str:
    flow = flow_with_substream(source)
    if flow.trouble and flow.trouble.state == "degraded":
        raise flow.trouble
    if flow.substream_size:
        return "The camera and its substream work"
    return "The camera works. Its substream is compared with it as soon as nothing moves"
