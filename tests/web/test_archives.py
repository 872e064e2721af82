"""The gallery's zip, and backups."""

import io
import json
import stat
import zipfile

import pytest

from edgeface.backup.create import board_parts, save_backup
from edgeface.errors import EdgefaceError
from edgeface.household.edits import Outdated
from edgeface.mqtt.connection import login
from edgeface.tasks import backups, gallery_zip
from lab.rig.mosquitto import wait_for
from tests.web.house import NEWCOMER, House, photos_of, upload


def entry(name, mode=stat.S_IFREG):
    made = zipfile.ZipInfo(name)
    made.external_attr, made.compress_type = mode << 16, zipfile.ZIP_DEFLATED
    return made


def zipped(entries):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in entries.items():
            archive.writestr(name, data)
    return content.getvalue()


def unpack(house, entries, damage=lambda content: content):
    """The files that would be learnt, each under its person's name."""
    (path := house.folder / "upload.zip").write_bytes(damage(zipped(entries)))
    return sorted(
        f"{edit.who.name}/{file.relative_to(top.parent)}"
        for edit in gallery_zip.unpack(house.config, path).edits
        for top in edit.files
        for file in (top, *top.rglob("*"))
        if file.is_file()
    )


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["Ada/1.jpg", "Ben/x/1.jpg"], None),
        (["Ada/1.jpg"], None),
        (["Ada/2026-01-01_1200/1.jpg", "Ada/2026-02-01_1200/1.jpg"], None),
        (["gallery/Person 1/1.jpg"], ["Person 1/1.jpg"]),
        (["Home/Ada/1.jpg", "__MACOSX/Home/Ada/._1.jpg", "Home/Ada/notes.txt"], ["Ada/1.jpg"]),
        (["Ada\\1.jpg", "ada/1.jpg", "loose.jpg"], ["Ada/1 (2).jpg", "Ada/1.jpg"]),
        (["Ada/1.jpg", "train/1.jpg", "Strangers/1.jpg"], ["Ada/1.jpg", "strangers/1.jpg"]),
    ],
)
def test_zips_as_people_make_them(house, names, expected):
    assert unpack(house, {name: name for name in names}) == (expected or names)


def test_a_name_that_macos_did_not_mark_as_utf_8(house):
    found = unpack(house, {"Zo__/1.jpg": "a"}, lambda data: data.replace(b"Zo__", "Zoë".encode()))
    assert found == ["Zoë/1.jpg"]


def test_an_import_is_one_change_that_passes_over_what_it_cannot_use(house, shared):
    people = {"Ada": photos_of(0), "Cy": photos_of(NEWCOMER), "Cyril": photos_of(1)}
    people |= {"Dee": [("cv.jpg", b"text")], "unnamed-07": photos_of(4)}
    archive = zipped({f"{who}/{name}": data for who, own in people.items() for name, data in own})
    client = house.move_in().start_page()
    assert "These look like Ben" in client.submit("import-gallery", files={"archive": archive})
    assert house.files() == {}
    done = client.press("Add them to Ben")
    assert "Imported 15 photos. Added: Cy." in done
    assert "Dee (no usable face)" in done and "unnamed-07 (not a name" in done
    assert house.known == ["Ada", "Ben", "Cy", "Zoë Müller"] and house.held() == []
    again = zipped({f"Cy/{name}": data for name, data in people["Cy"]})
    said = client.submit("import-gallery", files={"archive": again})
    assert "Nothing was added" in said and "and 2 more (the door has it already)" in said


def test_a_backup_is_not_taken_for_a_gallery(house):
    with pytest.raises(EdgefaceError, match="This is a backup"):
        unpack(house, {"edgeface-backup.json": "{}", "gallery/Ada/1.jpg": "", "visits/a/1.jpg": ""})


def test_a_restore_is_reported_once_the_door_has_found_its_model_again(house):
    client = house.move_in().plug_in().start_door().start_page()
    backup = client.get("backup").content
    house.model.unlink()
    wait_for(lambda: house.status().model_error)
    client.submit("check-backup", files={"archive": backup})
    said = client.press("Restore")
    assert "Restored 1 model" in said and "Model In use" in said


@pytest.mark.parametrize(
    ("name", "size_bytes", "cause"),
    [
        ("../out.jpg", 1, "leads out"),
        ("Ada/../../out.jpg", 1, "leads out"),
        ("Ada\\..\\..\\out.jpg", 1, "leads out"),
        ("{folder}/out.jpg", 1, "leads out"),
        (entry("Ada/link.jpg", stat.S_IFLNK), 1, "a link"),
        ("Ada/" * 12 + "1.jpg", 1, "nested"),
        ("Zoe/1.jpg", 1, "already has"),
        (entry("Ada/packed.jpg"), 60_000_000, "times its size"),
    ],
)
def test_a_bad_zip_is_refused_whole(house, name, size_bytes, cause):
    name = name.format(folder=house.folder) if isinstance(name, str) else name
    with pytest.raises(EdgefaceError, match=cause):
        unpack(house, {"Zoë/1.jpg": "fine", name: bytes(size_bytes)})
    assert not list(house.folder.rglob("out.jpg"))


@pytest.mark.parametrize("damage", [lambda z: z[:-30], lambda z: z.replace(b"second", b"SECOND")])
def test_a_damaged_zip_is_refused_whole(house, damage):
    with pytest.raises(EdgefaceError, match="damaged"):
        unpack(house, {"Ada/1.jpg": "first", "Ben/1.jpg": "second"}, damage)


def test_a_zip_of_too_many_files_is_refused_from_its_last_bytes(house):
    def claim_more(content):
        return content[:-14] + (30_000).to_bytes(2, "little") * 2 + content[-10:]

    with pytest.raises(EdgefaceError, match="over 20,000 files"):
        unpack(house, {"Ada/1.jpg": "a"}, claim_more)


def test_a_door_moves_to_a_new_card_without_its_secrets(house, household, tmp_path_factory):
    house.move_in(with_photos=True).config.write_text(
        "model: model.edgeface\ndevice: porch\nsource: rtsp://me:camera-secret@127.0.0.1:1/x\n"
        "mqtt: {url: 'mqtt://127.0.0.1:1', username: me, password: broker-secret}"
    )
    visit, client = house.store([b"crop"]), house.start_page()
    backup = client.get("backup")
    assert "attachment" in backup.headers["Content-Disposition"]
    screens = "", "settings", "camera", "setup?step=camera", "setup?step=broker"
    assert not any(b"-secret" in each.content for each in (backup, *map(client.get, screens)))
    with zipfile.ZipFile(io.BytesIO(client.get("export-gallery").content)) as exported:
        files = {name.removeprefix("gallery/"): exported.read(name) for name in exported.namelist()}
    assert files == house.files()

    with House(tmp_path_factory.mktemp("new"), household) as new:
        new.config.write_text("model: model.edgeface\nweb: {urls: ['https://home.test']}\nx: [")
        client = new.start_page()
        cut = client.submit("check-backup", files={"archive": backup.content[:-99]})
        assert "Nothing was changed" in cut
        asked = client.submit("check-backup", files={"archive": backup.content})
        assert "1 stored visit" in asked and "Added: Ada" in asked and not new.known
        assert "bad lines are dropped" in asked and "takes the place" not in asked
        assert "name: front-door becomes porch" in asked and "Broker password" in asked
        assert "Restored the settings" in client.press("Restore")
        assert (new.known, new.files()) == (house.known, house.files())
        assert new.history.visit(visit) and new.held() == []
        assert (new.settings.device, new.settings.web.urls) == ("porch", ("https://home.test",))
        assert new.settings.mqtt.username is None


def test_a_restore_asks_by_name_about_whoever_was_removed(house):
    client = house.move_in().start_page()
    backup = {"archive": client.get("backup").content}
    client.submit("remove", id="ben")
    assert "Bring back Ben" in client.submit("check-backup", files=backup)
    assert "Ben stays out" in client.press("Restore") and "Ben" not in house.known
    client.submit("check-backup", files=backup)
    assert "Ben is back" in client.press("Restore", option="ben") and "Ben" in house.known


def test_the_question_says_that_another_model_would_take_this_one_s_place(house, shared):
    client = house.move_in().start_page()
    backup = {"archive": client.get("backup").content}
    assert "takes the place" not in client.submit("check-backup", files=backup)
    client.submit("add-photos", name="Cy", files=upload(photos_of(NEWCOMER)))
    backup = {"archive": client.get("backup").content}
    house.move_in()
    assert "takes the place" in client.submit("check-backup", files=backup)


def test_a_backup_at_odds_with_the_door_s_edits_can_replace_them(house, shared):
    backup = house.folder / "backup.zip"
    save_backup(backup, board_parts(house.move_in().config))
    house.model.unlink()
    house.start_page().submit("add-photos", name="Ada", files=upload(photos_of(NEWCOMER)))
    shown = backups.preview(house.config, backup)
    assert "Ada is somebody else" in shown.conflict
    backups.restore_as_shown(house.config, backup, shown, [])
    assert house.known == ["Ada", "Ben", "Zoë Müller"]
    with pytest.raises(Outdated):
        backups.restore_as_shown(house.config, backup, shown, [])


@pytest.mark.parametrize("own", ["", "mqtt: {url: 'mqtt://127.0.0.1:2'}", "mqtt: ["])
@pytest.mark.parametrize(
    "theirs",
    [
        "{url: 'mqtt://127.0.0.1:1', username: me, password_file: web/password}",
        "{url: 'mqtt://me@127.0.0.1:1', password_file: web/password}",
        "{url: 'mqtt://me@127.0.0.1:1'}",  # which would get systemd's credential
    ],
)
def test_a_backup_cannot_send_a_password_to_another_broker(house, own, theirs):
    house.config.write_text(f"model: model.edgeface\n{own}")
    manifest = json.dumps({"format": 2, "secrets_left_out": []})
    content = zipped({"edgeface-backup.json": manifest, "config.yaml": f"mqtt: {theirs}"})
    (backup := house.folder / "backup.zip").write_bytes(content)
    backups.restore_as_shown(house.config, backup, backups.preview(house.config, backup), [])
    assert house.settings.mqtt.url and login(house.settings.mqtt) == (None, None)
