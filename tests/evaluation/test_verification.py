from dataclasses import replace

import pytest

from edgeface.evaluation.splits import Lausanne
from edgeface.evaluation.verification import verify
from edgeface.model.recipes import recipe_named
from tests.evaluation.people import shot, subject

RECIPE = recipe_named("dct", verifier="euclidean", augment_px=0)


@pytest.fixture
def split(tmp_path):
    """Faces are points on a line. The clients train at 0, 10 and 100."""

    def sets(**points):
        def at(point, name):
            (file := tmp_path / f"{name}{point}").write_text(f"{name}{point}")
            return shot(None if point is None else [point], file)

        made = [subject(name, *([at(p, name)] for p in own)) for name, own in points.items()]
        return {each: each.takes for each in made}

    return Lausanne(
        sets(ada=[0], ben=[10], cat=[100]),
        sets(ada=[1], ben=[11], cat=[101], sam=[30, 50]),
        sets(ada=[1, 7], ben=[12, None], cat=[99], tom=[2, 40]),
    )


def test_lausanne_by_hand(split):
    """Sam lies 40, 30 and 60 from the clients, give or take 10. So the clients score 3.9, 2.9 and
    5.9 on the evaluation set, Sam 1 at most, and the threshold is 1.95: distances up to 20.5, 10.5
    and 40.5 pass."""
    result = verify(RECIPE, split)
    assert (result.evaluation_eer, result.threshold) == (0, pytest.approx(1.95))
    assert result.fa[:2] == (2, 6)  # Tom at 2 passes as Ada and as Ben
    assert result.fr[:2] == (1, 5)  # Ben without a face
    assert result.mean_error == pytest.approx((2 / 6 + 1 / 5) / 2)
    # Ben at 12 scores 2.8, as he does for Ada: a tie. Three clients have no rank 10.
    assert {rank: rate.hits for rank, rate in result.rank_errors.items()} == {1: 2, 2: 1}


def test_a_global_threshold_treats_all_clients_alike(split):
    result = verify(replace(RECIPE, thresholds="global"), split)
    assert result.rank_errors[1].hits == 2  # Ada at 7 is nearer to Ben, and Ben has no face
    assert result.threshold == pytest.approx((260 / 6 - 10.5) / 15.986, abs=1e-3)
