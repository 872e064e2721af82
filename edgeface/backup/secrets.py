"""Settings leave without their secrets, and come back to those that the machine still has."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from edgeface.address import UNRECOGNIZED, shown
from edgeface.section import Section
from edgeface.settings.mqtt import PASSWORD_CREDENTIAL
from edgeface.settings.schema import SERVICE_CONFIG, SERVICE_MODEL, Settings
from edgeface.systemd import credential

Values = dict[str, Any]


def without_secrets(settings: Settings, folder: Path) -> tuple[Values, list[str]]:
    """The values, with paths inside `folder` made relative, and the keys that lost a secret."""
    lost: list[str] = []
    values = _public(settings, folder, "", lost)
    if login := urlsplit(settings.mqtt.url or "").username:
        values["mqtt"].setdefault("username", unquote(login))
    return values, lost


def for_this_machine(
    saved: Settings, lost: list[str], current: Settings | None, config: Path
) -> tuple[Settings, list[str]]:
    """The saved settings with this machine's places and secrets, and the keys still to fill in.

    A secret stays with its host: it is never kept for an address that the backup has changed.
    """
    folder = config.absolute().parent
    mqtt, source, missing = dict(saved.mqtt), saved.source, set(lost)
    if current is None:  # a backup may choose only among the places beside its settings
        default = SERVICE_MODEL if config == SERVICE_CONFIG else folder / SERVICE_MODEL.name
        model = saved.model if _is_below(saved.model, folder) else default
        visits = saved.visits.folder if _is_below(saved.visits.folder, folder) else None
    else:
        model, visits = current.model, current.visits.folder
        if "source" in lost and shown(current.source) == source:
            source = current.source
            missing.discard("source")
        if current.mqtt.url and shown(current.mqtt.url) == mqtt["url"]:
            login = ("url", "username", "password", "password_file")
            if current.mqtt.password or current.mqtt.password_file or "@" in current.mqtt.url:
                mqtt |= {key: getattr(current.mqtt, key) for key in login}
                missing -= {"mqtt.url", "mqtt.password"}
        elif current.mqtt.url and mqtt["password_file"]:
            mqtt["password_file"] = None
            missing.add("mqtt.password_file")
        moves = current.mqtt.url and shown(current.mqtt.url) != shown(mqtt["url"] or "")
        if moves and mqtt["username"] and credential(PASSWORD_CREDENTIAL):
            mqtt["username"] = None  # or systemd's password would go to the other broker
            missing.add("mqtt.username")
    kept = dict(saved.visits) | {"folder": visits}
    update = {"model": model, "source": source, "mqtt": mqtt, "visits": kept}
    return saved.model_copy(update=update), sorted(missing)


def as_yaml(values: Values) -> bytes:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=10_000).encode()


def _public(section: Section, folder: Path, prefix: str, lost: list[str]) -> Values:
    """Built from the values, since a comment may hold an old password."""
    values: Values = {}
    for key, plain in section.model_dump(mode="json", exclude_defaults=True).items():
        value = getattr(section, key)
        if isinstance(value, Section):
            plain = _public(value, folder, f"{prefix}{key}.", lost)
        elif isinstance(value, Path) and value.is_relative_to(folder):
            plain = str(value.relative_to(folder))
        elif not type(section).model_fields[key].repr:  # which marks what may hold a secret
            plain = shown(value) if key in ("source", "url") else UNRECOGNIZED
            if plain != value:
                lost.append(prefix + key)
        if plain != UNRECOGNIZED:
            values[key] = plain
    return values


def _is_below(path: Path | None, folder: Path) -> bool:
    return path is not None and folder.resolve() in path.resolve().parents
