"""Verifiers: each scores feature vectors against everybody at once. Higher is more alike."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

from edgeface.media.types import Array
from edgeface.vision.features import unit


class Verifier(Protocol):
    """A dataclass of arrays, so that the model file can store any of them."""

    def scores(self, vectors: Array) -> Array:
        """A row for each vector, a column for each person."""

    def with_only(self, people: list[int]) -> Self:
        """Without all that only the other people need."""


@dataclass(frozen=True, eq=False)
class Correlation:
    templates: Array  # of unit length

    def scores(self, vectors: Array) -> Array:
        return unit(vectors) @ self.templates.T

    def with_only(self, people: list[int]) -> Self:
        return replace(self, templates=self.templates[people])


@dataclass(frozen=True, eq=False)
class Euclidean:
    means: Array

    def scores(self, vectors: Array) -> Array:
        return -np.sqrt(squared_distances(vectors, self.means))

    def with_only(self, people: list[int]) -> Self:
        return replace(self, means=self.means[people])


@dataclass(frozen=True, eq=False)
class NearestNeighbour:
    samples: Array  # person after person
    starts: Array  # each person's first row
    mean: Array  # of the distance from a person's sample to their nearest other one
    deviation: Array

    def scores(self, vectors: Array) -> Array:
        distances = np.array([np.abs(self.samples - vector).sum(axis=1) for vector in vectors])
        return (self.mean - np.minimum.reduceat(distances, self.starts, axis=1)) / self.deviation

    def with_only(self, people: list[int]) -> Self:
        own = [np.split(self.samples, self.starts[1:])[each] for each in people]
        starts = np.cumsum([0, *map(len, own[:-1])])
        return type(self)(np.concatenate(own), starts, self.mean[people], self.deviation[people])


@dataclass(frozen=True, eq=False)
class Svm:
    """One SVM a person. They share their support vectors, so each kernel value is computed once."""

    support: Array
    coefficients: Array  # a row for each support vector, a column for each person
    intercepts: Array
    gamma: Array

    @staticmethod
    def kernel(left: Array, right: Array, gamma: Array) -> Array:
        raise NotImplementedError

    def scores(self, vectors: Array) -> Array:
        return self.kernel(vectors, self.support, self.gamma) @ self.coefficients + self.intercepts

    def with_only(self, people: list[int]) -> Self:
        coefficients = self.coefficients[:, people]
        used = coefficients.any(axis=1)
        return type(self)(
            self.support[used], coefficients[used], self.intercepts[people], self.gamma
        )


class PolynomialSvm(Svm):
    @staticmethod
    def kernel(left: Array, right: Array, gamma: Array) -> Array:
        return np.square(gamma * (left @ right.T))


class RbfSvm(Svm):
    @staticmethod
    def kernel(left: Array, right: Array, gamma: Array) -> Array:
        return np.exp(-gamma * squared_distances(left, right))


@dataclass(frozen=True, eq=False)
class Projection:
    """Into eigenfaces or fisherfaces."""

    mean: Array
    axes: Array

    def apply(self, vectors: Array) -> Array:
        return (vectors - self.mean) @ self.axes


@dataclass(frozen=True, eq=False)
class Scorer:
    verifier: Verifier
    projection: Projection | None = None

    def scores(self, vectors: Array) -> Array:
        return self.verifier.scores(self.projection.apply(vectors) if self.projection else vectors)


VERIFIERS: dict[str, type[Verifier]] = {
    "correlation": Correlation,
    "euclidean": Euclidean,
    "nearest": NearestNeighbour,
    "poly-svm": PolynomialSvm,
    "rbf-svm": RbfSvm,
}


def squared_distances(left: Array, right: Array) -> Array:
    lengths = np.square(left).sum(axis=1)[:, None] + np.square(right).sum(axis=1)
    return np.maximum(lengths - 2 * left @ right.T, 0)
