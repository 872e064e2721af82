"""In the Home Assistant app, the login is Home Assistant's, and its Supervisor vouches for it."""

import socket
import time

from starlette.requests import Request

from edgeface import supervisor
from edgeface.errors import EdgefaceError

TRUSTED_S = 60.0  # then Home Assistant is asked again who its administrators are
ELSEWHERE = "Open this page from Home Assistant's sidebar."
ONLY_ADMINISTRATORS = "This page is for Home Assistant's administrators."


class Ingress:
    def __init__(self) -> None:
        self._administrators: set[str] = set()
        self._asked_s = 0.0

    def session(self, request: Request) -> str:
        """The manifest's `panel_admin` only hides the panel: one app's ingress cookie opens all."""
        if not request.client or request.client.host != socket.gethostbyname(
            supervisor.address()[0]
        ):
            raise EdgefaceError(ELSEWHERE)
        user = request.headers.get("x-remote-user-id", "")
        if user not in self._administrators or time.monotonic() > self._asked_s + TRUSTED_S:
            self._administrators, self._asked_s = supervisor.administrators(), time.monotonic()
        if user not in self._administrators:
            raise EdgefaceError(ONLY_ADMINISTRATORS)
        return f"{user} {request.headers.get('x-ingress-path')}"  # the path is this app's secret
