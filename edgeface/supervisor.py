"""What Home Assistant's Supervisor offers an app. Its token is used here and nowhere else."""

import http.client
import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, NamedTuple

from edgeface.errors import EdgefaceError

ANSWER_S = 15.0
MAX_BYTES = 64_000_000  # the states of a large home have a few MB
NO_ANSWER = "Home Assistant does not answer. It may be starting."


class Declined(EdgefaceError):
    """`code` is HTTP's status, or the websocket's name for the error."""

    def __init__(self, code: object) -> None:
        super().__init__(NO_ANSWER if code == 502 else f"Home Assistant declines ({code}).")
        self.code = code


class Broker(NamedTuple):
    url: str
    user: str | None
    password: str


@contextmanager
def _understanding() -> Iterator[None]:
    """Home Assistant is updated by itself, and may come to answer in another shape."""
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError):
        raise EdgefaceError("Home Assistant's answer is not understood.") from None


def in_a_container() -> bool:
    """In edgeface's own, whose first process starts a door for each settings file."""
    return bool(os.environ.get("EDGEFACE_CONTAINER"))


def in_an_app() -> bool:
    return in_a_container() and bool(os.environ.get("SUPERVISOR_TOKEN"))


def address() -> tuple[str, int]:
    """Home Assistant reads the same variable, with which a stand-in is named."""
    host, _, port = os.environ.get("SUPERVISOR", "supervisor").partition(":")
    return host, int(port or 80)


def get(path: str) -> bytes:
    """With a client that knows neither proxies nor redirects, so no other host gets the token."""
    headers = {"Authorization": f"Bearer {_token()}"}
    try:
        with closing(http.client.HTTPConnection(*address(), timeout=ANSWER_S)) as connection:
            connection.request("GET", path, headers=headers)
            if (answer := connection.getresponse()).status != 200:
                raise Declined(answer.status)
            return answer.read(MAX_BYTES)
    except (OSError, http.client.HTTPException):
        raise EdgefaceError(NO_ANSWER) from None


def get_json(path: str) -> Any:
    try:
        return json.loads(get(path))
    except ValueError:  # it was cut off
        raise EdgefaceError(NO_ANSWER) from None


@_understanding()
def command(kind: str, **fields: object) -> Any:
    """One command of Home Assistant's websocket API, and its result."""
    from websockets.exceptions import WebSocketException
    from websockets.sync.client import connect

    login = {"type": "auth", "access_token": _token()}
    try:
        with (
            socket.create_connection(address(), ANSWER_S) as channel,
            connect("ws://supervisor/core/websocket", sock=channel) as hub,
        ):
            for message in (login, {"id": 1, "type": kind, **fields}):
                hub.recv(ANSWER_S)
                hub.send(json.dumps(message))
            answer = json.loads(hub.recv(ANSWER_S))
    except (OSError, WebSocketException):
        raise EdgefaceError(NO_ANSWER) from None
    if not answer["success"]:
        raise Declined(answer["error"]["code"])
    return answer["result"]


@_understanding()
def broker() -> Broker | None:
    """None while no app offers one."""
    try:
        offer = get_json("/services/mqtt")["data"]
    except Declined as error:
        if error.code == 400:
            return None
        raise
    url = f"{'mqtts' if offer['ssl'] else 'mqtt'}://{offer['host']}:{offer['port']}"
    return Broker(url, offer.get("username"), offer.get("password") or "")


@_understanding()
def cameras() -> dict[str, str]:
    """Each camera entity's name, by its id."""
    return {
        each["entity_id"]: str(each["attributes"].get("friendly_name") or each["entity_id"])
        for each in get_json("/core/api/states")
        if each["entity_id"].startswith("camera.")
    }


@_understanding()
def administrators() -> set[str]:
    users = command("config/auth/list")
    return {
        each["id"]
        for each in users
        if each["is_owner"] or (each["is_active"] and "system-admin" in each["group_ids"])
    }


def _token() -> str:
    if not in_an_app():
        raise EdgefaceError("Only the Home Assistant app can ask Home Assistant for that.")
    return os.environ["SUPERVISOR_TOKEN"]
