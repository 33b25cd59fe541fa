"""The candidate partitions of one sample, and the choice among them for a given count."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nervura.kernels.arrays import Floats, Ints
from nervura.maps.clustering.centroids import (
    estimate_silhouette,
    find_compact_partitions,
    renumber_labels,
)
from nervura.maps.clustering.graph import NeighborGraph, find_neighbors
from nervura.maps.clustering.mixtures import MAX_EPOCHS, Mixture, expand_terms, fit_mixture

MIXTURE_SAMPLE_SIZE = 2000
"""The number of points for centroids and mixtures, and for graphs in many dimensions."""
_MIN_GRAPH_SIZE = 30
_LOW_DIMENSION, _LOW_DIMENSION_VARIANCE = 3, 0.9
"""A sample is low-dimensional if this many axes hold this fraction of its variance."""
_LINE_VARIANCE = 0.98
"""With this fraction of the variance on one axis, any random gap would disconnect a graph."""
_GRAPH_START_RATIO, _LOW_DIMENSION_RATIO, _HIGH_DIMENSION_RATIO = 0.9, 0.75, 0.25
"""The relative cut below which a graph's mixture, and a graph's own partition, is preferred."""
_MIN_RELATIVE_SIZE = 0.2
"""In many dimensions a graph isolates small pockets, so a part needs this fraction of the mean."""


class Candidate(NamedTuple):
    """A partition of the points. A connected one has no mixture."""

    labels: Ints
    mixture: Mixture | None
    graph_index: int | None = None  # The graph that gave the labels or the mixture's start.

    @property
    def cluster_count(self) -> int:
        """The number of clusters."""
        return len(self.mixture.coefficients) if self.mixture else int(self.labels.max()) + 1

    @property
    def log_likelihood(self) -> float:
        """The mixture's mean log-likelihood. A connected partition has none."""
        return self.mixture.log_likelihood if self.mixture else -math.inf


class CandidateSearch:
    """Finds partitions of `points`, which are in random order, into at most `max_count` parts.

    `noise` is the least covariance of a mixture's component.
    """

    def __init__(
        self, points: Floats, max_count: int, rng: np.random.Generator, noise: Floats | None = None
    ) -> None:
        variances = np.sort(points.var(axis=0))[::-1]
        self.is_low_dimensional = bool(
            variances[:_LOW_DIMENSION].sum() >= _LOW_DIMENSION_VARIANCE * variances.sum()
        )
        self.points = points if self.is_low_dimensional else points[:MIXTURE_SAMPLE_SIZE]
        self.mixture_points = points[:MIXTURE_SAMPLE_SIZE]
        self.noise, self._max_count, self._rng = noise, max_count, rng
        self._mixtures: dict[int, list[Candidate]] = {}

    @cached_property
    def compact_labels(self) -> dict[int, Ints]:
        """The k-means labels of `mixture_points`, by count."""
        return find_compact_partitions(self.mixture_points, self._max_count, self._rng)

    @cached_property
    def _distinct_indices(self) -> tuple[Ints, Ints]:
        """The index of each distinct point, and each point's index among those."""
        keys = (self.points @ np.sqrt(np.arange(2, self.points.shape[1] + 2) / np.pi)).round(11)
        return np.unique(keys, return_index=True, return_inverse=True)[1:]

    @cached_property
    def graphs(self) -> list[NeighborGraph]:
        """The graphs of the distinct points, from coarse to fine. Discrete data has none."""
        points = self.points[self._distinct_indices[0]]
        if len(points) < max(_MIN_GRAPH_SIZE, self._max_count, len(self.points) / 2):
            return []
        # Random spacings grow with the point count, and the coarse neighborhood must span them.
        count = int(np.clip(0.45 * math.sqrt(len(points)), 10, 20))
        counts = [count, count // 2] if self.is_low_dimensional else [count]
        variances = points.var(axis=0)
        if variances.max() >= _LINE_VARIANCE * variances.sum():
            counts = [min(4 * count, len(points) // 4)]
        neighbors = find_neighbors(points, counts[0])
        # Neighbors that never differ in a flag or a count make it look like a valley.
        step = 0 if self.noise is None else math.sqrt(12 * np.linalg.norm(self.noise, 2))
        if 2 * step > np.median(neighbors.distances[:, -1]):
            return []
        return [NeighborGraph(neighbors, count, self._max_count) for count in counts]

    @cached_property
    def valley_count(self) -> int:
        """The number of parts that density valleys or, failing that, sparse regions separate."""
        if not self.graphs:
            return 1
        if self.graphs[0].valley_count > 1:
            return self.graphs[0].valley_count
        return self.graphs[-1].count_isolated_parts()

    def find_compact_labels(self, count: int) -> Ints:
        """Return the k-means labels, with fewer clusters if too few points are distinct."""
        return self.compact_labels[min(count, len(self.compact_labels))]

    def measure_silhouette(self, count: int) -> float:
        """Return the silhouette of `find_compact_labels(count)`."""
        return estimate_silhouette(self.mixture_points, self.find_compact_labels(count))

    def measure_boundary_spacing(self, labels: Ints) -> float:
        """Return the spacing of the points on the boundaries of `labels`, relative to the mean."""
        return self.graphs[0].measure_boundary_spacing(labels[self._distinct_indices[0]])

    def find_connected_labels(self, count: int, graph_index: int = 0) -> Ints:
        """Return a graph's partition of `points` into `count` parts."""
        return self.graphs[graph_index].find_labels(count)[self._distinct_indices[1]]

    def fit_mixtures(self, count: int) -> list[Candidate]:
        """Return the mixture that starts from k-means, and any that starts from the graph."""
        if count not in self._mixtures:
            candidates = [self.fit_mixture(self.compact_labels[count])]
            if self.graphs and count > 1:
                labels = renumber_labels(self.find_connected_labels(count)[:MIXTURE_SAMPLE_SIZE])
                if labels.max() + 1 == count and self._is_balanced(labels):
                    candidates.append(self.fit_mixture(labels)._replace(graph_index=0))
            self._mixtures[count] = candidates
        return self._mixtures[count]

    def fit_mixture(self, labels: Ints, max_epochs: int = MAX_EPOCHS) -> Candidate:
        """Fit a mixture on `mixture_points` from their `labels`, and label all `points`."""
        mixture = fit_mixture(self._terms[:MIXTURE_SAMPLE_SIZE], labels, max_epochs, self.noise)
        other_labels = (self._terms[MIXTURE_SAMPLE_SIZE:] @ mixture.coefficients.T).argmax(axis=1)
        return Candidate(np.append(mixture.labels, other_labels), mixture)

    def select_partition(self, count: int, trusts_valleys: bool) -> Candidate:
        """Return the partition into `count` parts that cuts the graphs least.

        A partition that derives from a graph has minimized that cut, so it must win by a margin.
        """
        best, *others = self.fit_mixtures(count)
        if count == 1 or not self.graphs:
            return best
        best_cut = self._measure_cut(best.labels)
        for other in others:
            if (cut := self._measure_cut(other.labels)) < _GRAPH_START_RATIO * best_cut:
                best, best_cut = other, cut
        is_low = self.points.shape[1] <= _LOW_DIMENSION
        best_cut *= _LOW_DIMENSION_RATIO if is_low else _HIGH_DIMENSION_RATIO
        for index in range(len(self.graphs) if trusts_valleys else 0):
            labels = self.find_connected_labels(count, index)
            is_allowed = count == self.valley_count or self._is_balanced(labels)
            if is_allowed and (cut := self._measure_cut(labels)) < best_cut:
                best, best_cut = Candidate(labels, None, index), cut
        return best

    def measure_mixture_gain(self, count: int) -> float:
        """Return the mean log-likelihood that `count` Gaussians gain over one."""
        one, many = (self.fit_mixture(self.find_compact_labels(size)) for size in (1, count))
        return many.log_likelihood - one.log_likelihood

    @cached_property
    def _terms(self) -> Floats:
        return expand_terms(self.points)

    def _measure_cut(self, labels: Ints) -> float:
        labels = renumber_labels(labels[self._distinct_indices[0]])
        return sum(graph.measure_cut(labels) for graph in self.graphs)

    def _is_balanced(self, labels: Ints) -> bool:
        sizes = np.bincount(labels)
        return bool(
            self.points.shape[1] <= _LOW_DIMENSION
            or sizes.min() >= _MIN_RELATIVE_SIZE * sizes.mean()
        )
