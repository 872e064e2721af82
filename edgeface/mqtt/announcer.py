"""Keeping Home Assistant's picture of the door current, and members' names nowhere else."""

import logging
import re
import time
from collections.abc import Sequence

from edgeface.model.person import Person
from edgeface.mqtt import home_assistant
from edgeface.mqtt.connection import Connection, Message
from edgeface.mqtt.messages import to_json, topic
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.router import Router
from edgeface.settings.mqtt import PublisherSettings

log = logging.getLogger(__name__)

# New entities subscribe a little after their discovery, and `presence` is not retained for them.
REPEAT_STATE_AFTER_S = (2.0, 15.0)


class Announcer:
    """`serial` marks this door's documents, so that it knows them under any other name."""

    def __init__(
        self, settings: PublisherSettings, serial: str, outbox: Outbox, router: Router
    ) -> None:
        self._settings, self._serial, self._outbox = settings, serial, outbox
        self._topic = home_assistant.config_topic(settings)
        self._people: Sequence[Person] | None = None  # unknown until there is a model
        self._held: bytes | str = ""  # the document that the broker holds
        self._due = self._has_tidied = False
        self.repeats_s: list[float] = []
        router.add(self._topic, self._hear_document)
        if settings.home_assistant.discovery:
            router.add(home_assistant.birth_topic(settings), self._hear_birth)

    @property
    def has_news(self) -> bool:
        return self._due

    def introduce(self, people: Sequence[Person]) -> None:
        """The one method that another thread may call."""
        self._people = people
        self._due = True

    def start_over(self) -> None:
        """A new connection may lead to a broker that has forgotten everything."""
        self._held, self._due, self.repeats_s = "", True, []

    def repeat_states(self) -> None:
        if self.repeats_s and self.repeats_s[0] <= time.monotonic():
            del self.repeats_s[0]
            self._outbox.restate()

    def take(self) -> list[Message]:
        if not self._due:
            return []
        self._due = False  # before the people are read, so that no change of theirs is missed
        people = self._people
        if not self._settings.home_assistant.discovery:
            held, self._held = self._held, ""
            return [removal(self._topic)] if held else []
        if people is None and self._held:
            return []  # a door that starts without its model must not lose its members' entities
        document = home_assistant.discovery(self._settings, people or (), self._serial)
        farewell = home_assistant.farewell(self._held, document)
        self._held = to_json(document)
        self.repeats_s = [time.monotonic() + after_s for after_s in REPEAT_STATE_AFTER_S]
        return [Message(self._topic, to_json(each), True) for each in (farewell, document) if each]

    def withdrawal(self, successor: PublisherSettings) -> list[Message]:
        """What to say last, when other settings take over."""
        moves = home_assistant.config_topic(successor) != self._topic
        ends = moves or not successor.home_assistant.discovery
        return [removal(self._topic)] if ends and self._settings.home_assistant.discovery else []

    def tidy(self, connection: Connection) -> None:
        """Once, remove what this door announced before it was renamed while it was off."""
        if self._has_tidied:
            return
        self._has_tidied = True  # even if it fails: a broker may hang up on a wide subscription
        prefix = self._settings.home_assistant.prefix
        documents = connection.retained("+/device/+/config")
        if "/" in prefix:
            documents += connection.retained(f"{prefix}/device/+/config")
        for document in documents:
            named = re.search(r"/edgeface_([\w-]{1,64})/config$", document.topic)
            if not named or document.topic == self._topic:
                continue
            if home_assistant.serial_of(document.payload) != self._serial:
                continue
            if named[1] == self._settings.device or not _is_online(connection, named[1]):
                connection.publish(removal(document.topic))
                log.info("Removing this door's earlier announcement, %s.", document.topic)

    def _hear_document(self, message: Message) -> None:
        if message.retain:
            self._held = message.payload

    def _hear_birth(self, message: Message) -> None:
        if message.payload == b"online" and not message.retain:
            self._due = True
            self._outbox.restate()


def removal(config_topic: str) -> Message:
    return Message(config_topic, "", retain=True)


def _is_online(connection: Connection, device: str) -> bool:
    """A copy of this door, as on a cloned machine, may be at work under the old name."""
    return any(held.payload == b"online" for held in connection.retained(topic(device, "status")))
