"""Adding and removing a door, in a container. On a Pi that takes the installer."""

import re
from contextlib import suppress

from edgeface import supervisor
from edgeface.control.instances import PATTERN
from edgeface.errors import EdgefaceError
from edgeface.settings.edit import save_another_door
from edgeface.web.rendering import link
from edgeface.web.replies import Onward, Prompt
from edgeface.web.request import ActionReply, NotFound, PageRequest, onward
from edgeface.web.routes import Routes

MAX_DOORS = 8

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
        with suppress(EdgefaceError):  # so that its entities leave Home Assistant
            door.save({"home_assistant.discovery": False})
        door.config.unlink(missing_ok=True)
        return onward("settings", "The door is removed.")

    text = "Its settings are deleted. The people and the visits stay."
    return Prompt(f"Remove {door.title}?", text, {"Remove": remove})
