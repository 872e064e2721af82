"""Eigenfaces (PCA) and fisherfaces (LDA), as in Jonsson et al. 2000."""

import numpy as np
from scipy.linalg import eigh
from sklearn.decomposition import PCA

from edgeface.model.recipes import Subspace
from edgeface.model.verifiers import Projection
from edgeface.vision.types import Array

MAX_AXES = 200
SHRINKAGE = 0.05  # keeps the within-person scatter invertible when photos are few


def fit_projection(subspace: Subspace, vectors: Array, labels: Array) -> Projection | None:
    if subspace == "none":
        return None
    pca = PCA(min(MAX_AXES, len(vectors) - 1, vectors.shape[1]), random_state=0).fit(vectors)
    axes = pca.components_.T
    if subspace == "lda":
        axes = axes @ _discriminants(pca.transform(vectors).astype(float), labels)
    return Projection(pca.mean_.astype(np.float32), np.ascontiguousarray(axes, np.float32))


def _discriminants(vectors: Array, labels: Array) -> Array:
    """Equations 1, 2 and 4, for centred vectors. Each person counts once, however many photos."""
    people, index = np.unique(labels, return_inverse=True)
    means = np.array([vectors[labels == person].mean(axis=0) for person in people])
    residuals = vectors - means[index]
    between, within = means.T @ means / len(people), residuals.T @ residuals / len(vectors)
    ridge = SHRINKAGE * max(np.trace(within), 0.01 * np.trace(between), 1e-9) / len(within)
    _, directions = eigh(between, within + ridge * np.eye(len(within)))
    return directions[:, ::-1][:, : len(people) - 1]
