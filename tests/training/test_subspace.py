import numpy as np
import pytest
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from edgeface.training.subspace import fit_projection
from edgeface.vision.classic.pixels import Pixels

RANDOM = np.random.default_rng(0)
LABELS = np.repeat(range(3), 200)
# The light changes the first value most, but only the next two tell the people apart.
VECTORS = RANDOM.normal(size=(600, 5)) * [3, 1, 1, 1, 1] + 3 * np.eye(3, 5, 1)[LABELS]


def test_eigenfaces_keep_distances_and_lead_with_the_largest_variation():
    projection = fit_projection("pca", VECTORS, LABELS)
    projected = projection.apply(VECTORS)
    distances = [np.linalg.norm(each - each[0], axis=1) for each in (VECTORS, projected)]
    np.testing.assert_allclose(*distances, atol=1e-4)
    assert abs(projection.axes[0, 0]) > 0.99


def test_fisherfaces_span_what_scikit_learn_finds():
    axes = fit_projection("lda", VECTORS, LABELS).axes
    expected = LinearDiscriminantAnalysis().fit(VECTORS, LABELS).scalings_
    assert axes.shape == (5, 2) and subspace_angles(axes, expected).max() < 0.02


@pytest.mark.parametrize("subspace", ["pca", "lda"])
def test_one_photo_each_is_enough_to_fit(subspace):
    vectors = np.random.default_rng(1).random((4, 4096), np.float32)
    projected = fit_projection(subspace, vectors, np.arange(4)).apply(vectors)
    assert projected.shape == (4, 3) and np.linalg.matrix_rank(projected) == 3


@pytest.mark.parametrize(
    ("normalisation", "ignores_gain", "ignores_gamma"),
    [("none", False, False), ("zero-mean", True, False), ("histogram", True, True)],
)
def test_what_each_photometric_normalisation_ignores(normalisation, ignores_gain, ignores_gamma):
    face = np.random.default_rng(2).integers(0, 16, (64, 64), np.uint8)
    plain, *lit = map(Pixels(normalisation).extract, (face, 3 * face + 40, face**2))
    assert [np.allclose(plain, each, atol=1e-4) for each in lit] == [ignores_gain, ignores_gamma]
