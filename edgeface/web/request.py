"""One request, as a screen sees it. Every address is relative, so a proxy may add any path."""

import hashlib
import secrets
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from starlette.datastructures import FormData, UploadFile
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from edgeface.errors import EdgefaceError
from edgeface.household.edits import Outdated
from edgeface.household.photos import free_name, plain_name
from edgeface.model.person import short_hash
from edgeface.web import guard, undo_offers
from edgeface.web.doors import FORMS, DoorClient
from edgeface.web.rendering import link, render
from edgeface.web.replies import Notice, Onward, Prompt
from edgeface.web.site import Site
from edgeface.web.uploads import MAX_FILE_BYTES, write_new

ActionReply = Onward | Prompt["PageRequest"]


class NotFound(EdgefaceError):
    pass


@dataclass
class PageRequest:
    http: Request
    form: FormData = field(default_factory=FormData)
    uploads: Path | None = None  # deleted when the action ends, unless a question is open

    def __post_init__(self) -> None:
        self.site: Site = self.http.app.state.site
        self.name: str = self.http.scope["path"][1:]
        # Browsers share cookies among the ports of a machine, so each page has its own name.
        self.cookie = f"edgeface-{hashlib.sha256(bytes(self.site.layout.page)).hexdigest()[:8]}"
        secret = self.http.cookies.get(self.cookie, "")
        own = secret if self.site.account.is_session(secret) else ""
        self.session: str = self.http.scope.get("session", own)  # the guard's, in the app
        self.token = guard.form_token(self.session)
        self.is_refresh = "x-refresh" in self.http.headers

    def __getitem__(self, key: str) -> str:
        """A field of the form, or else of the address. Empty if there is none."""
        value = self.form.get(key, self.http.query_params.get(key, ""))
        return value if isinstance(value, str) else ""

    def texts(self, key: str) -> list[str]:
        return [each for each in self.form.getlist(key) if isinstance(each, str)]

    def files(self, key: str) -> list[UploadFile]:
        sent = self.form.getlist(key)
        return [each for each in sent if isinstance(each, UploadFile) and each.filename]

    @property
    def door(self) -> DoorClient:
        for door in self.site.doors:
            if door.key == self["door"]:
                return door
        raise NotFound("There is no such door.")

    @property
    def here(self) -> str:
        """The screen that is shown, to which its forms lead back."""
        if self.http.method == "POST":
            return guard.own_address(self["back"])
        return link(self.name or "./", **self.http.query_params)

    def require_as_shown(self, *facts: str) -> None:
        """An action is about what its form showed, which the form names in `shown`."""
        if self["shown"] not in ("", short_hash(*facts)):
            raise Outdated("That changed while you were looking at it. Nothing was done.")

    def upload_folder(self) -> Path:
        self.uploads = self.uploads or self.site.new_upload_folder()
        return self.uploads

    def hold(self, key: str, missing: str, max_bytes: int = MAX_FILE_BYTES) -> list[Path]:
        """A field's files, on the disk. Their names from outside are only suggestions."""
        if not (files := self.files(key)):
            raise EdgefaceError(missing)
        if any((file.size or 0) > max_bytes for file in files):
            raise EdgefaceError(f"Nothing was added: a file may have {max_bytes / 1e6:g} MB.")
        folder, held = self.upload_folder(), list[Path]()
        for file in files:  # some phones call every photo image.jpg
            if (path := folder / plain_name(file.filename or "")).exists():
                path = path.with_stem(f"{path.stem} ({len(held) + 1})")
            held.append(write_new(free_name(path), file.file))
        return held

    def perform(self, action: Callable[["PageRequest"], Any]) -> Any:
        try:
            if self.name in FORMS:
                self.require_as_shown(self.door.facts(self.name))
            if isinstance(reply := action(self), Prompt):
                reply.uploads, self.uploads = self.uploads, None
                self.site.prompts[reply.id] = reply
            return reply
        finally:
            if self.uploads:
                shutil.rmtree(self.uploads, ignore_errors=True)  # an erase may be at it too

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        # A refresh belongs to the screen that is shown already, and names that one's `once`.
        values["once"] = self.http.headers.get("x-refresh") or secrets.token_hex(8)
        if self.session:
            is_new = status == 200 and not self.is_refresh
            values |= {
                "token": self.token,
                "notice": self.site.notices.pop(self.session, None) if is_new else None,
                "offers": undo_offers.of_session(self.site.layout, self.token),
            }
        return HTMLResponse(render(template, site=self.site, here=self.here, **values), status)

    def picture(self, jpeg: bytes) -> Response:
        """Opened by its address, it gets a screen, which a logout can clear."""
        if self.http.headers.get("accept", "").startswith("text/html"):
            return self.page("picture.html")
        return Response(jpeg, media_type="image/jpeg")

    def back(self, text: str = "") -> Onward:
        """Or on to the next step of setting up."""
        return onward(self["next"] or self["back"], text)


def onward(address: str, text: str = "") -> Onward:
    return Onward(address, Notice(text) if text else None)
