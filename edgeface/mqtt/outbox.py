"""What waits for the broker. Any thread may add to it, and nothing in it grows old."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from edgeface.mqtt.connection import Message
from edgeface.mqtt.pictures import is_picture

log = logging.getLogger(__name__)

SEND_WITHIN_S = 4.0
MAX_WAITING = 1000


class Outbox:
    """Holds messages that go at once or never, and states that go for as long as they hold."""

    def __init__(self, event_topic: str, recall: Callable[[], list[Message]]) -> None:
        """`recall` gives the states that are worded only as they are sent."""
        self._event_topic, self._recall = event_topic, recall
        self._lock = threading.Lock()
        self._waiting: deque[tuple[float, Message]] = deque(maxlen=MAX_WAITING)
        self._states: dict[str, Message] = {}  # the newest on each topic
        self._restate = False
        self._unconfirmed_events = 0

    @property
    def has_mail(self) -> bool:
        return bool(self._waiting) or self._restate

    def send(self, message: Message) -> None:
        with self._lock:
            self._unconfirmed_events += message.topic == self._event_topic
            self._drop_stale()
            self._waiting.append((time.monotonic(), message))

    def update(self, state: Message) -> None:
        with self._lock:
            self._states[state.topic] = state
            self._waiting.append((time.monotonic(), state))

    def restate(self) -> None:
        """Add every state that still holds to the next batch."""
        self._restate = True

    def take(self) -> tuple[list[Message], float]:
        """The next batch, which is never handed out again, and the time of its oldest message.

        A picture is a batch by itself, so what comes behind it still waits if it fails.
        """
        with self._lock:
            self._drop_stale()
            oldest_s = self._waiting[0][0] if self._waiting else time.monotonic()
            batch: list[Message] = []
            while self._waiting and not is_picture(self._waiting[0][1].topic):
                batch.append(self._waiting.popleft()[1])
            if self._waiting:
                return batch or [self._waiting.popleft()[1]], oldest_s
            if self._restate:
                batch += [state for state in self._states.values() if state not in batch]
                batch += self._recall()
            self._restate = False
        return batch, oldest_s

    def drop_pictures(self) -> None:
        with self._lock:
            rest = (each for each in self._waiting if not is_picture(each[1].topic))
            self._waiting = deque(rest, MAX_WAITING)

    def settle(self, delivered: list[Message]) -> None:
        """Log the events that were neither delivered nor are still waiting."""
        with self._lock:
            waiting = self._count_events([message for _, message in self._waiting])
            dropped = self._unconfirmed_events - self._count_events(delivered) - waiting
            self._unconfirmed_events = waiting
        if dropped > 0:
            log.warning("Events that did not reach the broker in time: %d.", dropped)

    def abandon(self) -> None:
        with self._lock:
            self._waiting.clear()
        self.settle(delivered=[])

    def _count_events(self, messages: list[Message]) -> int:
        return sum(message.topic == self._event_topic for message in messages)

    def _drop_stale(self) -> None:
        while self._waiting and time.monotonic() - self._waiting[0][0] > SEND_WITHIN_S:
            self._waiting.popleft()
            self._restate = True  # it may have been a state that still holds
