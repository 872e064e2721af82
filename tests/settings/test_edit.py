import errno
import os
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from edgeface.errors import EdgefaceError
from edgeface.settings.edit import save_changes
from edgeface.settings.logins import broker_changes, new_source, new_substream
from edgeface.settings.mqtt import MqttSettings
from edgeface.settings.schema import Settings, load_settings
from lab import needs

FILES = {
    "example": (needs.ROOT / "config/example.yaml").read_text(),
    "empty": "",
    "only a comment": "# nothing yet",
    "twice": "mqtt:\n  url: hub # one\ncamera:\nmqtt:\n    username: me  # two\ncamera:\n",
    "pasted": "source:\t0\t# tab\nmqtt:\n\xa0\xa0url:\xa0hub\n",
    "flow": "camera: {fps: 10, zone: [0, 0, 1, 0.5]}  # mine\nmqtt: {}\nvisits: ~ # later\n",
    "json": '{"source": "0", "mqtt": {"url": "hub"}}',
    "block lists": "camera:\n  ignore:  # things\n  - [0, 0, 0.1, 0.1]  # TV\n  # mirror\n"
    "  - - 0.5\n    - 0.5\n    - 1\n    - 1\n\n# next\ndevice: x",
    "indented": "---\n  device: x # a\n  camera:\n     fps: 5\n",
}
CHANGES = {
    "source": "rtsp://me:it's@camera/a#b",
    "camera.zone": (0.1, 0.0, 0.9, 1.0),
    "camera.ignore": [(0.0, 0.0, 0.25, 0.5)],
    "mqtt.url": "mqtt://other",
    "mqtt.username": "null",
    "mqtt.password": "0123",
    "visits.enabled": True,
    "web.strictness": "strict",
}


def comments(text):
    return sorted(re.findall(r"(?:^|\s)(# [^\r\n]*)", text))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_values_change_and_every_comment_stays(tmp_path, text, ending, encoding):
    (config := tmp_path / "config.yaml").write_bytes(text.replace("\n", ending).encode(encoding))
    save_changes(config, CHANGES)
    saved = load_settings(config)
    assert (saved.source, saved.camera.ignore) == (CHANGES["source"], ((0, 0, 0.25, 0.5),))
    assert (saved.mqtt.username, saved.mqtt.password, saved.visits.enabled) == (
        "null",
        "0123",
        True,
    )
    save_changes(config, dict.fromkeys(CHANGES))
    assert load_settings(config).mqtt == MqttSettings()
    assert comments(config.read_bytes().decode(encoding)) == comments(text)
    assert list(tmp_path.iterdir()) == [config]


def test_nothing_else_is_touched(tmp_path):
    text = FILES["example"].replace("source: 0", "source:   0   # the old webcam")
    (real := tmp_path / "real.yaml").write_text(text)
    real.chmod(0o644)
    (config := tmp_path / "config.yaml").symlink_to(real)
    save_changes(config, {"source": "picamera", "visits.max_age_days": 7.0})
    expected = text.replace("source:   0", "source: picamera")
    assert real.read_text() == expected.replace("\nvisits:\n", "\nvisits:\n  max_age_days: 7\n")
    assert config.is_symlink() and real.stat().st_mode & 0o777 == 0o640


@settings(max_examples=60)
@given(st.text("a0 #'\":,{}[]&*!|>%@`\\é~-", min_size=1, max_size=8))
@example("null")
def test_any_password_is_read_back_as_typed(tmp_path_factory, password):
    config = tmp_path_factory.mktemp("password") / "config.yaml"
    for text in ("mqtt: {url: hub, username: me}", "mqtt:\n  password: old\n  username: me"):
        config.write_text(text)
        save_changes(config, {"mqtt.password": password})
        assert load_settings(config).mqtt.password == password


@pytest.mark.parametrize(
    ("text", "changes"),
    [
        ("reset_s: &n 5\ncamera:\n  fps: *n\n", {"reset_s": 3}),
        ("device: x\n", {"device": "a\nmodel: /x"}),
        ("device: x\n", {"mqtt.username": "a\nmodel: /x"}),
        ("device: x\n", {"visits.max_age_days": float("nan")}),
    ],
)
def test_what_cannot_be_saved_leaves_the_file_alone(tmp_path, text, changes):
    (config := tmp_path / "config.yaml").write_text(text)
    with pytest.raises(EdgefaceError, match="Nothing was saved"):
        save_changes(config, changes)
    assert config.read_text() == text


@pytest.mark.parametrize(
    ("typed", "user", "password", "expected"),
    [
        ("rtsp://cam", "", "", "rtsp://me:old@cam/s?key=1"),
        ("rtsp://cam", "", "a/b@", "rtsp://me:a%2Fb%40@cam/s?key=1"),
        ("rtsp://CAM:554/other", "", "", "rtsp://me:old@CAM:554/other"),
        ("rtsp://else/s", "", "", "rtsp://else/s"),
        ("rtsp://else/s", "me", "", "rtsp://me@else/s"),
        ("rtsp://me@cam:555", "", "", "rtsp://me@cam:555"),
        ("http://cam:554", "", "", "http://cam:554"),
        ("rtsp://cam@else", "", "", "rtsp://cam@else"),
        ("picamera", "me", "new", "picamera"),
    ],
)
def test_a_camera_s_secrets_stay_with_its_host(typed, user, password, expected):
    assert new_source("rtsp://me:old@cam/s?key=1", typed, user, password) == expected


@pytest.mark.parametrize(
    ("source", "typed", "expected"),
    [
        ("rtsp://me:old@cam/main", "rtsp://cam", "rtsp://me:old@cam/sub"),
        ("rtsp://me:new@cam/main", "rtsp://cam", "rtsp://me:new@cam/sub"),
        ("rtsp://me:old@cam/main", "rtsp://cam/small", "rtsp://me:old@cam/small"),
        ("rtsp://me:old@cam/main", "rtsp://you:own@cam/small", "rtsp://you:own@cam/small"),
        ("rtsp://me:old@cam/main", "rtsp://else/small", "rtsp://else/small"),
        ("rtsp://me:old@cam/main", "", None),
        ("rtsp://else/main", "rtsp://cam", None),
        ("0", "rtsp://cam", None),
    ],
)
def test_a_substream_has_its_camera_s_login_and_leaves_with_it(source, typed, expected):
    saved = Settings(source="rtsp://me:old@cam/main", camera={"substream": "rtsp://me:old@cam/sub"})
    assert new_substream(saved, source, typed) == expected


@pytest.mark.parametrize(
    "saved",
    [
        {"url": "mqtts://hub", "username": "me", "password": "old"},
        {"url": "mqtts://me:old@hub"},
        {"url": "mqtts://hub", "username": "me", "password_file": "secret"},
        {"url": "mqtts://hub", "username": "me"},  # with systemd's credential
    ],
)
def test_a_broker_s_password_stays_with_its_host(tmp_path, monkeypatch, saved):
    from edgeface.mqtt.connection import login

    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text("old")
    if list(saved) == ["url", "username"]:
        monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
        (tmp_path / "edgeface.mqtt-password").write_text("old")
    mqtt = MqttSettings(**saved)

    def login_after(*typed):
        changes = broker_changes(mqtt, *typed).items()
        return login(mqtt.model_copy(update={key.split(".")[1]: value for key, value in changes}))

    assert login_after("mqtts://hub:8883", "me", "") == ("me", "old")
    for other in ("mqtts://else", "mqtts://hub:1", "mqtt://hub:8883", "mqtts://me@else"):
        with pytest.raises(EdgefaceError, match="never goes to a new address"):
            login_after(other, "me", "")
        assert login_after(other, "me", "new") == ("me", "new")
    assert login_after("mqtts://else", "", "") == login_after("", "me", "") == (None, None)


def test_settings_are_saved_where_chown_is_refused_as_in_the_unit(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "fchown", refuse)
    (config := tmp_path / "config.yaml").write_text(FILES["example"])
    config.chmod(0o640)
    save_changes(config, {"device": "porch"})
    assert load_settings(config).device == "porch"
    assert config.stat().st_mode & 0o777 == 0o640
