"""`edgeface sort` on real faces, from the heap to a model."""

import io
import re
import shutil
import zipfile
from urllib.parse import unquote

import numpy as np
import PIL.Image
import pytest

from edgeface.errors import EdgefaceError
from edgeface.gallery.extract import shots_in
from edgeface.gallery.folders import scan_gallery
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from edgeface.sorting.album import scan_album
from edgeface.sorting.faces import find_faces
from edgeface.sorting.folder import SortedFolder
from edgeface.sorting.groups import group_faces
from tests import terminal
from tests.media import files as media

ADA, BEN, AUNT, PASSER_BY = 0, 1, 4, 5
PHOTOS = {
    "2023/IMG_1.jpg": (ADA, BEN),
    "2024/IMG_1.jpg": (AUNT, ADA),
    "<b>a #1 50%.HEIC": (BEN, ADA, AUNT),
    "party.png": (PASSER_BY, ADA, BEN),
}


@pytest.fixture
def weights(shared, monkeypatch):
    monkeypatch.setenv("EDGEFACE_WEIGHTS", str(shared / "weights"))


@pytest.fixture
def pipeline(weights):
    return pipeline_for(recipe_named("sface"))


@pytest.fixture
def heap(tmp_path, weights):
    for number, (name, people) in enumerate(PHOTOS.items()):
        (path := tmp_path / "heap" / name).parent.mkdir(parents=True, exist_ok=True)
        media.group(*people, number=number).save(path)
    return tmp_path / "heap"


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def counts(root):
    return {each.name: len(list(each.iterdir())) for each in root.glob("[!.]*") if each.is_dir()}


def test_from_a_heap_to_a_model_with_known_strangers(edgeface, heap, tmp_path):
    shutil.copy(heap / "party.png", heap / "2024/party.png")
    (heap / "broken.jpg").write_text("no photo")
    before, gallery, model = contents(heap), tmp_path / "gallery", tmp_path / "home.edgeface"
    done = edgeface("sort", heap, "-o", gallery, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert not re.findall("sklearn|scipy|matplotlib", done.stderr)
    assert "broken.jpg: is damaged" in done.stdout
    assert counts(gallery) == {"unnamed-01": 4, "unnamed-02": 3, "unnamed-03": 2, "_others": 1}
    assert next(gallery.glob("_others/*.jpg")).name.startswith("party.png")
    assert contents(heap) == before
    assert {path.stat().st_mode & 0o077 for path in gallery.glob("[!.]*/*")} == {0}
    assert sum(map(len, contents(gallery / ".edgeface-sort").values())) < 100  # no face is left
    sheet = (gallery / "contact-sheet.html").read_text()
    links = {gallery / unquote(link) for link in re.findall(r'src="(.*?)"', sheet)}
    assert links == set(gallery.glob("*/*.jpg"))

    assert "Rename each member's" in edgeface("train", gallery, "-o", model, check=False).stderr
    (gallery / "unnamed-01").rename(gallery / "Ada")
    (gallery / "unnamed-02").rename(gallery / "Ben")
    assert "with --strangers" in edgeface("sort", heap, "-o", gallery).stdout
    status, said = terminal.run(["train", gallery, "-o", model], "y", {})
    assert (status, "Known strangers: 1" in said) == (0, True)
    assert counts(gallery) == {"Ada": 4, "Ben": 3, "strangers": 1, "_others": 1}
    media.group(ADA, number=5).save(tmp_path / "ada.png")
    assert ": Ada (" in edgeface("identify", model, tmp_path / "ada.png").stdout

    again = ["sort", heap, "-o", tmp_path / "again", "--model", model]
    assert "keep them? [" not in terminal.run(again, "y", {})[1]  # nobody has seen the groups yet
    edgeface(*again, "--strangers")
    assert counts(tmp_path / "again") == counts(gallery)


def test_a_folder_with_anything_else_in_it_is_left_alone(heap, pipeline, tmp_path):
    album = scan_album([heap / "2023"])
    with pytest.raises(EdgefaceError, match="is not empty"), SortedFolder(heap, album).opened():
        pass
    with (folder := SortedFolder(tmp_path / "out", album)).opened():
        with pytest.raises(EdgefaceError, match="Another"), folder.opened():
            pass
        folder.write(group_faces(find_faces(album, pipeline, folder.faces).appearances))
    for photos in (heap, heap / "2024"):  # whose one photo has the same name
        other = SortedFolder(tmp_path / "out", scan_album([photos]))
        with pytest.raises(EdgefaceError, match="faces of other photos"), other.opened():
            pass
    assert counts(tmp_path / "out") == {"_others": 2}


def test_it_goes_on_where_it_was_stopped(heap, pipeline, tmp_path, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    album = scan_album([heap])
    folder = SortedFolder(tmp_path / "out", album)
    with pytest.raises(KeyboardInterrupt), folder.opened():
        find_faces(scan_album([heap / "2023", heap / "2024"]), pipeline, folder.faces)
        stop()
    next(folder.faces.glob("*.jpg")).write_bytes(b"")  # as a power cut leaves it
    embedded, features = [], Pipeline.features
    monkeypatch.setattr(Pipeline, "features", lambda *a: embedded.append(1) or features(*a))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), folder.opened():
        patch.setattr("pathlib.Path.rename", stop)
        folder.write(group_faces(find_faces(album, pipeline, folder.faces).appearances))
    assert len(embedded) == 10 - 2
    with folder.opened() as is_sorted:
        assert is_sorted
    assert sorted(counts(folder.root).values()) == [1, 2, 3, 4]


def test_a_zip_with_a_video_a_live_photo_and_a_damaged_file(pipeline, tmp_path):
    media.photo(ADA, 0).save(still := io.BytesIO(), "JPEG")
    frames = [media.photo(BEN, number) for number in range(4)]
    video = media.write_video(tmp_path / "a.mp4", frames, fps=2).read_bytes()
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("../../IMG_1.JPG", still.getvalue())
        archive.writestr("bad.jpg", "will be changed")
        archive.writestr("clip.mp4", video)
        archive.writestr("live.JPG", "no photo")
        archive.writestr("live.MOV", video + b"\0" * 8)
    path.write_bytes(path.read_bytes().replace(b"will be", b"is now "))
    found = find_faces(scan_album([path]), pipeline, tmp_path / "work")
    assert [(a.file.name, len(a.crops)) for a in found.appearances] == [
        ("IMG_1.JPG", 1),
        ("clip.mp4", 3),
    ]
    assert {note.path.name: note.reason for note in found.skipped} == {
        "bad.jpg": "is damaged in its archive. Download that again",
        "live.JPG": "is damaged or is not a photo",
    }
    assert [group.photos for group in group_faces(found.appearances).groups] == [1]
    assert not list(tmp_path.glob("work/*/*"))

    shutil.copytree(tmp_path / "work", tmp_path / "gallery/Ada")
    (recordings,) = scan_gallery(tmp_path / "gallery").members.values()
    assert [len(each.files) for each in recordings] == [1, 3]


def test_a_crop_shows_one_face_even_when_two_are_cheek_to_cheek(pipeline, tmp_path):
    halves = np.asarray(media.photo(ADA))[:, :122], np.asarray(media.photo(BEN))[:, 28:]
    PIL.Image.fromarray(np.hstack(halves)).save(tmp_path / "a.png")
    found = find_faces(scan_album([tmp_path / "a.png"]), pipeline, tmp_path / "work").appearances
    assert len(found) == 2
    for each in found:
        ((face,),) = (shot.sightings for shot in shots_in(pipeline, each.crops[0], 0))
        assert face.variants[0] @ each.features > 0.9


def test_faces_of_60_pixels_are_found_in_a_photo_of_12_megapixels(pipeline, tmp_path):
    photo = PIL.Image.new("RGB", (4000, 3000), "grey")
    for person, corner in enumerate([(300, 300), (1955, 1445), (3500, 2500)]):
        photo.paste(media.photo(person).resize((90, 108)), corner)
    photo.save(tmp_path / "far.jpg")
    found = find_faces(scan_album([tmp_path / "far.jpg"]), pipeline, tmp_path / "work")
    assert [each.features is not None for each in found.appearances] == [True] * 3
