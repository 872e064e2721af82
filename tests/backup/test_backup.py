import io
import json
import os
import shutil
import tempfile
import zipfile
from pathlib import Path

import pytest

from edgeface.backup import layout
from edgeface.backup.create import board_parts, save_backup, write_backup
from edgeface.backup.plan import plan_restore
from edgeface.backup.restore import restore
from edgeface.backup.secrets import public_address
from edgeface.backup.verify import open_backup
from edgeface.control.channel import Answer
from edgeface.control.status import Status
from edgeface.errors import EdgefaceError
from edgeface.model.file import load_model
from edgeface.settings.schema import load_settings
from tests.history.doors import Door
from tests.household.home import killed_after
from tests.models import variant

CONFIG = """\
device: porch
model: state/model.edgeface
source: 'rtsp://admin:hunter1@camera.local:554/user=a_password=hunter2?token=hunter3'
mqtt:
  url: mqtt://broker.local
  username: door
  password: hunter4  # was hunter5
camera: {zone: [0.2, 0, 0.8, 1]}
visits: {enabled: true, max_age_days: 30}
"""
INDEX = {"history", "limits"}
NOBODY = 65534
PHOTOS = {"Zoë O'Neil/1.jpg": b"one", "Ben/a trip/2 $(id).heic": b"two"}


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and not INDEX & {path.stem})
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


@pytest.fixture
def config(tmp_path, household):
    state = tmp_path / "door/state"
    for name, content in PHOTOS.items():
        (state / "gallery" / name).parent.mkdir(parents=True)
        (state / "gallery" / name).write_bytes(content)
    (state / "gallery/Ben/loop").symlink_to(state)
    shutil.copyfile(household.model, state / "model.edgeface")
    variant(household, state / "model.edgeface.previous", "Cleo")
    door = Door(state / "visits")
    door.visit("Ada", id="a")
    door.visit(id="b", crops=11)
    (tmp_path / "door/config.yaml").write_text(CONFIG)
    return tmp_path / "door/config.yaml"


@pytest.fixture
def archive(config, tmp_path):
    save_backup(tmp_path / "door.zip", board_parts(config))
    return tmp_path / "door.zip"


def restored(archive, config):
    with open_backup(archive) as backup:
        return restore(plan_restore(backup, config))


def repacked(archive, changes, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(archive) as old:
        entries = {name: old.read(name) for name in old.namelist()} | changes
    with zipfile.ZipFile(archive, "w", compression) as new:
        for name, content in entries.items():
            new.writestr(name, content)


def test_a_door_comes_back_whole_on_a_new_card_without_its_secrets(edgeface, config, tmp_path):
    archive, fresh = tmp_path / "door.zip", tmp_path / "new/config.yaml"
    made = edgeface("backup", archive, "--config", config).stdout
    assert "the settings, 2 models, 2 stored visits, 2 gallery files" in made
    assert b"hunter" not in archive.read_bytes() and archive.stat().st_mode & 0o077 == 0

    said = edgeface("restore", archive, "--config", fresh).stdout
    assert "Complete these: mqtt.password, source." in said
    assert files(fresh.parent / "state") == files(config.parent / "state")
    assert not any(path.stat().st_mode & 0o077 for path in (fresh.parent / "state").rglob("*"))
    settings = load_settings(fresh)
    assert (settings.device, settings.source) == ("porch", "rtsp://camera.local:554")
    assert settings.camera.zone == (0.2, 0, 0.8, 1) and settings.visits.max_age_days == 30
    assert Door(settings.visits_folder).kept() == ["a", "b"]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_under_sudo_all_that_is_restored_belongs_to_the_service(edgeface, archive):
    with tempfile.TemporaryDirectory() as name:  # pytest's own folder is closed to other users
        (folder := Path(name)).chmod(0o755)
        (state := folder / "state").mkdir(mode=0o700)
        (config := folder / "config.yaml").write_text("model: state/model.edgeface")
        config.chmod(0o640)
        os.chown(config, 0, NOBODY)
        os.chown(state, NOBODY, NOBODY)
        edgeface("restore", archive, "--config", config)
        assert {path.stat().st_uid for path in state.rglob("*")} == {NOBODY}
        assert (config.stat().st_gid, config.stat().st_mode & 0o777) == (NOBODY, 0o640)
        assert "2 models, 2 stored" in edgeface("backup", archive, "--config", config).stdout


def test_restoring_in_place_keeps_the_passwords_and_loses_nothing_newer(archive, config, household):
    state = config.parent / "state"
    assert not restored(archive, config).settings and config.read_text() == CONFIG
    newer_id = variant(household, state / "model.edgeface", "Di")
    Door(state / "visits").visit(id="c")
    (state / "gallery/Ben/new.jpg").write_bytes(b"new")
    config.write_text(CONFIG.replace("porch", "garage"))

    assert restored(archive, config).visits == 0
    settings = load_settings(config)
    assert (settings.device, settings.mqtt.password) == ("porch", "hunter4")
    assert "hunter3" in settings.source
    assert load_model(settings.model).id == load_model(household.model).id
    assert load_model(state / "model.edgeface.previous").id == newer_id
    assert Door(state / "visits").kept() == ["a", "b", "c"]
    assert files(state / "gallery") == PHOTOS | {"Ben/new.jpg": b"new"}
    assert "# was hunter5" in next(config.parent.glob("config.yaml.before-*")).read_text()


def test_a_broken_config_and_a_wrecked_model_are_restored_but_no_other_file(archive, config):
    config.write_text("device: [\n")
    (config.parent / "state/model.edgeface").write_bytes(bytes(5000))
    restored(archive, config)
    assert load_model(load_settings(config).model).people
    config.write_text("-----BEGIN PRIVATE KEY-----")
    with pytest.raises(EdgefaceError, match="left alone"):
        restored(archive, config)


@pytest.mark.parametrize("login", ["password: hunter4", "password_file: secret"])
def test_the_door_keeps_its_own_camera_and_broker_and_so_their_passwords(archive, config, login):
    config.write_text(CONFIG.replace("password: hunter4", login))
    moved = "source: rtsp://other.local\nmqtt: {url: 'mqtt://other.local', username: door,"
    repacked(archive, {"config.yaml": f"{moved} password_file: secret}}"})
    restored(archive, config)
    settings = load_settings(config)
    assert (settings.mqtt.url, "camera.local" in settings.source) == ("mqtt://broker.local", True)


@pytest.mark.parametrize("has_config", [True, False])
def test_a_backup_cannot_choose_where_it_lands(archive, config, tmp_path, has_config):
    places = f"model: ../out/model.edgeface\nvisits: {{folder: '{tmp_path}/out'}}"
    repacked(archive, {"config.yaml": places})
    if not has_config:
        config.unlink()
    restored(archive, config)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["door", "door.zip"]
    assert load_settings(config).visits_folder.is_relative_to(config.parent)


def flip(archive, text):
    data = bytearray(archive.read_bytes())
    data[data.rindex(text, 0, data.index(b"PK\1\2", len(data) - 4000))] ^= 1
    archive.write_bytes(data)


SPOILED = {
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "a bit of the last photo": lambda path: flip(path, b"one"),
    "a wrecked model": lambda path: repacked(path, {"model.edgeface": b"worn out"}),
    "broken settings": lambda path: repacked(path, {"config.yaml": "nonsense: 1"}),
    "a newer format": lambda path: repacked(path, {layout.MANIFEST: json.dumps({"format": 3})}),
    "a bad record": lambda path: repacked(path, {"visits/visit-20260101T000000Z-x/1.jpg": b""}),
    "compressed": lambda path: repacked(path, {"gallery/a": bytes(10**6)}, zipfile.ZIP_DEFLATED),
    "too deep": lambda path: repacked(path, {"gallery/" + "a/" * 20 + "b": b""}),
    "a file as a folder": lambda path: repacked(path, {"gallery/Ben": b""}),
    **{
        name: lambda path, name=name: repacked(path, {name: b"x"})
        for name in ("../x", "gallery/../../x", "gallery//x", "visits/../x", "other")
    },
}


def test_a_bad_archive_changes_nothing(archive, config, tmp_path):
    whole = archive.read_bytes()
    config.write_text(CONFIG.replace("porch", "garage"))
    shutil.rmtree(config.parent / "state")
    for spoil in SPOILED.values():
        archive.write_bytes(whole)
        spoil(archive)
        with pytest.raises(EdgefaceError, match="Nothing was changed"):
            restored(archive, config)
        assert sorted(tmp_path.rglob("*")) == [config.parent, config, archive]
        assert "garage" in config.read_text()


def test_the_limits_hold_both_ways(archive, config, monkeypatch):
    monkeypatch.setattr(layout, "MAX_FILES", 10)
    with pytest.raises(EdgefaceError, match="over 10 files"):
        restored(archive, config)
    with pytest.raises(EdgefaceError, match="at most 10 files"):
        save_backup(archive, board_parts(config, gallery=config.parent / "none"))
    assert zipfile.ZipFile(archive).testzip() is None


def test_a_page_can_stream_a_backup_and_restore_an_upload(config):
    class Download(io.BytesIO):
        def seek(self, *_):
            raise OSError

    write_backup(download := Download(), board_parts(config, gallery=config.parent / "none"))
    shutil.rmtree(config.parent / "state")
    assert layout.is_backup(download.getvalue())
    assert str(restored(io.BytesIO(download.getvalue()), config)) == "2 models, 2 stored visits"


def test_systemd_s_password_does_not_follow_a_restore_to_another_broker(
    archive, config, tmp_path, monkeypatch
):
    (tmp_path / "edgeface.mqtt-password").write_text("for the new broker")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    config.write_text("model: state/model.edgeface\nmqtt: {url: mqtt://new.local, username: door}")
    repacked(archive, {layout.MANIFEST: json.dumps({"format": 2, "secrets_left_out": []})})
    failing = Answer(status=Status("0", broker="failing"), present=[])
    monkeypatch.setattr("edgeface.backup.plan.ask", lambda *_: failing)
    with open_backup(archive) as backup:
        [plan] = plan_restore(backup, config).doors
    assert (plan.settings.mqtt.url, plan.settings.mqtt.username) == ("mqtt://broker.local", None)
    assert "mqtt.username" in plan.to_fill_in


@pytest.mark.parametrize(
    "damage", ["", "sorce: 1\n", "camera: {zone: [\n", "reset_s: soon\n", "---\nreset_s: 3\n"]
)
def test_a_restore_keeps_the_longer_retention_and_the_camera_and_says_so_first(
    edgeface, archive, config, damage
):
    ours = CONFIG.replace("max_age_days: 30", "max_age_days: 90, max_megabytes: 0.1")
    config.write_text(ours.replace("porch", "garage").replace("camera.local", "new.local") + damage)
    said = edgeface("restore", archive, "--config", config).stdout
    assert said.index("device: garage becomes porch") < said.index("Restored")
    settings = load_settings(config)
    assert (settings.visits.max_age_days, settings.visits.max_megabytes) == (90, 100)
    assert "hunter1@new.local" in settings.source and settings.mqtt.password == "hunter4"
    assert "hunter" not in said and "Complete" not in said
    assert ("are damaged" in said) == bool(damage)


def test_there_is_room_for_the_visits_of_both(config, tmp_path):
    config.write_text(CONFIG.replace("max_age_days: 30", "max_megabytes: 0.3"))
    save_backup(archive := tmp_path / "door.zip", board_parts(config))
    shutil.rmtree(folder := config.parent / "state/visits")
    Door(folder).visit(id="c", crops=15)
    restored(archive, config)
    door = Door(folder, max_megabytes=load_settings(config).visits.max_megabytes)
    door.restart()
    assert door.kept() == ["a", "b", "c"]


@pytest.mark.parametrize(
    "flip",
    [
        (b"days: 90", b"days: 9p"),
        (b"  max_age", b"\tmax_age"),
        (b"was", b"w\xe1s"),
        (b"hunter5", b"\x08"),
    ],
)
def test_one_bad_letter_in_the_settings_costs_neither_retention_nor_camera(archive, config, flip):
    Door(config.parent / "state/visits", device="porch", max_age_days=90).restart()
    ours = CONFIG.replace(
        "{enabled: true, max_age_days: 30}", "\n  enabled: true\n  max_age_days: 90"
    )
    config.write_bytes(f"# Zoë\n{ours}".encode().replace(*flip))
    restored(archive, config)
    settings = load_settings(config)
    assert settings.visits.max_age_days == 90 and "hunter1" in settings.source


def test_the_first_door_to_start_on_a_new_card_keeps_the_other_s_visits(config, tmp_path):
    back = "device: back\nmodel: state/model.edgeface\nvisits: {max_age_days: 90}"
    config.with_name("door-back.yaml").write_text(back)
    door = Door(config.parent / "state/visits", device="back", max_age_days=90)
    door.visit(id="c")
    save_backup(archive := tmp_path / "all.zip", board_parts(config))
    restored(archive, tmp_path / "new/config.yaml")
    porch = Door(tmp_path / "new/state/visits", device="porch", max_age_days=30)
    porch.clock.reboot(0, synchronized=True)
    porch.restart()
    porch.clock.run(40)
    porch.restart()
    assert "c" in porch.kept()


def test_a_door_that_refuses_the_settings_gets_no_visits_to_delete(archive, config, monkeypatch):
    shutil.rmtree(config.parent / "state/visits")
    refusing = Answer(status=Status("0", settings_error="It gives no picture."), present=[])
    with monkeypatch.context() as patch:
        patch.setattr("edgeface.backup.restore.ask", lambda *_: refusing)
        done = restored(archive, config)
    assert not done.visits and "restore again" in str(done)
    assert restored(archive, config).visits == 2


def test_a_restore_says_first_that_it_replaces_the_model(archive, config, household):
    def lines():
        with open_backup(archive) as backup:
            return plan_restore(backup, config).lines()

    assert lines() == []
    variant(household, config.parent / "state/model.edgeface", "Di")
    assert "model takes the place" in lines()[0]


def test_somebody_who_was_removed_comes_back_only_if_asked_for_by_name(edgeface, archive, config):
    def has_ada():
        there = edgeface("people", "--json", "--config", config).stdout
        assert ("Ada" in there) == ("a" in Door(config.parent / "state/visits").kept())
        return "Ada" in there

    edgeface("people", "remove", "Ada", "--config", config)
    refused = edgeface("restore", archive, "--config", config, check=False)
    assert "Ada was removed from this door" in refused.stderr and not has_ada()
    assert "stays out" in edgeface("restore", archive, "--config", config, "--keep-out").stdout
    assert not has_ada()
    assert "is back" in edgeface("restore", archive, "--config", config, "--yes").stdout
    assert has_ada()


def test_every_door_of_the_board_comes_back(edgeface, config, household, tmp_path):
    config.with_name("door-back.yaml").write_text("device: back\nmodel: state/model.edgeface")
    config.with_name("door-side.yaml").write_text("device: side\nmodel: side/model.edgeface")
    Door(config.parent / "side/visits").visit(id="s")
    side_id = variant(household, config.parent / "side/model.edgeface", "Di")
    (config.parent / "state/model.edgeface.previous").write_bytes(b"worn out")
    said = edgeface("backup", archive := tmp_path / "all.zip", "--config", config).stdout
    assert "of 3 doors, 2 models, 3 stored visits" in said and "previous is damaged" in said

    said = edgeface("restore", archive, "--config", fresh := tmp_path / "new/config.yaml").stdout
    assert "lacks model.edgeface.previous" in said and "--door side" in said
    back, side = (load_settings(fresh.with_name(f"door-{each}.yaml")) for each in ("back", "side"))
    assert (back.device, back.model) == ("back", load_settings(fresh).model)
    assert load_model(side.model).id == side_id and Door(side.visits_folder).kept() == ["s"]


@pytest.mark.parametrize(
    ("rest", "kept"),
    [
        ("/h264Preview_01_main", None),
        ("/Streaming/Channels/101", None),
        ("/cam/realmonitor?channel=1&subtype=0", None),
        ("/axis-media/media.amp", None),
        ("/mpeg/720p/media.amp", None),
        ("/flv?port=1935&app=bcs&stream=channel0_main.bcs", None),
        ("/cgi-bin/api.cgi?cmd=Snap&user=admin&password=main", "/cgi-bin/api.cgi"),
        ("/user=admin_password=tlJwpbo6_channel=1_stream=0.sdp", ""),
        ("/aB3dE9fGh2JkLm4N?enableSrtp", ""),
        ("/12345678", ""),
    ],
)
def test_a_camera_s_path_is_kept_unless_it_could_be_a_secret(rest, kept):
    address = public_address(f"rtsp://admin:hunter1@camera.local:554{rest}")
    assert address == f"rtsp://camera.local:554{rest if kept is None else kept}"


def test_a_killed_backup_or_restore_leaves_no_draft_for_the_next_to_find(archive, config, tmp_path):
    with killed_after(0) as died:
        save_backup(tmp_path / "next.zip", board_parts(config))
    assert died and list(tmp_path.glob(".*"))
    save_backup(archive, board_parts(config))
    whole = files(config.parent / "state")
    for steps in range(2, 40, 5):
        shutil.rmtree(config.parent / "state")
        with killed_after(steps):
            restored(archive, config)
        restored(archive, config)
        assert files(config.parent / "state") == whole
        assert [path for path in tmp_path.rglob(".*") if path.name != ".visit.json"] == []
