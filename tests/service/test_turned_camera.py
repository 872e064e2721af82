"""What health says of a camera that hangs the wrong way up, from the installed command."""

import numpy as np

from edgeface.sources.fake import FakeCamera
from lab.rig import cameras
from lab.rig.mosquitto import Mosquitto, wait_for
from lab.rig.running import Running


def test_health_asks_for_a_turn_for_as_long_as_one_is_needed(shared, household, tmp_path):
    def filmed(images, quarters):
        return [np.ascontiguousarray(np.rot90(image, quarters)) for image in images]

    def error():
        return subscriber.last("health")["camera_error"]

    scene = FakeCamera(household.empty)
    with Mosquitto(tmp_path) as broker, cameras.mjpeg_camera(scene) as url:
        (config := tmp_path / "config.yaml").write_text(
            f"model: {household.model}\nsource: '{url}'\nmqtt: {{url: '{broker.url}'}}\n"
            "camera: {rotation: 180}"
        )
        subscriber = broker.subscriber()
        with Running(tmp_path, "--config", config) as run:
            run.status(lambda status: status.camera == "ok" and status.broker == "connected")
            scene.show(household.frames("ada"))
            assert "needs turning. Set camera.rotation to 0." in wait_for(error)
            assert subscriber.last("health")["camera"] == "ok"
            scene.show(filmed(household.frames("ada"), quarters=2))
            wait_for(lambda: error() is None)
            run.stop()
    assert {event["event_type"] for event in run.events} == {"recognized", "left"}
    assert run.log.count("needs turning") == 1
