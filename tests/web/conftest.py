import pytest

from lab.rig.browser import chromium
from tests.household.test_erasing import small_disk  # noqa: F401
from tests.web.house import House


@pytest.fixture
def house(tmp_path, household):
    with House(tmp_path, household) as house:
        yield house


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser
