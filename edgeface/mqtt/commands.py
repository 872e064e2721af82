"""The one command that the door takes over MQTT, and only if its owner has asked for that."""

from collections.abc import Callable

from edgeface.mqtt.connection import Message
from edgeface.mqtt.messages import topic
from edgeface.mqtt.outbox import Outbox
from edgeface.mqtt.router import Router
from edgeface.settings.mqtt import PublisherSettings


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
