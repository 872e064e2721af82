"""Which files of an export are looked at. No picture is opened here."""

import os
import zipfile

import pytest

from edgeface.errors import EdgefaceError
from edgeface.sorting.album import scan_album
from tests.gallery.test_gallery import make

EXPORTS = {
    "google": (
        ["Takeout/Google Photos/2024/a-edited.jpg", "Takeout/Google Photos/2024/a.jpg"],
        [
            "Takeout/Google Photos/2024/a.jpg.supplemental-metadata.json",
            "Takeout/Google Photos/2024/a.MP",
            "Takeout/archive_browser.html",
        ],
    ),
    "apple": (["IMG_1.HEIC", "IMG_1.MOV"], ["IMG_1.AAE", "._IMG_1.HEIC", "__MACOSX/IMG_1.HEIC"]),
    "apple's library": (
        ["Photos.photoslibrary/originals/A/1.heic"],
        ["Photos.photoslibrary/resources/derivatives/A/1_1_105_c.jpeg"],
    ),
    "immich": (
        ["upload/ab/cd/1.jpg"],
        ["upload/ab/cd/1.jpg.xmp", "thumbs/ab/1-preview.jpeg", "encoded-video/ab/2.mp4"],
    ),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("export", EXPORTS)
def test_of_an_export_only_the_originals_are_read(tmp_path, export, zipped):
    originals, rest = EXPORTS[export]
    if zipped:
        with zipfile.ZipFile(root := tmp_path / "export.ZIP", "w") as archive:
            for name in originals + rest:
                archive.writestr(name, "")
    else:
        root = make(tmp_path, *originals, *rest)
    album = scan_album([tmp_path])
    assert [str(each.path.relative_to(root)) for each in album.files] == originals
    assert [each.beside_a_photo for each in album.files] == [n[-3:] == "MOV" for n in originals]
    assert album.skipped == []


def test_everything_else_gets_a_reason_and_no_link_leads_in_a_circle(tmp_path):
    make(tmp_path, "a/1.jpg", "raw.dng", ".2.heic.icloud", "cut.zip", "takeout.tgz")
    make(tmp_path, "sorted before/.edgeface-sort/sorted", "sorted before/Ada/crop.jpg")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "gone.jpg").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.jpg")
    album = scan_album([tmp_path])
    assert [each.path.name for each in album.files] == ["1.jpg"]
    assert {note.path.name: note.reason.split()[-1] for note in album.skipped} == {
        "raw.dng": "reads",
        "pipe.jpg": "reads",
        ".2.heic.icloud": "it",
        "cut.zip": "again",
        "takeout.tgz": "first",
        "gone.jpg": "gone",
    }


def test_too_many_photos_and_none_are_refused(tmp_path):
    with pytest.raises(EdgefaceError, match="does not exist"):
        scan_album([tmp_path / "missing"])
    with pytest.raises(EdgefaceError, match=r"has no photos.*must be unpacked"):
        scan_album([make(tmp_path, "takeout.tgz")])
    assert len(scan_album([make(tmp_path, "1.jpg", "2.jpg")], max_files=2).files) == 2
    with pytest.raises(EdgefaceError, match="more than the limit of 2 photos"):
        scan_album([make(tmp_path, "3.mp4")], max_files=2)


def test_a_zip_of_too_many_files_is_refused_before_its_table_is_read(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        for number in range(4):
            archive.writestr(f"{number}.jpg", "")
    monkeypatch.setattr("edgeface.sorting.album.MAX_ENTRIES", 3)
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(EdgefaceError, match="has over 3 files"):
        scan_album([path])
