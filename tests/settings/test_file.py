import contextlib
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from edgeface.address import shown
from edgeface.errors import EdgefaceError
from edgeface.mqtt.connection import login
from edgeface.section import Section
from edgeface.settings.file import all_keys, read_settings, subsection
from edgeface.settings.mqtt import MqttSettings
from edgeface.settings.schema import Settings, load_settings
from edgeface.sources.settings import Rectangle
from lab import needs

EXAMPLE = needs.ROOT / "config/example.yaml"


@pytest.fixture
def load(tmp_path):
    def load(content, **flags):
        path = tmp_path / "config.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings(path, **flags)

    return load


def test_the_reference_is_what_the_schema_says():
    script = needs.ROOT / "lab/settings_reference.py"
    written = subprocess.check_output([sys.executable, script], text=True)
    assert (needs.ROOT / "docs/reference/settings.md").read_text() == written, f"run {script}"
    assert all(f"`{key.rpartition('.')[2]}`" in written for key in all_keys(Settings))


def test_the_example_holds_the_defaults_and_each_commented_line_is_valid(load):
    assert load_settings(EXAMPLE) == Settings() == load("")
    uncommented = re.sub(r"(?m)^( *)# ([a-z_]+: )", r"\1\2", EXAMPLE.read_text())
    settings = load(
        uncommented.replace("mqtt://", "mqtts://")
        .replace("source: 0", "source: rtsp://camera.local/1")
        .replace("enabled: false", "enabled: true")
    )
    assert settings.camera.zone == (0.2, 0, 0.8, 1)
    assert settings.mqtt.key_file == Path("/etc/edgeface/door.key")


def test_no_face_is_stored_or_sent_by_default():
    assert not Settings().visits.enabled
    assert not Settings().home_assistant.snapshot


def test_flags_override_the_file(load):
    content = "device: a\nsource: 1\nmqtt: {url: 'mqtt://a', username: door}"
    settings = load(content, device="b", mqtt="mqtt://b:1884")
    assert (settings.device, settings.source) == ("b", "1")
    assert settings.mqtt == MqttSettings(url="mqtt://b:1884", username="door")


def test_relative_paths_start_at_the_file(load, tmp_path):
    settings = load("model: home.edgeface\nsource: clips/a.avi\nvisits: {folder: ~/visits}")
    assert settings.model == tmp_path / "home.edgeface"
    assert settings.source == str(tmp_path / "clips/a.avi")
    assert settings.visits_folder == Path.home() / "visits"


@pytest.mark.parametrize("password", ["0123", "1e3", "no", "12:30", "1.10", "2026-12-31", "pä ß"])
def test_a_password_stays_as_it_was_typed(load, password):
    assert load(f"mqtt:\n  username: 7\n  password: {password}").mqtt.password == password


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_read_the_same(load, encoding):
    content = "device: porch\r\nvisits:\r\n  enabled: Yes \r\n"
    assert load(content.encode(encoding)) == load("device: porch\nvisits: {enabled: true}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("devise: a", "line 1: devise is not a setting. The nearest is device."),
        ("mqtt:\n  pasword: s3cret", "line 2: mqtt.pasword .* nearest is mqtt.password."),
        ("mqtt:\n  host: a", "nearest is mqtt.url"),
        ("rotation: 90", "nearest is rotation, indented under camera"),
        ("camera:\n  source: 0", "nearest is source, not indented"),
        ("mqtt.url: mqtt://a", "nearest is url, indented under mqtt"),
        ("mqtt: {password:s3cret}", "mqtt.password is not a setting"),
        ("mqtt: mqtt://u:s3cret@a", "mqtt should have indented lines such as 'url"),
        ("device: a\n\ndevice: b", "line 3: device is already set on line 1"),
        ("web: {urls: 'https://home.test'}", "web.urls should be a list, in square brackets"),
        ("device: front/door", "device must be .* letters"),
        ("camera:\n  rotation: 45", "line 2: camera.rotation must be 0, 90"),
        ("camera:\n  fps: fast", "camera.fps should be a valid number"),
        ("camera:\n  fps: 0", "camera.fps should be greater than or equal to 1"),
        ("reset_s: nan", "reset_s should be"),
        ("camera:\n  zone: [0, 0, 640, 480]", "camera.zone must be .* fractions"),
        ("camera:\n  zone: [0,2, 0, 0,8, 1]", "camera.zone should be four fractions"),
        ("visits:\n  enabled: maybe", "visits.enabled should be true or false"),
        ("home_assistant:\n  prefix: a/#", "prefix must be a topic"),
        ("mqtt:\n  password: @s3cret", "line 2: this is not valid YAML"),
        ("mqtt:\n  password: *s3cret", "line 2: this is not valid YAML"),
        ("mqtt:\n  password: &s3cret", "line 2: mqtt.password .* quote"),
        ("mqtt:\n  password: #s3cret", "line 2: mqtt.password .* quote"),
        ("mqtt:\n  password: !secret s3cret", "!secret are not read"),
        ("mqtt:\n  url: a\n\tpassword: s3cret", "Indent with spaces"),
        ("```yaml\ndevice: a\n```", "Delete the lines that begin with ```"),
        ("mqtt:\n  password: \u201cs3cret\u201d", "line 2: mqtt.password is in curly quotes"),
        ("mqtt:\n  password: \u2018s3cret #1\u2019", "curly quotes"),
        ("source: \u201ertsp://u:s3cret@a\u201c", "source is in curly quotes"),
        ("model: \xabhome.edgeface\xbb", "model is in curly quotes"),
        ("mqtt:\n  password: 's3cret\xa0'", "no-break space"),
        ("mqtt:\n  password: 's3cret\t#1'", "a tab"),
        ("mqtt:\n  password: my #s3cret", "line 2: mqtt.password is cut off at ' #'"),
        ("source: rtsp://admin:12 #s3cret@a/b", "source is cut off"),
        ("source: http://a/b?password=my #s3cret", "source is cut off"),
        ("mqtt: {password: my,s3cret}", "cut off at a comma"),
        ("visits: {crops: 1}\nvisits: {crops: 2}", "line 2: visits.crops is already set"),
        ("source: rtsp://a&password=s3cret", "source must look like"),
        ("mqtt:\n  url: mqtt//u:s3cret@a", "mqtt.url must begin with mqtt://"),
        ("mqtt:\n  url: mqtt://u:s3cret", "mqtt.url must look like"),
        ("mqtt:\n  url: mqtt://a\n  ca_file: a", "must begin with mqtts://"),
        ("mqtt:\n  url: mqtt://a\n  password: s3cret", "line 3: mqtt.password needs a username"),
        ("source: rtsp://u:12/s3cret@a/b", "source must look like .* %2F"),
        ("source: rtps://u:s3cret@a/b", "source must begin with rtsp://"),
        ("source: u:s3cret@a/b", "source must begin with rtsp://"),
        ("- device: a", "should have lines such as 'device"),
        ("device: &a [*a]", "single value"),
        pytest.param("a: " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("#" * 70_000, "over 64 kB", id="long"),
        (b"device: \xe9", "UTF-8"),
    ],
)
def test_a_mistake_is_named_without_quoting_a_value(load, content, message):
    with pytest.raises(EdgefaceError, match=message) as error:
        load(content)
    assert "s3cret" not in str(error.value)


def test_a_missing_file_and_a_bad_flag_are_named(tmp_path):
    with pytest.raises(EdgefaceError, match=r"none\.yaml cannot be read"):
        load_settings(tmp_path / "none.yaml")
    with pytest.raises(EdgefaceError, match="--device must be"):
        load_settings(device="#")
    with pytest.raises(EdgefaceError, match=r"--mqtt.* must begin with mqtt://"):
        load_settings(mqtt="http://localhost:1883")


@given(
    st.text(alphabet="@:/?#[]%&= 1a", max_size=4),
    st.text(alphabet="@:/?#[]%&= 1a", max_size=4),
    st.sampled_from(["rtsp://u:{}@cam/a", "http://cam/a?pwd={}", "rtsp://cam:554/password={}"]),
)
def test_no_part_of_a_password_in_a_url_is_ever_shown(before, after, form):
    try:
        text = shown(load_settings(source=form.format(f"{before}s3cret{after}")).source)
    except EdgefaceError as error:
        text = str(error)
    assert "s3cret" not in text


@given(
    st.lists(
        st.tuples(
            st.sampled_from([*all_keys(Settings)]), st.text("a1.-[]{}:,'#&*!~/ \n", max_size=8)
        )
    )
)
def test_any_file_is_read_or_refused_with_a_message(tmp_path_factory, entries):
    path = tmp_path_factory.getbasetemp() / "any.yaml"
    path.write_text("".join(key.replace(".", ":\n  ") + f": {text}\n" for key, text in entries))
    with contextlib.suppress(EdgefaceError):
        assert isinstance(load_settings(path), Settings)


def test_the_password_comes_from_the_url_a_file_or_a_credential(tmp_path, monkeypatch):
    (tmp_path / "edgeface.mqtt-password").write_text("from systemd\n")
    (tmp_path / "file").write_bytes("\ufefffrom a file\r\n".encode())
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    assert login(MqttSettings(url="mqtt://door:a%2Fb@host")) == ("door", "a/b")
    assert login(MqttSettings(url="mqtt://host", username="door")) == ("door", "from systemd")
    from_file = MqttSettings(url="mqtt://host", username="door", password_file=tmp_path / "file")
    assert login(from_file) == ("door", "from a file")
    assert login(MqttSettings(url="mqtt://host")) == (None, None)


@pytest.mark.parametrize(
    "source",
    [
        "rtsp//admin:s3cret@127.0.0.1/stream",
        "rtsp:/admin:s3cret@127.0.0.1/stream",
        "//admin:s3cret@127.0.0.1/stream",
        "door-admin:s3cret@127.0.0.1",
        "127.0.0.1/video?user=admin&password=s3cret",
    ],
)
def test_a_mistyped_url_is_refused_without_its_password(source):
    with pytest.raises(EdgefaceError, match="must begin with rtsp://") as refusal:
        load_settings(source=source)
    assert "s3cret" not in str(refusal.value)


def test_settings_are_valid_however_they_are_built():
    for build in (
        lambda: Settings(reset_s=0),
        lambda: Settings(camera={"fps": 0}),
        lambda: Settings(devise="porch"),
        lambda: Settings().model_copy(update={"source": "rtps://u:s3cret@a"}),
        lambda: setattr(Settings(), "device", "#"),
    ):
        with pytest.raises(ValidationError) as refusal:
            build()
        assert "s3cret" not in str(refusal.value)


def test_a_list_of_rectangles_is_read_in_either_style(tmp_path):
    class Areas(Section):
        areas: tuple[Rectangle, ...] = ()

    path = tmp_path / "areas.yaml"
    for text in (" [[0, 0, 0.5, 1], [0.5, 0, 1, 1]]", "\n- [0, 0, 0.5, 1]\n- [0.5, 0, 1, 1]"):
        path.write_text(f"areas:{text}")
        assert read_settings(path, Areas).areas == ((0, 0, 0.5, 1), (0.5, 0, 1, 1))
    path.write_text("areas: [[0, 0, 0.5]]")
    with pytest.raises(EdgefaceError, match="line 1: areas should be four fractions"):
        read_settings(path, Areas)


CLEAN = "device: porch\nmodel: 'a b'\n\nmqtt:\n  username: door\n  password: s3cret\n"


@pytest.mark.parametrize("space", ["\t", "\xa0", "\u202f", " \t\xa0"])
@pytest.mark.parametrize(
    ("clean", "typed"),
    [("\n", "{}\n"), ("\n", "{}# why\n"), (": ", ":{}"), ("\n  ", "\n{}"), ("\n\n", "\n{}\n")],
)
def test_whatever_looks_like_a_space_between_values_is_one(load, space, clean, typed):
    assert load(CLEAN.replace(clean, typed.format(space))) == load(CLEAN)


@pytest.mark.parametrize("password", ["\xb4s3cret", "\xabs3\xbbcret", "\u2019s3cret"])
def test_a_password_that_only_begins_like_a_quotation_opens_as_in_0_1_0(load, caplog, password):
    assert load(f"mqtt:\n  password: {password}").mqtt.password == password
    assert "curly quote" in caplog.text and "s3" not in caplog.text


def test_a_quoted_password_keeps_every_sign_and_an_unquoted_one_its_comment(load, caplog):
    password = "\u201ca\xa0#b #c\u201d"
    assert load(f"mqtt:\n  password: '{password}' #why").mqtt.password == password
    assert load("source: rtsp://a/b?subtype=1 #small").source == "rtsp://a/b?subtype=1"
    assert not caplog.text
    assert load("mqtt:\n  password: s3cret  # for the door").mqtt.password == "s3cret"
    assert "Line 2" in caplog.text and "' #'" in caplog.text and "s3cret" not in caplog.text


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("broker.local", "mqtt://broker.local"),
        ("192.168.1.2:1884", "mqtt://192.168.1.2:1884"),
        ("[::1]:1883", "mqtt://[::1]:1883"),
        ("door:s3cret@broker", "mqtt://door:s3cret@broker"),
        ("broker:8883", "mqtts://broker:8883"),
        ("TCP://broker:1883", "mqtt://broker:1883"),
        ("ssl://broker", "mqtts://broker"),
    ],
)
def test_a_broker_may_be_written_as_other_programs_take_it(load, typed, url):
    assert load(f"mqtt:\n  url: '{typed}'").mqtt.url == load_settings(mqtt=typed).mqtt.url == url


def test_each_block_of_settings_in_the_manual_can_be_pasted_into_the_example(load):
    pages = "".join(page.read_text() for page in (needs.ROOT / "docs").rglob("*.md"))
    sections = "|".join(name for name in Settings.model_fields if subsection(Settings, name))
    blocks = re.findall(f"(?s)```yaml\\n((?:{sections}):\\n.*?)```", pages)
    assert blocks
    for block in blocks:
        assert load(EXAMPLE.read_text() + block) == load(block)
    both = load("visits:\n  crops: 2\ndevice: a\nvisits:\n  enabled: true").visits
    assert (both.crops, both.enabled) == (2, True)


def test_a_proxy_s_login_is_left_out_of_the_link_that_the_broker_retains(load):
    settings = load("web: {urls: ['https://me:s3cret@home.test:8443/door']}")
    assert settings.page_url == "https://home.test:8443/door"
