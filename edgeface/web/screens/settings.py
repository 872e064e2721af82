"""Health, the settings, and the steps of a first run, which use the same forms."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path

from starlette.responses import Response

from edgeface import supervisor
from edgeface.address import shown, suggested_substream
from edgeface.errors import EdgefaceError
from edgeface.household.edits import Effects, Tune
from edgeface.model.manifest import read_manifest
from edgeface.settings import logins
from edgeface.settings.edit import NO_CAMERA, BadValue, with_changes
from edgeface.web.changes import NOT_RUNNING, Change
from edgeface.web.doors import DoorClient, Health
from edgeface.web.processes import Job, Task
from edgeface.web.replies import Onward
from edgeface.web.request import ActionReply, NotFound, PageRequest
from edgeface.web.routes import Routes
from edgeface.web.words import label, plain

STEPS = ("weights", "camera", "broker", "visits", "person")
USUAL_WATCH_S = 20

routes = Routes()


@routes.get("settings")
def settings(request: PageRequest) -> Response:
    return _page(request, "settings.html")


@routes.get("setup")
def setup(request: PageRequest) -> Response:
    if (step := request["step"] or STEPS[0]) not in STEPS:
        raise NotFound("There is no such step.")
    is_settled = _has_the_supervisors_broker(request.door) and step != "broker"
    steps = [each for each in STEPS if not (is_settled and each == "broker")]
    return _page(request, "setup.html", step=step, steps=steps, roster=request.site.roster())


@routes.post("save-camera")
def save_camera(request: PageRequest) -> Onward:
    door = request.door
    if not (address := request["entity"] or request["source"].strip()):
        raise EdgefaceError("Choose a camera, or type its address.")
    login = request["camera-user"].strip(), request["camera-password"]
    source = logins.new_source(door.settings.source, address, *login)
    suggestion = suggested_substream(source)
    substream = logins.new_substream(door.settings, source, request["substream"].strip())
    if suggestion and request["suggested"] and not substream:
        substream = suggestion.address
    typed = {"source": source, "camera.substream": substream}
    changes = _changed(door, typed | {"camera.rotation": request["rotation"]} | _bell(request))
    if changes and all(key.startswith("ring.") for key in changes):  # which need wake no camera
        return _saved(request, door.save(changes))
    verdict = _try(door, "try_camera", changes)
    if suggestion and not substream:
        verdict += ". Settings suggests a substream for it, which saves the door much work"
    door.save(changes)
    health = door.wait_for(lambda status: status.camera != "starting")
    if health.status and health.status.camera not in ("ok", "standby", "ended"):
        cause = health.status.camera_error or ""
        raise EdgefaceError(f"The camera passed its test, but the door gets no picture. {cause}")
    return _saved(request, health, verdict)


@routes.post("save-broker")
def save_broker(request: PageRequest) -> Onward:
    door = request.door
    typed = request["url"].strip(), request["username"].strip(), request["broker-password"]
    changes = logins.broker_changes(door.settings.mqtt, *typed)
    changes |= _changed(door, {"device": request["device"].strip() or door.settings.device})
    if any(other.settings.device == changes.get("device") for other in request.site.doors):
        raise EdgefaceError("Nothing was saved: another door has that name.")
    without = "The door looks for Home Assistant's own" if supervisor.in_an_app() else "There is no"
    verdict = _try(door, "try_broker", changes) if typed[0] else f"{without} broker now"
    return _saved(request, door.save(changes), verdict)


@routes.post("save-sharing")
def save_sharing(request: PageRequest) -> Onward:
    values = {
        "home_assistant.snapshot": request["snapshot"],
        "home_assistant.pause_switch": bool(request["pause-switch"]),
    }
    return _saved(request, request.door.save(_changed(request.door, values)))


@routes.post("save-visits")
def save_visits(request: PageRequest) -> Onward:
    values: dict[str, object] = {"visits.enabled": request["keep"] == "yes"}
    for key in {"max_age_days", "max_megabytes"} & request.form.keys():
        values[f"visits.{key}"] = request[key]
    return _saved(request, request.door.save(_changed(request.door, values)))


@routes.post("save-recognition")
def save_recognition(request: PageRequest) -> ActionReply:
    door = request.site.first
    values: dict[str, object] = {"web.strictness": request["strictness"]}
    if request["asks-liveness"]:
        values["web.liveness"] = bool(request["liveness"])
    changes = _changed(door, values)
    web = with_changes(door.settings, changes).web

    def report(_: Effects) -> tuple[str, str]:
        door.write(changes)
        return request.here, "Saved."

    liveness = web.liveness if request["asks-liveness"] else None
    return Change([Tune(strictness=web.strictness, liveness=liveness)], report, False).make(request)


@routes.post("fetch-weights")
def fetch_weights(request: PageRequest) -> Onward:
    site = request.site
    if not site.is_running("weights"):
        fetching = site.people_task("use_the_weights")
        site.jobs["weights"] = Job(fetching, lambda task: task.result(object))
    return request.back()


@routes.post("pause")
def pause(request: PageRequest) -> Onward:
    door, on = request.door, bool(request["on"])
    door.ask("pause" if on else "resume")
    status = door.wait_for(lambda status: status.paused == on).status
    if not (status and status.paused == on):
        raise EdgefaceError("The door does not answer." if status else "The door is not running.")
    return request.back()


def _page(request: PageRequest, template: str, **values: object) -> Response:
    door, entities = request.door, dict[str, str]()
    why_no_entities = "Home Assistant lists no camera."
    if supervisor.in_an_app() and not request.is_refresh:
        try:
            entities = {f"homeassistant:{id}": name for id, name in supervisor.cameras().items()}
        except EdgefaceError as error:
            why_no_entities = f"The cameras cannot be listed. {error}"
    return request.page(
        template,
        door=door,
        health=door.ask(),
        model=read_manifest(request.site.layout.model),
        source="" if door.settings.source == NO_CAMERA else shown(door.settings.source),
        substream=shown(door.settings.camera.substream) if door.settings.camera.substream else "",
        suggested=getattr(suggested_substream(door.settings.source), "shown", ""),
        watch_s=door.settings.ring.watch_s or USUAL_WATCH_S,
        entities=entities,
        why_no_entities=why_no_entities,
        has_the_supervisors_broker=_has_the_supervisors_broker(door),
        broker=shown(door.settings.mqtt.url) if door.settings.mqtt.url else "",
        broker_user=logins.broker_user(door.settings.mqtt),
        cameras=sorted(Path("/dev/v4l/by-id").glob("*-index0")),
        **values,
    )


def _bell(request: PageRequest) -> dict[str, object]:
    if not (bell := request["bell"]):
        return {}
    watch_s = request["watch-s"] or USUAL_WATCH_S if bell == "battery" else None
    return {"ring.enabled": bell != "no", "ring.watch_s": watch_s}


def _has_the_supervisors_broker(door: DoorClient) -> bool:
    file = door.settings.mqtt.password_file
    return bool(file and file.name == logins.SUPERVISORS_PASSWORD)


def _saved(request: PageRequest, health: Health, verdict: str = "") -> Onward:
    sentences = (
        "Saved.",
        verdict and f"{plain(verdict).rstrip('.')}.",
        NOT_RUNNING * (not health.status),
    )
    return request.back(" ".join(filter(None, sentences)))


def _changed(door: DoorClient, typed: Mapping[str, object]) -> dict[str, object]:
    """The values that differ from the saved ones, as the settings read them."""
    try:
        new = with_changes(door.settings, typed)
    except BadValue as error:
        raise EdgefaceError(f"Nothing was saved: “{label(error.key)}” {error.problem}.") from None
    pairs = {k: [reduce(getattr, k.split("."), s) for s in (door.settings, new)] for k in typed}
    return {key: after for key, (before, after) in pairs.items() if after != before}


def _try(door: DoorClient, trial: str, changes: dict[str, object]) -> str:
    try:
        return Task("trials").start(trial, config=door.config, changes=changes).result(str)
    except EdgefaceError as error:
        raise EdgefaceError(f"Nothing was saved. {error}") from None
