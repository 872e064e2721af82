from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgeface.vision.liveness import Liveness
from tests.door.simulation import FACES, MEMBERS, Simulation, like, model_of


@pytest.mark.parametrize("fps", [1, 3, 8, 30])
def test_the_story_does_not_depend_on_the_frame_rate(fps):
    door = Simulation(fps=fps).show(4, x100="ada").show(3).show(4, x100="visitor").show(3)
    assert door.show(4, x100="ada").story() == ["ada", "stranger", "ada"]


def test_a_board_that_is_slower_than_the_reset_time_still_names():
    assert Simulation(fps=0.3).show(10, x100="ada").show(4).story() == ["ada"]


def test_one_view_never_names():
    door = Simulation().show(0.25, x100="ada").show(1, weight=0, x100="ada")
    assert door.story() == ["unsure"]


def test_a_single_sighting_is_no_visit():
    assert Simulation().show(0.25, x100="visitor").story() == []


def test_lucky_views_do_not_outweigh_those_that_match_nobody():
    door = Simulation()
    for _ in range(20):
        door.show(2.75, x100=like("ada", 0.2)).show(0.25, x100=like("ada", 0.55))
    assert door.story() == ["stranger"]


def test_a_narrow_match_waits_longer_than_a_clear_one():
    clear = Simulation(fps=8).show(2, x100=like("ada", 0.8)).events[0]
    narrow = Simulation(fps=8).show(2, x100=like("ada", 0.49)).events[0]
    assert (clear.person.id, narrow.person.id) == ("ada", "ada")
    assert clear.source_time_s == 0.125
    assert narrow.source_time_s == 0.625


def test_scores_of_one_visit_never_carry_into_the_next():
    door = Simulation()
    for _ in range(5):  # each has one view of the two that a name needs
        door.show(0.25, x100="ada").show(0.5, weight=0, x100="ada").show(2.5)
    assert door.story() == ["unsure"] * 5


@pytest.mark.parametrize("weight", [0, 0.3])
def test_poor_views_are_no_evidence_of_a_stranger(weight):
    door = Simulation().show(20, weight=weight, x100="visitor")
    assert door.story() == ["unsure"]
    assert door.events[-1].reason == "too dark"


def test_a_near_miss_is_unsure():
    door = Simulation().show(5, x100=like("ada", 0.45))
    assert door.story() == ["unsure"]
    assert door.events[-1].reason == "neither a clear match nor clearly a stranger"


def test_a_face_between_two_members_gets_neither_name():
    assert Simulation().show(5, x100=FACES["ada"] + 0.95 * FACES["ben"]).story() == ["unsure"]


def test_a_name_follows_stranger_when_the_sunglasses_come_off():
    door = Simulation().show(60, x100=like("ada", 0.28)).show(4, x100=like("ada", 0.8))
    assert door.story() == ["stranger then ada"]


def test_a_photo_that_first_passed_for_a_stranger_ends_unsure():
    door = Simulation(model_of(liveness=True))
    door.stage.liveness = Liveness(0.0, 0.0, monochrome=False)
    door.show(3, x100=like("ada", 0.28)).show(12, x100=like("ada", 0.8))
    assert door.story() == ["stranger then spoof then unsure"]
    assert door.events[-1].reason == "looks like a photo or a screen"


def test_a_member_s_pictures_leave_out_faces_that_nobody_checked():
    door = Simulation(portraits=5).show(2, weight=0, x100="visitor").show(0.5, x120="ada")
    assert door.story() == ["ada"]
    assert {int(image[0, 0, 0]) for e in door.events for image in e.portraits} == {12}


def test_a_brief_loss_does_not_split_a_visit_even_if_the_face_has_moved():
    door = Simulation().show(2, x100="ada").show(1.5).show(2, x100="ada").show(1)
    assert door.show(2, x600="ada").story() == ["ada"]


@pytest.mark.parametrize(
    ("first", "second", "story"),
    [
        ("ada", "visitor", ["ada", "stranger"]),
        ("visitor", "ada", ["stranger", "ada"]),
        ("ada", "ben", ["ada", "ben"]),
        ("visitor", "courier", ["stranger", "stranger"]),
        ("ada", like("ada", 0.25), ["ada", "stranger"]),
        ("ada", like("ada", 0.4), ["ada", "unsure"]),
    ],
)
@pytest.mark.parametrize("gap_s", [0, 1])
def test_a_different_face_in_the_same_place_starts_a_new_visit(first, second, story, gap_s):
    door = Simulation().show(3, x100=first)
    if gap_s:
        door.show(gap_s)
    assert door.show(4, x100=second).story() == story


def test_a_poor_first_view_that_is_unlike_the_rest_is_no_visit_of_its_own():
    door = Simulation().show(0.75, weight=0.2, x100=like("ada", 0.2))
    assert door.show(2, x100="ada").story() == ["ada"]


def test_people_who_change_places_keep_their_visits():
    door = Simulation().show(3, x100="ada", x200="visitor").show(5, x100="visitor", x200="ada")
    assert door.story() == ["ada", "stranger"]


def test_a_name_belongs_to_one_face_at_a_time():
    door = Simulation().show(3, x100=like("ada", 0.6), x400=like("ada", 0.9, axis=101))
    assert door.story() == ["unsure", "ada"]
    assert {event.reason for event in door.events} == {None, "another face has that name"}


@pytest.mark.parametrize("who", ["ada", "visitor"])
def test_ten_minutes_are_one_visit_and_few_views(who):
    door = Simulation().show(600, x100=who)
    assert len(door.story()) == 1
    assert door.events[-1].duration_s == pytest.approx(600, abs=0.5)
    assert door.stage.views < 130


def test_a_new_model_ends_only_the_visits_of_people_it_forgot():
    door = Simulation().show(2, x100="ada", x400="ben")
    (ended,) = door.door.replace_model(model_of(("ben", "cy")))
    assert (ended.event_type, ended.person.id) == ("left", "ada")
    assert door.show(3, x100="ada", x400="ben").story() == ["ada", "ben", "stranger"]


def test_a_new_model_names_a_stranger_whom_it_knows():
    door = Simulation(model_of(("ada",))).show(3, x100="ben")
    door.door.replace_model(model_of())
    assert door.show(3, x100="ben").story() == ["stranger then ben"]


scenes = st.lists(
    st.tuples(
        st.dictionaries(st.sampled_from([0, 70, 140, 400]), st.sampled_from(list(FACES))),
        st.sampled_from([0, 0.3, 1]),
        st.integers(1, 12),
    ),
    max_size=12,
)


@settings(max_examples=150)
@given(scenes, st.sampled_from([1, 4, 8]))
def test_any_scene_keeps_the_promises_of_the_events(scenes, fps):
    door = Simulation(fps=fps)
    for placed, weight, looks in scenes:
        for _ in range(looks):
            before = len(door.events)
            door.look(placed, weight)
            for event in door.events[before:]:
                if event.event_type == "recognized":
                    assert event.person.id in placed.values()
                if event.event_type == "stranger":
                    assert set(placed.values()) - set(MEMBERS)
            names = Counter(visit.person for visit in door.door.present if visit.person)
            assert max(names.values(), default=1) == 1
    door.story()
    assert not door.door.present
    for visit in {event.visit for event in door.events}:
        *decisions, left = [event for event in door.events if event.visit == visit]
        kinds = [event.event_type for event in decisions]
        kinds = kinds[1:] if kinds[:1] == ["waiting"] else kinds
        assert kinds in ([], ["stranger"], ["recognized"], ["stranger", "recognized"])
        assert (left.event_type, left.outcome) == ("left", ["unsure", *kinds][-1])
        assert left.duration_s >= 0
        assert bool(left.reason) == (not kinds)
