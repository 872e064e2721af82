"""Events, pictures, presence, health and the members, over MQTT."""

import itertools

from edgeface.errors import EdgefaceError
from edgeface.mqtt.messages import presence_record, to_json
from edgeface.mqtt.pictures import TURNS, labelled_jpeg
from edgeface.mqtt.publisher import MqttPublisher
from edgeface.mqtt.seen import Seen
from edgeface.service.sinks import Sink
from edgeface.service.snapshot import Report, Snapshot
from edgeface.settings.mqtt import HomeAssistantSettings


class Broker(Sink):
    def __init__(self, publisher: MqttPublisher, settings: HomeAssistantSettings) -> None:
        self.publisher, self._settings = publisher, settings
        self._last: Snapshot | None = None
        self._seen, self._turns = Seen(), itertools.cycle(TURNS)

    def condition(self) -> dict[str, str | None]:
        if not self.publisher.is_alive():
            raise EdgefaceError("Publishing has stopped. Restart edgeface.")
        state, error = self.publisher.link
        return {"broker": state, "broker_error": error}

    def event(self, report: Report) -> None:
        # The event goes last, so that an automation finds the rest there.
        if self._settings.snapshot and report.event.event_type != "left":
            self._send_picture(report)
        seen = self._seen.record(report.event)
        if seen and self._settings.discovery:
            self.publisher.send("seen", to_json(seen))
        self.publisher.send("event", report.json)

    def show(self, snapshot: Snapshot) -> None:
        last, self._last = self._last, snapshot
        if snapshot.model and not (last and last.model is snapshot.model):
            self.publisher.introduce(snapshot.model.people)
        if not last or snapshot.present != last.present:
            presence = presence_record(snapshot.present)
            self.publisher.update("presence", to_json(presence), retain=False)
        if not last or snapshot.status.health() != last.status.health():
            self.publisher.update("health", to_json(snapshot.status.health()), retain=True)
        paused = snapshot.status.paused
        if self._settings.pause_switch and not (last and last.status.paused == paused):
            self.publisher.update("pause", "ON" if paused else "OFF", retain=True)

    def close(self) -> None:
        self.publisher.close()

    def _send_picture(self, report: Report) -> None:
        event = report.event
        image = next(iter(event.portraits), None) if event.scene is None else event.scene
        if image is not None:
            jpeg = labelled_jpeg(image, report.event_id, report.visit_id)
            if self._settings.discovery:
                self.publisher.send(next(self._turns), jpeg)
            self.publisher.send("snapshot", jpeg)
