import pytest

from tests.household.home import Home, laptop


@pytest.fixture
def home(tmp_path, shared):
    """A door that a laptop has sent Adaline and Benedict, and that has no weights of its own."""
    home = Home(tmp_path)
    home.sync(laptop(Adaline=0, Benedict=1))
    return home
