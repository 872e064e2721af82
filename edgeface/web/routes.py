"""The rules that hold for every screen and action, since each is routed through here."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser
from starlette.requests import ClientDisconnect, Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route
from starlette.types import Message

from edgeface.errors import EdgefaceError
from edgeface.household.edits import Outdated
from edgeface.model.person import short_hash
from edgeface.web import guard
from edgeface.web.account import SESSION_S
from edgeface.web.rendering import link
from edgeface.web.replies import Notice, Onward, Prompt
from edgeface.web.request import ActionReply, NotFound, PageRequest
from edgeface.web.uploads import FORM, PHOTOS, BodyLimit, require_space
from edgeface.web.words import plain

PATIENCE_S = 20.0  # a proxy or a phone may give up on a request that takes longer
MAX_REMEMBERED = 200
MultiPartParser.spool_max_size = 8_000  # or every uploaded photo would hold a megabyte

AnyReply = Response | ActionReply
Handler = TypeVar("Handler", bound=Callable[[PageRequest], AnyReply])
# By all that was sent. A form that is sent again gets the first one's reply.
ACTIONS: dict[str, asyncio.Future[AnyReply]] = {}


class Routes(list[Route]):
    """`overview` is the screen to go to when what another one was about has gone."""

    def __init__(self, overview: str = "./") -> None:
        self._overview = overview

    def get(self, name: str, public: bool = False) -> Callable[[Handler], Handler]:
        def add(screen: Handler) -> Handler:
            def endpoint(http: Request) -> Response:
                request = PageRequest(http)
                if not (public or request.session):
                    return to_login(request, request.here if request.name else "")
                overview = request["list"] or self._overview
                return _response(request, _attempt(screen, request, overview))

            self.append(Route(f"/{name}", endpoint, methods=["GET"]))
            return screen

        return add

    def post(
        self, name: str, public: bool = False, limit: BodyLimit = FORM
    ) -> Callable[[Handler], Handler]:
        def add(action: Handler) -> Handler:
            async def endpoint(http: Request) -> Response:
                request = PageRequest(http)
                if limit != FORM and not request.session:
                    return to_login(request)
                if limit == PHOTOS:
                    request.site.expect_a_change()
                return await _read_form(request, limit) or await _act_once(action, request, public)

            self.append(Route(f"/{name}", endpoint, methods=["POST"]))
            return action

        return add


def to_login(request: PageRequest, wanted: str = "") -> Response:
    return RedirectResponse("../" * request.name.count("/") + link("login", next=wanted), 303)


def problem(request: PageRequest, status: int, error: object) -> Response:
    """The script shows this at the form, where all that was typed still stands."""
    was_sent = request.http.method == "POST"
    back = "../" * request.name.count("/") + (request.here if was_sent else "./")
    return request.page("problem.html", status, text=plain(error), was_sent=was_sent, back=back)


async def outcome(http: Request) -> Response:
    """Of an action that took too long for one request."""
    request = PageRequest(http)
    return await _reply_to(request, request["id"]) if request.session else to_login(request)


async def _read_form(request: PageRequest, limit: BodyLimit) -> Response | None:
    """Returns any refusal."""
    received_bytes = 0

    async def counting() -> Message:
        nonlocal received_bytes
        message = await request.http.receive()
        if (received_bytes := received_bytes + len(message.get("body", b""))) > limit.size_bytes:
            raise HTTPException(413)
        if received_bytes > FORM.size_bytes:  # Home Assistant passes on no length
            require_space(request.site.layout.page, received_bytes)
        return message

    try:
        if (size_bytes := int(request.http.headers.get("content-length", 0))) > limit.size_bytes:
            raise HTTPException(413)
        if size_bytes > FORM.size_bytes:
            require_space(request.site.layout.page, 2 * size_bytes)  # as it comes, and as held
        request.form = await Request(request.http.scope, counting).form(max_files=limit.files)
    except ClientDisconnect:
        return Response(status_code=400)
    except HTTPException as error:
        cause = "That is" if error.status_code == 413 else "The form is damaged, or is"
        text = f"{cause} over the limit of {limit} at a time. Nothing was changed."
        return problem(request, error.status_code, text)
    except (EdgefaceError, OSError) as error:
        return problem(request, 507, f"{plain(error)} Nothing was changed.")
    return None


async def _act_once(action: Handler, request: PageRequest, public: bool) -> Response:
    sent = [
        f"{key}={value if isinstance(value, str) else (value.filename, value.size)}"
        for key, value in request.form.multi_items()
    ]
    key = short_hash(request.name, *sent) if request["once"] else secrets.token_hex(8)

    async def act() -> AnyReply:
        try:
            return await run_in_threadpool(_attempt, action, request, request.here)
        finally:
            await request.form.close()

    is_allowed = request.session and secrets.compare_digest(
        request["token"].encode(), request.token.encode()
    )
    if key not in ACTIONS and (public or is_allowed):
        for old in [each for each in ACTIONS if ACTIONS[each].done()][:-MAX_REMEMBERED]:
            del ACTIONS[old]
        ACTIONS[key] = asyncio.ensure_future(act())
        return await _reply_to(request, key)
    await request.form.close()
    if key in ACTIONS:  # even without a session, which the first may have ended
        return await _reply_to(request, key)
    return problem(request, 403, guard.FORGED) if request.session else to_login(request)


async def _reply_to(request: PageRequest, key: str) -> Response:
    if not (action := ACTIONS.get(key)):
        return RedirectResponse("./", 303)
    await asyncio.wait([action], timeout=PATIENCE_S if request.session else None)
    if not action.done():
        response = request.page("working.html", 202)
        response.headers["Refresh"] = f"0; url={link('outcome', id=key)}"
        return response
    if action.exception() or not isinstance(action.result(), Onward):
        with suppress(KeyError):  # nothing has happened, so it may be tried again
            del ACTIONS[key]
    return _response(request, action.result())


def _attempt(handler: Handler, request: PageRequest, otherwise: str) -> AnyReply:
    try:
        return request.perform(handler)
    except Outdated as error:
        # If an action has led to a screen that is gone, as an undo may, its own notice stands.
        is_told = request.http.method == "GET" and request.session in request.site.notices
        return Onward(otherwise, None if is_told else Notice(plain(error), "warn"))
    except (EdgefaceError, OSError) as error:
        status = 422 if request.http.method == "POST" else 503
        return problem(request, 404 if isinstance(error, NotFound) else status, error)


def _response(request: PageRequest, reply: AnyReply) -> Response:
    if isinstance(reply, Response):
        return reply
    if isinstance(reply, Prompt):
        return request.page("prompt.html", prompt=reply)
    response, http = RedirectResponse(guard.own_address(reply.address), 303), request.http
    if reply.notice and not request.is_refresh:
        request.site.notices[reply.session or request.session] = reply.notice
    if reply.session is not None:
        secure = "https" in (http.url.scheme, http.headers.get("x-forwarded-proto"))
        lasts_s = SESSION_S if reply.session else 0
        # Without a path, the browser keeps it for the folder in which it sees the page.
        response.set_cookie(
            request.cookie, reply.session, lasts_s, path=None, secure=secure, httponly=True
        )
    return response
