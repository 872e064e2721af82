"""What every request must pass before a screen sees it, and what every answer carries."""

import hashlib
import ipaddress
import re
import socket
from collections.abc import Collection, Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from edgeface import memory, supervisor
from edgeface.errors import EdgefaceError
from edgeface.web.ingress import Ingress
from edgeface.web.rendering import STYLE_HASH
from edgeface.web.site import Site

LOOPBACK_NAMES = {"localhost", "127.0.0.1", "::1"}
# What home routers put after a machine's name. Nobody outside can own one of these.
HOME_DOMAINS = ("local", "lan", "home", "home.arpa", "internal", "localdomain", "fritz.box")
HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Content-Security-Policy": f"default-src 'none'; style-src 'self' '{STYLE_HASH}';"
    " script-src 'self'; img-src 'self' blob: data:; connect-src 'self'; form-action 'self';"
    " base-uri 'none'; frame-ancestors 'none'",
}
IN_HOME_ASSISTANTS_FRAME = {
    "X-Frame-Options": "SAMEORIGIN",
    "Content-Security-Policy": HEADERS["Content-Security-Policy"].removesuffix("'none'") + "'self'",
}
FORGED = "This request did not come from the page, or its form is too old. Reload, and try again."
FOREIGN = (
    "The page does not know this host name. If it is yours, add it to web.urls in the settings."
)
OWN_ADDRESS = re.compile(r"(\./|[a-z-]+)(\?[\w%&=+.~-]*)?(#[a-z-]+)?", re.ASCII)


class Guard:
    def __init__(self, app: ASGIApp, site: Site, paths: Collection[str]) -> None:
        self._app, self._site, self._paths = app, site, paths
        self._ingress = Ingress() if supervisor.in_an_app() else None
        self._headers = HEADERS | (IN_HOME_ASSISTANTS_FRAME if self._ingress else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
                # The script could not keep from following a redirect, and would load it twice.
                if message["status"] == 303 and "x-script" in request.headers:
                    message["status"] = 201
            await send(message)

        await (await run_in_threadpool(self._admit, request))(scope, receive, with_headers)
        memory.give_back()

    def _admit(self, request: Request) -> ASGIApp:
        self._site.refresh()
        scope, urls = request.scope, self._site.first.settings.web.urls
        if self._ingress:
            try:
                scope["session"] = self._ingress.session(request)
            except EdgefaceError as error:
                return PlainTextResponse(str(error), 403)
        elif not is_for_us(request, urls):
            return PlainTextResponse(FOREIGN, 400)
        if request.method not in ("GET", "HEAD") and not is_from_us(request, urls):
            return PlainTextResponse(FORGED, 403)
        last = scope["path"].rpartition("/")[2]
        if scope["path"] not in self._paths:  # a proxy's own path may be /camera
            scope["path"] = without_prefix(request, urls)
        # Relative addresses need the final slash.
        return self._app if scope["path"] else RedirectResponse(f"./{last}/", 303)


def is_for_us(request: Request, urls: Iterable[str]) -> bool:
    """A site that points its own name at this machine must not reach the page."""
    host = re.fullmatch(r"(?:\[([\w:.]+)\]|([\w.-]+?)\.?)(:\d+)?", request.headers.get("host", ""))
    machine = socket.gethostname().lower()
    short = machine.partition(".")[0]
    names = {machine, short, *(f"{short}.{domain}" for domain in HOME_DOMAINS)}
    names |= {urlsplit(url).hostname or "" for url in urls}
    names.add(request.scope["server"][0].removeprefix("::ffff:"))
    name = (host[1] or host[2]).lower() if host else ""
    if supervisor.in_a_container():  # which does not know its host's addresses
        with suppress(ValueError):
            return bool(ipaddress.ip_address(name))
    return bool(name) and name in names | LOOPBACK_NAMES


def is_from_us(request: Request, urls: Iterable[str]) -> bool:
    """As the browser reports it. A form of a session must also bring that session's token."""
    headers = request.headers
    site, origin = headers.get("sec-fetch-site"), headers.get("origin")
    if site:
        return site in ("same-origin", "none")
    ours = {headers["host"], headers.get("x-forwarded-host"), *(urlsplit(u).netloc for u in urls)}
    return origin is None or origin.partition("://")[2] in ours - {"", None}


def form_token(session: str) -> str:
    return hashlib.sha256(f"form {session}".encode()).hexdigest()[:32]


def own_address(text: str) -> str:
    """Where to go next, if it is one of our screens."""
    return text if OWN_ADDRESS.fullmatch(text) else "./"


def without_prefix(request: Request, urls: Iterable[str]) -> str:
    """The path within the page. A reverse proxy may pass its own part on, or take it off."""
    path: str = request.scope["path"]
    prefixes = [request.headers.get("x-forwarded-prefix", ""), *(urlsplit(u).path for u in urls)]
    for prefix in filter(None, (each.rstrip("/") for each in prefixes)):
        if f"{path}/".startswith(f"{prefix}/"):
            return path.removeprefix(prefix)
    return path
