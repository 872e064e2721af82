"""Backup and restore, with the code of the commands."""

import os
from dataclasses import replace
from pathlib import Path

from edgeface.address import shown
from edgeface.backup.create import board_parts, write_backup
from edgeface.backup.plan import DoorPlan, RestorePlan, plan_restore
from edgeface.backup.restore import restore
from edgeface.backup.settings import changes
from edgeface.backup.verify import Backup, open_backup
from edgeface.errors import EdgefaceError
from edgeface.household.edits import Outdated
from edgeface.settings.file import salvage_settings
from edgeface.settings.logins import broker_user, same_host
from edgeface.settings.schema import Settings
from edgeface.web.results import CHUNK_BYTES, DoorRestore, RestorePreview

ROOM = "visits.max_megabytes"


def write_zip(config: Path, descriptor: int) -> None:
    with os.fdopen(descriptor, "wb", CHUNK_BYTES) as stream:
        write_backup(stream, board_parts(config))


def preview(config: Path, archive: Path) -> RestorePreview:
    with archive.open("rb") as file, open_backup(file) as backup:
        return _plan(backup, config)[1]


def restore_as_shown(
    config: Path, archive: Path, shown: RestorePreview, bring_back: list[str]
) -> str:
    with archive.open("rb") as file, open_backup(file) as backup:
        plan, now = _plan(backup, config)
        if _gist(now) != _gist(shown):
            raise Outdated("The door has changed since. Nothing was restored: choose it again.")
        return str(restore(plan, bring_back))


def _plan(backup: Backup, config: Path) -> tuple[RestorePlan, RestorePreview]:
    try:
        plan, conflict = plan_restore(backup, config), ""
    except EdgefaceError as error:  # which the door's edits caused, unless this fails too
        plan, conflict = plan_restore(backup, config, replace=True), str(error)
    plan = RestorePlan([_guarded(door) for door in plan.doors])
    doors = [
        DoorRestore(
            device=door.settings.device,
            is_new=not (door.config and door.config.exists()),
            effects=door.effects,
            lines=door.lines(),
            settings=[*door.setting_changes],
            to_fill_in=door.to_fill_in,
        )
        for door in plan.doors
    ]
    return plan, RestorePreview(contents=str(backup.contents), doors=doors, conflict=conflict)


def _guarded(door: DoorPlan) -> DoorPlan:
    """The page stays in reach, and another broker gets no login, not even systemd's credential."""
    if not (door.rewrites_settings and door.config):
        return door
    current = (door.config.exists() and salvage_settings(door.config, Settings)[0]) or Settings()
    mqtt, missing = door.settings.mqtt, set(door.to_fill_in)
    if mqtt.url and not same_host(mqtt.url, current.mqtt.url):
        missing |= {"mqtt.username", "mqtt.password"} if broker_user(mqtt) else set()
        login = dict.fromkeys(("username", "password", "password_file"))
        mqtt = mqtt.model_copy(update={**login, "url": shown(mqtt.url)})
    reach = {key: getattr(current.web, key) for key in ("urls", "cert_file", "key_file")}
    web = door.settings.web.model_copy(update=reach)
    settings = door.settings.model_copy(update={"mqtt": mqtt, "web": web})
    listed = list(changes(current, settings))
    return replace(door, settings=settings, setting_changes=listed, to_fill_in=sorted(missing))


def _gist(preview: RestorePreview) -> object:
    """Without the room for visits, which grows with each one that comes meanwhile."""
    return bool(preview.conflict), [
        (door.lines, door.effects.left_out, [each for each in door.settings if each[0] != ROOM])
        for door in preview.doors
    ]
