import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binomtest
from sklearn.metrics import roc_curve

from edgeface.evaluation.findings import STRANGERS_FOR_ONE_PERCENT, percent
from edgeface.evaluation.metrics import NEVER, Roc, ranks_of_truth, rate, wilson

scores = st.lists(st.integers(-8, 8), min_size=1, max_size=25)  # with many ties


@given(scores, scores)
def test_roc_and_eer_are_those_of_scikit_learn(genuine, impostor):
    labels = [1] * len(genuine) + [0] * len(impostor)
    far, ccr, thresholds = roc_curve(labels, genuine + impostor, drop_intermediate=False)
    roc = Roc.of(genuine, impostor)
    np.testing.assert_allclose([roc.far, roc.ccr, roc.thresholds], [far, ccr, thresholds])
    steps = np.arange(len(far))
    crossing = brentq(lambda at: np.interp(at, steps, far + ccr - 1), 0, steps[-1])
    assert roc.eer == pytest.approx(np.interp(crossing, steps, far), abs=1e-9)


@pytest.mark.parametrize(
    ("genuine", "impostor", "eer"),
    [
        ([3, 4], [1, 2], 0),
        ([1, 2], [3, 4], 1),
        ([2, 4, 5, 6], [0, 1, 1, 3], 1 / 4),  # at 3: the 2 is missed and the 3 let in
        ([1, 1], [1, 1], 1 / 2),
        ([NEVER, 5, 6, 7], [1, 2, 3, 4], 1 / 4),  # a face not found is missed at any threshold
        ([NEVER, NEVER, 5, 6], [NEVER, NEVER, NEVER, 1], 1 / 2),  # the errors never meet
        ([NEVER], [NEVER], 1),
    ],
)
def test_eer_by_hand(genuine, impostor, eer):
    assert Roc.of(genuine, impostor).eer == pytest.approx(eer)


def test_the_equal_error_threshold_lies_between_the_scores():
    assert Roc.of([7, 9], [1, 3]).eer_threshold == 5
    assert Roc.of([2, 4, 5, 6], [0, 1, 1, 3]).eer_threshold == 2.5


@given(st.integers(0, 40), st.integers(1, 40))
def test_intervals_are_those_of_scipy(hits, misses):
    expected = binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert wilson(hits / (hits + misses), hits + misses) == pytest.approx(expected, abs=1e-6)


def test_more_frames_of_the_same_strangers_prove_no_more():
    few, many = rate([False] * 3, "abc"), rate([False] * 300, "abc" * 100)
    assert (many.hits, many.total) == (0, 300)
    assert many.interval == few.interval == pytest.approx((0, 0.5615), abs=1e-4)
    assert rate([False] * 100, "a" * 98 + "bc").independent < 1.1


def test_the_strangers_needed_to_show_one_percent():
    assert wilson(0, STRANGERS_FOR_ONE_PERCENT)[1] < 0.01 < wilson(0, 380)[1]


def test_a_rare_error_is_not_rounded_to_none():
    assert [percent(each) for each in (0, 0.0003, 0.9997)] == ["0.0%", "0.03%", "99.97%"]


def test_ranks_by_hand():
    table = np.array([[3, 2, 1], [3, 2, 1], [1, 1, 0], [NEVER] * 3])
    assert ranks_of_truth(table, np.array([0, 2, 0, 1])).tolist() == [1, 3, 2, np.inf]
