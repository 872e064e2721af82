import pytest

from edgeface.model.recipes import recipe_named
from edgeface.model.weights import pipeline_for
from tests.gallery.homes import Home


@pytest.fixture(scope="session")
def pipeline(shared):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("EDGEFACE_WEIGHTS", str(shared / "weights"))
        return pipeline_for(recipe_named("sface"))


@pytest.fixture
def home(tmp_path, pipeline):
    return Home(tmp_path / "gallery", pipeline)
