"""Which login a camera asks for. FFmpeg does not tell, so it is asked again, with no password."""

import re
import socket
import ssl
from contextlib import ExitStack, suppress
from urllib.parse import quote, urlsplit

from edgeface.address import endpoint

ANSWER_S = 2.0
MAX_HEAD_BYTES = 16_384


def answer_to_a_stranger(url: str) -> str:
    """The head of the answer, as far as it came. The query is left out: it can hold a password."""
    parts, head = urlsplit(url), b""
    host, path = parts.netloc.rpartition("@")[2], quote(parts.path or "/", safe="/%=&;:,")
    request = f"GET {path} HTTP/1.0\r\nHost: {host}\r\n\r\n"
    if parts.scheme.startswith("rtsp"):
        request = f"DESCRIBE {parts.scheme}://{host}{path} RTSP/1.0\r\nCSeq: 1\r\n\r\n"
    with suppress(OSError), ExitStack() as stack:
        channel = stack.enter_context(socket.create_connection(endpoint(url), ANSWER_S))
        if parts.scheme in ("https", "rtsps"):
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE  # as for the stream
            channel = stack.enter_context(context.wrap_socket(channel))
        channel.sendall(request.encode())
        while (
            b"\r\n\r\n" not in head and len(head) < MAX_HEAD_BYTES and (more := channel.recv(4096))
        ):
            head += more
    return head.partition(b"\r\n\r\n")[0].decode("latin-1")


def unknown_digest(head: str) -> str | None:
    """FFmpeg knows only MD5, and takes the last digest that is offered."""
    offers = re.findall(r"(?im)^WWW-Authenticate: *Digest (.*)", head)
    named = re.search(r'(?i)algorithm="?(SHA[\w-]{1,16})', offers[-1]) if offers else None
    return named[1].upper() if named else None
