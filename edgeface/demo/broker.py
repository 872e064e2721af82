"""An MQTT broker on loopback, and a subscriber that stands in for Home Assistant."""

import asyncio
import json
import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

import paho.mqtt.client as paho
from amqtt.broker import Broker
from paho.mqtt.enums import CallbackAPIVersion

from edgeface.errors import EdgefaceError

HOST = "127.0.0.1"
ANSWER_S = 60.0
ANYBODY = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}


@contextmanager
def embedded_broker() -> Iterator[int]:
    """Yields its port."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]

    # It speaks only MQTT 3.1.1, and would warn of each door that tries MQTT 5 first.
    logging.getLogger("amqtt").setLevel(logging.ERROR)

    async def start() -> Any:
        listener = {"type": "tcp", "bind": f"{HOST}:{port}"}
        broker = Broker({"listeners": {"default": listener}, "plugins": ANYBODY})
        await broker.start()
        return broker

    with asyncio.Runner() as runner:
        broker, done = runner.run(start()), threading.Event()
        serving = threading.Thread(target=lambda: runner.run(asyncio.to_thread(done.wait)))
        serving.start()
        try:
            yield port
        finally:
            done.set()
            serving.join()
            runner.run(broker.shutdown())


class Subscriber:
    """Subscribed to one topic by the time it exists."""

    def __init__(self, port: int, topic: str) -> None:
        self._payloads: SimpleQueue[bytes | bytearray] = SimpleQueue()
        self._client = client = paho.Client(CallbackAPIVersion.VERSION2, "demo-subscriber")
        client.on_subscribe = lambda *_: self._payloads.put(b"{}")
        client.on_message = lambda _client, _data, message: self._payloads.put(message.payload)
        client.connect(HOST, port)
        client.subscribe(topic)
        client.loop_start()
        self.receive()  # the acknowledgement

    def receive(self) -> dict[str, Any]:
        try:
            return json.loads(self._payloads.get(timeout=ANSWER_S))
        except Empty:
            raise EdgefaceError("A message did not come through the demo's broker.") from None

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()
