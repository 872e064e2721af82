"""Bodies and rings, without pixels."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgeface.door.faceless import NO_FACE
from tests.door.simulation import BACK, Simulation, like, model_of


@pytest.fixture
def porch():
    return simulation()


def simulation():
    return Simulation(model_of(bodies=True))


def told(porch):
    porch.show(5)
    return [(event.person.id if event.person else None, event.event_type) for event in porch.events]


def kinds(porch):
    return [kind for _, kind in told(porch)]


def test_a_person_who_stays_is_announced_once_and_counted(porch):
    assert porch.show(2.5, x100=BACK).events == [] and porch.door.present == ()
    assert [each.outcome for each in porch.show(20, x100=BACK).door.present] == ["unsure"]
    assert kinds(porch) == ["waiting", "left"]
    waiting, left = porch.events
    assert (waiting.reason, left.reason, left.outcome) == (NO_FACE, NO_FACE, "unsure")
    assert waiting.source_time_s == 3 and left.duration_s == pytest.approx(22.5, abs=0.6)


def test_a_model_without_the_network_says_nothing():
    assert Simulation().show(10, x100=BACK).story() == []


def test_a_face_that_appears_goes_on_with_the_visit(porch):
    porch.show(5, x100=BACK).show(3, x100="ada")
    assert told(porch) == [(None, "waiting"), ("ada", "recognized"), ("ada", "left")]
    assert len({event.visit for event in porch.events}) == 1


def test_walking_up_is_not_waiting(porch):
    assert kinds(porch.show(2.8, x100=BACK).show(3, x100="ada")) == ["recognized", "left"]


@pytest.mark.parametrize("who", ["ada", "courier"])
def test_turning_away_raises_no_second_alert_and_keeps_no_name(porch, who):
    porch.show(3, x100=who).show(20, x100=BACK)
    assert [(each.outcome, each.person) for each in porch.door.present] == [("unsure", None)]
    porch.show(5, weight=0, x100=who).show(5, x100=BACK).show(3, x100=who)
    alerts = [event for event in porch.events if not (event.repeat or event.event_type == "left")]
    assert len(alerts) == 1 and "waiting" not in kinds(porch)


def test_whoever_comes_just_after_a_member_is_announced(porch):
    porch.show(3, x100="ada").show(2.5).show(5, x100=BACK)
    assert kinds(porch) == ["recognized", "left", "waiting", "left"]


def test_a_member_does_not_excuse_the_one_beside_them(porch):
    assert kinds(porch.show(6, x100="ada", x400=BACK))[:2] == ["recognized", "waiting"]


def test_a_face_that_comes_and_goes_is_one_visit(porch):
    for _ in range(4):
        porch.show(1, weight=0, x100="ada").show(4, x100=BACK)
    assert kinds(porch) == ["waiting", "left"]


def test_scores_do_not_outlast_the_face(porch):
    for _ in range(6):
        porch.show(0.25, x100="ada").show(0.25, weight=0, x100="ada").show(3, x100=BACK)
    assert "recognized" not in kinds(porch)


def test_an_unsure_visit_says_whom_it_came_closest_to():
    def guess(cosine):
        porch = simulation().show(5, weight=0.5, x100=like("ben", cosine))
        assert kinds(porch) == ["waiting", "left"]
        assert porch.events[0].guess is None
        return porch.events[1].guess

    near, far = guess(0.38), guess(0.3)
    assert near.person.id == "ben" and near.needed > 0.38 and near.usefulness > far.usefulness > 0


def rang(porch, seconds=3, **placed):
    porch.door.ring()
    began_s = porch.now_s
    porch.show(seconds, **placed).events += porch.door.answer_ring()
    [event] = [event for event in porch.events if event.event_type == "rang"]
    who = sorted(each.person.id if each.person else each.outcome for each in event.present)
    return who, event.source_time_s - began_s


def test_a_ring_is_answered_as_soon_as_everybody_is_decided(porch):
    assert rang(porch.show(3, x100="ada"), x100="ada") == (["ada"], 0)
    who, after_s = rang(simulation().show(3, x100="ada"), x100="ada", x400="courier")
    assert who == ["ada", "stranger"] and 0.5 < after_s < 2


@pytest.mark.parametrize(
    ("placed", "who"),
    [({}, []), ({"x100": BACK}, ["unsure"]), ({"x100": "courier"}, ["stranger"])],
)
def test_a_ring_never_names_who_has_just_been_there(porch, placed, who):
    assert rang(porch.show(3, x100="ada"), **placed)[0] == who


def test_who_rang_and_went_counts_and_who_comes_later_does_not(porch):
    porch.door.ring()
    porch.show(7, x100=BACK).show(2.5).show(3, x400="ada")
    [answer] = [event for event in porch.events if event.event_type == "rang"]
    assert [each.outcome for each in answer.present] == ["unsure"] and answer.source_time_s < 10.5
    porch.show(5)
    assert [(e.outcome, e.rings) for e in porch.events if e.outcome] == [
        ("unsure", 1),
        ("recognized", 0),
    ]


def test_a_caller_who_rang_and_then_shows_their_face_is_named(porch):
    porch.door.ring()
    porch.show(2, x100=BACK).show(2, x100="ada")
    assert told(porch) == [("ada", "recognized"), (None, "rang"), ("ada", "left")]
    assert porch.events[1].present[0].person.id == "ada" and porch.events[2].rings == 1


def test_a_caller_who_rang_is_kept_however_briefly_they_stayed(porch):
    rang(porch, seconds=0.5, x100=BACK)
    assert kinds(porch) == ["rang", "left"] and porch.events[1].rings == 1


SIGHTS = st.sampled_from([None, BACK, "ada", "ben", "courier"])
SCENES = st.tuples(SIGHTS, SIGHTS, st.sampled_from([0.25, 1, 4]), st.booleans(), st.booleans())


@given(st.lists(SCENES, max_size=8))
def test_whatever_happens_each_visit_is_whole_and_only_a_face_has_a_name(scenes):
    porch = simulation()
    for one, other, seconds, is_clear, rings in scenes:
        placed = {x: who for x, who in (("x100", one), ("x400", other)) if who}
        heard = len(porch.events)
        if rings:
            porch.door.ring()
        porch.show(seconds, float(is_clear), **placed).events += porch.door.answer_ring()
        for event in porch.events[heard:]:
            if event.event_type == "recognized":
                assert event.person.id in (one, other)
            assert {each.person.id for each in event.present if each.person} <= {one, other}
    porch.show(5)
    assert porch.door.is_idle
    for number in {event.visit for event in porch.events} - {0}:
        story = [event.event_type for event in porch.events if event.visit == number]
        assert story[-1] == "left" and len(story) == len(set(story))
    kept = {event.visit for event in porch.events if event.rings}
    assert bool(kept) == any(event.present for event in porch.events)
