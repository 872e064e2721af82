"""URLs, which can hold a password in their login, path or query."""

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

STREAM_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
BROKER_PORTS = {"mqtt": 1883, "mqtts": 8883}
HOST = r"[\w.:%-]+"  # with any other sign, a path or a query has run into it
ENTITY = r"homeassistant:camera\.[a-z0-9_]+"
CAMERA_NAME = rf"\d+|(?i:picamera2?)|/dev/[\w/.:+-]+|{ENTITY}"
UNRECOGNIZED = "(not found)"
# The end of a main stream's address, and of its substream's. Each group is a make's own word.
SUBSTREAMS = {
    r"(/(?:h264)?Preview_\d\d)_main": r"\1_sub",  # Reolink
    r"((?:/ISAPI)?/Streaming/channels/\d{1,2})01": r"\g<1>02",  # Hikvision
    r"/mpeg/(?:720|1080)p/media\.amp": "/mpeg/media.amp",  # DoorBird
    r"(/cam/realmonitor\?channel=\d{1,2})&subtype=0": r"\1&subtype=1",  # Dahua, Amcrest
    r"/stream1": "/stream2",  # Tapo
}


@dataclass(frozen=True)
class Suggestion:
    address: str = field(repr=False)  # to save: it has the main stream's login and further query
    shown: str  # with USER:PASSWORD in the login's place


def check_url(url: str, schemes: Collection[str]) -> None:
    """Raise a ValueError that never quotes the URL."""
    scheme, _, rest = url.partition("://")
    if scheme.lower() not in schemes or not rest:
        raise ValueError("must begin with " + " or ".join(f"{name}://" for name in schemes))
    try:
        parts = urlsplit(url)
        # An @ further on means that part of a password would be taken for the host.
        whole_login = url.count("@") == parts.netloc.count("@")
        if whole_login and parts.port != 0 and re.fullmatch(HOST, host := parts.hostname or ""):
            host.encode("idna")
            return
    except ValueError:
        pass
    raise ValueError(
        f"must look like {scheme.lower()}://HOST:PORT or {scheme.lower()}://USER:PASSWORD@HOST:PORT."
        " In a password, write / as %2F, ? as %3F, # as %23, @ as %40, [ as %5B and ] as %5D"
    )


def endpoint(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (STREAM_PORTS | BROKER_PORTS)[parts.scheme]


def shown(source: str) -> str:
    """A source or broker as it may appear in a log: of a URL, only the scheme, host and port.

    Text that names no camera, file or host may be a mistyped address, so none of it is shown.
    """
    if re.fullmatch(CAMERA_NAME, source) or os.path.exists(source):  # noqa: PTH110
        return source
    try:
        check_url(source, STREAM_PORTS | BROKER_PORTS)
    except ValueError:
        return UNRECOGNIZED
    parts = urlsplit(source)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def suggested_substream(source: str) -> Suggestion | None:
    """The substream's address, if `source` is that of a known make's main stream."""
    if not (host := shown(source)).startswith(("rtsp://", "rtsps://")):
        return None
    login_and_host = urlsplit(source).netloc
    start, _, end = source.partition(f"://{login_and_host}")
    for main, small in SUBSTREAMS.items():
        if found := re.fullmatch(f"{main}(?P<rest>/?|/?[?&].*)", end, re.IGNORECASE):
            path = found.expand(small)
            login = "USER:PASSWORD@" if "@" in login_and_host else ""
            more = f"{found['rest'].lstrip('/')[0]}..." if found["rest"].lstrip("/") else ""
            return Suggestion(
                f"{start}://{login_and_host}{path}{found['rest']}",
                host.replace("://", f"://{login}") + path + more,
            )
    return None
