"""Trying settings before they are saved."""

from pathlib import Path

from edgeface.control import channel
from edgeface.errors import EdgefaceError
from edgeface.service.settings_watch import device_of, try_source
from edgeface.settings.edit import with_changes
from edgeface.settings.schema import load_settings


def try_camera(config: Path, changes: dict[str, object]) -> None:
    old = load_settings(config)
    new, answer = with_changes(old, changes), channel.ask(config, channel.Question(ask="status"))
    is_in_use = answer and answer.status.camera not in ("missing", "starting")
    if not (is_in_use and device_of(new.source) == device_of(old.source)):
        try_source(new)


def try_broker(config: Path, changes: dict[str, object]) -> str:
    from edgeface.doctor import check_broker

    finding = check_broker(with_changes(load_settings(config), changes), None)
    if finding.state == "FAIL":
        raise EdgefaceError(finding.text.replace("mqtt.username", "the user name"))
    return finding.text
