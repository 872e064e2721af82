"""Publishing from a thread, so that recognition never waits for the broker.

What is written to a frozen broker's socket is delivered whenever it thaws. So nothing is written
until the broker has just answered, and nothing at all once it is too old.
"""

import json
import logging
import select
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Literal, NamedTuple

from edgeface.address import shown
from edgeface.errors import EdgefaceError
from edgeface.model.person import Person
from edgeface.mqtt.access import Echoes
from edgeface.mqtt.announcer import Announcer
from edgeface.mqtt.commands import route_pause, route_ring
from edgeface.mqtt.connection import KEEPALIVE_S, Connection, Message
from edgeface.mqtt.messages import to_json, topic
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.pictures import is_picture
from edgeface.mqtt.router import Router
from edgeface.mqtt.seen import Earlier
from edgeface.mqtt.sizes import SizeLimit
from edgeface.settings.mqtt import PublisherSettings
from edgeface.trouble import Trouble

log = logging.getLogger(__name__)

DELIVER_WITHIN_S = 5.0  # a second more than the outbox keeps a message, for the way there
# Of a picture. The later one leaves the event behind it time for a new connection.
START_PICTURE_WITHIN_S, END_PICTURE_WITHIN_S = 1.5, 2.5
FIRST_PAUSE_S, LONGEST_PAUSE_S = 0.25, 4.0


class Choked(EdgefaceError):
    """The connection ended on a large message. What came behind it is still waiting."""


class Link(NamedTuple):
    state: Literal["connecting", "connected", "failing"]
    error: str | None = None  # while connected, what the broker drops


class MqttPublisher:
    """Works from its creation until `close`, the only method that waits for the network."""

    def __init__(
        self,
        settings: PublisherSettings,
        serial: str,
        on_pause: Callable[[bool], object] = lambda _: None,
        on_ring: Callable[[], object] = lambda: None,
    ) -> None:
        self.link = Link("connecting")
        self._settings = settings
        self._router = Router()
        self._earlier, self._limit = Earlier(), SizeLimit()
        self._outbox = Outbox(topic(settings.device, "event"), self._recall)
        self._announcer = Announcer(settings, serial, self._outbox, self._router)
        self._echoes = Echoes(settings, self._router, self._limit)
        route_pause(settings, self._router, self._outbox, on_pause)
        route_ring(settings, self._router, on_ring)
        self._trouble = Trouble("The broker")
        self._offline = self._message("status", "offline", retain=True)
        self._last_words = [self._offline]
        self._closing = threading.Event()
        self._waker = Waker()
        self._thread = threading.Thread(target=self._stay_connected, name="mqtt", daemon=True)
        self._thread.start()

    def send(self, name: str, payload: str | bytes) -> None:
        """Publish at once or never. Only what `seen` says is remembered, and told again."""
        if name == "seen":
            self._earlier.note(json.loads(payload))
        self._outbox.send(self._message(name, payload))
        self._waker.wake()

    def update(self, name: str, payload: str, retain: bool) -> None:
        """Publish a state now, and again to each new connection while it still holds."""
        self._outbox.update(self._message(name, payload, retain))
        self._waker.wake()

    def introduce(self, people: Sequence[Person]) -> None:
        self._earlier.keep_only(people)
        self._announcer.introduce(people)
        self._waker.wake()

    def hand_over(self, successor: PublisherSettings) -> None:
        """On closing, take back what these settings will not keep up to date."""
        self._last_words = [*self._announcer.withdrawal(successor), self._offline]

    def is_alive(self) -> bool:
        return self._thread.is_alive()

    def close(self) -> None:
        """Deliver what is waiting and say goodbye, unless that takes too long."""
        self._closing.set()
        self._waker.wake()
        self._thread.join(DELIVER_WITHIN_S)
        self._trouble.close()
        self._outbox.abandon()
        if not self._thread.is_alive():
            self._waker.close()

    def _stay_connected(self) -> None:
        pause_s = FIRST_PAUSE_S
        # Under the same id the broker drops our old connection, and its will, first.
        client_id = f"edgeface-{self._settings.device}"
        while True:
            last_try, began_s = self._closing.is_set(), time.monotonic()
            try:
                with Connection(
                    self._settings.mqtt, client_id, self._offline, self._router.dispatch
                ) as connection:
                    self._greet(connection)
                    self._serve(connection)
                    self._say_goodbye(connection)
                return
            except EdgefaceError as error:
                self.link = Link("failing", str(error))
                self._trouble.report(str(error))
                if isinstance(error, Choked) and self._outbox.has_mail:
                    time.sleep(FIRST_PAUSE_S)
                    continue
            if last_try or (self._closing.is_set() and time.monotonic() - began_s > 1):
                return
            if time.monotonic() - began_s > 4 * LONGEST_PAUSE_S:
                pause_s = FIRST_PAUSE_S
            time.sleep(FIRST_PAUSE_S)
            select.select([self._waker.socket], [], [], pause_s - FIRST_PAUSE_S)  # or until a visit
            self._waker.reset()
            pause_s = min(2 * pause_s, LONGEST_PAUSE_S)

    def _greet(self, connection: Connection) -> None:
        self._announcer.start_over()
        self._echoes.start_over()
        self._outbox.restate()
        self._router.subscribe(connection)
        if self.link.state == "connecting":
            log.info("Connected to %s.", shown(self._settings.mqtt.url or ""))
        self.link = Link("connected")
        self._deliver(connection, [self._message("status", "online", retain=True)])
        self._announcer.tidy(connection)

    def _serve(self, connection: Connection) -> None:
        while True:
            self._waker.reset()
            closing = self._closing.is_set()
            self._announcer.repeat_states()
            retries = self._echoes.retries()
            if retries or self._has_work():
                self._deliver(connection, retries)
            self._check_access(connection)
            if closing:
                return
            if not self._has_work():
                now_s = time.monotonic()
                due_s = min(now_s + KEEPALIVE_S / 4, self._echoes.due_s, *self._announcer.repeats_s)
                connection.wait(max(0, due_s - now_s), self._waker.socket)

    def _say_goodbye(self, connection: Connection) -> None:
        for message in self._last_words:
            connection.publish(message)
        connection.confirm()
        # Even the run of a short recording should tell that its events went nowhere.
        while (left_s := self._echoes.due_s - time.monotonic()) < float("inf"):
            connection.wait(max(0, left_s))
            self._check_access(connection)

    def _has_work(self) -> bool:
        return self._outbox.has_mail or self._announcer.has_news

    def _deliver(self, connection: Connection, states: list[Message]) -> None:
        connection.confirm()
        announcements = self._announcer.take()
        # A document that is tried again must not follow the one that replaces it.
        states = [old for old in states if all(old.topic != new.topic for new in announcements)]
        for document in announcements:
            self._write_large(connection, document, time.monotonic() + DELIVER_WITHIN_S)
        self._write(connection, states)
        while True:
            mail, oldest_s = self._outbox.take()
            if not (mail and is_picture(mail[0].topic)):
                self._write(connection, mail)
                # Failing this resets the socket, which discards whatever the network has held up.
                connection.confirm(oldest_s + DELIVER_WITHIN_S - time.monotonic())
                self._outbox.settle(mail)
            elif time.monotonic() < oldest_s + START_PICTURE_WITHIN_S:
                self._write_large(connection, mail[0], oldest_s + END_PICTURE_WITHIN_S)
            if not self._outbox.has_mail:
                return

    def _write(self, connection: Connection, messages: list[Message]) -> None:
        for message in messages:
            self._echoes.expect(message)
            connection.publish(message)

    def _write_large(self, connection: Connection, whole: Message, deadline_s: float) -> None:
        """With nothing behind it, so that it takes nothing along if the broker hangs up."""
        if (message := self._limit.fitted(whole, connection.max_packet_bytes)) is None:
            return
        try:
            self._write(connection, [message])
            connection.confirm(deadline_s - time.monotonic())
        except EdgefaceError:
            self._limit.failed_on(message)
            self._outbox.drop_pictures()
            raise Choked(
                f"The broker {shown(self._settings.mqtt.url or '')} hung up on a large message, or"
                " was too slow to take it."
            ) from None
        self._limit.passed(message)

    def _recall(self) -> list[Message]:
        """Even with nothing to tell: until their first message, its sensors are unavailable."""
        seen = self._message("seen", to_json(self._earlier.record()))
        return [seen] if self._settings.home_assistant.discovery else []

    def _check_access(self, connection: Connection) -> None:
        self._echoes.judge(connection)
        error = self._echoes.error or self._limit.error
        if not error:
            self._trouble.resolve()
        elif error != self.link.error:
            self._trouble.report(error)
        self.link = Link("connected", error)

    def _message(self, name: str, payload: str | bytes, retain: bool = False) -> Message:
        return Message(topic(self._settings.device, name), payload, retain)


class Waker:
    """Wakes a thread that waits on sockets."""

    def __init__(self) -> None:
        self.socket, self._sender = socket.socketpair()
        self.socket.setblocking(False)
        self._sender.setblocking(False)

    def wake(self) -> None:
        with suppress(BlockingIOError):  # it is awake already
            self._sender.send(b"!")

    def reset(self) -> None:
        with suppress(BlockingIOError):
            self.socket.recv(65536)

    def close(self) -> None:
        self.socket.close()
        self._sender.close()
