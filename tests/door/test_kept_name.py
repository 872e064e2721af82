"""A name is held only while the face keeps earning it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.door.kept_name import LAPSE_BROKEN_S, LAPSE_UNBROKEN_S, TRUSTED_S
from edgeface.vision.features import unit
from tests.door.simulation import AXES, FACES, Simulation, like, model_of

# A poor photo of Ada, and somebody who is very like that photo without matching her.
ADA, DOUBLE = like("ada", 0.6), like("ada", 0.4)


def names(door):
    return [each.person.id for each in door.door.present if each.person]


def stays(door):
    door.story()
    ends = sorted((e for e in door.events if e.event_type == "left"), key=lambda e: e.visit)
    return [(e.person.id if e.person else e.outcome, e.duration_s) for e in ends]


@pytest.mark.parametrize("gap_s", [0, 1])
def test_a_face_that_resembles_the_last_view_does_not_inherit_the_name(gap_s):
    door = Simulation().show(3, x100=ADA)
    if gap_s:
        door.show(gap_s)
    (ada, ada_s), (other, other_s) = stays(door.show(30, x100=DOUBLE))
    assert (ada, other) == ("ada", "unsure")
    assert ada_s <= 3
    assert 27 < other_s <= 30


@settings(max_examples=60)
@given(
    cosines=st.lists(st.floats(0, 0.46), min_size=1, max_size=6),
    member_s=st.floats(1.5, 12),
    gap_s=st.sampled_from([0, 0.5, 1.5]),
    weight=st.sampled_from([0, 0.15, 0.5, 1]),
    fps=st.sampled_from([2, 4, 15]),
)
def test_whoever_takes_a_member_s_place_loses_the_name(cosines, member_s, gap_s, weight, fps):
    door = Simulation(fps=fps).show(member_s, x100=ADA)
    swapped_s = door.now_s
    if gap_s:
        door.show(gap_s)
    while door.now_s < swapped_s + LAPSE_UNBROKEN_S + 5:
        for cosine in cosines:  # each resembles the last, so no step need look like a swap
            door.show(1, weight, x100=like("ada", cosine))
            if weight and door.now_s > swapped_s + LAPSE_BROKEN_S + 1:
                assert names(door) == []
    assert names(door) == []
    (first, first_s), *others = stays(door)
    assert first == "ada"
    assert first_s <= swapped_s + (0 if weight else TRUSTED_S)
    assert others
    assert "ada" not in dict(others)


def test_a_lucky_view_now_and_then_does_not_keep_the_name():
    door = Simulation().show(2, x100=ADA)
    for _ in range(6):
        door.show(2, x100=DOUBLE).show(0.5, x100=like("ada", 0.48))
    assert names(door) == []


def test_a_member_who_looks_away_now_and_then_is_one_visit():
    door = Simulation()
    for _ in range(10):
        door.show(3, x100=ADA).show(1.5, x100=DOUBLE).show(2, weight=0, x100=DOUBLE)
    assert stays(door.show(6, x100=ADA)) == [("ada", pytest.approx(71, abs=0.5))]


def test_a_face_that_changed_and_cannot_be_checked_gets_a_visit_of_its_own():
    door = Simulation().show(2, x100="ada").show(20, weight=0, x100="visitor")
    assert [event.event_type for event in door.events] == ["recognized", "left", "waiting"]
    assert stays(door) == [
        ("ada", pytest.approx(1.6, abs=0.2)),
        ("unsure", pytest.approx(20, abs=0.5)),
    ]


@pytest.mark.parametrize(
    ("corrected", "after"),
    [
        ({"strangers": [like("ada", 0.6)]}, "stranger"),
        ({"faces": FACES | {"ben": unit(like("ada", 0.6) - 0.3 * FACES["ada"])}}, "ben"),
        ({"strictness": "strict", "faces": FACES | {"ada": like("ada", 0.8, axis=9)}}, "unsure"),
    ],
)
def test_a_corrected_model_withdraws_a_name(corrected, after):
    door = Simulation().show(2, x100=ADA)
    door.events += door.door.replace_model(model_of(**corrected))
    assert "ada" not in names(door.show(4, x100=ADA))
    assert door.story() == ["ada", after]


def test_a_member_who_was_lost_for_a_moment_is_not_announced_again():
    door = Simulation().show(2, x100=ADA).show(0.5)
    assert door.show(3, x600=unit(FACES["ada"] - AXES[100])).story() == ["ada"]


@pytest.mark.parametrize("away_s", [6, 12, 25])
@pytest.mark.parametrize(("weight", "first"), [(0, ADA), (1, DOUBLE)])
def test_a_long_reset_time_holds_when_the_member_comes_back_turned_away(away_s, weight, first):
    door = Simulation(reset_s=30).show(3, x100=ADA).show(away_s).show(1.5, weight, x100=first)
    assert stays(door.show(3, x100=ADA).show(30)) == [("ada", pytest.approx(away_s + 7, abs=0.6))]


def test_whoever_comes_long_after_a_member_is_timed_from_their_own_arrival():
    door = Simulation(reset_s=30).show(3, x100=ADA).show(12).show(1, weight=0, x100="visitor")
    (_, ada_s), (_, other_s) = stays(door.show(3, x100="visitor").show(30))
    assert (ada_s, other_s) == pytest.approx((3, 4), abs=1)
    assert "waiting" not in {event.event_type for event in door.events}
