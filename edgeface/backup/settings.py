"""A backup's settings, fitted to the door that they are restored to."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from edgeface.address import shown
from edgeface.backup.secrets import ADDRESSES, as_yaml
from edgeface.control.status import Status
from edgeface.files import nearest_existing, remove_stale_drafts, replacing, write_private
from edgeface.section import Section
from edgeface.settings.mqtt import PASSWORD_CREDENTIAL
from edgeface.settings.schema import Settings
from edgeface.systemd import credential

HEADING = b"# Restored from a backup. docs/reference/settings.md lists every setting.\n"


class SettingChange(NamedTuple):
    key: str
    old: str
    new: str


def with_own_connections(
    saved: Settings, lost: list[str], current: Settings, status: Status | None
) -> tuple[Settings, list[str]]:
    """The saved settings with the camera and broker that work here, and the keys left to fill in.

    `status` is the running door's. Without one, whatever the owner has set is taken to work.
    """
    missing, update = set(lost), dict[str, object]()
    same_camera = shown(current.source) == shown(saved.source)
    camera_is_set = current.source != Settings().source
    camera_works = camera_is_set and ("source" in lost or not (status and status.camera_error))
    if camera_works or (status and status.camera == "ok"):
        secret = {key: getattr(current.camera, key) for key in _secret_keys(current.camera)}
        camera = dict(saved.camera) | secret if same_camera else dict(current.camera)
        update |= {"source": current.source, "camera": camera}
        missing = {key for key in missing if not key.startswith(("source", "camera."))}
    mqtt = saved.mqtt
    has_secret = any(key.startswith("mqtt.") for key in lost) or mqtt.password_file
    same_broker = shown(current.mqtt.url or "") == shown(mqtt.url or "")
    is_failing = status and status.broker == "failing" and mqtt.url
    if current.mqtt.url and not (is_failing and not same_broker and not has_secret):
        update["mqtt"] = dict(current.mqtt)
        has_login = current.mqtt.username or "@" in current.mqtt.url
        if same_broker and not has_login:
            update["mqtt"] = dict(mqtt)
        else:
            missing = {key for key in missing if not key.startswith("mqtt.")}
    elif current.mqtt.url and mqtt.username and credential(PASSWORD_CREDENTIAL):
        update["mqtt"] = dict(mqtt) | {"username": None}  # or systemd's password would go there
        missing.add("mqtt.username")
    reach = {key: getattr(current.web, key) for key in ("urls", "cert_file", "key_file")}
    update["web"] = dict(saved.web) | (reach if any(reach.values()) else {})
    return saved.model_copy(update=update), sorted(missing)


def changes(old: Section, new: Section, prefix: str = "") -> Iterator[SettingChange]:
    for key in type(old).model_fields:
        before, after = getattr(old, key), getattr(new, key)
        if isinstance(before, Section):
            yield from changes(before, after, f"{prefix}{key}.")
        elif before != after:
            is_secret = key in _secret_keys(old)
            yield SettingChange(prefix + key, *(_text(key, v, is_secret) for v in (before, after)))


def write_settings(settings: Settings, config: Path) -> Path | None:
    """Returns where the file that was there has gone."""
    config, kept = config.resolve(), None
    config.parent.mkdir(parents=True, exist_ok=True)
    remove_stale_drafts(config.parent)
    old = config.stat() if config.exists() else None
    if old:
        kept = config.with_name(f"{config.name}.before-{datetime.now():%Y-%m-%d_%H%M%S}")
        while kept.exists():
            kept = kept.with_name(f"{kept.name}+")
        write_private(kept, config.read_bytes())
    with replacing(config) as file:
        file.write(HEADING + as_yaml(settings.model_dump(mode="json", exclude_defaults=True)))
        if os.geteuid() == 0:  # the service must still be able to read it
            owner = old or nearest_existing(settings.model.parent).stat()
            mode = old.st_mode & 0o770 if old else 0o640 if owner.st_gid else 0o600
            os.fchown(file.fileno(), old.st_uid if old else 0, owner.st_gid)
            os.fchmod(file.fileno(), mode)
    return kept


def _secret_keys(section: Section) -> list[str]:
    return [key for key, field in type(section).model_fields.items() if not field.repr]


def _text(key: str, value: object, is_secret: bool) -> str:
    if value is None or value == ():
        return "unset"
    if is_secret:
        return shown(str(value)) if key in ADDRESSES else "set"
    return f"{value:g}" if isinstance(value, float) else str(value)
