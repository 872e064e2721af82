"""The live view, the zone, and recording somebody at the door."""

import json
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path

from starlette.responses import JSONResponse, Response

from edgeface.errors import EdgefaceError
from edgeface.household.edits import Add, Effects, Who
from edgeface.web import uploads
from edgeface.web.changes import Change
from edgeface.web.processes import Job, Task
from edgeface.web.rendering import link
from edgeface.web.replies import Onward, Prompt
from edgeface.web.request import ActionReply, PageRequest, onward
from edgeface.web.routes import Routes
from edgeface.web.screens.people import added, adding, named_in_form
from edgeface.web.site import DoorRecording
from edgeface.web.words import plain

SIDES = ("left", "top", "right", "bottom")
SMALL_ZONE = 0.1  # of the picture's width or height
NO_PICTURE = "Waiting for the camera."

routes = Routes(overview="people")


@routes.get("camera")
def camera(request: PageRequest) -> Response:
    return request.page("camera.html", door=request.door, health=request.door.ask())


@routes.get("picture")
def picture(request: PageRequest) -> Response:
    """What is said of the picture goes with it, so that the boxes are never of another one."""
    health = request.door.ask("picture")
    if not ((answer := health.answer) and answer.jpeg):
        return JSONResponse({"why": plain(health.why_not_watching or NO_PICTURE)}, 503)
    advice = [
        (state, subject, plain(text))
        for state, subject, text in (request.door.advice() if request["advice"] else [])
        # The doctor looks less often, and may not have seen them come.
        if not (answer.faces and (state, subject) == ("note", "faces"))
    ]
    seen = {"faces": [face.model_dump() for face in answer.faces], "advice": advice}
    response = request.picture(answer.jpeg)
    response.headers["X-Seen"] = json.dumps(seen)
    return response


@routes.post("areas")
def save_areas(request: PageRequest) -> ActionReply:
    zone, ignored = _rectangles(request, "zone")[:1], _rectangles(request, "ignore")
    door, changes = request.door, dict[str, object]()
    if zone != [door.settings.camera.zone]:
        changes["camera.zone"] = zone[0] if zone else None
    if tuple(ignored) != door.settings.camera.ignore:
        changes["camera.ignore"] = ignored or None

    def save(_: PageRequest) -> Onward:
        door.save(changes)
        health = door.wait_for(lambda status: status.camera != "starting")
        if why := health.why_not_watching:
            return request.back(f"Saved, for when the door looks again. {plain(why)}")
        return request.back("Saved. The door watches the new zone.")

    for left, top, right, bottom in zone if "camera.zone" in changes else ():
        if min(right - left, bottom - top) < SMALL_ZONE:
            size = f"{right - left:.0%} by {bottom - top:.0%}"
            text = f"It is only {size} of the picture, and the door ignores every face outside it."
            return Prompt("Save so small a zone?", text, {"Save it all the same": save})
    return save(request)


@routes.get("record")
def recording(request: PageRequest) -> Response:
    latest = request.site.recording
    is_theirs = latest and (latest.job.running or latest.who.name == request["name"])
    return request.page(
        "record.html",
        door=request.door,
        name=latest.who.name if latest and is_theirs else request["name"],
        key=request["person"],
        job=latest.job if latest and is_theirs else None,
    )


@routes.post("record", limit=uploads.PHOTOS)
def record(request: PageRequest) -> ActionReply:
    site, door, who = request.site, request.door, named_in_form(request)
    screen = link("record", door=door.key, name=who.name, person=who.key)
    if request.files("photos"):

        def report(effects: Effects) -> tuple[str, str]:
            assert effects.person
            address = link("record", name=effects.person.name, person=effects.person.key)
            return address, added(effects)[1]

        return replace(adding(who, request.hold("photos", "")), report=report).make(request)
    if len(site.doors) > 1 and not request["back"].startswith("record"):  # first, at which door?
        return Onward(screen)
    if not ((health := door.ask("picture")).answer and health.answer.jpeg):
        raise EdgefaceError(health.why_not_watching or NO_PICTURE)
    with site.changing:
        if site.recording and site.recording.job.running:
            raise EdgefaceError("Somebody else is being recorded just now.")
        later = replace(request, uploads=site.new_upload_folder())
        task = Task("camera").start("record_person", config=door.config, folder=later.uploads)
        job = Job(task, lambda task: later.perform(lambda it: _learn(it, who, task)))
        site.recording = DoorRecording(who, job)
    return Onward(screen)


@routes.post("stop-recording")
def stop_recording(request: PageRequest) -> Onward:
    if not ((latest := request.site.recording) and latest.job.task.is_alive):
        return request.back()
    latest.job.stop()
    return onward("people", "The recording was stopped.")


def _learn(request: PageRequest, who: Who, recording: Task) -> ActionReply:
    reply = Change([Add(who=who, files=[recording.result(Path)])], added).make(request)
    if isinstance(reply, Onward) and reply.notice:
        request.site.notices[request.session] = reply.notice
    return reply


def _rectangles(request: PageRequest, name: str) -> list[tuple[float, ...]]:
    """The form has percentages. A row that is left empty is no rectangle."""
    rows = zip_longest(*(request.texts(f"{name}-{side}") for side in SIDES), fillvalue="")
    try:
        found = [tuple(round(float(each) / 100, 4) for each in row) for row in rows if any(row)]
        if all(0 <= x0 < x1 <= 1 and 0 <= y0 < y1 <= 1 for x0, y0, x1, y1 in found):
            return found
    except ValueError:
        pass
    what = "the zone" if name == "zone" else "an ignored area"
    raise EdgefaceError(
        f"Nothing was saved: {what} needs four numbers from 0 to 100, with left before right and"
        " top before bottom."
    )
