"""Backup and restore, with the code of the commands."""

import os
from dataclasses import replace
from pathlib import Path

from edgeface.backup.create import write_backup
from edgeface.backup.layout import Report, gallery_beside
from edgeface.backup.restore import Plan, open_backup, plan_restore, restore
from edgeface.settings.logins import same_host
from edgeface.settings.schema import Settings, load_settings


def back_up(config: Path, descriptor: int) -> None:
    settings = load_settings(config)
    with os.fdopen(descriptor, "wb") as stream:
        write_backup(stream, settings, config, gallery_beside(settings))


def restore_backup(config: Path, archive: str, only_look: bool) -> dict[str, object]:
    with Path(archive).open("rb") as file, open_backup(file) as backup:
        plan = _for_the_page(plan_restore(backup, config), load_settings(config))
        if not only_look:
            report = restore(plan)
            return {"what": str(report), "notes": report.notes}
        content = Report(
            backup.has_settings, len(backup.models), backup.visit_count, len(backup.gallery)
        )
        return {
            "what": str(content),
            "changes": str(plan.changes or ""),
            "to_fill_in": plan.to_fill_in,
        }


def _for_the_page(plan: Plan, current: Settings) -> Plan:
    """The page stays in reach, and another broker gets no login, not even systemd's credential."""
    mqtt, missing = plan.settings.mqtt, set(plan.to_fill_in)
    if mqtt.url and mqtt.username and not same_host(mqtt.url, current.mqtt.url):
        login = dict.fromkeys(("username", "password", "password_file"))
        mqtt, missing = mqtt.model_copy(update=login), missing | {"mqtt.username", "mqtt.password"}
    reach = {key: getattr(current.web, key) for key in ("urls", "cert_file", "key_file")}
    web = plan.settings.web.model_copy(update=reach)
    settings = plan.settings.model_copy(update={"mqtt": mqtt, "web": web})
    config = None if settings == current else plan.config
    return replace(plan, settings=settings, config=config, to_fill_in=sorted(missing))
