"""Fitting a recipe's verifiers."""

from dataclasses import dataclass, replace

import numpy as np

from edgeface import libraries
from edgeface.gallery.augment import cluster_variants
from edgeface.gallery.samples import Sample, Samples, every_nth, matrix
from edgeface.media.types import Array
from edgeface.model.recipes import Recipe
from edgeface.model.verifiers import (
    Correlation,
    Euclidean,
    NearestNeighbour,
    PolynomialSvm,
    RbfSvm,
    Scorer,
    Svm,
    Verifier,
)
from edgeface.training.subspace import fit_projection
from edgeface.vision.features import unit

# An SVM's cost grows with the square of its samples, so beyond these the rest are undersampled.
MAX_MEMBER_SAMPLES = 3000
MAX_STRANGER_SAMPLES = 4000
MIN_SAMPLES_EACH = 10
FOLDS = 5


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """One row a sample. Identities count the members first, then strangers, then the cohort."""

    vectors: Array  # as they are fitted: clustered, if the recipe augments
    originals: Array  # as the door would see them
    identities: Array
    recordings: Array
    weights: Array
    members: int
    locals: int  # members and strangers: everybody who is not from the cohort
    persons: Array  # for each identity, the first identity that shows the same person

    def rows(self, keep: Array) -> "TrainingSet":
        columns = ("vectors", "originals", "identities", "recordings", "weights")
        return replace(self, **{name: getattr(self, name)[keep] for name in columns})

    def recording_folds(self) -> Array:
        """Each row's fold, by recording. -1 for strangers, and a member with only one recording."""
        folds = np.full(len(self.identities), -1)
        for member in range(self.members):
            own = self.identities == member
            numbers = np.unique(self.recordings[own], return_inverse=True)[1]
            if numbers.any():
                folds[own] = numbers % FOLDS
        return folds


def libraries_to_fit(recipe: Recipe) -> dict[str, str]:
    return libraries.FOR_FITTING if recipe.augment_px or not recipe.scale else {}


def training_set(recipe: Recipe, samples: Samples, cohort: list[list[Sample]]) -> TrainingSet:
    libraries.require(libraries_to_fit(recipe), f"Learning faces with the recipe {recipe.name}")
    each = max(MIN_SAMPLES_EACH, MAX_MEMBER_SAMPLES // len(samples.members))
    members = [every_nth(own, each) for own in samples.members.values()]
    strangers = [every_nth(own, recipe.undersample) for own in samples.strangers]
    if not recipe.scale:
        strangers = every_nth(strangers, MAX_STRANGER_SAMPLES)
        each = MAX_STRANGER_SAMPLES // max(1, len(strangers))
        strangers = [every_nth(own, each) for own in strangers]
    everybody = members + strangers + cohort
    rows = [sample for own in everybody for sample in own]
    identities = np.repeat(range(len(everybody)), [len(own) for own in everybody])
    names = [f"{who} {sample.recording}" for who, sample in zip(identities, rows, strict=True)]
    return TrainingSet(
        np.vstack([cluster_variants([sample.variants for sample in own]) for own in everybody]),
        matrix(rows),
        identities,
        np.unique(names, return_inverse=True)[1],
        np.array([sample.weight for sample in rows]),
        len(members),
        len(members) + len(strangers),
        np.arange(len(everybody)),
    )


def fit_scorer(recipe: Recipe, data: TrainingSet, people: list[int]) -> Scorer:
    """A verifier for each of the identities in `people`, against all the other rows."""
    persons = data.persons[data.identities]
    projection = fit_projection(recipe.subspace, data.vectors, persons)
    vectors = projection.apply(data.vectors) if projection else data.vectors
    own = [np.flatnonzero(persons == person) for person in data.persons[people]]
    verifier: Verifier
    if recipe.verifier == "nearest":
        verifier = _nearest_neighbour(vectors, data.recordings, own)
    elif recipe.verifier in ("correlation", "euclidean"):
        # The frames of one recording say much the same, so n of them count as the root of n.
        weights = data.weights / np.sqrt(np.bincount(data.recordings)[data.recordings])
        means = np.array([np.average(vectors[rows], 0, weights[rows]) for rows in own], "f4")
        verifier = Euclidean(means) if recipe.verifier == "euclidean" else Correlation(unit(means))
    else:
        verifier = _svms(recipe, vectors, own)
    return Scorer(verifier, projection)


def _svms(recipe: Recipe, vectors: Array, own: list[Array]) -> Svm:
    from sklearn.svm import SVC  # slow to load and large, and `sface` has no SVM

    kind: type[Svm] = PolynomialSvm
    gamma = np.array(recipe.svm_gamma)
    if recipe.verifier == "rbf-svm":
        kind, gamma = RbfSvm, gamma / max(2 * vectors.var(axis=0).sum(), 1e-9)
    exact = vectors.astype(float)
    kernel = kind.kernel(exact, exact, gamma)  # once, for everybody's SVM
    coefficients, intercepts = np.zeros((len(vectors), len(own))), np.zeros(len(own))
    for column, rows in enumerate(own):
        labels = np.isin(range(len(vectors)), rows)
        svm = SVC(C=recipe.svm_c, kernel="precomputed", max_iter=1_000_000).fit(kernel, labels)
        coefficients[svm.support_, column] = svm.dual_coef_[0]
        intercepts[column] = svm.intercept_[0]
    support = coefficients.any(axis=1)
    arrays = (vectors[support], coefficients[support], intercepts, gamma)
    return kind(*(np.asarray(array, np.float32) for array in arrays))


def _nearest_neighbour(vectors: Array, recordings: Array, own: list[Array]) -> NearestNeighbour:
    from scipy.spatial.distance import cdist  # as with the SVMs

    nearest = []
    for rows in own:
        distances = cdist(vectors[rows], vectors[rows], "cityblock")
        # A sample's own recording would match almost exactly, so it is left out if there are more.
        groups = recordings[rows] if len(set(recordings[rows])) > 1 else rows
        distances[groups[:, None] == groups] = np.inf
        nearest.append(distances.min(axis=1) if len(rows) > 1 else np.empty(0))
    # Somebody with too few photos for figures of their own takes the household's.
    pooled = np.concatenate(nearest)
    if len(pooled) < 3:
        pooled = np.abs(vectors - vectors.mean(axis=0)).sum(axis=1)
    figures = [each if len(each) >= 3 else pooled for each in nearest]
    return NearestNeighbour(
        vectors[np.concatenate(own)],
        np.cumsum([0, *map(len, own[:-1])]),
        np.array([each.mean() for each in figures]),
        np.array([max(each.std(), 0.02 * each.mean(), 1e-6) for each in figures]),
    )
