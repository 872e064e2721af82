"""Settings leave the door without their secrets."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from edgeface.address import UNRECOGNIZED, shown
from edgeface.section import Section
from edgeface.settings.schema import Settings

Values = dict[str, Any]
ADDRESSES = ("source", "url", "substream")
# A path can be the secret itself, so it is kept only if it is made of cameras' usual words.
PLAIN_WORDS = """
    action amp api app av axis back bcs bell bha bin c cam camera capture cgi ch channel
    channels default door doorbell entrance ext flv fps frame front garage garden gate h hd hevc
    high http image img index input isapi jpeg jpg live low main media medium mjpeg mjpg mp mpeg
    onvif p picture porch port preview profile proto quality realmonitor resolution rtsp s sd
    sdp shot side smp snap snapshot src stream streaming streams sub subtype track trackid
    transportmode true unicast v video videocodec videofeed videos web webcam x
"""


def without_secrets(settings: Settings, folder: Path) -> tuple[Values, list[str]]:
    """The values, with paths inside `folder` made relative, and the keys that lost a secret."""
    lost: list[str] = []
    values = _public(settings, folder, "", lost)
    if login := urlsplit(settings.mqtt.url or "").username:
        values["mqtt"].setdefault("username", unquote(login))
    return values, lost


def public_address(address: str) -> str:
    """Without its login, and without a path or a query that might hold a secret."""
    host = shown(address)
    if "://" not in host:
        return host
    parts = urlsplit(address)
    for rest in (f"{parts.path}?{parts.query}".rstrip("?"), parts.path):
        words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\w/.?&=-]", rest)
        is_plain = all(
            word.lower() in PLAIN_WORDS.split() or re.fullmatch(r"\d{1,4}", word) for word in words
        )
        if is_plain and rest.isascii() and not (parts.password and parts.password in rest):
            return host + rest
    return host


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
            plain = public_address(value) if key in ADDRESSES else UNRECOGNIZED
            if plain != value:
                lost.append(prefix + key)
        if plain != UNRECOGNIZED:
            values[key] = plain
    return values
