"""Health, the settings, and the steps of a first run, which use the same forms."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path

from starlette.responses import Response

from edgeface.address import shown
from edgeface.errors import EdgefaceError
from edgeface.settings import logins
from edgeface.settings.edit import with_changes
from edgeface.web.call import Call, NotFound, Routes
from edgeface.web.children import Task
from edgeface.web.doors import Door, Health

STEPS = ("weights", "camera", "broker", "visits", "person")
PAUSING_S = 5.0

routes = Routes()


@routes.get("settings")
def settings(call: Call) -> Response:
    return _page(call, "settings.html")


@routes.get("setup")
def setup(call: Call) -> Response:
    if (step := call["step"] or STEPS[0]) not in STEPS:
        raise NotFound("There is no such step.")
    return _page(call, "setup.html", step=step, steps=STEPS)


@routes.post("save-camera")
def save_camera(call: Call) -> Response:
    door = call.door
    typed = call["source"].strip(), call["camera-user"].strip(), call["camera-password"]
    source = logins.new_source(door.settings.source, *typed)
    changes = _changed(door, {"source": source, "camera.rotation": _number(call, "rotation")})
    _try(door, "try-camera", changes)
    door.save(changes)
    return call.onward("Saved. The camera works.")


@routes.post("save-broker")
def save_broker(call: Call) -> Response:
    door = call.door
    typed = call["url"].strip(), call["username"].strip(), call["broker-password"]
    changes = logins.broker_changes(door.settings.mqtt, *typed)
    changes |= _changed(door, {"device": call["device"].strip() or door.settings.device})
    device = changes.get("device")
    if any(other.settings.device == device for other in call.home.doors):
        raise EdgefaceError("Nothing was saved: another door has that name.")
    verdict = _try(door, "try-broker", changes) if typed[0] else "There is no broker now"
    door.save(changes)
    return call.onward(f"Saved. {verdict.rstrip('.')}.")


@routes.post("save-visits")
def save_visits(call: Call) -> Response:
    values: dict[str, object] = {"visits.enabled": call["keep"] == "yes"}
    for key in ("max_age_days", "max_megabytes"):
        if key in call.form:
            values[f"visits.{key}"] = _number(call, key)
    call.door.save(_changed(call.door, values))
    return call.onward("Saved.")


@routes.post("save-recognition")
def save_recognition(call: Call) -> Response:
    values: dict[str, object] = {"web.strictness": call["strictness"]}
    if call["asks-liveness"]:
        values["web.liveness"] = bool(call["liveness"])
    call.home.first.save(_changed(call.home.first, values))
    call.home.train_if_there_is_anybody()
    if call.home.without_photos():
        return call.back("Saved. It applies once the door can be trained here: see People.")
    return call.back("Saved.")


@routes.post("fetch-weights")
def fetch_weights(call: Call) -> Response:
    call.home.fetching.start(call.home.config)
    return call.back()


@routes.post("pause")
def pause(call: Call) -> Response:
    door, on = call.door, bool(call["on"])
    if not door.ask("pause" if on else "resume"):
        raise EdgefaceError("The door's service is not running.")
    door.wait_for(lambda status: status.paused == on, PAUSING_S)
    return call.back()


def _page(call: Call, template: str, **values: object) -> Response:
    door = call.door
    return call.page(
        template,
        door=door,
        health=Health(door, door.ask()),
        roster=call.home.roster(),
        source=shown(door.settings.source),
        broker=shown(door.settings.mqtt.url) if door.settings.mqtt.url else "",
        broker_user=logins.broker_user(door.settings.mqtt),
        cameras=sorted(Path("/dev/v4l/by-id").glob("*-index0")),
        **values,
    )


def _changed(door: Door, values: Mapping[str, object]) -> dict[str, object]:
    def saved(key: str) -> object:
        return reduce(getattr, key.split("."), door.settings)

    return {key: value for key, value in values.items() if value != saved(key)}


def _number(call: Call, key: str) -> float:
    try:
        return float(call[key])
    except ValueError:
        raise EdgefaceError("Nothing was saved: a number is missing.") from None


def _try(door: Door, trial: str, changes: dict[str, object]) -> str:
    with_changes(door.settings, changes)
    try:
        return str(Task(trial, door.config, changes=changes).result())
    except EdgefaceError as error:
        raise EdgefaceError(f"Nothing was saved. {error}") from None
