"""Training on photos as people keep them, with real faces and the sface recipe."""

import shutil

import numpy as np
import PIL.Image
import pytest

from edgeface.errors import EdgefaceError
from edgeface.gallery.cache import gallery_cache
from edgeface.gallery.extract import pictures, shots_in
from edgeface.media.frame import Frame
from edgeface.model.identify import identify
from edgeface.model.pipeline import Pipeline
from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from lab.rig import scenes
from tests.gallery.homes import ADA, BEN, GUEST, OTHER_GUEST, THIRD_GUEST
from tests.media import files as media


def features(pipeline, path):
    return [each.variants[0] for shot in shots_in(pipeline, path, 0) for each in shot.sightings]


@pytest.fixture(scope="module")
def clean(pipeline, tmp_path_factory):
    media.photo().save(path := tmp_path_factory.mktemp("clean") / "a.png")
    return features(pipeline, path)[0]


FORMS = {
    "phone.HEIC": lambda photo: photo,
    "chat.webp": lambda photo: photo,
    "print.jpg": lambda photo: photo.convert("CMYK"),
    "grey.jpg": lambda photo: photo.convert("L"),
    "alpha.png": lambda photo: photo.convert("RGBA"),
    "16-bit.png": lambda photo: PIL.Image.fromarray(np.uint16(photo.convert("L")) * 257),
    "48-megapixel.jpg": lambda photo: photo.resize((1500, 1800)).resize((6400, 7680), 0),
    "selfie.jpg": lambda photo: photo.crop((28, 35, 122, 150)).resize((1500, 1835)),
    "far-away.jpg": lambda photo: photo.resize((450, 540)).crop((-3000, -600, 1000, 2400)),
    "tag-lost-90.png": lambda photo: photo.rotate(90, expand=True),
    "tag-lost-180.png": lambda photo: photo.rotate(180),
    "tag-lost-270.png": lambda photo: photo.rotate(270, expand=True),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_of_a_photo_gives_the_clean_one_s_face(pipeline, clean, tmp_path, name):
    FORMS[name](media.photo()).save(tmp_path / name)
    (found,) = features(pipeline, tmp_path / name)
    assert found @ clean > 0.85  # other photos of the same person reach about 0.65


def test_a_sideways_video_gives_the_clean_photo_s_face(pipeline, clean, tmp_path):
    sideways = ("-vf", "transpose=clock", "-c:v", "libx264", "-pix_fmt", "yuv420p")
    found = features(
        pipeline, media.write_video(tmp_path / "a.MOV", [media.photo()] * 3, *sideways)
    )
    assert list(np.array(found) @ clean > 0.85) == [True] * 3


def test_identify_turns_a_sideways_photo_and_keeps_its_coordinates(home):
    home.enroll("Ada", ADA)
    home.train()
    upright = scenes.scene((scenes.portrait(ADA), 150))
    x, y, width, height = map(round, identify(home.model, Frame.of_image(upright))[0].box)
    mask = np.zeros(upright.shape[:2])
    mask[y : y + height, x : x + width] = 1
    for quarters in (1, 2, 3):
        face = identify(home.model, Frame.of_image(np.rot90(upright, quarters).copy()))[0]
        ys, xs = np.rot90(mask, quarters).nonzero()
        assert face.person.name == "Ada"
        assert face.box == pytest.approx((xs.min(), ys.min(), np.ptp(xs), np.ptp(ys)), abs=3)


def test_a_long_video_is_sampled_thinly_and_one_too_long_is_refused(tmp_path):
    def grey(seconds, fps):
        source = f"color=gray:size=32x32:rate={fps}:duration={seconds}"
        media.ffmpeg("-f", "lavfi", "-i", source, "-c:v", "mjpeg", tmp_path / "a.avi")
        return tmp_path / "a.avi"

    assert len(list(pictures(grey(10, 30)))) == 50
    assert 300 < len(list(pictures(grey(600, 5)))) < 450
    with pytest.raises(EdgefaceError, match="longer than 10 minutes"):
        next(pictures(grey(601, 1)))


def test_a_damaged_frame_does_not_cost_the_video(tmp_path):
    path = media.write_video(tmp_path / "a.avi", [media.photo()] * 3, "-c:v", "mjpeg")
    head, _, tail = path.read_bytes().rpartition(b"\xff\xd8")
    path.write_bytes(head + b"\0\0" + tail)
    assert [frame.image().shape for frame in pictures(path)] == [(240, 192, 3)] * 2


def test_each_unusable_file_is_listed_and_changes_nothing(home):
    home.enroll("Ada", ADA)
    home.train()
    before = home.model.scorer.verifier.templates
    home.add("Ada/room.jpg", PIL.Image.fromarray(scenes.empty_room()))
    home.add("Ada/dot.png", PIL.Image.new("RGB", (1, 1)))
    home.add("Ada/line.png", PIL.Image.new("RGB", (1, 5000)))
    home.add("Ada/tiny.png", media.photo(ADA, 3).reduce(5))
    home.add("Ada/half.jpg", media.photo(ADA, 4))
    (home.root / "Ada/half.jpg").write_bytes((home.root / "Ada/half.jpg").read_bytes()[:2000])
    (home.root / "Ada/text.mov").write_text("no video")
    shutil.copy(home.root / "Ada/1.png", home.root / "Ada/copy of 1.png")
    assert home.train() == (3,)
    assert (home.model.scorer.verifier.templates == before).all()
    assert home.skipped.pop("Ada/line.png").startswith(("no face", "unusable face"))
    assert home.skipped == {
        "Ada/room.jpg": "no face found",
        "Ada/dot.png": "no face found",
        "Ada/tiny.png": "unusable face: too small",
        "Ada/half.jpg": "is damaged or cut short. Copy or export it again",
        "Ada/text.mov": "is damaged or is not a video",
        "Ada/copy of 1.png": "a duplicate of Ada/1.png",
    }


def test_one_member_with_one_photo_is_not_everybody(home):
    home.enroll("Ada", ADA, count=1)
    home.train()
    assert home.sees(ADA) == "Ada"
    assert "Ada" not in {home.sees(person) for person in range(1, 16)}


def test_one_group_photo_serves_each_member_in_it(home):
    for name, person in (("Ada", ADA), ("Ben", BEN)):
        home.enroll(name, person, count=1)
        home.add(f"{name}/all.png", media.group(GUEST, ADA, BEN, number=3))
    assert home.train() == (2, 2)
    assert (home.skipped, home.misfiled) == ({}, {})
    assert [home.sees(person, 3) for person in (ADA, BEN, GUEST)] == ["Ada", "Ben", "stranger"]


def test_the_member_may_be_the_smaller_face(home):
    home.enroll("Ada", ADA, count=2)
    scene = scenes.scene((scenes.portrait(GUEST), 200, 2.0), (scenes.portrait(ADA, 3), 500, 0.8))
    home.add("Ada/behind.png", PIL.Image.fromarray(scene[..., ::-1]))
    assert home.train() == (3,)
    assert home.sees(GUEST) == "stranger"


def test_a_face_cut_off_by_the_edge_does_not_spoil_somebodys_only_photo(home):
    scene = scenes.scene((scenes.portrait(ADA, 0), 320, 1.5), (scenes.portrait(GUEST), 40, 1.2))
    home.add("Ada/only.png", PIL.Image.fromarray(scene[..., ::-1]))
    assert home.train() == (1,)
    assert (home.sees(ADA), home.sees(GUEST)) == ("Ada", "stranger")


def test_a_group_photo_without_the_member_is_skipped(home):
    home.enroll("Ada", ADA, count=2)
    home.add("Ada/friends.png", media.group(GUEST, OTHER_GUEST))
    assert home.train() == (2,)
    assert "several faces" in home.skipped["Ada/friends.png"]


def test_a_portrait_of_a_friend_among_group_photos_is_asked_about(home):
    for number, guest in enumerate((GUEST, OTHER_GUEST, THIRD_GUEST)):
        home.add(f"Ada/{number}.png", media.group(guest, ADA, number=number))
    assert home.train() == (3,)
    home.add("Ada/friend.png", media.photo(GUEST, 4))
    with pytest.raises(EdgefaceError, match=r"friend\.png: the pictures show two people"):
        home.train()
    home.add("Ada/alone.png", media.photo(ADA, 4))
    assert home.train() == (4,)
    assert list(home.misfiled) == ["Ada/friend.png"]
    assert (home.sees(ADA), home.sees(GUEST)) == ("Ada", "stranger")


def test_a_couple_who_are_always_together_cannot_be_told_apart(home):
    for number in range(2):
        home.add(f"Ada/{number}.png", media.group(BEN, ADA, number=number))
    with pytest.raises(EdgefaceError, match=r"(?s)Ada has no usable face.*0\.png: several faces"):
        home.train()


def test_misfiled_photos_are_left_out_even_if_they_are_half_the_folder(home):
    home.enroll("Ada", ADA)
    home.enroll("Ben", BEN)
    for name, person in (("ben", BEN), ("guest", GUEST), ("other", OTHER_GUEST)):
        home.add(f"Ada/{name}.png", media.photo(person, 4))
    assert home.train() == (3, 3)
    unlike = "does not look like the other photos in this folder; left out"
    assert home.misfiled == {
        "Ada/ben.png": "looks like Ben; left out",
        "Ada/guest.png": unlike,
        "Ada/other.png": unlike,
    }
    assert [home.sees(person, 4) for person in (ADA, BEN, GUEST)] == ["Ada", "Ben", "stranger"]


def test_a_stray_copy_does_not_discredit_its_original(home):
    home.enroll("Ada", ADA, count=1)
    home.enroll("Ben", BEN)
    shutil.copy(home.root / "Ben/0.png", home.root / "Ada/copy.png")
    assert home.train() == (1, 3)
    assert home.misfiled == {"Ada/copy.png": "looks like Ben; left out"}


def test_a_video_of_somebody_else_does_not_outvote_the_photos(home):
    home.enroll("Ada", ADA, count=2)
    media.write_video(home.root / "Ada/party.mp4", [media.photo(GUEST, n) for n in range(6)])
    assert home.train() == (2,)
    assert list(home.misfiled) == ["Ada/party.mp4"]
    assert (home.sees(ADA), home.sees(GUEST)) == ("Ada", "stranger")


def test_a_folder_of_two_people_in_equal_parts_is_not_guessed_at(home):
    home.enroll("Ada/a", ADA, count=2)
    home.enroll("Ada/b", GUEST, count=2)
    with pytest.raises(EdgefaceError, match="different people equally often"):
        home.train()


@pytest.mark.parametrize("count", [1, 2])
def test_one_mistaken_enrollment_does_not_take_over_a_name(home, count):
    home.enroll("Ada", ADA, count=count)
    home.enroll("Ada/enrolled", GUEST, count=8)
    with pytest.raises(EdgefaceError, match="different people"):
        home.train()


def test_a_live_photo_is_not_tested_against_itself(home):
    home.add("Ada/IMG_1.HEIC", media.photo())
    media.write_video(home.root / "Ada/IMG_1.MOV", [media.photo()] * 2)
    home.train()
    (expected,) = home.training.review.people
    assert (expected.recordings, expected.tested, home.sees(ADA)) == (1, 0, "Ada")


def test_a_photo_moved_to_strangers_is_rejected_and_pointed_out(home):
    home.enroll("Ada", ADA)
    home.train()
    assert home.sees(ADA, 5) == "Ada"
    home.add("strangers/not me.png", media.photo(ADA, 5))
    home.add("strangers/post.png", media.photo(GUEST))
    home.add("strangers/post again.png", media.photo(GUEST))
    home.train()
    assert home.sees(ADA, 5) == "stranger"
    assert home.sees(ADA, 0) != "stranger"
    assert list(home.misfiled) == ["strangers/not me.png"]
    assert "looks like Ada" in home.misfiled["strangers/not me.png"]
    assert home.training.strangers == 2


def test_people_who_cannot_be_separated_are_named_as_a_pair(home):
    for number in range(6):
        home.add(f"{('Ada', 'Twin')[number % 2]}/{number}.png", media.photo(ADA, number))
    home.enroll("Ben", BEN)
    home.train()
    assert [(a.name, b.name) for a, b in home.training.review.confusable] == [("Ada", "Twin")]
    assert (home.sees(ADA, 7), home.sees(BEN)) == ("unsure", "Ben")


def test_only_new_photos_are_worked_on_and_removed_ones_are_forgotten(home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    embedded, original = [], Pipeline.features
    monkeypatch.setattr(Pipeline, "features", lambda *a: embedded.append(1) or original(*a))

    def train_again():
        embedded.clear()
        return home.train(), len(embedded), len(list(tmp_path.glob("cache/**/*.npz")))

    home.enroll("Ada", ADA)
    assert train_again() == ((3,), 3, 3)
    templates = home.model.scorer.verifier.templates
    assert train_again() == ((3,), 0, 3)
    assert (home.model.scorer.verifier.templates == templates).all()
    home.add("Ada/new.png", media.photo(ADA, 3))
    (home.root / "Ada").rename(home.root / "Ada L")
    assert train_again() == ((4,), 1, 4)
    home.add("Ada L/0.png", media.photo(ADA, 4))
    (home.root / "Ada L/1.png").unlink()
    assert train_again() == ((3,), 1, 3)
    entry = next(tmp_path.glob("cache/**/*.npz"))
    assert entry.stat().st_mode & 0o077 == 0
    entry.rename(entry.with_stem(f"{entry.stem[:-12]}oldercode"))
    assert train_again() == ((3,), 1, 3)
    entry.write_bytes(entry.read_bytes()[:100])
    assert train_again() == ((3,), 1, 3)


def test_the_cache_of_a_deleted_gallery_is_erased(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    galleries = [tmp_path / name for name in ("deleted", "kept", "trained")]
    caches = [gallery.mkdir() or gallery_cache(gallery) for gallery in galleries]
    galleries[0].rmdir()
    assert gallery_cache(galleries[2]) == caches[2]
    assert [cache.exists() for cache in caches] == [False, True, True]


def test_training_works_where_no_cache_can_be_written(home, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    home.enroll("Ada", ADA, count=1)
    assert home.train() == (1,)


def test_dct_also_turns_a_sideways_photo(tmp_path):
    dct = pipeline_for(recipe_named("dct"))
    media.photo().save(tmp_path / "upright.png")
    media.photo().rotate(90, expand=True).save(tmp_path / "sideways.png")
    upright, turned = (features(dct, tmp_path / name) for name in ("upright.png", "sideways.png"))
    assert turned[0] @ upright[0] > 0.99  # a turned picture is interpolated a little differently


def test_dct_does_not_take_a_vague_likeness_in_a_group_for_the_member(home):
    home.pipeline = pipeline_for(recipe_named("dct"))
    home.enroll("Ada", 5)
    home.add("Ada/friends.png", media.group(9, 13, number=3))
    home.train()
    assert "several faces" in home.skipped["Ada/friends.png"]
