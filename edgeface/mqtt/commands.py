"""The two commands that the door takes over MQTT, each only if its owner has asked for it."""

import time
from collections.abc import Callable

from edgeface.mqtt.connection import Message
from edgeface.mqtt.messages import topic
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.router import Router
from edgeface.settings.mqtt import PublisherSettings

SAME_RING_S = 1.0
RING_BURST, RING_S = 20, 30.0  # past a burst, rings count only this far apart


def route_pause(
    settings: PublisherSettings, router: Router, outbox: Outbox, on_pause: Callable[[bool], object]
) -> None:
    def obey(command: Message) -> None:
        # A retained command would come again with each connection.
        if not command.retain and command.payload in (b"ON", b"OFF"):
            on_pause(command.payload == b"ON")

    def clear(state: Message) -> None:
        if state.retain:  # from when there was a switch
            outbox.send(Message(state.topic, "", retain=True))

    if settings.home_assistant.pause_switch:
        router.add(topic(settings.device, "pause/set"), obey)
    else:
        router.add(topic(settings.device, "pause"), clear)


def route_ring(
    settings: PublisherSettings,
    router: Router,
    on_ring: Callable[[], object],
    clock: Callable[[], float] = time.monotonic,
) -> None:
    last_s = spent_s = float("-inf")

    def hear(ring: Message) -> None:
        nonlocal last_s, spent_s
        now_s = clock()
        if not ring.retain and now_s >= max(last_s + SAME_RING_S, spent_s + RING_S):
            last_s, spent_s = now_s, max(spent_s, now_s - RING_BURST * RING_S) + RING_S
            on_ring()

    if settings.ring.enabled:
        router.add(topic(settings.device, "ring"), hear)
