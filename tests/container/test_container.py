"""`edgeface container`, as the image runs it: alone, and as an app."""

import os
import re
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
import requests
from requests.adapters import HTTPAdapter

from edgeface.container.app import install_blueprint, use_the_broker
from edgeface.errors import EdgefaceError
from edgeface.settings.schema import load_settings
from edgeface.sources.fake import FakeCamera
from edgeface.supervisor import administrators, cameras
from edgeface.web import ingress
from lab import needs
from lab.rig import scenes
from lab.rig.mosquitto import HOST, Mosquitto, free_port, wait_for
from lab.rig.page import PASSWORD, Client
from tests.container.conftest import TOKEN
from tests.web.house import jpeg

OWNER = {"X-Remote-User-Id": "owner", "X-Ingress-Path": "/api/hassio_ingress/abc"}


@contextmanager
def container(house):
    """Yields the page's address. It must stop cleanly."""
    listen, log = f"{HOST}:{free_port()}", house.folder / "log"
    command = [needs.EDGEFACE, "container", "--config", house.config, "--listen", listen]
    env = os.environ | house.env | {"RUNTIME_DIRECTORY": str(house.folder / "run")}
    with log.open("w") as file:
        process = subprocess.Popen(
            command, stdout=file, stderr=file, env=env | {"EDGEFACE_CONTAINER": "1"}
        )
    try:
        wait_for((house.folder / "run/healthy").exists)
        yield f"http://{listen}/"
    finally:
        process.terminate()
        assert process.wait(60) == 0
    assert not house.status() and "Traceback" not in log.read_text(), log.read_text()


def offer_broker(supervisor, port, password):
    login = {"username": "addons", "password": password}
    supervisor.answers["/services/mqtt"] = {
        "data": {"host": HOST, "port": port, "ssl": False, **login}
    }


class FromAnotherPeer(HTTPAdapter):
    def init_poolmanager(self, *arguments, **options):
        super().init_poolmanager(*arguments, source_address=("127.0.0.2", 0), **options)


def test_alone_it_prints_the_link_and_runs_the_doors_that_the_page_adds(house, monkeypatch):
    monkeypatch.delenv("SUPERVISOR_TOKEN", raising=False)
    house.config.write_text("model: model.edgeface\nsource: /dev/no-camera\n")
    back = house.folder / "door-back-yard.yaml"
    with container(house) as url:
        page = Client(url, None)
        assert "login" in page.get("people", headers=OWNER).url
        for host, status in {"192.0.2.7:8443": 200, "elsewhere.example": 400}.items():
            assert page.get("login", headers={"Host": host}).status_code == status
        [key] = re.findall(r"welcome\?key=(\w+)", (house.folder / "log").read_text())
        page.post("welcome", {"key": key, "password": PASSWORD, "again": PASSWORD})
        page.submit("save-sharing", snapshot="face", back="settings")
        assert "plain letters" in page.submit("add-door", door_name="../up")
        assert "Another door" in page.submit("add-door", door_name="Front door")
        assert "is added" in page.submit("add-door", door_name=" Back yard")
        wait_for(lambda: house.status(back))
        added = load_settings(back)
        assert (added.model, added.home_assistant.snapshot) == (house.model, True)
        assert "cannot be removed" in page.submit("remove-door")
        page.submit("remove-door", door="back-yard")
        assert "is removed. Settings" in page.press("Remove")
        wait_for(lambda: not house.status(back))

        away = f"mqtt: {{url: '{HOST}:{free_port()}'}}"
        back.write_text(f"model: model.edgeface\ndevice: back\nsource: /dev/no-camera\n{away}")
        wait_for(lambda: house.status(back))
        page.submit("remove-door", door="back-yard")
        assert "delete its device" in page.press("Remove") and not back.exists()


def test_as_an_app_it_needs_no_password_and_nothing_typed(house, supervisor):
    house.move_in().config.write_text("model: model.edgeface\nsource: /dev/no-camera\n")
    broker = house.enter_context(Mosquitto(house.folder, {"addons": "the hub's"}))
    house.heard, house.camera = broker.subscriber(), FakeCamera(scenes.empty_room())
    offer_broker(supervisor, broker.port, "the hub's")
    porch = {"entity_id": "camera.porch", "attributes": {"friendly_name": "<Porch>"}}
    supervisor.answers |= {
        "/core/api/states": [porch, {"entity_id": "light.hall", "attributes": {}}],
        "/core/api/states/camera.porch": porch,
        "/core/api/camera_proxy/camera.porch": lambda _: jpeg(house.camera.image()),
    }
    with container(house) as url:
        page = Client(url, None)
        page.headers.update(OWNER | {"Host": "homeassistant.example:8123"})
        screen = page.read("settings")
        assert "<Porch>" in screen and "light" not in screen and "Log out" not in screen
        assert "own broker" in screen and "<Porch>" not in page.last.text
        assert page.last.headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")
        camera = {"entity": "homeassistant:camera.porch", "rotation": 0, "back": "settings"}
        assert "The camera works" in page.submit("save-camera", **camera)
        house.come(0)
        house.greets(house._household.names[0])
        assert len(supervisor.blueprints) == len([*needs.ROOT.glob("blueprints/*.yaml")])

        for user in ("guest", ""):
            assert page.get("people", headers={"X-Remote-User-Id": user}).status_code == 403
        forged = {"token": page.token, "on": 1}
        assert (
            page.post("pause", forged, headers={"X-Remote-User-Id": "other-admin"}).status_code
            == 403
        )
        with requests.Session() as peer:
            peer.mount(url, FromAnotherPeer())
            assert "sidebar" in peer.get(f"{url}people", headers=OWNER).text
        supervisor.answers |= {"/core/api/states": 502, "/services/mqtt": 400}
        screen = page.submit("save-broker", url="", back="settings")
        assert "looks for Home Assistant's own broker" in screen
        assert "does not answer" in screen and "lists no camera" not in screen
        assert b"the hub's" not in house.config.read_bytes() + page.get("settings").content
    stored = [each.read_bytes() for each in house.folder.rglob("*") if each.is_file()]
    assert TOKEN.encode() not in b"".join(stored)


def test_an_administrator_who_is_one_no_longer_is_soon_refused(supervisor, monkeypatch):
    headers = {key.lower(): value for key, value in OWNER.items()}
    request, guard = (
        SimpleNamespace(client=SimpleNamespace(host=HOST), headers=headers),
        ingress.Ingress(),
    )
    assert guard.session(request)
    supervisor.users["owner"] = "system-users"
    monkeypatch.setattr(ingress, "TRUSTED_S", 0)
    with pytest.raises(EdgefaceError, match="administrators"):
        guard.session(request)


def test_the_supervisor_s_broker_is_followed_but_the_owner_s_is_left(supervisor, tmp_path):
    texts = {"config": "", "door-own": "mqtt: {url: cellar}", "door-broken": "mqtt: ["}
    for name, text in texts.items():
        (tmp_path / f"{name}.yaml").write_text(f"model: model\n{text}")
    use_the_broker(config := tmp_path / "config.yaml")
    assert not load_settings(config).mqtt.url
    for port, password in [(1883, "first"), (1884, "after a move")]:
        offer_broker(supervisor, port, password)
        use_the_broker(config)
        mqtt = load_settings(config).mqtt
        assert (mqtt.url, mqtt.password_file.read_text()) == (f"mqtt://{HOST}:{port}", password)
    assert (tmp_path / "door-own.yaml").read_text().endswith("cellar}")


def test_a_door_that_cannot_take_the_broker_is_reported_and_holds_up_no_other(supervisor, tmp_path):
    (config := tmp_path / "config.yaml").write_text("model: model\nmqtt: {ca_file: left.pem}")
    (back := tmp_path / "door-back.yaml").write_text("model: model")
    offer_broker(supervisor, 1883, "secret")
    with pytest.raises(EdgefaceError, match=r"config\.yaml.*certificate"):
        use_the_broker(config)
    assert load_settings(back).mqtt.url


@pytest.mark.parametrize("answer", [{"result": "error"}, {"data": {}}, [None], None])
def test_an_answer_of_another_shape_is_an_error_that_can_be_outlived(supervisor, tmp_path, answer):
    supervisor.answers = dict.fromkeys(supervisor.answers, answer)
    supervisor._result = lambda **_: answer
    for ask in (cameras, administrators, lambda: use_the_broker(tmp_path / "config.yaml")):
        with pytest.raises(EdgefaceError, match="not understood"):
            ask()


def test_a_blueprint_is_replaced_only_by_a_newer_one_and_only_if_the_app_put_it_there(
    supervisor, tmp_path
):
    def install(text):
        for name in ("ours", "theirs"):
            (file := tmp_path / f"{name}.yaml").write_text(text)
            install_blueprint(file, tmp_path / "records")
        return supervisor.blueprints["edgeface/ours.yaml"]

    supervisor.blueprints["edgeface/theirs.yaml"] = "imported"
    assert install("first") == "first"
    supervisor.blueprints["edgeface/ours.yaml"] = "edited"
    assert (install("first"), install("second")) == ("edited", "second")
    assert supervisor.blueprints["edgeface/theirs.yaml"] == "imported"
