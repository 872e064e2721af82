import threading

import pytest

from edgeface.gallery import parallel
from edgeface.gallery.parallel import end_if_stopped, in_parallel


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setattr(parallel, "_threads", lambda: 2)


def test_items_are_worked_on_at_once_and_come_in_order():
    both = threading.Barrier(2, timeout=30)
    assert list(in_parallel(lambda n: (both.wait(), n)[1], range(600))) == list(range(600))


def test_long_work_ends_when_the_caller_stops():
    begun = []

    def work(number):
        begun.append(number)
        while number:
            end_if_stopped()

    results = in_parallel(work, range(1000))
    next(results)
    results.close()
    assert max(begun) < 10
