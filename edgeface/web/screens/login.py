"""Logging in and out, choosing the password, and the files that every screen needs."""

from starlette.responses import FileResponse, Response

from edgeface.errors import EdgefaceError
from edgeface.web.account import TooManyAttempts
from edgeface.web.rendering import STATIC, link
from edgeface.web.replies import Notice, Onward
from edgeface.web.request import PageRequest
from edgeface.web.routes import Routes

NO_COOKIE = (
    "The password is right, but this browser did not keep the login. Open the page by an address"
    " that begins with https://, and allow its cookie."
)

routes = Routes()


@routes.get("login", public=True)
def login_form(request: PageRequest) -> Response | Onward:
    if request.session:
        return Onward(request["next"])
    return _login_page(request, 200, NO_COOKIE if request["accepted"] else "")


@routes.post("login", public=True)
def log_in(request: PageRequest) -> Response | Onward:
    try:
        if _is_password(request, request["password"]):
            return _logged_in(request, request["next"])
    except TooManyAttempts as error:
        response = _login_page(request, 429, str(error))
        response.headers["Retry-After"] = str(error.wait_s)
        return response
    return _login_page(request, 403, "That is not the password.")


@routes.get("welcome", public=True)
def welcome_form(request: PageRequest) -> Response:
    if not request.site.account.is_link(request["key"]):
        return _login_page(request, 403, "That link has been used, or is over a day old.")
    return request.page("welcome.html", key=request["key"], error="")


@routes.post("welcome", public=True)
def choose_password(request: PageRequest) -> Response | Onward:
    if not request.site.account.is_link(request["key"]):
        return welcome_form(request)
    try:
        _set_password(request)
    except EdgefaceError as error:
        return request.page("welcome.html", 400, key=request["key"], error=str(error))
    return _logged_in(request, "./" if request.site.layout.model.exists() else "setup")


@routes.post("password")
def change_password(request: PageRequest) -> Onward:
    if not _is_password(request, request["current"]):
        raise EdgefaceError("The current password is wrong. Nothing was changed.")
    _set_password(request)
    notice = Notice("Password changed. Every other device is logged out.")
    return Onward("settings", notice, request.site.account.new_session())


@routes.post("logout")
def log_out(request: PageRequest) -> Onward:
    request.site.account.end_session(request.session)
    return Onward("login", session="")


@routes.get("messages")
def messages(request: PageRequest) -> Response:
    """For a screen that has nothing else to follow."""
    return request.page("screen.html")


@routes.get("page.css")
@routes.get("page.js")
@routes.get("camera.js")
def static_file(request: PageRequest) -> Response:
    """The pages ask for them by version."""
    return FileResponse(STATIC / request.name, headers={"Cache-Control": "private, max-age=86400"})


def _login_page(request: PageRequest, status: int, error: str) -> Response:
    return request.page("login.html", status, error=error, next=request["next"])


def _is_password(request: PageRequest, password: str) -> bool:
    client = request.http.client
    return request.site.account.is_password(password, client.host if client else "")


def _set_password(request: PageRequest) -> None:
    if request["password"] != request["again"]:
        raise EdgefaceError("The two passwords differ. Type them again.")
    request.site.account.set_password(request["password"])


def _logged_in(request: PageRequest, address: str) -> Onward:
    """By way of the login, which sees whether the cookie has stuck."""
    session = request.site.account.new_session()
    return Onward(link("login", accepted=1, next=address), session=session)
