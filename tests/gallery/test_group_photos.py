"""Which face is the folder's person, judged from the whole gallery. Real faces, with sface."""

from pathlib import Path

import numpy as np
import PIL.Image
import PIL.ImageEnhance
import PIL.ImageOps
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.gallery.collect import collect
from edgeface.gallery.extract import Shot, Sighting
from edgeface.gallery.reader import Take
from edgeface.model.person import Person
from edgeface.training.train import NoUsableFace
from edgeface.vision.embedders import EMBEDDERS
from edgeface.vision.features import unit
from lab.rig import scenes
from tests.gallery.homes import ADA, BEN, GUEST
from tests.media import files as media


def together(near, far, number, scale=0.5):
    placed = (
        (scenes.portrait(near, number), 320, 1.8),
        (scenes.portrait(far, number), 530, 1.8 * scale),
    )
    return PIL.Image.fromarray(scenes.scene(*placed)[..., ::-1])


@pytest.mark.parametrize("scale", [0.5, 0.3])
def test_the_adult_who_holds_a_child_never_gets_its_name(home, scale):
    for number in range(3):
        home.add(f"Ada/held {number}.png", together(GUEST, ADA, number, scale))
    with pytest.raises(NoUsableFace, match=r"held \d.png: .* One photo of Ada alone .*: crop"):
        home.train()
    home.add("Ada/alone.png", media.photo(ADA, 4))
    assert home.train() == (4,)
    assert (home.sees(ADA), home.sees(GUEST), home.misfiled) == ("Ada", "stranger", {})


def test_size_does_not_decide_somebodys_only_photo(home):
    home.add("Ada/held.png", together(GUEST, ADA, 0))
    with pytest.raises(NoUsableFace):
        home.train()
    home.enroll("Guest", GUEST, count=1)
    assert home.train() == (1, 1)
    assert (home.sees(ADA), home.sees(GUEST)) == ("Ada", "Guest")


def test_a_face_that_cannot_be_made_out_may_be_the_one(home):
    turned_down = PIL.ImageEnhance.Brightness(media.photo(ADA, 1)).enhance(0.09)
    home.add("Ada/dark.png", PIL.Image.fromarray(np.hstack([media.photo(GUEST), turned_down])))
    with pytest.raises(NoUsableFace, match="take one"):
        home.train()


def test_frames_in_which_only_the_adult_shows_are_no_portraits(home):
    alone = media.group(GUEST, GUEST, number=1)
    alone.paste("grey", (150, 0, 300, 180))
    frames = [
        each.resize((192, 115)).crop((0, -62, 192, 178))
        for each in (media.group(GUEST, ADA, number=1), alone)
    ]
    (home.root / "Ada").mkdir(parents=True)
    media.write_video(home.root / "Ada/held.mp4", frames * 2)
    with pytest.raises(NoUsableFace, match="nothing tells which is Ada"):
        home.train()


EDITS = {
    "brighter": lambda photo: PIL.ImageEnhance.Brightness(photo).enhance(1.15),
    "grey": PIL.ImageOps.grayscale,
    "mirrored": PIL.ImageOps.mirror,
    "smaller": lambda photo: photo.resize((100, 120)),
    "cropped": lambda photo: photo.crop((8, 10, 145, 175)),
}


def test_edited_copies_are_one_recording(home):
    home.enroll("Ada", ADA, count=1)
    for name, edit in EDITS.items():
        home.add(f"Ada/{name}.jpg", edit(media.photo(ADA, 0)))
    home.enroll("Ben", BEN)
    home.train()
    ada, ben = home.training.review.people
    assert (ada.recordings, ada.tested, ben.recordings) == (1, 0, 3)
    assert ada.advice.startswith("untested")


# From here on the faces are made up: a letter is a person, and a string is a photo.
def face(who, seed):
    own, noise = (
        np.random.default_rng(each).normal(size=128) for each in (ord(who), [seed, ord(who)])
    )
    return unit(own + 0.6 * noise).astype(np.float32)


def learnt(photos, folders=None, known=""):
    """Whom each folder learns. Unless told otherwise, a photo is filed under each capital in it."""
    shots = [
        Shot(
            Path(str(n)),
            0.0,
            [Sighting(True, 1.0, None, face(who, n)[None]) for who in people],
            fingerprint=1,
            digest=f"d{n}",
        )
        for n, people in enumerate(photos)
    ]
    folders = folders or {
        who: [n for n, people in enumerate(photos) if who in people]
        for who in sorted(filter(str.isupper, set("".join(photos))))
    }
    takes = {
        Person(who, who): [Take(shots[n].file, [shots[n]]) for n in own]
        for who, own in folders.items()
    }
    vectors = {Person(who, who): np.array([face(who, 100), face(who, 101)]) for who in known}
    found = collect(EMBEDDERS["sface"], takes, [], vectors)
    labels = {
        id(s.variants): who
        for shot, people in zip(shots, photos, strict=True)
        for s, who in zip(shot.sightings, people, strict=True)
    }
    for person, own in found.samples.members.items():
        assert all(sample.digest == f"d{sample.file}" for sample in own)
        assert (person in found.unsettled) == (not own)
    return {
        p.id: "".join(labels[id(s.variants)] for s in own)
        for p, own in found.samples.members.items()
    }


def test_a_family_filed_as_photographed_is_settled_one_by_one():
    assert learnt(["A", "AB", "BAC", "ABCD"]) == {"A": "AAAA", "B": "BBB", "C": "CC", "D": "D"}


def test_the_face_that_is_in_every_photo_is_the_one():
    assert learnt(["bA", "bA", "cA"]) == {"A": "AAA"}


def test_two_who_are_always_together_wait_for_a_portrait_of_either():
    assert learnt(["AB"] * 5) == {"A": "", "B": ""}
    assert learnt(["AB"] * 5 + ["B"]) == {"A": "A" * 5, "B": "B" * 6}


def test_a_portrait_outweighs_photos_of_others():
    assert learnt(["A", "bc", "bc", "bc"], {"A": range(4)}) == {"A": "A"}


def test_a_photo_in_which_the_member_was_missed_does_not_give_their_name_away():
    photos = ["AB", "AB", "AB", "B", "B", "B"]
    assert learnt(photos, {"A": [0, 1, 2, 3], "B": [4, 5]}) == {"A": "AAA", "B": "BB"}
    assert learnt(photos[:4], {"A": range(4), "B": range(4)}) == {"A": "", "B": ""}


def test_people_who_were_learnt_earlier_help_to_pick_faces():
    assert learnt(["BA"], {"A": [0]}) == {"A": ""}
    assert learnt(["BA"], {"A": [0]}, known="B") == {"A": "A"}
    assert learnt(["bcA", "bc", "bc"], {"A": range(3)}, known="A") == {"A": "A"}
    assert learnt(["B"], {"A": [0]}, known="B") == {"A": "B"}  # a portrait is the caller's to doubt


@settings(max_examples=60)
@given(
    st.lists(
        st.lists(st.sampled_from("ABCDxy"), min_size=1, unique=True).map("".join),
        min_size=1,
        max_size=8,
    )
)
def test_photos_filed_under_everybody_in_them_never_teach_a_wrong_face(photos):
    for who, faces in learnt(photos).items():
        assert set(faces) <= {who}
        assert faces or who not in photos
