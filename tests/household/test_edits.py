"""Each edit reaches the model, the gallery and the history, with only its own pictures."""

import os
import time

import pytest

from edgeface.errors import EdgefaceError
from edgeface.household.edits import (
    EVERY_DOUBT,
    Add,
    DeleteVisits,
    Doubtful,
    Learn,
    Merge,
    Outdated,
    Remove,
    Rename,
    TakeOut,
    Tune,
    Undo,
    Who,
)
from edgeface.household.expiry import RECORD
from edgeface.household.roster import read_roster
from edgeface.model.file import load_model
from lab import needs
from tests.household.home import Home, killed_after, laptop

ADA, BEN, CORA, STRANGERS = (Who(name=n) for n in ("Adaline", "Benedict", "Cordelia", "strangers"))


def doubts_about(home, edit):
    before = home.stored()
    with pytest.raises(Doubtful) as raised:
        home.change(edit)
    assert home.stored() == before
    return [(doubt.kind, doubt.other and doubt.other.name) for doubt in raised.value.doubts]


def test_somebody_is_added_to_a_laptop_s_model_without_harm_to_the_others(home):
    before = home.model
    done = home.add("Cordelia", 2)
    assert (done.photos_learnt, done.still_missed, home.folders()) == (3, False, ["Cordelia"])
    assert [home.sees(each) for each in range(4)] == ["Adaline", "Benedict", "Cordelia", None]
    assert home.model.templates[:2] == pytest.approx(before.templates, abs=1e-3)
    assert home.model.face_counts == (*before.face_counts, 3)
    assert not any(path.stat().st_mode & 0o077 for path in home.state.rglob("*"))


def test_one_more_photo_adds_to_a_laptop_s_five(home):
    home.add("adaline", 0, [5])
    assert home.model.face_counts[0] == 6 and home.folders() == ["Adaline"]


def test_only_new_photos_of_a_face_count_as_added(home):
    home.add("Cordelia", 2)
    (note := home.folder / "IMG_1.AAE").write_text("<plist>")
    (broken := home.folder / "broken.jpg").write_bytes(b"\xff\xd8")
    before = home.stored()
    done = home.change(Add(who=CORA, files=[*home.photos(2, [5]), note, broken]))
    assert done.photos_learnt == 0 and home.stored() == before
    assert {each.file for each in done.skipped} == {"IMG_25.jpg", note.name, broken.name}
    with pytest.raises(EdgefaceError, match=r"no picture has a usable face.*broken.jpg"):
        home.change(Add(who=Who(name="Desmond"), files=[broken]))


@pytest.mark.parametrize("name", ["train", "_others", "unknown", "../up", ".hidden", " "])
def test_a_name_that_could_never_be_learnt_is_refused(home, name):
    with pytest.raises(EdgefaceError, match="name"):
        home.add(name, 2)


def test_a_second_name_is_doubted_and_can_be_merged(home):
    twice = Add(who=Who(name="Dad"), files=home.photos(1, [5]))
    assert doubts_about(home, twice) == [("looks-like", "Benedict")]
    home.visit(1)
    home.change(twice, agreed=["looks-like:dad:benedict"])
    home.change(Learn(who=Who(name="Dad"), visits=[home.visit(1)], only_name=True))
    home.change(Merge(who=Who(name="Dad"), into=BEN))
    assert home.sees(1) == "Benedict" and home.folders() == ["Benedict"]
    assert home.visitors() == ["Benedict"] * 2 and home.names() == ["Adaline", "Benedict"]


def test_another_face_under_a_known_name_is_doubted_and_blocks_nothing_if_agreed(home):
    wrong = Add(who=ADA, files=home.photos(2, [5]))
    assert doubts_about(home, wrong) == [("unlike", None)]
    assert doubts_about(home, Learn(who=ADA, visits=[home.visit(3)])) == [("unlike", None)]
    assert doubts_about(home, Merge(who=ADA, into=BEN)) == [("unlike", "Adaline")]
    assert home.change(wrong, agreed=EVERY_DOUBT).still_missed
    home.add("Desmond", 3)
    assert (home.sees(0), home.sees(3)) == ("Adaline", "Desmond")


def test_a_member_is_made_a_stranger_only_after_a_warning_and_the_reverse(home):
    assert doubts_about(home, Learn(who=STRANGERS, visits=[home.visit(0)])) == [
        ("hides-a-member", "Adaline")
    ]
    home.add("strangers", 2, [5])
    again = Add(who=CORA, files=home.photos(2))
    assert doubts_about(home, again) == [("was-a-stranger", None)]
    home.change(again, agreed=EVERY_DOUBT)
    assert home.sees(2) == "Cordelia" and home.folders() == ["Cordelia"]


def test_a_person_learnt_from_visits_owns_them_and_a_correction_takes_one_back(home):
    visits = [home.visit(2, photo) for photo in (5, 6, 7)]
    home.change(Learn(who=CORA, visits=visits))
    assert home.sees(2) == "Cordelia" and home.visitors() == ["Cordelia"] * 3
    assert home.history.visitors(visits) == {}
    home.change(Learn(who=STRANGERS, visits=visits[:1], only_name=True))
    assert home.visitors() == [None, "Cordelia", "Cordelia"] and home.model.face_counts[2] == 2
    assert len(list((home.layout.gallery / "Cordelia").iterdir())) == 2


def test_the_old_name_is_free_for_somebody_new_and_a_stale_screen_is_told(home):
    home.visit(0)
    key = home.model.people[0].key
    home.change(Rename(who=ADA, name="Adaline Senior"))
    home.add("Adaline", 2)
    home.visit(2)
    assert home.visitors() == ["Adaline Senior", "Adaline"] and home.model.people[0].key == key
    home.change(Add(who=Who(name="Adaline", key=key), files=home.photos(0, [5])))
    assert home.folders() == ["Adaline", "Adaline Senior"]
    home.change(Remove(who=Who(name="Adaline Senior")))
    with pytest.raises(Outdated):  # as when a recording ends after its person was erased
        home.change(Add(who=Who(name="Adaline Senior", key=key), files=home.photos(0, [5])))


def test_somebody_whose_last_photo_is_taken_out_can_still_be_erased(home):
    home.add("Cordelia", 2, [5])
    home.visit(2, 5)
    last = TakeOut(who=CORA, photos=["IMG_25.jpg"])
    assert doubts_about(home, last) == [("last-photo", None)]
    home.change(last, agreed=EVERY_DOUBT)
    assert [entry.person.name for entry in read_roster(home.layout).former] == ["Cordelia"]
    assert home.change(Remove(who=CORA)).visits_deleted == 1
    assert b"cordelia" not in home.stored().lower()


def test_the_last_member_can_go_and_the_networks_stay_for_the_next(home):
    for who in (ADA, BEN):
        home.change(Remove(who=who))
    assert home.names() == [] and home.sees(0) is None
    home.add("Cordelia", 2)
    assert home.sees(2) == "Cordelia" and home.model.recipe.name == "sface"


def test_strictness_changes_without_any_photo(home):
    before = home.model.calibration.accept
    home.change(Tune(strictness="strict"))
    assert (home.model.calibration.accept > before).all() and home.model.strictness == "strict"


def test_each_edit_can_be_undone_also_after_a_later_one(home):
    def state():
        photos = sorted(each.name for each in home.layout.gallery.rglob("*.jpg"))
        return home.names(), home.model.face_counts, photos, home.visitors()

    home.add("Cordelia", 2)
    stranger, member = home.visit(3), home.visit(0)
    start = state()
    edits = [
        Learn(who=Who(name="Desmond"), visits=[stranger]),
        TakeOut(who=CORA, photos=["IMG_25.jpg", "IMG_26.jpg", "IMG_27.jpg"]),
        DeleteVisits(visits=[member]),
        Rename(who=ADA, name="Ada"),
    ]
    undos = [home.change(each, agreed=EVERY_DOUBT, undoable=True).undo for each in edits]
    assert state()[0] == ["Ada", "Benedict", "Desmond"]
    for each in undos:
        home.change(Undo(id=each))
    assert state() == start and home.sees(2) == "Cordelia"
    with pytest.raises(Outdated):
        home.change(Undo(id=undos[0]))


@pytest.mark.parametrize("name", ["Desmond", "Adaline"])
def test_undoing_a_naming_takes_the_name_from_a_visit_that_came_meanwhile(home, name):
    visits = [home.visit(3, photo) for photo in range(8)]
    done = home.change(Learn(who=Who(name=name), visits=visits), agreed=EVERY_DOUBT, undoable=True)
    home.visit(3)
    assert home.visitors()[-1] == name
    home.change(Undo(id=done.undo))
    assert home.visitors() == [None] * 9


def test_what_was_kept_for_undo_goes_after_ten_minutes(home):
    undo = home.change(DeleteVisits(visits=[home.visit(0)]), undoable=True).undo
    os.utime(home.layout.undo / undo / RECORD, (time.time() - 601,) * 2)
    with pytest.raises(Outdated):
        home.change(Undo(id=undo))
    assert not list(home.state.rglob("*.jpg"))


def test_a_kill_at_any_step_leaves_all_of_a_rename_or_none(home):
    home.add("Adaline", 0, [5])
    home.visit(0)
    seen = set()
    for steps in range(100):
        name = home.names()[0]
        with killed_after(steps) as died:
            home.change(Rename(who=Who(name=name), name=f"Ada {steps}"))
        home.change(Tune())
        assert home.names()[:1] == home.folders() == home.visitors()
        seen.add((bool(died), home.names()[0] == name))
        if not died:
            break
    assert seen == {(True, True), (True, False), (False, False)}


@pytest.mark.parametrize("recipe", ["sface", "dct", "dct-nn", "eigenfaces", "fisherfaces"])
def test_a_model_of_the_first_release_is_renamed_and_cut_without_photos(tmp_path, shared, recipe):
    from edgeface.media.photo import read_photo
    from edgeface.model.identify import identify
    from lab import released

    home = Home(tmp_path)
    stored = needs.ROOT / f"tests/released/0.1.0/{recipe}.model"
    home.layout.model.write_bytes(released.whole_model(stored))
    probes = [read_photo(each) for each in released.write_probes(tmp_path)]

    def answers():
        model = load_model(home.layout.model)
        return [face.person and face.person.name for p in probes for face in identify(model, p)]

    before, bars = answers(), home.model.calibration.accept
    home.change(Rename(who=Who(name="Ada"), name="Adaline"))
    if recipe not in ("sface", "dct-nn"):
        assert doubts_about(home, Remove(who=Who(name="Ben"))) == [("leaves-traces", None)]
    home.change(Remove(who=Who(name="Ben")), agreed=EVERY_DOUBT)
    assert answers() == [{"Ada": "Adaline", "Ben": None}.get(each, each) for each in before]
    assert (home.model.calibration.accept >= bars[[0, 2]] - 1e-6).all()
    if recipe == "sface":
        home.add("Cordelia", 2)
        assert home.sees(2) == "Cordelia" and "Adaline" in answers()
    else:
        unchanged = home.stored()
        with pytest.raises(EdgefaceError, match=r"Nothing was changed.*[Tt]rain"):
            home.add("Cordelia", 2)
        assert home.stored() == unchanged


def test_a_dct_model_is_edited_from_its_own_examples(tmp_path, shared):
    (home := Home(tmp_path)).sync(laptop("dct", Adaline=0, Benedict=1))
    home.add("Cordelia", 2, range(5), agreed=EVERY_DOUBT)
    home.change(Remove(who=ADA))
    assert home.names() == ["Benedict", "Cordelia"] and home.model.recipe.name == "dct"


def test_a_file_in_the_way_stops_an_edit_before_it_changes_anything(home):
    home.add("Adaline", 0, [5])
    (home.layout.gallery / "Mum").write_text("a note")
    before = home.stored()
    for edit in (Rename(who=ADA, name="Mum"), Add(who=Who(name="Mum"), files=home.photos(2))):
        with pytest.raises(EdgefaceError, match="Mum is in the way"):
            home.change(edit)
    assert home.stored() == before


@pytest.mark.parametrize("then", ["damaged", "next door"])
def test_photos_that_a_kill_left_on_their_way_are_never_lost(home, then):
    side = Home(home.folder, "door-side.yaml", device="side", model="state/side.edgeface")
    home.add("Adaline", 0, [5])
    for steps in range(100):
        with killed_after(steps):
            home.change(Rename(who=ADA, name="Mum"))
        if list(home.layout.stage.glob("folder-*")):
            break
        home.change(Tune())
        home.change(Rename(who=Who(name=home.folders()[0]), name="Adaline"))
    if then == "damaged":
        home.layout.draft("steps").write_text('{"put_in":[["')
    else:
        side.change(Tune())
    home.change(Tune())
    assert home.folders() == ["Recovered" if then == "damaged" else "Mum"]
    assert len(list(home.layout.gallery.glob("*/*.jpg"))) == 1
