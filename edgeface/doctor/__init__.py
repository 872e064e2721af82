"""Checks everything that a door needs, and gives the remedy for whatever is wrong."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from edgeface.address import shown
from edgeface.control.instances import FIRST, Instance, on_this_board
from edgeface.control.status import Status
from edgeface.doctor.board import check_board
from edgeface.doctor.camera import check_camera, is_exclusive
from edgeface.doctor.finding import Finding
from edgeface.doctor.picture import check_picture_path
from edgeface.errors import EdgefaceError
from edgeface.files import as_owner_of
from edgeface.history.clock import clock_is_synchronized
from edgeface.history.history import History
from edgeface.model.file import load_model
from edgeface.model.model import Model
from edgeface.model.pipeline import Pipeline
from edgeface.model.weights import NO_BODIES
from edgeface.mqtt.access import Access, branch, denial, probe
from edgeface.mqtt.connection import Connection, login, visitor_id
from edgeface.mqtt.home_assistant import config_topic
from edgeface.mqtt.messages import topic
from edgeface.settings.schema import SERVICE_CONFIG, Settings, load_settings

DAY_S = 86_400
NO_LIVENESS = (
    "This model has no check for it, so a photo of a member is greeted. To gain it, on the laptop: "
    "edgeface weights fetch, then train with the recipe sface and sync again."
)


def examine(
    config: Path | None,
    flags: dict[str, str | None],
    picture: Path | None,
    watch_s: float,
    spare_pipeline: Callable[[], Pipeline],
) -> Iterator[Finding]:
    """`spare_pipeline` looks for faces while there is no model."""
    if picture:
        check_picture_path(picture)
    config = config or (SERVICE_CONFIG if SERVICE_CONFIG.exists() else None)
    model_flag = Path(flags["model"]) if flags["model"] else None
    try:
        settings = load_settings(
            config, model=model_flag, source=flags["source"], mqtt=flags["mqtt"]
        )
    except EdgefaceError as error:
        locked = config and config.exists() and not os.access(config, os.R_OK)
        yield Finding("FAIL", "config", f"{error} Run this with sudo." if locked else str(error))
        return
    if config:
        yield Finding("ok", "config", f"{config}, for the door {settings.device}")
    else:
        yield Finding("note", "config", f"There is no {SERVICE_CONFIG}; using the defaults.")
    model, finding = check_model(settings.model)
    yield finding
    if model and not model.recipe.liveness:
        yield Finding("note", "liveness", NO_LIVENESS)
    if model and not model.recipe.bodies:
        yield Finding("note", "callers", NO_BODIES)
    door, *others = on_this_board(config)
    try:
        status = door.status()
        yield check_service(status, settings, model, door)
        yield from (check_other_door(other, settings) for other in others)
    except PermissionError:
        status = None
        yield Finding("note", "service", "This user may not ask it. Run this with sudo.")
    if config and config.absolute().parent == SERVICE_CONFIG.parent:
        yield from check_board()
    yield check_broker(settings, status)
    yield check_clock(time.time(), Path(__file__).stat().st_mtime, clock_is_synchronized())
    yield from check_visits(settings)
    pipeline = model.pipeline if model else spare_pipeline()
    yield from check_camera(settings, status, pipeline, picture, watch_s, door)


def check_model(path: Path) -> tuple[Model | None, Finding]:
    try:
        path.open("rb").close()
        model = load_model(path)
    except FileNotFoundError:
        problem = (
            f"There is none at {path} yet. On the laptop: edgeface train GALLERY -o MODEL, "
            "then scripts/sync-model MODEL HOST"
        )
    except PermissionError:
        problem = f"This user may not read {path}. Run this with sudo."
    except (EdgefaceError, OSError) as error:
        problem = f"{error} To return to the previous one: sudo edgeface model rollback"
    else:
        names = ", ".join(person.name for person in model.people) or "nobody yet"
        return model, Finding("ok", "model", f"{model.id} ({model.recipe.name}) knows {names}")
    return None, Finding("FAIL", "model", problem)


def check_service(
    status: Status | None, settings: Settings, model: Model | None, door: Instance = FIRST
) -> Finding:
    """The service has fewer rights than the doctor, and may have read an older config."""
    start, restart = (f"sudo systemctl {verb} {door.unit}" for verb in ("start", "restart"))
    if status is None:
        return Finding("note", "service", f"Not running. To start it: {start}")
    if status.settings_error:
        return Finding("FAIL", "service", f"It keeps its last settings: {status.settings_error}")
    if status.source != shown(settings.source) or bool(status.broker) != bool(settings.mqtt.url):
        return Finding("FAIL", "service", f"It runs with other settings than these. Run: {restart}")
    if model and status.model != model.id:
        cause = status.model_error or f"Run: {restart}"
        return Finding("FAIL", "service", f"It has not loaded model {model.id}. {cause}")
    if problem := status.broker_error or status.camera_error:
        return Finding("FAIL", "service", f"It reports: {problem} After a config change: {restart}")
    if status.paused:
        return Finding("note", "service", f"Paused until {status.paused_until}, so it sees nobody.")
    return Finding("ok", "service", f"Running{'' if status.model else ', and waiting for a model'}")


def check_other_door(door: Instance, own: Settings) -> Finding:
    """Only what it says of itself, and whether the two get in each other's way."""
    state: Literal["ok", "note", "FAIL"] = "FAIL"
    try:
        settings, status = load_settings(door.config), door.status()
    except EdgefaceError as error:
        return Finding(state, "other door", str(error))
    if settings.device == own.device:
        text = f"has the same device as this one. Change it in {door.config}."
    elif settings.source == own.source and is_exclusive(own.source):
        text = f"has the same camera, which only one can use. Change it in {door.config}."
    elif status and status.problem:
        text = f"reports: {status.problem}"
    else:
        state, text = ("ok", "is running.") if status else ("note", "is not running.")
    return Finding(state, "other door", f"{door.unit} {text} To check it: {door.doctor}")


def check_broker(settings: Settings, status: Status | None) -> Finding:
    mqtt = settings.mqtt
    if not mqtt.url:
        return Finding("note", "broker", "None is set, so events are only logged. Set mqtt.url.")
    try:
        username, password = login(mqtt)
        if username and not password and status and status.broker == "connected":
            finding = Finding(
                "ok", "broker", "The service is logged in, with its systemd credential"
            )
        else:
            finding = _check_access(settings)
    except EdgefaceError as error:
        return Finding("FAIL", "broker", str(error))
    # Only the service sends real events, so only it can tell that just those are dropped.
    if finding.state != "FAIL" and status and status.broker == "connected" and status.broker_error:
        return Finding("FAIL", "broker", status.broker_error)
    return finding


def _check_access(settings: Settings) -> Finding:
    mqtt, logged_in = settings.mqtt, f"Logged in to {shown(settings.mqtt.url or '')}"
    topics = [topic(settings.device, "event")]
    if settings.home_assistant.discovery:
        with Connection(mqtt, visitor_id()) as connection:
            if not connection.retained(config_topic(settings)):
                topics.append(config_topic(settings))
    access = {branch(each): probe(mqtt, branch(each)) for each in topics}
    if denied := [f"{each}/check" for each in access if access[each] is Access.DENIED]:
        return Finding("FAIL", "broker", denial(denied))
    if unread := [f"{each}/#" for each in access if access[each] is Access.WRITE_ONLY]:
        advice = f"Let this login also read {' and '.join(unread)}, so that delivery is checked."
        return Finding("note", "broker", f"{logged_in}. {advice}")
    return Finding("ok", "broker", logged_in)


def check_clock(now_s: float, installed_s: float, synchronized: bool) -> Finding:
    now = time.strftime("%Y-%m-%d %H:%M %Z", time.localtime(now_s))
    if synchronized:
        return Finding("ok", "clock", f"{now}, synchronized")
    remedy = "Event times and TLS depend on it. Run: sudo timedatectl set-ntp true"
    if now_s < installed_s - DAY_S:
        return Finding("FAIL", "clock", f"{now} is before edgeface was installed. {remedy}")
    return Finding("note", "clock", f"{now}, not synchronized. {remedy}")


def check_visits(settings: Settings) -> list[Finding]:
    if not settings.visits.enabled:
        return []
    try:
        with as_owner_of(settings.visits_folder):
            drifts = History(settings.visits_folder).drift()
    except EdgefaceError as error:
        return [Finding("note", "visits", str(error))]
    return [Finding("note", "drift", str(drift)) for drift in drifts]
