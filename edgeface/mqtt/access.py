"""Noticing that the broker's access list (ACL) drops messages, which QoS 0 never reports.

The door subscribes to its own topics, and expects each message back.
"""

import logging
import time
from contextlib import suppress
from enum import Enum, auto

from edgeface.errors import EdgefaceError
from edgeface.mqtt import home_assistant
from edgeface.mqtt.connection import Connection, Message, visitor_id
from edgeface.mqtt.messages import TOPIC_NAMES, topic
from edgeface.mqtt.router import Router
from edgeface.mqtt.sizes import SizeLimit
from edgeface.settings.mqtt import MqttSettings, PublisherSettings

log = logging.getLogger(__name__)

ECHO_S = 1.0
PROBE_ECHO_S = 0.5  # counted from the broker's confirmation
RETRY_S = 10.0
SMALL_BYTES = 2000  # all but pictures and discovery


class Access(Enum):
    READ_WRITE = auto()
    WRITE_ONLY = auto()
    DENIED = auto()


def branch(of_topic: str) -> str:
    return of_topic.rpartition("/")[0]


def probe(mqtt: MqttSettings, branch: str, size: int = 0) -> Access:
    """Try `branch/check`, where a message of zeros disturbs nobody."""
    message = Message(f"{branch}/check", bytes(size))
    heard: list[Message] = []
    with Connection(mqtt, visitor_id(), on_message=heard.append) as connection:
        connection.subscribe(message.topic)
        connection.publish(message)
        connection.confirm()
        deadline_s = time.monotonic() + PROBE_ECHO_S
        while not heard and (left_s := deadline_s - time.monotonic()) > 0:
            connection.wait(left_s)
        if heard:
            return Access.READ_WRITE
        # Perhaps the login may only not read. A broker that speaks MQTT 5 will say.
        with suppress(EdgefaceError):
            if connection.accepts(message):
                return Access.WRITE_ONLY
    return Access.DENIED


def denial(topics: list[str]) -> str:
    needed = " and ".join(sorted({f"{branch(each)}/#" for each in topics}))
    return (
        f"The broker drops what is published to {', '.join(topics)}. In its access list (ACL),"
        f" let this login read and write {needed}."
    )


class Echoes:
    """Which of the messages on one connection did not come back."""

    def __init__(self, settings: PublisherSettings, router: Router, limit: SizeLimit) -> None:
        self._mqtt, self._limit = settings.mqtt, limit
        self._retained: dict[str, Message] = {}  # no picture or name is kept
        self._expected_s: dict[str, float] = {}
        self._sizes: dict[str, int] = {}
        self._denied: set[str] = set()
        self._branches: dict[str, Access] = {}
        self._retry_s = 0.0
        router.add(home_assistant.config_topic(settings), self._hear)
        for name in TOPIC_NAMES:
            router.add(topic(settings.device, name), self._hear)

    @property
    def error(self) -> str | None:
        return denial(sorted(self._denied)) if self._denied else None

    @property
    def due_s(self) -> float:
        """When the next echo is overdue, or infinity if none is expected."""
        return min(self._expected_s.values(), default=float("inf"))

    def start_over(self) -> None:
        self._expected_s.clear()
        self._denied.clear()
        self._branches.clear()

    def expect(self, message: Message) -> None:
        self._sizes[message.topic] = len(message.data)
        if message.retain:
            self._retained[message.topic] = message
        if self._branches.get(branch(message.topic)) is not Access.WRITE_ONLY:
            self._expected_s.setdefault(message.topic, time.monotonic() + ECHO_S)

    def judge(self, connection: Connection) -> None:
        now_s = time.monotonic()
        if self.due_s > now_s:
            return
        connection.confirm()  # a broker that is merely slow is not refusing
        for silent in [each for each, due_s in self._expected_s.items() if due_s <= now_s]:
            del self._expected_s[silent]
            if self._was_too_large(silent):
                self._limit.refused(silent, self._sizes[silent])
            elif self._access(branch(silent)) is not Access.WRITE_ONLY:
                self._denied.add(silent)
                self._retry_s = now_s + RETRY_S

    def retries(self) -> list[Message]:
        """The retained states that were dropped, now and then: the list may have been mended."""
        if time.monotonic() < self._retry_s:
            return []
        self._retry_s = time.monotonic() + RETRY_S
        return [self._retained[each] for each in sorted(self._denied & self._retained.keys())]

    def _was_too_large(self, topic: str) -> bool:
        if self._sizes[topic] < SMALL_BYTES or topic in self._denied:
            return False
        if self._access(branch(topic)) is Access.READ_WRITE:
            with suppress(EdgefaceError):
                return probe(self._mqtt, branch(topic), self._sizes[topic]) is not Access.READ_WRITE
        return False

    def _access(self, branch: str) -> Access:
        if branch not in self._branches:
            try:
                self._branches[branch] = probe(self._mqtt, branch)
            except EdgefaceError:  # it may allow each login one connection
                self._branches[branch] = Access.DENIED
            if self._branches[branch] is Access.WRITE_ONLY:
                log.info("This login may not read %s/#, so delivery is not checked.", branch)
        return self._branches[branch]

    def _hear(self, message: Message) -> None:
        if message.retain:
            return  # from before this connection
        self._expected_s.pop(message.topic, None)
        if message.topic in self._denied:
            # The list has changed. The next event will show whether it is still dropped.
            self._denied &= self._retained.keys()
            self._denied.discard(message.topic)
            self._branches.clear()
