"""Adding and removing a door, in a container. On a Pi that takes the installer."""

import re

from edgeface import supervisor
from edgeface.control.instances import PATTERN
from edgeface.errors import EdgefaceError
from edgeface.settings.edit import save_another_door
from edgeface.web.doors import DoorClient
from edgeface.web.rendering import link
from edgeface.web.replies import Notice, Onward, Prompt
from edgeface.web.request import ActionReply, NotFound, PageRequest, onward
from edgeface.web.routes import Routes

MAX_DOORS = 8
STILL_LISTED = Notice(
    "The door is removed, but could not tell Home Assistant. If it is listed there, delete its"
    " device.",
    "warn",
)

routes = Routes(overview="settings")


@routes.post("add-door")
def add_door(request: PageRequest) -> Onward:
    site, name = request.site, "-".join(request["door-name"].lower().split())
    if not supervisor.in_a_container():
        raise NotFound("Here, doors are added by the installer.")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,31}", name):
        raise EdgefaceError("A door's name has up to 32 plain letters and digits, such as Back.")
    if any(name in (door.key, door.settings.device) for door in site.doors):
        raise EdgefaceError("Another door has that name.")
    if len(site.doors) >= MAX_DOORS:
        raise EdgefaceError(f"There can be {MAX_DOORS} doors.")
    save_another_door(site.config.with_name(PATTERN.replace("*", name)), name, site.first.settings)
    return onward(link("settings", door=name), "The door is added. Choose its camera.")


@routes.post("remove-door")
def remove_door(request: PageRequest) -> ActionReply:
    door = request.door
    if not (door.key and supervisor.in_a_container()):
        raise NotFound("That door cannot be removed here.")

    def remove(_: PageRequest) -> Onward:
        has_left = _leave_home_assistant(door)
        door.config.unlink(missing_ok=True)
        return Onward("settings", Notice("The door is removed.") if has_left else STILL_LISTED)

    text = "Its settings are deleted. The people and the visits stay."
    return Prompt(f"Remove {door.title}?", text, {"Remove": remove})


def _leave_home_assistant(door: DoorClient) -> bool:
    """Only a door that runs and is connected can take its entities and its members' names back."""
    if not (door.error or (door.settings.mqtt.url and door.settings.home_assistant.discovery)):
        return True
    before = door.ask().status
    try:
        door.save({"home_assistant.discovery": False})
    except EdgefaceError:
        return False
    return bool(before and before.broker == "connected" and not before.broker_error)
