"""paho's client, made to outlast whatever another client of the broker publishes."""

from paho.mqtt.client import Client
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.properties import MQTTException  # type: ignore[attr-defined]

MAX_PACKET_BYTES = 2_000_000  # the discovery of 500 members has a third of that
CHUNK_BYTES = 65_536


class BoundedClient(Client):
    """paho has no setting for either of these."""

    def _sock_recv(self, bufsize: int) -> bytes:
        """Cut a long packet short. Only in MQTT 5 can the broker be told not to send it."""
        packet = self._in_packet
        while len(packet["packet"]) >= MAX_PACKET_BYTES and packet["to_process"] > 1:
            if not (dropped := super()._sock_recv(min(packet["to_process"] - 1, CHUNK_BYTES))):
                return dropped
            packet["to_process"] -= len(dropped)
        return super()._sock_recv(min(packet["to_process"] or bufsize, CHUNK_BYTES))

    def _handle_publish(self) -> MQTTErrorCode:
        """paho hangs up on properties that brokers pass on. A retained one would never end."""
        try:
            return super()._handle_publish()
        except MQTTException:
            return MQTTErrorCode.MQTT_ERR_SUCCESS
