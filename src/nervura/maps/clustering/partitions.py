"""Fitted partitions, which give any row a probability for each cluster."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nervura.checks import require_array, require_indices, require_instance
from nervura.errors import NervuraError
from nervura.kernels.arrays import Bools, Floats, Ints
from nervura.maps.clustering.centroids import (
    compute_centroids,
    compute_squared_distances,
    refine_codebook,
)
from nervura.maps.clustering.embedding import Embedding, impute_rows
from nervura.maps.clustering.mixtures import count_terms, expand_terms
from nervura.search.metrics import Metric
from nervura.search.nearest import find_nearest
from nervura.training.constraints import Real, check_parameter

DISTANCE_EXPONENT = 6
"""A connected cluster's probability falls with this power of the distance to it."""
_MAX_PROTOTYPES = 600
_POINTS_PER_PROTOTYPE = 3
MIN_AVERAGED_ROWS = 5
"""A prototype is the mean of at least this many rows, so that a model discloses none of them."""


@dataclass(frozen=True)
class GaussianPartition:
    """Clusters that are the components of a Gaussian mixture in an embedding."""

    embedding: Embedding
    coefficients: Floats  # (n_clusters, n_terms), as in `Mixture`.
    donors: Floats  # The prototypes that provide missing values.

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of clusters and of features."""
        return len(self.coefficients), self.donors.shape[1]

    def compute_probabilities(self, X: Floats, is_incomplete: Bools, metric: Metric) -> Floats:
        """Return the posterior of each row, averaged over its imputations if it is incomplete."""
        if not is_incomplete.any():
            return self._compute_posteriors(X, metric)
        probabilities = np.empty((len(X), len(self.coefficients)))
        if not is_incomplete.all():
            probabilities[~is_incomplete] = self._compute_posteriors(X[~is_incomplete], metric)
        imputations = impute_rows(X[is_incomplete], self.donors, metric)
        posteriors = [self._compute_posteriors(rows, metric) for rows in imputations]
        probabilities[is_incomplete] = np.mean(posteriors, axis=0)
        return probabilities

    def check_state(self) -> None:
        """Raise if the loaded fields are inconsistent."""
        require_instance("embedding", self.embedding, Embedding)
        feature_count, dimension = self.embedding.axes.shape
        require_array("coefficients", self.coefficients, (None, count_terms(dimension)))
        require_array("donors", self.donors, (None, feature_count))
        if not (self.coefficients.size and self.donors.size):
            raise NervuraError("coefficients and donors must not be empty.")

    def _compute_posteriors(self, X: Floats, metric: Metric) -> Floats:
        terms = expand_terms(self.embedding.transform(X, metric))
        return _apply_softmax(self.coefficients @ terms.T)


@dataclass(frozen=True)
class PrototypePartition:
    """Clusters of any shape: a row belongs to the cluster of its nearest prototype."""

    prototypes: Floats
    labels: Ints  # Each prototype's cluster.
    bandwidth: float  # Distances below this do not distinguish the clusters.

    @classmethod
    def from_labels(cls, X: Floats, points: Floats, labels: Ints, metric: Metric) -> Self:
        """Cover each cluster of the complete rows `X`, which embed as `points`, with prototypes."""
        step = max(_POINTS_PER_PROTOTYPE, len(X) // _MAX_PROTOTYPES)
        codebooks = [
            _cover_rows(X[labels == label], points[labels == label], step)
            for label in range(labels.max() + 1)
        ]
        prototypes = np.vstack(codebooks)
        bandwidth = float(find_nearest(X, prototypes, metric, n_jobs=1).distances.mean())
        return cls(
            prototypes, np.repeat(range(len(codebooks)), list(map(len, codebooks))), bandwidth
        )

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of clusters and of features."""
        return int(self.labels.max()) + 1, self.prototypes.shape[1]

    def compute_probabilities(self, X: Floats, is_incomplete: Bools, metric: Metric) -> Floats:
        """Return probabilities that fall with each cluster's distance over the observed values."""
        distances = np.full((self.shape[0], len(X)), np.inf)
        for label in np.unique(self.labels):
            prototypes = self.prototypes[self.labels == label]
            distances[label] = find_nearest(X, prototypes, metric, n_jobs=1).distances[:, 0]
        return _apply_softmax(-DISTANCE_EXPONENT * np.log(distances + (self.bandwidth + 1e-300)))

    def check_state(self) -> None:
        """Raise if the loaded fields are inconsistent."""
        require_array("prototypes", self.prototypes, (None, None))
        if not self.prototypes.size:
            raise NervuraError("prototypes must not be empty.")
        require_indices("labels", self.labels, len(self.prototypes), 0, len(self.prototypes))
        check_parameter("bandwidth", self.bandwidth, Real(0, 1e300))


type Partition = GaussianPartition | PrototypePartition


def _cover_rows(X: Floats, points: Floats, step: int) -> Floats:
    """Return about one prototype per `step` rows, by competitive learning on their `points`."""
    codebook = refine_codebook(points, points[::step], max_epochs=4)
    prototypes = compute_centroids(X, codebook.labels)
    is_sparse = np.bincount(codebook.labels) < MIN_AVERAGED_ROWS
    distances = compute_squared_distances(codebook.centroids[is_sparse], points)
    prototypes[is_sparse] = X[distances.argsort(axis=1)[:, :MIN_AVERAGED_ROWS]].mean(axis=1)
    return prototypes


def _apply_softmax(scores: Floats) -> Floats:
    """Convert (n_clusters, n_rows) log-probabilities to (n_rows, n_clusters) probabilities."""
    weights = np.exp(np.maximum(scores - scores.max(axis=0), -600))
    return np.asarray((weights / weights.sum(axis=0)).T)
