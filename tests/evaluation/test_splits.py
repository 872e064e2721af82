from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from edgeface.evaluation.splits import cross_validation, lausanne, with_household
from tests.evaluation.people import shot, subject

lengths = st.lists(st.integers(1, 4), min_size=1, max_size=8)  # of one person's recordings
seeds = st.integers(0, 99)


def crowd(people, strangers=0):
    members = [
        subject(f"member{number}", *([shot() for _ in range(length)] for length in own))
        for number, own in enumerate(people)
    ]
    return members + [subject(f"other{n}", [shot()], member=False) for n in range(strangers)]


def shots(takes):
    return [each for take in takes for each in take.shots]


@given(st.lists(lengths, min_size=1, max_size=9), st.integers(0, 8), seeds)
def test_nothing_that_is_tested_was_trained_on(people, strangers, seed):
    for split in cross_validation(crowd(people, strangers), seed):
        assert split.members and all(split.members.values())
        for tested, takes in split.tests.items():
            assert tested not in split.known_strangers
            trained = split.members.get(tested, [])
            assert not set(shots(trained)) & set(shots(takes))
            if len(tested.takes) > 1:
                assert not {take.path for take in trained} & {take.path for take in takes}


@given(st.lists(lengths, min_size=2, max_size=9), st.integers(0, 8), seeds)
def test_each_picture_is_tested_once_as_a_members_and_once_as_a_strangers(people, strangers, seed):
    everybody = crowd(people, strangers)
    tests = Counter(
        (each, tested in split.members)
        for split in cross_validation(everybody, seed)
        for tested, takes in split.tests.items()
        for each in shots(takes)
    )
    for one in everybody:
        for each in one.shots:
            assert tests[each, False] == 1
            assert tests[each, True] == (one.member and len(one.shots) > 1)


@given(st.lists(lengths, min_size=8, max_size=30), st.integers(0, 8), seeds)
def test_the_lausanne_sets_share_no_impostor_and_no_picture(people, strangers, seed):
    everybody = crowd([*people, [1, 1, 1], [3]], strangers)
    split = lausanne(everybody, seed)
    sets = (split.training, split.evaluation, split.test)
    assert split.evaluation.keys() & split.test.keys() == split.training.keys()
    assert min(len(split.evaluation), len(split.test)) >= len(split.training) + 2
    dealt = [each for one in sets for takes in one.values() for each in shots(takes)]
    assert Counter(dealt) == Counter(each for one in everybody for each in one.shots)
    for client, takes in split.training.items():
        assert client.member and all(shots(one[client]) for one in sets)
        if len(client.takes) > 1:
            seen = {take.path for take in takes + split.evaluation[client]}
            assert not seen & {take.path for take in split.test[client]}


def test_the_lausanne_proportions_are_the_published_ones():
    split = lausanne(crowd([[2, 2, 2, 2]] * 295), seed=0)
    assert [len(split.training), len(split.evaluation), len(split.test)] == [200, 225, 270]
    assert lausanne(crowd([[2, 2, 2, 2]] * 7), seed=0) is None


def test_a_household_is_drawn_by_the_seed_from_people_who_can_be_tested():
    everybody = crowd([[1]] * 10 + [[1, 1]] * 10)
    draws = [[each.member for each in with_household(everybody, 3, seed)] for seed in (0, 0, 1)]
    assert draws[0] == draws[1] != draws[2]
    assert sum(draws[0]) == sum(draws[0][10:]) == 3
