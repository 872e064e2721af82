"""One connection to the broker, driven by the thread that made it.

Each connection has a client of its own and publishes at QoS 0, so nothing is ever sent again.
"""

import os
import select
import socket
import ssl
import struct
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as paho
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import MQTTException, Properties  # type: ignore[attr-defined]

from edgeface.address import endpoint, shown
from edgeface.errors import EdgefaceError
from edgeface.mqtt.client import MAX_PACKET_BYTES, BoundedClient
from edgeface.settings.mqtt import PASSWORD_CREDENTIAL, MqttSettings
from edgeface.systemd import credential

ANSWER_S = 5.0
VERSION_5_ANSWER_S = 1.0  # some older brokers misread it, and wait for more
KEEPALIVE_S = 10
LOGIN_REFUSALS = {"Bad user name or password", "Not authorized"}


class Message(NamedTuple):
    topic: str
    payload: str | bytes
    retain: bool = False

    @property
    def data(self) -> bytes:
        return self.payload.encode() if isinstance(self.payload, str) else self.payload


class NoSession(EdgefaceError):
    """The broker was reached, and failed in a way that another version of MQTT may not."""


class Connection:
    """Opening and every method raise EdgefaceError, with the cause and the remedy."""

    def __init__(
        self,
        settings: MqttSettings,
        client_id: str,
        will: Message | None = None,
        on_message: Callable[[Message], None] = lambda _: None,
    ) -> None:
        self._name = f"The broker {shown(settings.url or '')}"
        self._answers: list[Any] = []
        self._on_message = on_message
        self.max_packet_bytes = MAX_PACKET_BYTES  # to send: the broker's limit, or the echo's
        try:
            self._open(settings, client_id, will, paho.MQTTv5)
        except NoSession:
            self._open(settings, client_id, will, paho.MQTTv311)

    def subscribe(self, topic: str) -> None:
        self._client.subscribe(topic)

    def publish(self, message: Message) -> None:
        if self._client.publish(message.topic, message.payload, retain=message.retain).rc:
            raise self._lost()

    def accepts(self, message: Message) -> bool:
        """Whether the broker says that it takes the message, which it can only in MQTT 5."""
        if self._client.protocol != paho.MQTTv5:
            return False
        self._client.on_publish = lambda _c, _u, _m, reason, _p: self._answers.append(reason)
        self._client.publish(message.topic, message.payload, qos=1)
        return not self._answer(ANSWER_S, self._lost()).is_failure

    def retained(self, topics: str) -> list[Message]:
        """What the broker holds under a filter that is not otherwise subscribed to."""
        heard: list[Message] = []
        usual, self._on_message = self._on_message, heard.append
        self.subscribe(topics)
        self.confirm()
        self._client.unsubscribe(topics)
        self._answer(ANSWER_S, self._lost())
        self._on_message = usual
        for message in heard:
            usual(message)
        return [
            each for each in heard if each.retain and paho.topic_matches_sub(topics, each.topic)
        ]

    def confirm(self, timeout_s: float = ANSWER_S) -> None:
        """Return once the broker has dealt with everything sent so far."""
        # The one request that always gets an answer, needs no permission and changes nothing.
        self._client.unsubscribe("edgeface/ping")
        self._answer(timeout_s, self._lost())

    def wait(self, timeout_s: float, *wake: socket.socket) -> None:
        """Sleep until the broker sends something or `wake` is readable."""
        if (channel := self._client.socket()) is None:
            raise self._lost()
        select.select([channel, *wake], [], [], timeout_s)
        if self._fails(0):
            raise self._lost()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if not failure:
            self._client.disconnect()
        self._abort()

    def _open(
        self,
        settings: MqttSettings,
        client_id: str,
        will: Message | None,
        protocol: MQTTProtocolVersion,
    ) -> None:
        assert settings.url
        self._client = client = BoundedClient(
            CallbackAPIVersion.VERSION2, client_id, protocol=protocol, reconnect_on_failure=False
        )
        client.connect_timeout = ANSWER_S
        client.username_pw_set(*login(settings))
        if urlsplit(settings.url).scheme == "mqtts":
            client.tls_set_context(tls_context(settings))
        if will:
            client.will_set(will.topic, will.payload, retain=will.retain)
        client.on_socket_open = lambda _c, _u, channel: _without_delay(channel)
        client.on_connect = lambda _c, _u, _f, *answer: self._answers.append(answer)
        client.on_unsubscribe = lambda *_: self._answers.append(None)
        client.on_message = lambda _c, _u, heard: self._on_message(
            Message(heard.topic, bytes(heard.payload), heard.retain)
        )
        properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        properties.MaximumPacketSize = MAX_PACKET_BYTES
        try:
            self._connect(settings.url, properties if protocol == paho.MQTTv5 else None)
        except EdgefaceError:
            self._close()
            raise

    def _connect(self, url: str, properties: Properties | None) -> None:
        try:
            self._client.connect(*endpoint(url), keepalive=KEEPALIVE_S, properties=properties)
        except ssl.SSLCertVerificationError as error:
            raise EdgefaceError(
                f"{self._name} has a certificate that is not trusted:"
                f" {error.verify_message.rstrip('.')}. Set mqtt.ca_file, use the host name that is"
                " in the certificate, and check this machine's clock."
            ) from None
        except (ssl.SSLError, ConnectionResetError):
            raise self._hung_up() from None
        except OSError as error:
            raise EdgefaceError(
                f"{self._name} cannot be reached: {error.strerror or 'no answer'}. Check that it"
                " runs, and listens on that address."
            ) from None
        patience_s = VERSION_5_ANSWER_S if properties else ANSWER_S
        try:
            reason, granted = self._answer(patience_s, self._hung_up())
        except EdgefaceError as error:
            raise NoSession(str(error)) from None
        refusal = f"{self._name} refused the login: {reason}."
        if str(reason) in LOGIN_REFUSALS:
            raise EdgefaceError(f"{refusal} Check mqtt.username and the password.")
        if reason.is_failure:
            raise NoSession(f"{refusal} Check its log.")
        stated = getattr(granted, "MaximumPacketSize", MAX_PACKET_BYTES)
        self.max_packet_bytes = min(stated, MAX_PACKET_BYTES)

    def _answer(self, timeout_s: float, lost: EdgefaceError) -> Any:
        deadline_s = time.monotonic() + timeout_s
        while not self._answers:
            if (left_s := deadline_s - time.monotonic()) <= 0:
                raise EdgefaceError(f"{self._name} does not answer.")
            if self._fails(left_s) and not self._answers:
                raise lost
        return self._answers.pop()

    def _fails(self, timeout_s: float) -> bool:
        try:
            return bool(self._client.loop(timeout_s))
        except (MQTTException, LookupError, ValueError, struct.error):  # paho cannot parse it
            return True

    def _abort(self) -> None:
        """Reset the socket. Merely closed, the kernel would go on sending for minutes."""
        if isinstance(channel := self._client.socket(), socket.socket):
            with suppress(OSError):
                channel.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._close()

    def _close(self) -> None:
        if channel := self._client.socket():
            channel.close()
        # These refer back to us, and the client closes its other sockets only when it is freed.
        self._client.on_connect = self._client.on_unsubscribe = None
        self._client.on_message = self._client.on_publish = None

    def _lost(self) -> EdgefaceError:
        return EdgefaceError(
            f"{self._name} closed the connection. If this keeps happening, check that no other"
            " door has the same device id."
        )

    def _hung_up(self) -> EdgefaceError:
        return EdgefaceError(
            f"{self._name} hung up. Check whether that port needs mqtt:// or mqtts://, and whether"
            " the broker wants a client certificate."
        )


def visitor_id() -> str:
    """A client id for a quick check. The door's own would throw the door off the broker."""
    return f"edgeface-check-{os.urandom(4).hex()}"


def _without_delay(channel: Any) -> None:
    """Or an event would wait until the presence before it has been acknowledged."""
    channel.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def login(settings: MqttSettings) -> tuple[str | None, str | None]:
    url = urlsplit(settings.url or "")
    username = unquote(url.username) if url.username else settings.username
    password = unquote(url.password) if url.password else settings.password
    file = settings.password_file or credential(PASSWORD_CREDENTIAL)
    if username and not password and file:
        password = _read_password(file)
    return username, password or None


def _read_password(file: Path) -> str:
    try:
        password = file.read_text(encoding="utf-8-sig").strip("\n")
    except OSError as error:
        raise EdgefaceError(f"The password file {file} cannot be read: {error.strerror}.") from None
    except UnicodeError:
        raise EdgefaceError(f"The password file {file} is not UTF-8. Save it again.") from None
    if "\n" in password or len(password) > 10_000:
        raise EdgefaceError(f"The password file {file} should hold one line: just the password.")
    return password


def tls_context(settings: MqttSettings) -> ssl.SSLContext:
    key = "ca_file"
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        # Python 3.13 would refuse the home-made authorities that most Mosquitto guides produce.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if settings.cert_file:
            key = "cert_file or key_file"
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")
    except ssl.SSLError:
        raise EdgefaceError(f"mqtt.{key} is not a matching, unencrypted PEM file.") from None
    except OSError as error:
        raise EdgefaceError(f"mqtt.{key} cannot be read: {error.strerror}.") from None
    return context
