"""Eigenfaces (PCA) and fisherfaces (LDA), as in Jonsson et al. 2000."""

import numpy as np

from edgeface.media.types import Array
from edgeface.model.recipes import Subspace
from edgeface.model.verifiers import Projection
from edgeface.vision.features import unit

MAX_AXES = 200
MAX_PCA_SAMPLES = 1000  # the cost grows with their cube, and more hardly move the axes
NEGLIGIBLE = 1e-8  # of the largest variance: rounding error, not a face
SHRINKAGE = 0.05  # keeps the within-person scatter invertible when photos are few


def fit_projection(subspace: Subspace, vectors: Array, labels: Array) -> Projection | None:
    if subspace == "none":
        return None
    mean = vectors.mean(axis=0)
    centred = vectors - mean
    axes = _principal_axes(centred[:: -(-len(vectors) // MAX_PCA_SAMPLES)].astype(float))
    if subspace == "lda":
        axes = axes @ _discriminants(centred @ axes, labels)
    return Projection(mean.astype(np.float32), np.ascontiguousarray(axes, np.float32))


def _principal_axes(centred: Array) -> Array:
    """Equation 3, solved among the faces, which are far fewer than the pixels."""
    variances, mixtures = (each[..., ::-1] for each in np.linalg.eigh(centred @ centred.T))
    count = np.clip(np.count_nonzero(variances > NEGLIGIBLE * variances[0]), 1, MAX_AXES)
    return unit(mixtures[:, :count].T @ centred).T


def _discriminants(vectors: Array, labels: Array) -> Array:
    """Equations 1, 2 and 4, for centred vectors. Each person counts once, however many photos."""
    from scipy.linalg import eigh  # slow to load, and `sface` has no subspace

    people, index = np.unique(labels, return_inverse=True)
    means = np.array([vectors[labels == person].mean(axis=0) for person in people])
    residuals = vectors - means[index]
    between, within = means.T @ means / len(people), residuals.T @ residuals / len(vectors)
    ridge = SHRINKAGE * max(np.trace(within), 0.01 * np.trace(between), 1e-9) / len(within)
    _, directions = eigh(between, within + ridge * np.eye(len(within)))
    return directions[:, ::-1][:, : len(people) - 1]
