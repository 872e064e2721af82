"""URLs, which can hold a password in their login, path or query."""

import os
import re
from collections.abc import Collection
from urllib.parse import urlsplit

STREAM_PORTS = {"rtsp": 554, "rtsps": 322, "http": 80, "https": 443}
BROKER_PORTS = {"mqtt": 1883, "mqtts": 8883}
HOST = r"[\w.:%-]+"  # with any other sign, a path or a query has run into it
ENTITY = r"homeassistant:camera\.[a-z0-9_]+"
CAMERA_NAME = rf"\d+|(?i:picamera2?)|/dev/[\w/.:+-]+|{ENTITY}"
UNRECOGNIZED = "(not found)"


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
