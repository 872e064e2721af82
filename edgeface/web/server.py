"""Listening: plain on loopback, and with HTTPS anywhere else."""

import asyncio
import ipaddress
import os
import re
import resource
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from edgeface import supervisor, systemd
from edgeface.errors import EdgefaceError
from edgeface.files import write_private
from edgeface.memory import use_one_heap
from edgeface.settings.page import PageSettings
from edgeface.settings.schema import Settings
from edgeface.web.account import Account

CERTIFICATE_DAYS = 820  # Apple's devices refuse one that lasts longer
RENEW_DAYS = 700
OPEN_FILES = 4096


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        found = re.fullmatch(r"(?:\[([\w:.%]+)\]|([\w.-]+)):(\d{1,5})", text)
        if not found or int(found[3]) > 65535:
            raise EdgefaceError("--listen must look like HOST:PORT, such as 127.0.0.1:8443.")
        return cls(found[1] or found[2], int(found[3]))

    def is_encrypted(self, settings: PageSettings) -> bool:
        try:
            found = [str(each[4][0]) for each in socket.getaddrinfo(*self)]
        except (OSError, UnicodeError):
            raise EdgefaceError(f"--listen names {self.host}, which is not known.") from None
        is_local = all(ipaddress.ip_address(each).is_loopback for each in found)
        # The Supervisor speaks only HTTP to an app.
        return not supervisor.in_an_app() and (bool(settings.cert_file) or not is_local)

    def url(self, settings: PageSettings) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.host in ("0.0.0.0", "::"):
            host = _local_name()
        return f"{'https' if self.is_encrypted(settings) else 'http'}://{host}:{self.port}/"


def serve(config: Path, settings: Settings, address: Address) -> None:
    import uvicorn

    from edgeface.web.app import make_app
    from edgeface.web.connections import SILENCE_S, Connections
    from edgeface.web.site import Site

    use_one_heap()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError):  # each file of an upload is open until all have come
        resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, most))
    with _listening(address) as listener:
        address, web = address._replace(port=listener.getsockname()[1]), settings.web
        site, certificate = Site(config.absolute(), settings), None
        if address.is_encrypted(web):
            certificate = web.cert_file or own_certificate(site.layout.page)
            _check(certificate, web.key_file)
        options = uvicorn.Config(
            make_app(site, bool(certificate)),
            ssl_certfile=certificate,
            ssl_keyfile=web.key_file,
            http="h11",
            ws="none",
            lifespan="off",
            timeout_keep_alive=int(SILENCE_S),  # a proxy may use a connection again after 15 s
            proxy_headers=False,  # or a guesser could claim a new address for each attempt
            server_header=False,
            access_log=False,  # an address may hold the one-time link
            log_level="error",
        )

        def stop(*_: object) -> None:
            site.drop_uploads()
            os._exit(0)  # its tasks end with it

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, stop)
        print(_greeting(address.url(web), site.account), flush=True)
        systemd.notify("READY=1")
        asyncio.run(Connections(uvicorn.Server(options)).serve(listener))


def first_link(url: str, account: Account) -> str:
    return (
        "To choose its password, open this link. It works once, within a day:\n"
        f"  {url}welcome?key={account.new_link()}"
    )


def _greeting(url: str, account: Account) -> str:
    if supervisor.in_an_app():
        return "The page is ready. Open it from Home Assistant's sidebar."
    lines = [f"The page is at {url}"]
    if supervisor.in_a_container():
        lines += ["From another device, put this machine's IP address in the place of localhost."]
        lines += [] if account.has_password else [first_link(url, account)]
    elif not account.has_password:
        lines += ["It has no password yet. Run `edgeface web password`."]
    return "\n".join(lines)


def own_certificate(folder: Path) -> Path:
    """Self-signed, with its key in the same file."""
    file = folder / "certificate.pem"
    if file.exists() and time.time() < file.stat().st_mtime + RENEW_DAYS * 86_400:
        return file
    name = _local_name()
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
        f" -days {CERTIFICATE_DAYS} -subj /CN=edgeface -keyout key -out certificate"
        f" -addext subjectAltName=DNS:{name},DNS:localhost,IP:127.0.0.1"
        " -addext extendedKeyUsage=serverAuth -addext basicConstraints=critical,CA:FALSE"
    )
    with tempfile.TemporaryDirectory(dir=folder, prefix=".edgeface-") as draft:
        try:
            subprocess.run(request.split(), cwd=draft, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            raise EdgefaceError(
                "Cannot make a certificate. Install openssl, or set web.cert_file."
            ) from None
        key, certificate = Path(draft, "key"), Path(draft, "certificate")
        write_private(file, key.read_bytes() + certificate.read_bytes())
    return file


def _listening(address: Address) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(
            address, family=family, backlog=1024, dualstack_ipv6=address.host == "::"
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise EdgefaceError(
            f"Cannot listen on {address.host}:{address.port}: {cause}. Give another --listen."
        ) from None


def _check(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        is_content = isinstance(error, ssl.SSLError)
        cause = "it is not unencrypted PEM with a matching key" if is_content else error.strerror
        raise EdgefaceError(f"The certificate {certificate} cannot be used: {cause}.") from None


def _local_name() -> str:
    if supervisor.in_a_container():
        return "localhost"
    return f"{socket.gethostname().partition('.')[0].lower()}.local"
