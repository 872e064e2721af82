"""`spoof`, `waiting` and `repeat`, and what they cost."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.model.recipes import recipe_named
from edgeface.vision.liveness import Liveness
from tests.door.simulation import FACES, Simulation, like, model_of


def checking(**options):
    return Simulation(model_of(liveness=True), **options)


def show(door, seconds, score, monochrome=False, at_best=None, grey_by_day=False, **placed):
    door.stage.liveness = Liveness(score, at_best or score, monochrome, grey_by_day)
    return door.show(seconds, **(placed or {"x100": "ada"}))


def said(door, *keys):
    events = [event for event in door.events if event.event_type != "left"]
    return [(event.event_type, *(getattr(event, key) for key in keys)) for event in events]


def test_a_photo_gets_one_spoof_and_no_name():
    door = show(checking(), 60, 0.1)
    assert [each.person for each in door.door.present] == [None]
    assert door.story() == ["spoof then unsure"]
    assert {(e.person, e.reason) for e in door.events} == {(None, "looks like a photo or a screen")}
    assert door.stage.views < 60


def test_liveness_is_checked_only_for_a_name():
    door = show(checking(), 10, 0.0, x100="visitor")
    assert (door.story(), door.stage.liveness_checks) == (["stranger"], 0)


@pytest.mark.parametrize(("doubtful_s", "story"), [(0.5, "ada"), (20, "spoof then ada")])
def test_a_member_is_named_once_the_evidence_turns(doubtful_s, story):
    assert show(show(checking(), doubtful_s, 0.05), 4, 0.95).story() == [story]


@pytest.mark.parametrize("monochrome", [False, True])
@pytest.mark.parametrize(("score", "then"), [(0.05, "spoof then unsure"), (0.4, "unsure")])
@pytest.mark.parametrize("stay_s", [1, 3, 5.75])
def test_a_photo_that_is_swapped_in_unnoticed_loses_the_name(stay_s, score, then, monochrome):
    door = show(show(checking(), stay_s, 0.95, monochrome), 8, score, monochrome)
    assert [each.person for each in door.door.present] == [None]
    assert show(door, 4, score, monochrome).story() == ["ada", then]
    assert next(e.duration_s for e in door.events if e.outcome == "recognized") <= stay_s


@pytest.mark.parametrize(
    ("score", "monochrome", "expected"),
    [
        (0.9, False, ("recognized", True)),
        (0.51, False, ("recognized", True)),
        (0.49, False, ("waiting", None)),
        (0.16, False, ("waiting", None)),
        (0.14, False, ("spoof", None)),
        (0.9, True, ("recognized", None)),
        (0.25, True, ("waiting", None)),
        (0.1, True, ("spoof", None)),
    ],
)
def test_night_asks_as_much_and_claims_nothing(score, monochrome, expected):
    assert said(show(checking(), 4, score, monochrome), "live") == [expected]


def test_a_low_score_that_the_guessed_colour_explains_is_no_spoof():
    door = show(checking(), 60, 0.02, monochrome=True, at_best=0.6)
    assert said(door, "reason") == [("waiting", "not clearly a person or a picture")]
    assert door.stage.views < 70


def test_a_lucky_run_does_not_outweigh_a_photo_s_long_record():
    assert show(show(checking(), 20, 0.02), 4, 0.7).story() == ["spoof then unsure"]


def test_a_picture_that_is_grey_by_day_gives_no_name_however_live_it_looks():
    door = show(checking(), 20, 1.0, monochrome=True, grey_by_day=True)
    assert said(door, "reason") == [("waiting", "the picture lost its colour as the face came")]


@pytest.mark.parametrize(("gap_s", "story"), [(0, ["ada"]), (1, ["ada", "unsure"])])
def test_a_name_outlasts_a_switch_to_night_mode_unless_the_face_was_lost(gap_s, story):
    door = show(checking(), 3, 0.95)
    if gap_s:
        door.show(gap_s)
    assert show(door, 20, 0.95, monochrome=True, grey_by_day=True).story() == story


def test_a_model_without_liveness_claims_nothing():
    assert said(show(Simulation(), 3, 0.0), "live") == [("recognized", None)]


@settings(max_examples=40)
@given(st.lists(st.floats(0, 0.34), min_size=1, max_size=20), st.integers(0, 19))
def test_one_lucky_view_of_a_photo_gives_no_name(scores, lucky):
    door = checking(fps=8)
    for index, score in enumerate(scores * 3):
        show(door, 0.125, 1.0 if index == lucky else score / 3)
    assert "recognized" not in {event.event_type for event in door.events}


@pytest.mark.parametrize(
    ("face", "weight", "reason"),
    [("ada", 0, "too dark"), (like("ada", 0.4), 1, "neither a clear match nor clearly a stranger")],
)
def test_somebody_undecided_is_announced_once_with_a_picture(face, weight, reason):
    door = Simulation(portraits=1).show(20, weight, x100=face)
    assert said(door, "source_time_s", "reason") == [("waiting", pytest.approx(3, abs=0.3), reason)]
    assert len(door.events[0].portraits) == 1
    assert door.show(4, x100=like("ada", 0.9)).story()[-1] == "ada"


def test_a_mask_that_is_missed_in_most_views_makes_no_stranger_until_it_is_off():
    door = Simulation()
    for covered in [True, False, False] * 6:
        door.stage.covered = covered
        door.show(1.5 if covered else 1, x100="visitor")
    assert said(door, "reason") == [("waiting", "face covered")]
    assert door.show(12, x100="visitor").story() == ["stranger"]


def test_nobody_who_is_decided_or_brief_is_waiting():
    door = Simulation().show(9, x100="ada", x400="visitor").show(3).show(2.5, 0, x100="ben")
    assert sorted(said(door.show(3))) == [("recognized",), ("stranger",)]


@pytest.mark.parametrize("who", ["ada", "courier"])
def test_a_face_that_was_here_in_the_last_two_minutes_is_a_repeat(who):
    door = Simulation()
    for face, away_s in ((who, 3), ("visitor", 3), ("ben", 3), (who, 115), (who, 121), (who, 3)):
        door.show(2, x100=face).show(away_s)
    assert [repeat for _, repeat in said(door, "repeat")] == [0, 0, 0, 1, 1, 0]


def test_a_visit_that_raised_no_alert_does_not_make_the_next_a_repeat():
    door = Simulation().show(0.5, x100="courier").show(3).show(3, x100="courier")
    assert said(door, "repeat") == [("stranger", False)]


def test_a_photo_of_a_member_who_has_just_left_is_no_repeat():
    door = show(checking(), 2, 1.0).show(3)
    show(show(door, 3, 0.0).show(3), 3, 0.0)
    assert said(door, "repeat") == [("recognized", False), ("spoof", False), ("spoof", True)]


def test_a_closed_door_remembers_nobody():
    door = Simulation().show(2, x100="courier")
    door.door.close()
    assert said(door.show(2, x100="courier"), "repeat") == [("stranger", False)] * 2


def test_features_leave_the_door_only_with_portraits():
    assert Simulation().show(2, x100="courier").events[0].features is None
    assert Simulation(portraits=1).show(2, x100="courier").events[0].features == pytest.approx(
        FACES["courier"]
    )


def test_a_face_that_stays_too_poor_is_tried_less_often():
    door = Simulation(fps=15).show(60, weight=0, x100="ada")
    assert door.stage.tries < 140
    assert names_after(door.show(1.2, x100="ada")) == ["ada"]


def test_a_recipe_with_cheap_views_also_rests_once_it_has_decided():
    model = model_of()
    cheap = replace(model.pipeline, recipe=recipe_named("sface", fusion="three-best"))
    door = Simulation(replace(model, pipeline=cheap)).show(3, x100="ada")
    views = door.stage.views
    assert names_after(door.show(50, x100="ada")) == ["ada"]
    assert door.stage.views - views <= 10


def names_after(door):
    return [event.person.id for event in door.events if event.person]
