"""Real prints, screens and faces, through the real networks."""

import json
import shutil

import cv2
import numpy as np
import pytest

from edgeface.demo.clip import write_mjpeg
from edgeface.door.door import Door
from edgeface.door.empty_scene import EmptyScene
from edgeface.media.frame import Frame
from edgeface.media.types import Box
from edgeface.vision.colour import is_monochrome
from edgeface.vision.face import Face
from edgeface.vision.falloff import Falloff
from edgeface.vision.pinned import NETWORKS
from edgeface.vision.relight import grey_and_lit_all_round
from lab.lights import AS_FILMED, BLACK_FRAME, LIGHTS, MONOCHROME, darker_outwards, grey, jpeg
from lab.rig.scenes import portrait, scene
from lab.visits import (
    FPS,
    Shot,
    empty_scene,
    household,
    pipeline,
    pointing,
    read,
    swaying,
    told,
    watch,
)


@pytest.fixture(scope="module")
def gallery(shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("liveness") / "gallery"
    (folder / "Ada").mkdir(parents=True)
    for name in ("live.jpg", "screen.jpg"):
        shutil.copyfile(shared / "liveness" / name, folder / "Ada" / name)
    return folder


@pytest.fixture(scope="module")
def model(gallery, shared, edgeface):
    path = gallery.with_name("model")
    edgeface("train", gallery, "-o", path, env={"EDGEFACE_WEIGHTS": str(shared / "weights")})
    return path


def clip(shared, path, *names):
    photos = [cv2.imread(str(shared / f"liveness/{name}.jpg")) for name in names]
    write_mjpeg(path, (np.roll(photo, n % 5, 1) for photo in photos for n in range(40)), fps=5)
    return path


@pytest.mark.parametrize("light", LIGHTS)
def test_no_light_makes_a_picture_of_the_person_or_a_person_of_a_picture(shared, light):
    def judged(name):
        image = read(shared / f"liveness/{name}.jpg")
        face = pipeline().faces_in_photo(Frame.of_image(image))[0]
        now, before = (LIGHTS[light](each, face.box) for each in (image, empty_scene(image)[0]))
        return pipeline().liveness.judge(Frame.of_image(now), face, Frame.of_image(before))

    live, screen = judged("live"), judged("screen")
    assert live.looks_live
    assert not judged("print").looks_live
    assert not screen.looks_live
    assert live.monochrome == screen.monochrome == (light in MONOCHROME)


def test_a_screen_has_no_name_before_or_after_the_person(model, shared, edgeface, tmp_path):
    source = clip(shared, tmp_path / "door.avi", "screen", "live", "screen")
    lines = edgeface("run", "--model", model, "--source", source).stdout.splitlines()
    events = [json.loads(line) for line in lines]
    told = [(e["event_type"], e["name"], e.get("live")) for e in events if "outcome" not in e]
    assert told == [("spoof", None, None), ("recognized", "Ada", True), ("spoof", None, None)]
    assert events[-1]["reason"] == "looks like a photo or a screen"


def test_identify_still_names_a_photo(model, shared, edgeface):
    assert "Ada" in edgeface("identify", model, shared / "liveness/screen.jpg").stdout


@pytest.mark.parametrize(("name", "words"), [("live", "looks live"), ("print", "a photo or")])
def test_the_doctor_says_how_live_a_face_looks(model, shared, edgeface, tmp_path, name, words):
    shutil.copyfile(shared / f"liveness/{name}.jpg", tmp_path / "1.jpg")
    assert words in edgeface("doctor", "--model", model, "--source", tmp_path, check=False).stdout


def test_with_only_the_first_two_weights_training_names_both_remedies(
    gallery, shared, edgeface, tmp_path
):
    for name in ("yunet", "sface"):
        shutil.copy(shared / "weights" / NETWORKS[name].file_name, tmp_path)
    env, train = {"EDGEFACE_WEIGHTS": str(tmp_path)}, ("train", gallery, "-o", tmp_path / "model")
    said = edgeface(*train, env=env, check=False).stderr
    assert "edgeface weights fetch" in said
    assert "--liveness off" in said
    assert not (tmp_path / "model").exists()
    edgeface(*train, "--liveness", "off", env=env)
    source = clip(shared, tmp_path / "door.avi", "screen")
    doctor = edgeface("doctor", "--model", tmp_path / "model", "--source", source, check=False)
    assert "edgeface weights fetch" in doctor.stdout
    first = edgeface("run", "--model", tmp_path / "model", "--source", source).stdout.split("\n")[0]
    assert (json.loads(first)["name"], json.loads(first)["live"]) == ("Ada", None)


@pytest.fixture(scope="module")
def ada(shared):
    """Her model, and a shot each of her, of a print and of a screen."""
    photos = {name: read(shared / f"liveness/{name}.jpg") for name in ("live", "print", "screen")}
    return household(ada=photos.values()), {n: Shot(swaying([p], 4)) for n, p in photos.items()}


@pytest.mark.parametrize("light", ["as filmed", "warm", "cool", "sodium lamp", "two lamps"])
def test_a_print_is_a_spoof_under_any_lamp(ada, light):
    model, shots = ada
    assert told(shots["print"].visit(model, LIGHTS[light])) == ["spoof"]


@pytest.mark.parametrize("bars_px", [0, 186])
@pytest.mark.parametrize("light", ["monochrome", "pink monochrome", "monochrome, narrow lamp"])
def test_a_good_print_gets_no_name_at_night(ada, shared, light, bars_px):
    photo = cv2.copyMakeBorder(read(shared / "liveness/print.jpg"), 0, 0, bars_px, bars_px, 0)
    assert told(Shot(swaying([photo])).visit(ada[0], LIGHTS[light])) in (["spoof"], ["waiting"])


@pytest.mark.parametrize(
    "light",
    [
        *("monochrome", "pink monochrome", "black rim", "privacy mask"),
        *("narrow lamp", "monochrome, wide lamp", "monochrome, lamp aimed aside"),
    ],
)
def test_members_are_named_at_night_and_beside_black_areas(shared, light):
    people = {f"p{number}": number for number in (1, 4, 7)}
    model = household(**{name: pointing(number, 1) for name, number in people.items()})
    for name, number in people.items():
        events = Shot(swaying(pointing(number, 2), 2)).visit(model, LIGHTS[light])
        assert (told(events), events[0].live) == ([name], None if light in MONOCHROME else True)


def test_a_large_coloured_clock_at_night_does_not_make_a_member_live(shared):
    def night(image, _face):
        return cv2.putText(grey(image), "23:59:01", (8, 36), 0, 1.4, (0, 255, 255), 4)

    events = Shot(swaying(pointing(1, 2), 2)).visit(household(ada=pointing(1, 1)), night)
    assert (told(events), events[0].live) == (["ada"], None)


def test_a_member_who_fills_a_monochrome_picture_is_no_spoof(shared):
    events = Shot(swaying(pointing(2, 2))).visit(household(ada=pointing(2, 1)), grey)
    assert told(events) in (["ada"], ["waiting"])


@pytest.mark.parametrize(
    ("day_s", "grey_s", "expected"),
    [(3, 0, "waiting"), (3, 1, "waiting"), (3, 3, "ada"), (0, 0, "ada")],
)
def test_night_is_read_from_the_scene_before_the_visitor(ada, day_s, grey_s, expected):
    model, shot = ada[0], ada[1]["live"]  # as good as a print could be
    scene = shot.before(AS_FILMED)[: day_s * FPS] + shot.before(grey)[: grey_s * FPS]
    assert told(watch(Door(model), scene + shot.under(grey))) == [expected]


def test_a_scene_that_is_long_past_or_from_another_source_does_not_count():
    empty, image = EmptyScene(), scene()
    empty.note(Frame.of_image(image, time_s=100))
    later = [Frame.of_image(image, time_s) for time_s in (110, 1000, 5)]
    later.append(Frame.of_image(image[::2], 110))
    assert [bool(empty.before(frame)) for frame in later] == [True, False, False, False]


def test_the_scene_before_is_recent_however_few_the_looks_and_serves_the_other_stream():
    empty, day = EmptyScene(), scene()
    for time_s, image in [(0, day), (60, day), (120, grey(day)), (122, grey(day))]:
        empty.note(Frame.of_image(image, time_s))
    for image in (day, cv2.resize(day, (240, 180))):
        before = empty.before(frame := Frame.of_image(image, 123))
        assert (before.time_s, before.size, is_monochrome(before)) == (120, frame.size, True)


@pytest.mark.parametrize(("before", "expected"), [(AS_FILMED, "spoof"), (BLACK_FRAME, "ada")])
def test_black_is_filled_only_if_it_was_there_before_the_visitor(shared, before, expected):
    model, shot = household(ada=pointing(5, 1)), Shot(swaying(pointing(5, 2)[:1], 4))
    assert told(watch(Door(model), shot.before(before) + shot.under(BLACK_FRAME))) == [expected]


def test_at_night_a_screen_in_the_member_s_place_loses_the_name(ada):
    model, shots = ada
    pictures = shots["live"].under(grey) + shots["screen"].under(grey) * 3
    named, left = (event for event in watch(Door(model), pictures) if event.person)
    assert named.source_time_s < 4 < left.source_time_s < 4 + 8


def test_monochrome_is_judged_from_the_whole_picture():
    night = grey(scene((portrait(0), 320)))
    tinted = cv2.multiply(night, (0.95, 0.7, 0.9, 0))  # infrared through a colour filter
    burnt_out = jpeg(40)(cv2.multiply(night, (1.2, 1, 1.4, 0)), None)
    offset = cv2.add(night, (8, -8, 14, 0))
    stamped = cv2.putText(night.copy(), "23:59", (8, 24), 0, 0.7, (0, 255, 255), 2)
    day = cv2.rectangle(scene((grey(portrait(0)), 320, 2)), (0, 0), (90, 480), (60, 90, 140), -1)
    images = night, tinted, burnt_out, offset, stamped, day
    assert [is_monochrome(Frame.of_image(image)) for image in images] == [True] * 5 + [False]


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (0, 0, 255)])
@pytest.mark.parametrize("box", [Box(-30, -30, 50, 60), Box(0, 0, 300, 300), Box(60, 40, 9, 9)])
def test_a_blank_picture_or_a_face_at_its_edge_still_gets_a_score(shared, colour, box):
    frame = Frame.of_image(np.full((90, 120, 3), colour, np.uint8))
    assert 0 <= pipeline().liveness.judge(frame, Face(box, None)).score <= 1


@pytest.mark.parametrize("aim", [(0.5, 0.5), (0.35, 0.6)])
@pytest.mark.parametrize("at_the_side", [1, 0.6, 0.3])
def test_a_lamp_s_falloff_is_found_in_a_cluttered_scene_and_undone(at_the_side, aim):
    cells = np.random.default_rng(0).integers(120, 230, (5, 6, 3), np.uint8)
    scene = cv2.resize(cells, (640, 480), interpolation=cv2.INTER_NEAREST)
    frame = Frame.of_image(darker_outwards(at_the_side, aim)(scene, None))
    lit = Falloff(frame).evened(frame.image(), frame.box) / scene
    assert np.percentile(lit, 95) / np.percentile(lit, 5) < 1.2


def test_a_dark_surround_is_lifted_at_night_and_a_light_one_is_left():
    def surround(level):
        image = np.full((80, 80, 3), level, np.uint8)
        image[25:55, 28:52] = 180
        return grey_and_lit_all_round(image, Box(28, 25, 24, 30))[:5].mean()

    assert surround(155) == pytest.approx(surround(180), abs=5)
    assert surround(220) > surround(180) + 20
