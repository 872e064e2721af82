"""Fitting pictures and the discovery document to what the broker takes.

Some brokers state their limit. Others hang up on a large message, or drop it in silence.
"""

import logging
import time

from edgeface.mqtt.connection import Message
from edgeface.mqtt.pictures import is_picture, shrunk

log = logging.getLogger(__name__)

HEADER_BYTES = 10  # of a packet, besides its topic
REMEMBER_S = 86_400.0  # the link may have been slow for a while only


class SizeLimit:
    def __init__(self) -> None:
        self.error: str | None = None
        self._picture_bytes, self._forget_s = 0, 0.0  # the most to send, and until when
        self._refused_document_bytes = float("inf")
        self._suspect: Message | None = None
        self._has_logged = False

    def fitted(self, message: Message, stated_bytes: int) -> Message | None:
        """None if it cannot be sent."""
        size, most = len(message.data), stated_bytes - len(message.topic.encode()) - HEADER_BYTES
        if not is_picture(message.topic):
            fits = size <= most and size < self._refused_document_bytes
            self.error = None if fits else _no_room_for_discovery(size)
            return message if fits else None
        if time.monotonic() < self._forget_s:
            most = min(most, self._picture_bytes)
        if size <= most:
            return message
        if not self._has_logged:
            self._has_logged = True
            log.warning(
                "The broker does not take a picture of %d kB in time, so pictures are made smaller."
                " For whole ones, raise its limit on the size of a message.",
                size // 1000,
            )
        jpeg = shrunk(message.data, most)
        return message._replace(payload=jpeg) if jpeg else None

    def failed_on(self, message: Message) -> None:
        """The connection ended on this. Discovery is given up only if that happens twice."""
        if is_picture(message.topic) or message == self._suspect:
            self.refused(message.topic, len(message.data))
        else:
            self._suspect = message

    def passed(self, message: Message) -> None:
        if message == self._suspect:
            self._suspect = None

    def refused(self, topic: str, size: int) -> None:
        if is_picture(topic):
            self._picture_bytes, self._forget_s = size // 2, time.monotonic() + REMEMBER_S
        else:
            self._refused_document_bytes, self.error = size, _no_room_for_discovery(size)


def _no_room_for_discovery(size: int) -> str:
    return (
        f"The broker does not take the {size // 1000 + 1} kB that announce the door to Home"
        " Assistant. Raise its limit on the size of a message, then restart edgeface."
    )
