"""What the Home Assistant app does for its owner: the broker, and the blueprints."""

import hashlib
import os
import time
from pathlib import Path

from edgeface import supervisor
from edgeface.control.channel import Question, ask
from edgeface.control.instances import on_this_board
from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.settings.edit import save_changes
from edgeface.settings.file import BadFile
from edgeface.settings.logins import SUPERVISORS_PASSWORD, broker_user, same_host
from edgeface.settings.schema import load_settings
from edgeface.trouble import Trouble

EVERY_S = 10.0


def keep_set_up(config: Path) -> None:
    """Home Assistant may start after the app, and a broker may be installed at any time."""
    broker, blueprints = Trouble("Finding the broker"), Trouble("Installing the blueprints")
    waiting = sorted(Path(os.environ["EDGEFACE_BLUEPRINTS"]).glob("*.yaml"))
    while True:
        try:
            use_the_broker(config)
            broker.resolve()
        except (EdgefaceError, OSError) as error:
            broker.report(f"Cannot use Home Assistant's broker. {error}")
        try:
            while waiting:
                install_blueprint(waiting[0], load_settings(config).layout.folder / "blueprints")
                del waiting[0]
            blueprints.resolve()
        except (EdgefaceError, OSError) as error:
            waiting.append(waiting.pop(0))
            blueprints.report(f"Cannot install the blueprints yet. {error}")
        time.sleep(EVERY_S)


def use_the_broker(config: Path) -> None:
    """At each door to which the owner has given no other."""
    if not (broker := supervisor.broker()):  # which the page says
        return
    failures = []
    for door in on_this_board(config):
        assert door.config
        try:
            _connect(door.config, *broker)
        except BadFile:
            pass  # a door reports its broken settings itself
        except EdgefaceError as error:
            failures.append(f"{door.config.name}: {error}")
    if failures:
        raise EdgefaceError(" ".join(failures))


def install_blueprint(file: Path, records: Path) -> None:
    """Once for each version of it, and never in the place of one that the owner has imported."""
    text, record = file.read_text("utf-8"), records / file.stem
    digest = hashlib.sha256(text.encode()).hexdigest().encode()
    if record.exists() and record.read_bytes() == digest:
        return
    place = {"domain": "automation", "path": f"edgeface/{file.name}"}
    try:
        supervisor.command("blueprint/save", yaml=text, allow_override=record.exists(), **place)
    except supervisor.Declined as error:
        if error.code == "already_exists":
            return
        raise
    records.mkdir(exist_ok=True)
    write_private(record, digest)


def _connect(config: Path, url: str, user: str | None, password: str) -> None:
    settings = load_settings(config)
    mqtt, file = settings.mqtt, settings.layout.folder / SUPERVISORS_PASSWORD
    lacks_a_login = same_host(mqtt.url, url) and not broker_user(mqtt)
    if mqtt.url and mqtt.password_file != file and not lacks_a_login:
        return
    if not file.exists() or file.read_bytes() != password.encode():
        write_private(file, password.encode())  # the door reads it for each connection
    wanted = {
        "url": url,
        "username": user,
        "password": None,
        "password_file": file if user else None,
    }
    changes = {
        f"mqtt.{key}": value and str(value)
        for key, value in wanted.items()
        if value != getattr(mqtt, key)
    }
    if changes:
        save_changes(config, changes)
    answer = ask(config, Question(ask="status"))  # it may have been starting at the last change
    if answer and (changes or not (answer.status.broker or answer.status.settings_error)):
        ask(config, Question(ask="reload"))
