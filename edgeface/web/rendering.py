"""Templates, and what all of them can use."""

import base64
import hashlib
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from edgeface import supervisor
from edgeface.household.words import counted
from edgeface.model.person import short_hash
from edgeface.web import uploads, words

STATIC = Path(__file__).with_name("static")
STYLE = (STATIC / "page.css").read_text("utf-8")  # inline at the login, since no file is public
STYLE_HASH = "sha256-" + base64.b64encode(hashlib.sha256(STYLE.encode()).digest()).decode()


def link(screen: str, /, **values: object) -> str:
    query = urlencode({key: value for key, value in values.items() if value})
    return f"{screen}?{query}" if query else screen


TEMPLATES = Environment(
    loader=PackageLoader("edgeface.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals |= {
    "in_a_container": supervisor.in_a_container(),
    "in_an_app": supervisor.in_an_app(),
    "limits": uploads,
    "link": link,
    "short_hash": short_hash,
    "style": STYLE,
    "version": short_hash(*(file.read_text("utf-8") for file in sorted(STATIC.iterdir()))),
}
TEMPLATES.filters |= {
    "counted": counted,
    "day": words.day_title,
    "door_title": words.door_title,
    "local": datetime.astimezone,
    "plain": words.plain,
    "sentence": words.sentence,
}


def render(template: str, **values: object) -> bytes:
    return TEMPLATES.get_template(template).render(values).encode(errors="backslashreplace")
